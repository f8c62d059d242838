"""Running a command in a process of its own, one MongoDB request at a time, through the driver's own listeners."""

import atexit
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from subprocess import CompletedProcess
from typing import NamedTuple

from pymongo import monitoring

# Forking spares each of many children the import of these.
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["numpy", "polars", "pymongo", "pytest", "typer", "jinja2"])
_PATIENCE = 180
_WRITES = ("insert", "update", "delete", "create", "createIndexes")


class Step(NamedTuple):
    """A request that is about to be sent, or is ``done``. ``wrote`` is whether it changed anything."""

    done: bool
    name: str
    collection: str
    wrote: bool = False


class Stepped:
    """A command that waits at each step until it is told to go on. Its runs are stored in blocks of ``block_rows``."""

    def __init__(self, *arguments, block_rows=40):
        self._output = tempfile.TemporaryDirectory()
        self._pipe, theirs = _CONTEXT.Pipe()
        words = [str(argument) for argument in arguments]
        settings = (words, block_rows, theirs, self._output.name, _bytecode().name)
        self._process = _CONTEXT.Process(target=_run, args=settings, daemon=True)
        self._process.start()
        theirs.close()
        self._waiting = False

    def resume(self):
        if self._waiting:
            self._waiting = False
            self._pipe.send(None)

    def reach(self, times=1, **wanted):
        """Go on to a step with these fields, and wait there. False if the command ends first."""
        with suppress(EOFError, ConnectionError):
            while True:
                self.resume()
                assert self._pipe.poll(_PATIENCE), "the command hangs"
                step, self._waiting = self._pipe.recv(), True
                times -= all(getattr(step, name) == value for name, value in wanted.items())
                if not times:
                    return True
        return False

    def interrupt(self):
        """Ctrl-C, which a terminal sends to the whole process group."""
        os.killpg(self._process.pid, signal.SIGINT)

    def kill(self):
        self._process.kill()
        return self.finish()

    def finish(self):
        self.reach(name=None)
        self._process.join()
        with self._output as folder:
            out, err = (Path(folder, name).read_text() for name in ("1", "2"))
        assert "Traceback" not in err, err
        return CompletedProcess((), self._process.exitcode, out, err)


class _Listener(monitoring.CommandListener):
    def __init__(self, pipe):
        self._pipe = pipe
        self._lock = threading.Lock()
        self._collections = {}

    def started(self, event):
        collection = self._collections[event.request_id] = str(event.command[event.command_name])
        self._wait_at(Step(False, event.command_name, collection))

    def succeeded(self, event):
        wrote = event.command_name in _WRITES and event.reply.get("n") != 0
        self._wait_at(Step(True, event.command_name, self._collections.pop(event.request_id), wrote))

    def failed(self, event):
        pass

    def _wait_at(self, step):
        with self._lock:
            self._pipe.send(step)
            self._pipe.recv()


@cache
def _bytecode():
    """Where bytecode is not kept, compiling irbench anew would be half of each child's work."""
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    return folder


def _run(arguments, block_rows, pipe, output, bytecode):
    if sys.dont_write_bytecode:
        sys.dont_write_bytecode, sys.pycache_prefix = False, bytecode
    os.setsid()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for descriptor in (1, 2):
        os.dup2(os.open(Path(output, str(descriptor)), os.O_WRONLY | os.O_CREAT), descriptor)
    from irbench.cli.main import main
    from irbench.store.content import rankings

    rankings.BLOCK_ROWS = block_rows
    monitoring.register(_Listener(pipe))
    main(arguments)
