"""Ways in which the answer reaches a model or a score by the back door."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from irbench.core.arrays import Floats
from irbench.core.errors import examples
from irbench.core.notice import Notice

_SAME_CORRELATION = 0.999
# Ids leak if their order agrees with the grades beyond chance, and by this share of the most that it could.
_ID_DEVIATIONS = 2.3
_ID_SHARE = 0.25


def gives_away(values: Floats, labels: Floats) -> bool:
    """Whether a feature is the label: as it is, rescaled, or with its classes numbered in another way."""
    known = np.isfinite(values) & np.isfinite(labels)
    if known.sum() < np.isfinite(labels).sum() / 2:
        return False
    values, labels = values[known], labels[known]
    classes, first, place = np.unique(labels, return_index=True, return_inverse=True)
    if len(classes) < 2 or values.min() == values.max():
        return False
    if np.array_equal(values, labels):
        return True
    # With a record or two to a class, any feature tells the classes apart.
    if len(labels) >= 3 * len(classes) and np.array_equal(values[first][place], values):
        return len(np.unique(values[first])) == len(classes)
    with np.errstate(all="ignore"):
        return len(labels) >= 10 and bool(abs(np.corrcoef(values, labels)[0, 1]) >= _SAME_CORRELATION)


def label_notices(names: Sequence[str]) -> list[Notice]:
    if not names:
        return []
    subject = f"the feature {names[0]} equals" if len(names) == 1 else f"the features {examples(names, 8)} equal"
    message = f"{subject} the label, so a model that sees it is told the answer; leave it out with --exclude"
    return [Notice("feature-equals-label", message)]


def ids_follow_grades(pairs: pl.DataFrame, grades: Floats) -> bool:
    """Whether ordering each query's documents by id says something of their grades, as with a sorted file's lines."""

    def centred(values: pl.Expr) -> pl.Expr:
        return (values.rank() - (pl.len() + 1) / 2).over("query")

    by_id, by_grade = pl.col("by_id"), pl.col("by_grade")
    ranks = pairs.with_columns(grade=grades).select(
        "query", by_id=centred(pl.col("doc")), by_grade=centred(pl.col("grade"))
    )
    sums = ranks.group_by("query").agg(
        agreement=(by_id * by_grade).sum() / pl.len().cast(pl.Float64) ** 2,
        most=(by_grade**2).sum() / pl.len().cast(pl.Float64) ** 2,
        variance=(by_id**2).sum() * (by_grade**2).sum() / (pl.len() - 1).clip(1) / pl.len().cast(pl.Float64) ** 4,
    )
    agreement, most, variance = sums.drop("query").sum().row(0)
    return bool(abs(agreement) > max(_ID_DEVIATIONS * variance**0.5, _ID_SHARE * most))
