"""Measures of how well a ranking covers a query's subtopics. Only subtopics with a relevant document count.

A document's novelty is the sum of (1 − alpha)^n over its subtopics, with n documents on that subtopic above it.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from irbench.core.arrays import Floats, offsets_of, positions, ratio, segment_sum
from irbench.core.judged_run import JudgedRun
from irbench.measures.binary import average_precision, precision, relevant_hits, success
from irbench.measures.gains import GainList, per_judgements
from irbench.measures.parameters import Fraction, Horizon, Persistence
from irbench.measures.registry import Scores, measure
from irbench.measures.subtopics import by_subtopic, subtopic_mean, subtopics_of

Discount = Callable[[Floats], Floats]

_ALPHA = "Clarke et al. 2008"
_ERR = "Chapelle et al. 2009"
_NRBP = "Clarke, Kolla and Vechtomova 2009"
# The ideal ranking is built greedily, so a run can beat it.
_NEAR_ONE = (0, np.inf)
_NEGLIGIBLE = 1e-20

diverse = partial(measure, subtopics=True)


def _logarithmic(rank: Floats) -> Floats:
    return 1 / np.log2(rank + 1)


def _reciprocal(rank: Floats) -> Floats:
    return 1 / rank


@diverse("alpha_nDCG", aliases=("α_nDCG",), source=_ALPHA, bounds=_NEAR_ONE)
def alpha_ndcg(run: JudgedRun, cutoff: int | None = None, alpha: Fraction = 0.5) -> Scores:
    """The sum of novelty / log2(rank + 1), over that of the greedy ideal ranking."""
    return _against_ideal(run, cutoff, alpha, _logarithmic)


@diverse("alpha_DCG", aliases=("α_DCG",), source=_ALPHA)
def alpha_dcg(run: JudgedRun, cutoff: Horizon, alpha: Fraction = 0.5) -> Scores:
    """The sum of novelty / log2(rank + 1), over that of k documents that each cover every subtopic."""
    return _against_perfect(run, cutoff, alpha, _logarithmic)


@diverse("ERR_IA", source=_ERR)
def intent_aware_err(run: JudgedRun, cutoff: Horizon, alpha: Fraction = 0.5) -> Scores:
    """Intent-aware ERR: the sum of novelty / rank, over that of k documents that each cover every subtopic."""
    return _against_perfect(run, cutoff, alpha, _reciprocal)


@diverse("nERR_IA", source=_ERR, bounds=_NEAR_ONE)
def normalised_intent_aware_err(run: JudgedRun, cutoff: int | None = None, alpha: Fraction = 0.5) -> Scores:
    """The sum of novelty / rank, over that of the greedy ideal ranking."""
    return _against_ideal(run, cutoff, alpha, _reciprocal)


@diverse("NRBP", source=_NRBP)
def novelty_rbp(run: JudgedRun, alpha: Fraction = 0.5, beta: Persistence = 0.5) -> Scores:
    """Novelty- and rank-biased precision: the sum of novelty · beta^(rank − 1), scaled to at most 1.

    The scale is (1 − (1 − alpha) beta) / subtopics.
    """
    return (1 - (1 - alpha) * beta) * _mean(run, _novelty(run, None, alpha, lambda rank: beta ** (rank - 1)))


@diverse("nNRBP", source=_NRBP, bounds=_NEAR_ONE)
def normalised_novelty_rbp(run: JudgedRun, alpha: Fraction = 0.5, beta: Persistence = 0.5) -> Scores:
    """NRBP over that of the greedy ideal ranking."""
    depth = 1 + int(np.log(_NEGLIGIBLE) / np.log(max(beta, _NEGLIGIBLE)))
    return _against_ideal(run, depth, alpha, lambda rank: beta ** (rank - 1))


@diverse("P_IA", source="ndeval")
def intent_aware_precision(run: JudgedRun, cutoff: int | None = None) -> Scores:
    """Intent-aware precision: the mean of P@k over the subtopics."""
    return _mean(run, precision(by_subtopic(run), cutoff))


@diverse("AP_IA", aliases=("MAP_IA",), source="Agrawal et al. 2009")
def intent_aware_average_precision(run: JudgedRun, cutoff: int | None = None) -> Scores:
    """Intent-aware average precision: the mean of AP over the subtopics."""
    return _mean(run, average_precision(by_subtopic(run), cutoff))


@diverse("StRecall", aliases=("strec",), source="Zhai, Cohen and Lafferty 2003")
def subtopic_recall(run: JudgedRun, cutoff: int | None = None) -> Scores:
    """Subtopic recall: the share of subtopics that have a relevant document in the top k."""
    return _mean(run, success(by_subtopic(run), cutoff))


def _mean(run: JudgedRun, scores: Floats) -> Scores:
    return subtopic_mean(run, scores, by_subtopic(run).relevant_total > 0)


def _novelty(run: JudgedRun, cutoff: int | None, alpha: float, discount: Discount) -> Floats:
    """Each subtopic's part of the discounted novelty."""
    hits = relevant_hits(by_subtopic(run)).top(cutoff)
    return hits.sum((1 - alpha) ** (hits.relevant_so_far - 1.0) * discount(hits.rank.astype(np.float64)))


def _against_perfect(run: JudgedRun, cutoff: int, alpha: float, discount: Discount) -> Scores:
    ranks = np.arange(1.0, cutoff + 1)
    perfect = ((1 - alpha) ** (ranks - 1) * discount(ranks)).sum()
    return ratio(_mean(run, _novelty(run, cutoff, alpha, discount)), perfect)


def _against_ideal(run: JudgedRun, cutoff: int | None, alpha: float, discount: Discount) -> Scores:
    total = segment_sum(_novelty(run, cutoff, alpha, discount), subtopics_of(run).query_of_subtopic, len(run))
    key = ("greedy ideal", run.rules.rel, alpha, cutoff)
    best = per_judgements(run.judgements, key, lambda: _greedy_ideal(run, alpha, cutoff))
    return ratio(total, best.sum(best.gain * discount(best.rank.astype(np.float64))))


def _greedy_ideal(run: JudgedRun, alpha: float, depth: int | None) -> GainList:
    subtopics = subtopics_of(run)
    relevant = subtopics.grade >= run.rules.rel
    judgement, subtopic = subtopics.judgement[relevant], subtopics.subtopic[relevant]
    rankings = []
    for start, end in pairwise(np.searchsorted(judgement, run.judgements.offsets).tolist()):
        docs, row = np.unique(-judgement[start:end], return_inverse=True)
        names, column = np.unique(subtopic[start:end], return_inverse=True)
        covers = np.zeros((len(docs), len(names)))
        covers[row, column] = 1
        rankings.append(_greedy_novelties(covers, alpha, min(depth or len(docs), len(docs))))
    lengths = [len(ranking) for ranking in rankings]
    query = np.repeat(np.arange(len(run)), lengths)
    return GainList(len(run), query, positions(offsets_of(lengths)), np.concatenate(rankings))


def _greedy_novelties(covers: Floats, alpha: float, depth: int) -> Floats:
    """Take the most novel document again and again. Rows are by descending id, and the first of equals wins."""
    worth, novelties = np.ones(covers.shape[1]), np.zeros(depth)
    for place in range(depth):
        novelty = covers @ worth
        best = (novelty >= novelty.max() * (1 - 1e-12)).argmax()
        novelties[place] = novelty[best]
        worth *= 1 - alpha * covers[best]
        covers[best] = 0
    return novelties
