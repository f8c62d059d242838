"""Measures that use the grades."""

from typing import Literal

import numpy as np

from irbench.core.arrays import Floats, ratio
from irbench.core.judged_run import JudgedRun
from irbench.measures.registry import Scores, measure

Gain = Literal["log2", "exp-log2"]


def _gain(grade: Floats, dcg: Gain) -> Floats:
    return np.exp2(np.maximum(grade, 0)) - 1 if dcg == "exp-log2" else np.maximum(grade, 0)


@measure("DCG")
def discounted_gain(run: JudgedRun, cutoff: int | None = None, dcg: Gain = "log2") -> Scores:
    """The sum of gain / log2(rank + 1). The gain is the grade g, or 2^g − 1 with dcg='exp-log2'."""
    top = run.top(cutoff)
    return top.sum(_gain(top.grade, dcg) / np.log2(top.rank + 1))


@measure("nDCG")
def normalised_gain(run: JudgedRun, cutoff: int | None = None, dcg: Gain = "log2") -> Scores:
    """DCG over that of the ideal ranking of all judged documents."""
    rank = run.judgements.ideal_rank
    ideal = _gain(run.judgements.ideal_grade, dcg) / np.log2(rank + 1) * (rank <= (cutoff or np.inf))
    return ratio(discounted_gain(run, cutoff, dcg), run.sum_judgements(ideal))
