"""MongoDB servers on loopback that irbench did not start."""

import subprocess
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from pymongo import MongoClient
from pymongo.errors import PyMongoError

from tests.store.server.processes import reserved_port, until

QUIET = ["--bind_ip=127.0.0.1", "--nounixsocket", "--quiet", "--setParameter=diagnosticDataCollectionEnabled=false"]
SMALL = ["--wiredTigerCacheSizeGB=0.25", "--wiredTigerEngineConfigString=log=(file_max=8MB,prealloc=false)"]


@dataclass
class Node:
    process: subprocess.Popen
    address: str

    def client(self):
        return MongoClient(self.address, directConnection=True, serverSelectionTimeoutMS=500)

    def command(self, *arguments, **options):
        with self.client() as client:
            return client.admin.command(*arguments, **options)

    def hello(self):
        """Its answer; nothing if it is down or not yet up."""
        with suppress(PyMongoError):
            return self.command("hello") if self.process.poll() is None else {}
        return {}

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def node(program, folder, *options):
    """A mongod, or a mongos, with its files in the folder."""
    folder.mkdir(parents=True)
    with reserved_port() as port:
        storage = [] if program.name == "mongos" else ["--dbpath", folder, *SMALL]
    with (folder / "log").open("w") as log:
        process = subprocess.Popen([program, f"--port={port}", *QUIET, *storage, *options], stdout=log, stderr=log)
    started = Node(process, f"127.0.0.1:{port}")
    try:
        until(lambda: started.hello() or process.poll() is not None)
        assert process.poll() is None, (folder / "log").read_text()[-3000:]
        yield started
    finally:
        started.kill()


@contextmanager
def replica_set(program, folder, size, *options):
    """Its nodes, once one is primary and the others follow. The set is named after the folder."""
    with ExitStack() as stack:
        settings = [f"--replSet={folder.name}", "--oplogSize=100", *options]
        nodes = [stack.enter_context(node(program, folder / str(number), *settings)) for number in range(size)]
        members = [{"_id": number, "host": member.address} for number, member in enumerate(nodes)]
        quick = {"electionTimeoutMillis": 5000, "heartbeatIntervalMillis": 500}
        nodes[0].command("replSetInitiate", {"_id": folder.name, "members": members, "settings": quick})
        until(lambda: primary(nodes) and sum(bool(member.hello().get("secondary")) for member in nodes) == size - 1)
        yield nodes


def primary(nodes):
    return next((member for member in nodes if member.hello().get("isWritablePrimary")), None)


@contextmanager
def sharded_cluster(program, folder, *router_options):
    """A mongos and its two shards."""
    with ExitStack() as stack:
        (config,) = stack.enter_context(replica_set(program, folder / "config", 1, "--configsvr"))
        shards = {name: stack.enter_context(replica_set(program, folder / name, 1, "--shardsvr"))[0] for name in "ab"}
        where = f"--configdb=config/{config.address}"
        router = stack.enter_context(node(program.with_name("mongos"), folder / "router", where, *router_options))
        for name, shard in shards.items():
            router.command("addShard", f"{name}/{shard.address}")
        yield router, list(shards.values())
