"""A small process beside each private mongod, for what no client may be left to do.

It stops a server whose clients were all killed or whose folder was deleted, caps the log, and keeps the state file
fresh so that other hosts see the folder in use even where locks do not reach them.
"""

import fcntl
import os
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

from irbench.store.server import locks
from irbench.store.server.folder import Folder

BEAT_SECONDS = 1
ADOPTION_SECONDS = 5
LOG_BYTES = 2**20


def keep(path: str) -> None:
    folder = Folder(Path(path))
    alive = os.open(folder.alive, os.O_RDWR)
    threading.Thread(target=_end_with_server, args=[alive], daemon=True).start()
    pid = None
    last_used = time.monotonic()
    while True:
        time.sleep(BEAT_SECONDS)
        if _was_removed(folder, alive):
            if pid:
                os.kill(pid, signal.SIGTERM)
            return
        pid = pid or folder.pid()
        with suppress(OSError):
            os.utime(folder.state)
        with suppress(OSError):
            _cap_log(folder)
        with suppress(OSError), locks.holding(folder.gate, wait=False):
            if locks.is_held(folder.users) or folder.read_state().get("kept"):
                last_used = time.monotonic()
            elif time.monotonic() - last_used > ADOPTION_SECONDS:
                folder.stop_server()


def _end_with_server(alive: int) -> None:
    fcntl.flock(alive, fcntl.LOCK_SH)
    os._exit(0)


def _was_removed(folder: Folder, alive: int) -> bool:
    try:
        return not os.path.samestat(os.fstat(alive), folder.alive.stat())
    except OSError as error:
        return isinstance(error, FileNotFoundError)


def _cap_log(folder: Folder) -> None:
    if folder.log.stat().st_size > LOG_BYTES:
        folder.log.with_suffix(".log.1").write_bytes(folder.log.read_bytes()[-LOG_BYTES:])
        # mongod appends, so it carries on at the new end.
        os.truncate(folder.log, 0)
