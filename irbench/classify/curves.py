"""The ROC and PR curves of one class against the rest, and how sure their areas are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irbench.classify.confusion import Counts
from irbench.core.arrays import Bools, Floats, Ints, changes
from irbench.core.thresholds import Thresholds

AREAS = ("auc_roc", "auc_pr")


@dataclass(frozen=True, eq=False)
class Curve:
    """``rows`` has only the thresholds that add a positive: no other can be best, or changes an area."""

    rows: Thresholds

    @classmethod
    def of_scores(cls, truth: Bools, scores: NDArray[Any]) -> "Curve":
        levels, new_tp = (array[::-1] for array in np.unique(scores[truth], return_counts=True))
        negatives = scores[~truth]
        negatives.sort()
        below, up_to = np.searchsorted(negatives, levels, "left"), np.searchsorted(negatives, levels, "right")
        return cls._of(levels, new_tp, len(negatives) - below, up_to - below, len(negatives))

    @classmethod
    def of_decisions(cls, counts: Counts, place: int) -> "Curve":
        """Yes is a score of 1, and no of 0."""
        tp, fp, fn, tn = (int(count[place]) for count in (counts.tp, counts.fp, counts.fn, counts.tn))
        levels, new_tp, all_fp, new_fp = np.array([[1, 0], [tp, fn], [fp, fp + tn], [fp, tn]])[:, [tp > 0, fn > 0]]
        return cls._of(levels, new_tp, all_fp, new_fp, fp + tn)

    @classmethod
    def _of(cls, levels: NDArray[Any], new_tp: Ints, fp: Ints, new_fp: Ints, negatives: int) -> "Curve":
        totals = np.array([[new_tp.sum()], [negatives]], dtype=np.float64)
        curve = np.zeros(len(levels), dtype=np.int64)
        return cls(Thresholds(curve, levels.astype(np.float64), new_tp.cumsum(), fp, new_tp, new_fp, *totals))

    @property
    def totals(self) -> tuple[float, float]:
        """The numbers of positives and of negatives."""
        return float(self.rows.positives[0]), float(self.rows.negatives[0])

    @cached_property
    def areas(self) -> dict[str, float]:
        """NaN where undefined."""
        pr = self.rows.area_pr()[0] if self.totals[0] else math.nan
        return {"auc_roc": float(self.rows.area_roc()[0]), "auc_pr": float(pr)}

    def choices(self) -> tuple[Floats, Counts]:
        """The thresholds worth having, strictest first. The first, NaN, calls nothing positive."""
        positives, negatives = self.totals
        tp, fp = np.append(0.0, self.rows.tp), np.append(0.0, self.rows.fp)
        return np.append(np.nan, self.rows.score), Counts(tp, fp, positives - tp, negatives - fp)

    def influences(self, truth: Bools, scores: NDArray[Any]) -> Floats:
        """How far each item moves each of ``AREAS``, a row each. The sum of a row's squares is the area's variance.

        For ROC these are DeLong's components; for PR, the derivative of the step sum by the item's weight.
        """
        rows, (positives, negatives) = self.rows, self.totals
        if not positives or not negatives:
            return np.zeros((len(AREAS), len(truth)))
        roc, pr = self.areas["auc_roc"], self.areas["auc_pr"]
        # The first threshold that each item reaches; a last row stands for none.
        first = np.searchsorted(-rows.score, -scores.astype(np.float64))
        is_at = np.append(rows.score, np.nan)[first] == scores
        beaten = (negatives - rows.fp + rows.new_fp / 2) / negatives
        beating = (np.append(0, rows.tp)[first] + is_at * np.append(rows.new_tp, 0)[first] / 2) / positives
        squared = (rows.tp + rows.fp).astype(np.float64) ** 2
        gain, loss = (
            np.append((rows.new_tp * count / squared)[::-1].cumsum()[::-1], 0) for count in (rows.fp, rows.tp)
        )
        result = np.array([(beating - roc) / _sample_size(negatives), -loss[first] / positives])
        own = first[truth]
        result[0, truth] = (beaten[own] - roc) / _sample_size(positives)
        result[1, truth] = (rows.tp[own] / (rows.tp + rows.fp)[own] - pr + gain[own]) / _sample_size(positives)
        return result


def area_interval(name: str, area: float, influence: Floats | None, alpha: float) -> list[float] | None:
    """DeLong's interval for ROC; for PR, whose spread is skewed, one on the log odds. None if there is no spread."""
    if influence is None or not 0 < area < 1:
        return None
    margin = -NormalDist().inv_cdf(alpha / 2) * math.sqrt(influence @ influence)
    if margin < 1e-12:
        return None
    if name == "auc_roc":
        return [max(0.0, area - margin), min(1.0, area + margin)]
    factor = math.exp(min(margin / (area * (1 - area)), 700))
    return [area / (area + (1 - area) * change) for change in (factor, 1 / factor)]


def upper_hull(x: Sequence[float], y: Sequence[float]) -> list[int]:
    """The places of the corners of the points' upper convex hull, from the lowest point on the left."""
    points = np.array([x, y])
    hull = np.lexsort(points[::-1])
    hull = hull[changes(*points[:, hull])]
    while True:
        across, up = np.diff(points[:, hull])
        dents = np.flatnonzero(across[:-1] * up[1:] >= up[:-1] * across[1:]) + 1
        if not len(dents):
            return list(hull.tolist())
        hull = np.delete(hull, dents)


def _sample_size(count: float) -> float:
    """What to divide by, for squares to sum to the unbiased variance of a mean."""
    return math.sqrt(count * max(count - 1, 1))
