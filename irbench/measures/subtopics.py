"""A judged run seen one subtopic at a time, so that any measure can score each as if it were a query."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from irbench.core.arrays import Floats, offsets_of, ratio, segment_sum, spans
from irbench.core.errors import InputError
from irbench.core.judged_run import JudgedRun
from irbench.core.judgements import Judgements, Subtopics


def subtopics_of(run: JudgedRun) -> Subtopics:
    if run.judgements.subtopics is None:
        qrels = run.judgements.qrels
        raise InputError(
            "These judgements name no subtopics, which diversity and judgement-group measures need",
            "Give lines of query, subtopic, document and grade, or a table with a subtopic column.",
            path=qrels.path,
        )
    return run.judgements.subtopics


def by_subtopic(run: JudgedRun) -> JudgedRun:
    """A query for each subtopic, with that subtopic's judgements and its query's ranking."""
    return run.shared("by subtopic", lambda: _split(run, subtopics_of(run)))


def subtopic_mean(run: JudgedRun, scores: Floats, counted: NDArray[np.bool_]) -> Floats:
    """For each query, the mean score of those of its subtopics that are ``counted``."""
    query = subtopics_of(run).query_of_subtopic
    return ratio(segment_sum(scores * counted, query, len(run)), segment_sum(counted, query, len(run)))


def _split(run: JudgedRun, subtopics: Subtopics) -> JudgedRun:
    order = np.argsort(subtopics.subtopic, stable=True)
    judgements = Judgements(
        qrels=run.judgements.qrels,
        queries=subtopics.names,
        offsets=offsets_of(np.bincount(subtopics.subtopic)),
        docs=run.judgements.docs.gather(subtopics.judgement[order]),
        grade=subtopics.grade[order],
    )
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    first = np.searchsorted(subtopics.judgement, run.judgement)
    sizes = np.searchsorted(subtopics.judgement, run.judgement, side="right") - first
    rows, hit = spans(first, sizes), np.repeat(np.arange(len(sizes)), sizes)
    grouped = np.argsort(subtopics.subtopic[rows], stable=True)
    return replace(
        run.only(hit[grouped]),
        judgements=judgements,
        judgement=place[rows[grouped]],
        present=run.present[subtopics.query_of_subtopic],
        retrieved=run.retrieved[subtopics.query_of_subtopic],
    )
