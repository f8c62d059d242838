"""A run: one system's rankings, as they were submitted."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import polars as pl

from irbench.core.errors import UsageError
from irbench.core.features import FeatureSet
from irbench.core.fingerprint import Fingerprint
from irbench.core.notice import Notice

RUN_COLUMNS = ("query", "doc", "score", "rank")
_USE_READ_RUN = "Use irbench.read_run(rankings, name=NAME)."


@dataclass(frozen=True, eq=False)
class Run:
    """Rankings in the order of their file, repeats and all. Make one with ``irbench.read_run``.

    ``blocks()`` reads the rows afresh, as one or more frames that may be cut anywhere, so a run need not fit in
    memory, and a bad line raises only when it is reached. Every block has the same columns, with no nulls: ``query``
    and ``doc`` (text); ``score`` and ``rank`` (finite Float64) where the run has them; and ``line`` (Int64), the
    row's line in the file, where there is one.
    """

    name: str
    blocks: Callable[[], Iterable[pl.DataFrame]] = field(repr=False)
    path: str | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    features: FeatureSet | None = field(default=None, repr=False)
    notices: tuple[Notice, ...] = field(default=(), repr=False)
    known_fingerprint: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not callable(self.blocks):
            raise UsageError("Run() does not read rankings", _USE_READ_RUN)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the rows and features, since their file or store may be gone when it is loaded."""
        blocks = partial(iter, tuple(self.blocks()))
        features = self.features and replace(self.features, load=partial(iter, tuple(self.features)))
        return Run, (self.name, blocks, self.path, self.metadata, features, self.notices, self.known_fingerprint)

    @classmethod
    def from_frame(cls, name: str, frame: pl.DataFrame, **details: Any) -> "Run":
        """A run over a frame that is already in the form that ``blocks`` promises. Others go to ``read_run``."""
        if not _is_in_form(frame):
            raise UsageError("Run.from_frame does not convert a frame", _USE_READ_RUN)
        return cls(name, lambda: (frame,), **details)

    def to_polars(self) -> pl.DataFrame:
        """All the rows at once."""
        return pl.concat(self.blocks())

    @cached_property
    def fingerprint(self) -> str:
        """Identifies the rankings, whatever their name and file format."""
        if self.known_fingerprint:
            return self.known_fingerprint
        fingerprint = Fingerprint(RUN_COLUMNS)
        for block in self.blocks():
            fingerprint.add(block)
        return fingerprint.hexdigest()


def _is_in_form(frame: object) -> bool:
    if not isinstance(frame, pl.DataFrame) or any(frame.schema.get(name) != pl.String for name in ("query", "doc")):
        return False
    # Scores under another name would be passed over, and the rows would count in their own order.
    others = set(frame.columns) - {"query", "doc", "line"}
    return not others or not others.isdisjoint(RUN_COLUMNS)
