"""Real processes for the tests, and ways to watch them."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[3]
PATIENCE = 120


def start(*arguments, env=None, **options):
    """Python with these arguments, in a process group of its own."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    settings = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(command, text=True, cwd=ROOT, env=settings, start_new_session=True, **pipes | options)


def finish(process):
    try:
        out, err = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def irbench(*arguments, **options):
    return finish(start("-m", "irbench", *arguments, **options))


def client(folder, then="input()"):
    """A process that has opened the folder as ``connection`` and stored one document. By default it then waits."""
    process = start(
        "-c",
        "import sys; from irbench.store.connection import open_database\n"
        "connection = open_database(sys.argv[1]); connection.database.notes.insert_one({})\n"
        f"print('open', flush=True)\n{then}",
        folder,
    )
    assert process.stdout.readline() == "open\n", finish(process).stderr
    return process


def _naming(folder):
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if any(Path(word).is_relative_to(folder) for word in process.cmdline()):
                yield process, process.cmdline()


def servers(folder):
    """The mongods whose data lies in this folder, found without asking irbench."""
    return [process for process, words in _naming(folder) if "--dbpath" in words]


def keepers(folder):
    return [process for process, words in _naming(folder) if any("keeper as" in word for word in words)]


def kill(process):
    """End a ``psutil.Process`` at once, and wait until its last thread has let go of its files."""

    def gone():
        try:
            return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
        except psutil.NoSuchProcess:
            return True

    with suppress(psutil.NoSuchProcess):
        process.kill()
    until(gone)


def until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


@contextmanager
def reserved_port():
    """A loopback port that is ours, and on which nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]
