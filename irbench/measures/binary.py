"""Measures for which a document is relevant or not."""

import numpy as np

from irbench.core.arrays import Floats, ratio
from irbench.core.judged_run import JudgedRun
from irbench.measures.registry import Scores, measure


@measure("P", aliases=("precision",))
def precision(run: JudgedRun, cutoff: int | None = None) -> Scores:
    """Relevant documents in the top k, over k; with no cut-off, over all that came back."""
    return ratio(run.top(cutoff).relevant_retrieved, cutoff or run.retrieved)


@measure("R", aliases=("recall",))
def recall(run: JudgedRun, cutoff: int | None = None) -> Scores:
    """Relevant documents in the top k, over all relevant documents."""
    return ratio(run.top(cutoff).relevant_retrieved, run.relevant_total)


@measure("F")
def f_measure(run: JudgedRun, cutoff: int | None = None, beta: float = 1) -> Scores:
    """(1 + beta²) P R / (beta² P + R)."""
    p, r = precision(run, cutoff), recall(run, cutoff)
    return ratio((1 + beta**2) * p * r, beta**2 * p + r)


@measure("AP", aliases=("MAP", "map"))
def average_precision(run: JudgedRun, cutoff: int | None = None) -> Scores:
    """The sum of the precision at each relevant document, over all relevant documents."""
    top = run.top(cutoff)
    return ratio(top.sum(top.relevant * top.relevant_so_far / top.rank), run.relevant_total)


@measure("RR", aliases=("MRR", "recip_rank"))
def reciprocal_rank(run: JudgedRun, cutoff: int | None = None) -> Scores:
    """One over the rank of the first relevant document; zero if there is none."""
    return 1 / run.top(cutoff).first_relevant_rank(default=np.inf)


@measure("Rprec")
def r_precision(run: JudgedRun) -> Scores:
    """Precision at R, the number of relevant documents."""
    return ratio(run.sum(run.relevant & (run.rank <= run.relevant_total[run.query])), run.relevant_total)


@measure("IPrec")
def interpolated_precision(run: JudgedRun, recall: float) -> Scores:
    """The best precision at any recall of r or more."""
    return interpolated_precisions(run, np.array([recall]))[:, 0]


def interpolated_precisions(run: JudgedRun, levels: Floats) -> Floats:
    """A row per query and a column per ascending recall level."""
    query, found = run.query[run.relevant], run.relevant_so_far[run.relevant]
    # Division is correctly rounded, so 3/10 reaches the level 0.3 exactly.
    reached = np.searchsorted(levels, found / run.relevant_total[query], side="right")
    best = np.zeros((len(run), len(levels) + 1))
    np.maximum.at(best, (query, reached), found / run.rank[run.relevant])
    return np.maximum.accumulate(best[:, :0:-1], axis=1)[:, ::-1]


@measure("Judged", better="neither")
def judged(run: JudgedRun, cutoff: int | None = None) -> Scores:
    """The share of the documents returned in the top k that have a judgement, negative grades included."""
    top = run.top(cutoff)
    return ratio(np.diff(top.offsets), top.retrieved)
