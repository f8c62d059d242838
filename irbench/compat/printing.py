"""trec_eval's output: a line for each measure and query, and then for each measure and ``all``."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irbench.compat.columns import Column
from irbench.measures.registry import GEOMETRIC_FLOOR

_NO_ZSCORE = -1_000_000.0

# The mean and the standard deviation for a query and a measure.
Norms = Mapping[tuple[str, str], tuple[float, float]]


@dataclass(frozen=True)
class Sheet:
    """``values`` holds an array for each column, with a value for each of ``queries``."""

    columns: Sequence[Column]
    queries: Sequence[str]
    values: Sequence[NDArray[Any]]
    standardised: bool = False

    def as_zscores(self, norms: Norms) -> "Sheet":
        def converted(column: Column, values: NDArray[Any]) -> NDArray[Any]:
            if column.summary not in ("mean", "sum", "geometric"):
                return values
            pairs = zip(self.queries, values.tolist(), strict=True)
            return np.array([_zscore(value, norms.get((query, column.label))) for query, value in pairs])

        return Sheet(self.columns, self.queries, list(map(converted, self.columns, self.values)), standardised=True)

    def undefined(self) -> list[str]:
        """The labels of the columns that hold a NaN."""
        pairs = zip(self.columns, self.values, strict=True)
        return [column.label for column, values in pairs if column.summary != "none" and np.isnan(values).any()]

    def query_lines(self) -> Iterator[str]:
        """One text for each query."""
        shown = [pair for pair in zip(self.columns, self.values, strict=True) if pair[0].per_query]
        if not shown:
            return
        # One formatting call for each query is several times faster than one for each line.
        template = "".join(self._template(column, "\0") for column, _ in shown)
        for query, row in zip(self.queries, zip(*(values.tolist() for _, values in shown), strict=True), strict=True):
            yield _filled(template, row).replace("\0", query)

    def summary_lines(self, runid: str, absent: int, totals: Mapping[str, float]) -> Iterator[str]:
        """``absent`` further queries count as zero, and ``totals`` overrides the figures of some columns."""
        count = len(self.queries) + absent
        for column, values in zip(self.columns, self.values, strict=True):
            if column.summary == "none":
                continue
            # Added one by one, not pairwise, so that the last digit rounds alike.
            total = totals.get(column.label, float(np.append(0.0, values).cumsum()[-1]))
            figure: str | float = total / count
            if column.summary == "geometric":
                figure = math.exp(min((total + absent * math.log(GEOMETRIC_FLOOR)) / count, 700))
            elif column.summary != "mean":
                figure = runid if column.summary == "runid" else count if column.summary == "queries" else total
            yield _filled(self._template(column, "all"), (figure,))

    def _template(self, column: Column, query: str) -> str:
        label = f"{column.label:<22}".replace("%", "%%")
        if column.summary in ("runid", "none"):
            return f"{label}\t{query}\t" + ("%s\n" if column.summary == "runid" else "'%s'\n")
        if self.standardised:
            return f"Z{label}\t{query}\t%6.4f\n"
        return f"{label}\t{query}\t" + ("%d\n" if column.summary in ("sum", "queries") else "%6.4f\n")


def _filled(template: str, values: tuple[Any, ...]) -> str:
    # C prints the result of 0 / 0 with a sign.
    return (template % values).replace("\t   nan\n", "\t  -nan\n")


def _zscore(value: float, norm: tuple[float, float] | None) -> float:
    if norm is None:
        return _NO_ZSCORE
    mean, deviation = norm
    if deviation:
        return (value - mean) / deviation
    return 0.0 if value == mean else _NO_ZSCORE
