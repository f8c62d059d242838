"""Measures for pools that leave documents unjudged, and of how many they leave."""

import numpy as np

from irbench.core.arrays import Floats, Ints, positions, ratio, running_count
from irbench.core.judged_run import JudgedRun
from irbench.measures.binary import relevant_hits
from irbench.measures.parameters import Persistence
from irbench.measures.registry import Scores, measure

_SMOOTHING = 1e-5


def _nonrelevant_above(run: JudgedRun) -> Ints:
    """For each relevant hit, the documents above it that were judged not relevant."""
    return run.shared("above", lambda: running_count((run.grade >= 0) & ~run.relevant, run.offsets)[run.relevant])


@measure("Bpref", source="Buckley and Voorhees 2004", monotone=True)
def bpref(run: JudgedRun) -> Scores:
    """The mean over all R relevant documents of 1 − min(n, R) / min(N, R); zero for one that is not retrieved.

    Of the N documents judged not relevant, n stand above it.
    """
    hits = relevant_hits(run)
    total = run.relevant_total[hits.query]
    lost = ratio(np.minimum(_nonrelevant_above(run), total), np.minimum(run.nonrelevant_total[hits.query], total))
    return ratio(hits.sum(1 - lost), run.relevant_total)


@measure("GMBpref", aliases=("gm_bpref",), source="trec_eval", aggregate="geometric", monotone=True)
def geometric_bpref(run: JudgedRun) -> Scores:
    """Bpref under a geometric mean. A score counts as at least 0.00001."""
    return bpref(run)


@measure("infAP", source="Yilmaz and Aslam 2006")
def inferred_average_precision(run: JudgedRun) -> Scores:
    """AP inferred from a sample of the pool, in which a negative grade marks a pooled document that was not sampled.

    The precision at rank k is (1 + d·s) / k: d pooled documents stand above, and s is the relevant share of those
    that were judged.
    """
    hits = relevant_hits(run)
    pooled = positions(run.offsets)[run.relevant] - 1
    precisions = inferred_precision(hits.rank, pooled, hits.relevant_so_far - 1, _nonrelevant_above(run))
    return ratio(hits.sum(precisions), run.relevant_total)


def inferred_precision(rank: Ints, pooled: Ints, relevant: Ints | Floats, nonrelevant: Ints) -> Floats:
    """From the numbers of documents above that rank."""
    share = (relevant + _SMOOTHING) / (relevant + nonrelevant + 2 * _SMOOTHING)
    precision: Floats = 1 / rank + (rank - 1) / rank * ratio(pooled, rank - 1) * share
    return precision


@measure("Judged", source="ir_measures", better="neither", threshold=False)
def judged(run: JudgedRun, cutoff: int | None = None) -> Scores:
    """The share of the documents returned in the top k that have a judgement, negative grades included."""
    top = run.top(cutoff)
    return ratio(np.diff(top.offsets), top.retrieved)


@measure("Unjudged", aliases=("unj",), source="trec_eval", better="neither", threshold=False)
def unjudged(run: JudgedRun, cutoff: int | None = None) -> Scores:
    """Documents in the top k with no judgement or a negative grade, over k."""
    top = run.top(cutoff)
    return ratio(top.retrieved - top.sum(top.grade >= 0), cutoff or run.retrieved)


@measure("RBP_resid", aliases=("RBP_residual",), source="Moffat and Zobel 2008", better="neither", threshold=False)
def rbp_residual(run: JudgedRun, cutoff: int | None = None, p: Persistence = 0.8) -> Scores:
    """How much RBP could still rise: the weight (1 − p) p^(rank − 1) of all ranks that hold no judged document.

    Ranks beyond the end of the list count, and so do negative grades.
    """
    top = run.top(cutoff)
    return np.maximum(1 - (1 - p) * top.sum((top.grade >= 0) * p ** (top.rank - 1.0)), 0)
