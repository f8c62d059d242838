"""polars' threads do not survive a fork, so a forked child that needs them would wait for ever."""

import os

from irbench.core.errors import UsageError

_first_process: list[int] = []


def claim_process() -> None:
    """Call before work that may be polars' first. It refuses a process that was forked after such work."""
    if not _first_process:
        _first_process.append(os.getpid())
    elif _first_process[0] != os.getpid():
        remedy = 'Start the workers with multiprocessing.get_context("spawn"), or use threads.'
        raise UsageError("This process was forked from one that had already used irbench, and would hang", remedy)
