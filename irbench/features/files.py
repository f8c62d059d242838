"""The small files of the commands, and a guard against writing over an input."""

from os import PathLike
from pathlib import Path

from irbench.core.errors import UsageError
from irbench.formats.intake import read_text


def require_new_name(out: str | PathLike[str] | None, *inputs: object) -> None:
    paths = [Path(one).resolve() for one in inputs if isinstance(one, str | PathLike)]
    if out is not None and Path(out).resolve() in paths:
        raise UsageError(f"Writing {out} would replace another file of this command", "Choose another name.")


def read_ids(path: str) -> list[str]:
    """An id on each line."""
    return [line.strip() for line in read_text(path).splitlines() if line.strip()]
