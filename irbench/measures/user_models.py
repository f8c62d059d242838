"""Measures that model a user who reads down the ranking and at some point stops.

Those of the C/W/L framework give the gain per document read: the sum of V(i) g(i) over the sum of V(i), where V(i) is
the chance of reading rank i and gains lie between 0 and 1.
"""

from functools import partial
from typing import Annotated

import numpy as np

from irbench.core.arrays import Bools, Floats, ratio, running_count
from irbench.core.errors import UsageError
from irbench.core.judged_run import JudgedRun
from irbench.measures.binary import relevant_hits
from irbench.measures.gains import GainList, gain_list, gain_of, gained, ideal
from irbench.measures.parameters import Gains, Horizon, Persistence, Positive, numbers
from irbench.measures.registry import Scores, measure

# Below a quarter, INST's chance of going on would exceed one.
Target = Annotated[float, numbers("a number, 0.25 or more", lambda x: x >= 0.25)]

_RBP = "Moffat and Zobel 2008"
_CELLS_AT_ONCE = 200_000

model = partial(measure, threshold=False, monotone=True)
nerr = partial(model, source="Azzopardi, Mackenzie and Moffat 2021")


@measure("RBP", source=_RBP, monotone=True)
def rank_biased_precision(run: JudgedRun, cutoff: int | None = None, p: Persistence = 0.8) -> Scores:
    """Rank-biased precision: the sum of (1 − p) p^(rank − 1) over the relevant documents."""
    hits = relevant_hits(run).top(cutoff)
    return (1 - p) * hits.sum(p ** (hits.rank - 1.0))


@model("RBP_graded", source=_RBP)
def graded_rbp(run: JudgedRun, cutoff: int | None = None, p: Persistence = 0.8, gains: Gains = None) -> Scores:
    """RBP with each document weighted by its gain. If the query's highest gain exceeds 1, gains are divided by it."""
    found, best = gained(run, gains), ideal(run, gains)
    highest = np.ones(len(run))
    np.maximum.at(highest, best.query, best.gain)
    return (1 - p) * found.sum(found.gain / highest[found.query] * p ** (found.rank - 1.0), cutoff)


@model("ERR", source="Chapelle et al. 2009")
def expected_reciprocal_rank(
    run: JudgedRun, cutoff: int | None = None, max_rel: Positive = 4, gains: Gains = None
) -> Scores:
    """Expected reciprocal rank of the stop, where grade g stops the user with chance (2^g − 1) / 2^max_rel."""
    if (highest := ideal(run, gains).gain.max(initial=0)) > max_rel:
        remedy = f"Name the top of the scale, as in ERR(max_rel={highest:g})."
        raise UsageError(f"ERR takes grades up to {max_rel:g}, but the judgements reach {highest:g}", remedy)
    found = gain_list(run, np.exp2(np.maximum(gain_of(run.grade, gains), 0) - max_rel) - np.exp2(-max_rel))
    return found.sum(_stops(found) / found.rank, cutoff)


@model("SDCG", source="cwl-eval")
def scaled_dcg(
    run: JudgedRun, cutoff: Horizon, min_rel: float = 0, max_rel: float | None = None, gains: Gains = None
) -> Scores:
    """Scaled DCG: DCG over that of k documents of the highest gain. V(i) = 1 / log2(i + 1)."""
    return _static(_scaled(run, cutoff, min_rel, max_rel, gains), 1 / np.log2(_ranks(cutoff) + 1))


@model("INSQ", source="Moffat, Scholer and Thomas 2012")
def insq(
    run: JudgedRun,
    cutoff: Horizon = 1000,
    T: Positive = 1,
    min_rel: float = 0,
    max_rel: float | None = None,
    gains: Gains = None,
) -> Scores:
    """Gain per document read, for a user who expects a gain of T. V(i) = (2T / (i + 2T − 1))²."""
    return _static(_scaled(run, cutoff, min_rel, max_rel, gains), _inverse_squares(cutoff, T))


@model("INST", source="Bailey et al. 2015", monotone=False)
def inst(
    run: JudgedRun,
    cutoff: Horizon = 1000,
    T: Target = 1,
    min_rel: float = 0,
    max_rel: float | None = None,
    gains: Gains = None,
) -> Scores:
    """Gain per document read, for a user who grows readier to stop as the gain so far, S, nears T.

    The chance of going on from rank i is ((i + 2T − S − 1) / (i + 2T − S))².
    """
    found = _scaled(run, cutoff, min_rel, max_rel, gains)
    scores = np.zeros(len(run))
    step = max(_CELLS_AT_ONCE // cutoff, 1)
    for first in range(0, len(run), step):
        end = min(first + step, len(run))
        rows = slice(found.offsets[first], found.offsets[end])
        gain = np.zeros((end - first, cutoff))
        gain[found.query[rows] - first, found.rank[rows] - 1] = found.gain[rows]
        going_on = (1 - 1 / (_ranks(cutoff) + 2 * T - gain.cumsum(axis=1))) ** 2
        read = going_on[:, :-1].cumprod(axis=1)
        scores[first:end] = (gain[:, 0] + (read * gain[:, 1:]).sum(axis=1)) / (1 + read.sum(axis=1))
    return scores


@model("BPM", source="Zhang et al. 2017", monotone=False)
def bejeweled_player(
    run: JudgedRun, cutoff: int, T: Positive = 1, min_rel: float = 0, max_rel: float | None = None, gains: Gains = None
) -> Scores:
    """The static Bejeweled player model: gain per document read, for a user who stops at a gain of T or at rank k."""
    found = _scaled(run, cutoff, min_rel, max_rel, gains)
    enough = reaches(found.so_far(found.gain), T)
    stop = np.full(len(run), cutoff)
    np.minimum.at(stop, found.query[enough], found.rank[enough])
    return ratio(found.sum(found.gain * (found.rank <= stop[found.query])), stop)


def reaches(gain: Floats, target: float) -> Bools:
    # Ten gains of a tenth must reach one.
    return gain >= target * (1 - 1e-12)


@nerr("NERR8")
def nerr8(
    run: JudgedRun, cutoff: Horizon, min_rel: float = 0, max_rel: float | None = None, gains: Gains = None
) -> Scores:
    """Gain per document read, for a user who goes on from a document of gain g with chance 1 − g."""
    return _cascade(_scaled(run, cutoff, min_rel, max_rel, gains), np.ones(cutoff))


@nerr("NERR9")
def nerr9(
    run: JudgedRun, cutoff: Horizon, min_rel: float = 0, max_rel: float | None = None, gains: Gains = None
) -> Scores:
    """As NERR8, going on from rank i with chance (1 − g) i / (i + 1)."""
    return _cascade(_scaled(run, cutoff, min_rel, max_rel, gains), 1 / _ranks(cutoff))


@nerr("NERR10")
def nerr10(
    run: JudgedRun,
    cutoff: Horizon = 1000,
    p: Persistence = 0.9,
    min_rel: float = 0,
    max_rel: float | None = None,
    gains: Gains = None,
) -> Scores:
    """As NERR8, going on with chance (1 − g) p."""
    return _cascade(_scaled(run, cutoff, min_rel, max_rel, gains), p ** (_ranks(cutoff) - 1))


@nerr("NERR11")
def nerr11(
    run: JudgedRun,
    cutoff: Horizon = 1000,
    T: Positive = 1,
    min_rel: float = 0,
    max_rel: float | None = None,
    gains: Gains = None,
) -> Scores:
    """As NERR8, going on from rank i with chance (1 − g) ((i + 2T − 1) / (i + 2T))²."""
    return _cascade(_scaled(run, cutoff, min_rel, max_rel, gains), _inverse_squares(cutoff, T))


def _ranks(cutoff: int) -> Floats:
    return np.arange(1.0, cutoff + 1)


def _inverse_squares(cutoff: int, target: float) -> Floats:
    return (2 * target / (_ranks(cutoff) - 1 + 2 * target)) ** 2


def _scaled(run: JudgedRun, cutoff: int, min_rel: float, max_rel: float | None, gains: Gains) -> GainList:
    top = run.top(cutoff)
    return gain_list(top, scaled_gain(top, min_rel, max_rel, gains))


def scaled_gain(run: JudgedRun, min_rel: float, max_rel: float | None, gains: Gains) -> Floats:
    """A gain per hit, from 0 at ``min_rel`` to 1 at ``max_rel``, by default the highest of all the judgements."""
    if min_rel < 0 or (max_rel is not None and max_rel <= min_rel):
        raise UsageError("min_rel must be 0 or more, and below max_rel", "Give the two ends of the scale of grades.")
    if max_rel is None:
        max_rel = ideal(run, gains).gain.max(initial=min_rel)
    return ratio(np.clip(gain_of(run.grade, gains), min_rel, max_rel) - min_rel, max_rel - min_rel)


def _static(found: GainList, read: Floats) -> Scores:
    return ratio(found.sum(found.gain * read[found.rank - 1]), read.sum())


def _stops(found: GainList) -> Floats:
    """The chance of stopping at each document, if its gain is the chance of stopping once there."""
    certain = found.gain >= 1
    going_on = np.log1p(-np.where(certain, 0.0, found.gain))
    reachable = running_count(certain, found.offsets) == certain
    stops: Floats = found.gain * np.exp(found.so_far(going_on) - going_on) * reachable
    return stops


def _cascade(found: GainList, patience: Floats) -> Scores:
    """``patience`` is the chance of reading each rank if nothing above it has any gain."""
    stops = _stops(found)
    below = np.append(np.cumsum(patience[::-1])[::-1], 0.0)
    return ratio(found.sum(stops * patience[found.rank - 1]), below[0] - found.sum(stops * below[found.rank]))
