"""How to read a file where its content does not say, and how much of it to accept."""

import codecs
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from os import PathLike
from typing import Literal

from irbench.core.errors import InputError, UsageError, suggest
from irbench.formats.id_pattern import IdPattern

Kind = Literal["run", "qrels", "topics", "features", "documents", "table"]
FORMATS = (
    *("trec", "msmarco", "beir", "prels", "letor", "svmlight"),
    *("csv", "tsv", "text", "json", "jsonl", "xml", "parquet", "xlsx"),
)
_UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What a file may ask of the reader. Each is far above real use, and stops a damaged or hostile file early."""

    line_bytes: int = 16 * 2**20
    record_bytes: int = 256 * 2**20
    columns: int = 100_000
    feature_values: int = 100_000_000
    nesting: int = 64
    unpacked_bytes: int = 32 * 2**30
    expansion: int = 300

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, bool) or not isinstance(value, int) or value < 1:
                raise UsageError(f"The limit {name} cannot be {value!r}", "Give a whole number, 1 or more.")

    def changed(self, setting: str) -> "Limits":
        """A copy with one limit set from text such as ``line_bytes=64M``."""
        name, _, value = setting.partition("=")
        name, known = name.strip().replace("-", "_"), [limit.name for limit in fields(self)]
        if name not in known:
            raise UsageError(f"There is no limit named {name!r}", suggest(name, known))
        if not (match := re.fullmatch(r"([0-9]{1,18})\s*([kmgt]?)(?:i?b)?", value.strip().lower())):
            raise UsageError(f"The limit {name} cannot be {value!r}", "Give a number such as 500, 64M or 2G.")
        return replace(self, **{name: int(match[1]) * _UNITS[match[2]]})

    def exceeded(self, name: str, what: str, path: str | None, line: int | None = None) -> InputError:
        return InputError(
            f"{what} the limit {name} of {getattr(self, name):,}",
            f"If the file is sound, raise it with --read-limit {name}=N.",
            path=path,
            line=line,
        )


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The defaults detect everything from content.

    ``columns`` lists what each column holds (``"query,doc,grade"``, with ``_`` for one to skip), or names the headers
    that hold each thing (``"query=topic,score=bm25"``, or a dict). ``map_ids`` respells query ids, as in
    ``"MB{n}={n}"``. ``group_file`` gives the sizes of the queries of an SVMlight file.
    """

    format: str | None = None
    columns: str | Sequence[str] | Mapping[str, str] | None = None
    encoding: str | None = None
    decimal: Literal["point", "comma"] | None = None
    worksheet: str | None = None
    group_file: str | PathLike[str] | None = None
    map_ids: str | None = None
    limits: Limits = field(default_factory=Limits)

    def __post_init__(self) -> None:
        if self.format is not None and self.format not in FORMATS:
            raise UsageError(f"There is no input format named {self.format!r}", suggest(self.format, FORMATS))
        if self.decimal not in (None, "point", "comma"):
            raise UsageError(f"The decimal mark cannot be {self.decimal!r}", "Give point or comma.")
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
                codecs.getincrementaldecoder(self.encoding)
            except (LookupError, ValueError):
                remedy = "Give one such as utf-8, utf-16, cp1252 or shift_jis."
                raise UsageError(f"There is no text encoding named {self.encoding!r}", remedy) from None
        if self.map_ids is not None:
            IdPattern(self.map_ids)
        if isinstance(self.columns, str):
            object.__setattr__(self, "columns", _parsed_columns(self.columns))

    @property
    def column_order(self) -> tuple[str, ...]:
        return () if self.columns is None or isinstance(self.columns, Mapping) else tuple(self.columns)

    @property
    def column_names(self) -> Mapping[str, str]:
        return self.columns if isinstance(self.columns, Mapping) else {}


def _parsed_columns(text: str) -> tuple[str, ...] | dict[str, str]:
    entries = [entry.strip() for entry in text.split(",")]
    if not any("=" in entry for entry in entries):
        return tuple(entries)
    pairs = {role.strip(): name.strip() for role, sign, name in (entry.partition("=") for entry in entries) if sign}
    if len(pairs) != len(entries):
        remedy = "List every column, as in query,doc,grade, or name each header once, as in query=topic,score=bm25."
        raise UsageError(f"The columns {text!r} cannot be understood", remedy)
    return pairs
