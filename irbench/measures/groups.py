"""Measures averaged over judgement groups: several people's judgements of a query, told apart by column 2."""

from collections.abc import Callable
from functools import partial

import numpy as np

from irbench.core.judged_run import JudgedRun
from irbench.measures.binary import average_precision, precision, r_precision
from irbench.measures.parameters import Positive
from irbench.measures.registry import Scores, measure
from irbench.measures.subtopics import by_subtopic, subtopic_mean

grouped = partial(measure, source="trec_eval", subtopics=True)


def _group_mean(run: JudgedRun, score: Callable[[JudgedRun], Scores]) -> Scores:
    groups = by_subtopic(run)
    groups = groups.condensed() if run.rules.judged_only else groups
    return subtopic_mean(run, score(groups), np.ones(len(groups), dtype=bool))


@grouped("AP_avgjg", aliases=("map_avgjg",))
def group_average_precision(run: JudgedRun) -> Scores:
    """The mean of AP over the query's judgement groups."""
    return _group_mean(run, average_precision)


@grouped("P_avgjg")
def group_precision(run: JudgedRun, cutoff: int) -> Scores:
    """The mean of P@k over the query's judgement groups."""
    return _group_mean(run, lambda groups: precision(groups, cutoff))


@grouped("Rprec_avgjg", aliases=("Rprec_mult_avgjg",))
def group_r_precision(run: JudgedRun, multiple: Positive = 1) -> Scores:
    """The mean of Rprec over the query's judgement groups."""
    return _group_mean(run, lambda groups: r_precision(groups, multiple))
