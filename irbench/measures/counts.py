"""Counts, which are summed over the queries and not averaged."""

from functools import partial

import numpy as np

from irbench.core.judged_run import JudgedRun
from irbench.measures.registry import Scores, measure

count = partial(measure, source="trec_eval", aggregate="sum", better="neither", bounds=(0, np.inf))


@count("NumQ", aliases=("num_q",), threshold=False)
def queries(run: JudgedRun) -> Scores:
    """The number of queries scored."""
    return np.ones(len(run))


@count("NumRet", aliases=("num_ret",), threshold=False)
def retrieved(run: JudgedRun) -> Scores:
    """The number of documents retrieved."""
    return run.retrieved.astype(np.float64)


@count("NumRel", aliases=("num_rel",))
def relevant(run: JudgedRun) -> Scores:
    """The number of relevant documents, retrieved or not."""
    return run.relevant_total


@count("NumRelRet", aliases=("num_rel_ret",), better="higher", monotone=True)
def relevant_retrieved(run: JudgedRun) -> Scores:
    """The number of relevant documents retrieved."""
    return run.relevant_retrieved


@count("NumNonrelJudgedRet", aliases=("num_nonrel_judged_ret",))
def nonrelevant_retrieved(run: JudgedRun) -> Scores:
    """The number of retrieved documents that were judged not relevant. A negative grade is no such judgement."""
    return run.sum((run.grade >= 0) & ~run.relevant)
