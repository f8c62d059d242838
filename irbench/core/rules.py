"""The scoring rules: one default and one switch for each matter on which evaluators disagree."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from numbers import Integral, Real
from typing import Any, Literal

from irbench.core.errors import UsageError, suggest

GradeMap = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Rules:
    """How runs are ordered and scored. They apply in this order: sort, repeats, own id, depth, judged-only."""

    order: Literal["score", "rank", "file"] = "score"
    rel: float = 1
    grade_map: GradeMap = ()
    missing: Literal["zero", "skip"] = "zero"
    judged_only: bool = False
    strict: bool = False
    subtopics: bool = False
    depth: int | None = None
    drop_self: bool = False
    collection_size: int | None = None

    def __post_init__(self) -> None:
        for name, choices in (("order", ("score", "rank", "file")), ("missing", ("zero", "skip"))):
            if (value := getattr(self, name)) not in choices:
                raise UsageError(f"The rule {name} cannot be {value!r}", suggest(str(value), choices))
        for name in ("judged_only", "strict", "subtopics", "drop_self"):
            if (value := getattr(self, name)) not in (True, False):
                raise UsageError(f"The rule {name} cannot be {value!r}", "Give True or False.")
            object.__setattr__(self, name, bool(value))
        for name in ("depth", "collection_size"):
            if (value := getattr(self, name)) is None:
                continue
            if isinstance(value, bool) or not isinstance(value, Integral) or not 1 <= int(value) < 2**62:
                raise UsageError(f"The rule {name} cannot be {value!r}", "Give a whole number, 1 or more.")
            object.__setattr__(self, name, int(value))
        object.__setattr__(self, "rel", _grade(self.rel, "rel"))
        object.__setattr__(self, "grade_map", _grade_map(self.grade_map))

    def changed(self, **changes: Any) -> "Rules":
        """A copy with the named rules changed. A misspelt name is an error."""
        known = [field.name for field in fields(self)]
        for name in changes:
            if name not in known:
                raise UsageError(f"There is no rule or option named {name!r}", suggest(name, known))
        return replace(self, **changes)

    def to_json(self) -> dict[str, Any]:
        """Plain values, which ``Rules(**values)`` reads back."""
        return asdict(self) | {"grade_map": {str(old): new for old, new in self.grade_map}}

    def __str__(self) -> str:
        mapping = ",".join(f"{old}={new}" for old, new in self.grade_map)
        phrases = (
            f"order by {self.order}",
            mapping and f"grades mapped {mapping}",
            f"relevant from grade {self.rel}",
            "missing queries score zero" if self.missing == "zero" else "missing queries are skipped",
            self.judged_only and "judged documents only",
            self.strict and "repeats refused",
            self.subtopics and "judgements by subtopic",
            self.depth and f"depth {self.depth}",
            self.drop_self and "a query's own id dropped",
            self.collection_size and f"collection of {self.collection_size:,} documents",
        )
        return "; ".join(phrase for phrase in phrases if phrase)


def _grade(value: Any, rule: str) -> float:
    """A finite number, whole ones as int, so that equal rules are spelled alike."""
    try:
        number = float(value) if isinstance(value, Real | str) else math.nan
    except (ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise UsageError(f"The rule {rule} cannot hold {value!r}", "A grade is a finite number.")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _grade_map(value: Any) -> GradeMap:
    if isinstance(value, str):
        value = [entry.split("=") for entry in value.split(",") if entry.strip()]
    try:
        entries = value.items() if isinstance(value, Mapping) else value or ()
        pairs = {(_grade(old, "grade_map"), _grade(new, "grade_map")) for old, new in entries}
    except (TypeError, ValueError):
        raise UsageError("The grade map is not a list of OLD=NEW pairs", "Write it like 1=0,2=1.") from None
    if len(dict(pairs)) < len(pairs):
        raise UsageError("The grade map sends one grade to two places", "Name each old grade once.")
    return tuple(sorted(pairs))
