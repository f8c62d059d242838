"""A Dask scheduler and workers on loopback, each a process of its own."""

import json
import random
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from distributed import Client

import irbench
from tests.store.server.processes import start, until

# Without this, a scheduler serves HTTP on every interface even when its dashboard is off.
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@dataclass
class Cluster:
    address: str
    client: Client
    scheduler: object
    workers: dict

    def tasks_by_worker(self):
        """How many tasks each worker has run."""
        return Counter(self.client.run(lambda dask_worker: dask_worker.state.executed_count))


@contextmanager
def dask_cluster(folder, workers):
    folder.mkdir(exist_ok=True)
    with ExitStack() as stack:

        def run(name, *arguments):
            log = stack.enter_context(Path(folder, f"{name}.log").open("w"))
            process = stack.enter_context(start("-m", "dask", *arguments, *LOOPBACK, stdout=log, stderr=log))
            stack.callback(process.kill)
            return process

        contact = folder / "scheduler.json"
        scheduler = run("scheduler", "scheduler", "--port", 0, "--scheduler-file", contact)
        settings = ["--scheduler-file", contact, "--no-nanny", "--nthreads", 1, "--local-directory", folder]
        started = {f"w{n}": run(f"w{n}", "worker", *settings, "--name", f"w{n}") for n in range(workers)}
        until(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        client = stack.enter_context(Client(address, set_as_default=False))
        if workers:
            client.wait_for_workers(workers, timeout=120)
        yield Cluster(address, client, scheduler, started)


def awkward_campaign(folder, queries=12, depth=30):
    """The arguments of an import: runs with ties, repeats, interleaved and unjudged queries, and two bad ones."""
    chance = random.Random(0)

    def lines():
        return [
            f"q{query} Q0 d{chance.randrange(3 * depth)} {rank} {chance.randrange(10)} tag\n"
            for query in range(queries + 1)
            for rank in range(depth)
        ]

    grades = [f"q{query} 0 d{doc} {chance.randrange(3)}\n" for query in range(queries) for doc in range(depth)]
    runs = {
        "first": lines(),
        "interleaved": chance.sample(lines(), (queries + 1) * depth),
        "broken": [*lines(), "q1 Q0 d1 1 high tag\n"],
        "foreign": ["other Q0 d1 1 1 tag\n"],
        "short": lines()[:depth],
    }
    for name, content in (runs | {"qrels": grades}).items():
        Path(folder, f"{name}.txt").write_text("".join(content))
    return ["--qrels", *(Path(folder, f"{name}.txt") for name in ("qrels", *runs))]


def all_that_is_stored(db, campaign):
    with irbench.connect(db) as store:
        stored = store.campaign(campaign)
        runs = [
            (run.name, run.fingerprint, run.to_polars().rows(), stored.findings(run.name))
            for run in stored.source().runs
        ]
        return runs, irbench.evaluate(stored).to_json(per_query=True)
