"""The lowest and highest score that any order of tied documents gives.

Each bound is the score of a real order. A monotone measure is at its best when each tie group has its best documents
first, and at its worst the other way round. Depth and judged-only apply after the rearranging.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from irbench.core.arrays import Floats, changes
from irbench.core.judged_run import JudgedRun
from irbench.core.rules import Rules
from irbench.measures import tie_search
from irbench.measures.gains import gain_of
from irbench.measures.registry import Definition, Measure, Scores

_WORST, _BEST = 1, -1


def _by_merit(run: JudgedRun, measure: Measure) -> Iterable[JudgedRun]:
    rel = measure.arguments.get("rel", run.rules.rel) if measure.definition.threshold else None
    gains = measure.arguments.get("gains") if measure.definition.family else None

    def both() -> list[JudgedRun]:
        worth = gain_of(run.grade, gains) if rel is None else (run.grade >= rel).astype(np.float64)
        return [_rearranged(run, measure, worth, direction) for direction in (_WORST, _BEST)]

    return run.shared(("by merit", rel, gains, _drops_unjudged(measure, run.rules)), both)


def _by_judgement(run: JudgedRun, measure: Measure) -> Iterable[JudgedRun]:
    worth = ((run.grade >= 0) | (measure.definition.name == "Judged")).astype(np.float64)
    return [_rearranged(run, measure, worth, direction) for direction in (_WORST, _BEST)]


def _with_true_negatives(run: JudgedRun, measure: Measure) -> Iterable[JudgedRun]:
    """Where TN comes from the judgements, only orders that keep unjudged documents out of the top k have a score."""
    needs_tn = measure.definition.name != "Utility" or "tn" in measure.arguments
    if not needs_tn or run.rules.collection_size or _drops_unjudged(measure, run.rules):
        return _by_merit(run, measure)
    relevant = run.grade >= measure.arguments.get("rel", run.rules.rel)
    return [_rearranged(run, measure, 1.0 + first, _BEST) for first in (~relevant, relevant)]


def _searched(problem: tie_search.Problem) -> Callable[[JudgedRun, Measure], Iterable[JudgedRun]]:
    def extremes(run: JudgedRun, measure: Measure) -> Iterable[JudgedRun]:
        movable = problem.movable(run, measure).astype(np.float64)
        for direction in (_WORST, _BEST):
            yield tie_search.extreme(_rearranged(run, measure, movable, direction), measure, problem, direction)

    return extremes


def _varies_in_length(measure: Measure, rules: Rules) -> bool:
    """Only under both rules does the order decide how long a ranking is."""
    return bool(rules.depth) and _drops_unjudged(measure, rules)


def _has_negative_gain(measure: Measure, rules: Rules) -> bool:
    return any(gain < 0 for _, gain in measure.arguments.get("gains", ()))


@dataclass(frozen=True)
class _Method:
    """``extremes`` gives the two orders, unless the measure and rules are ``excepted``, as ``unless`` tells users."""

    extremes: Callable[[JudgedRun, Measure], Iterable[JudgedRun]] = _by_merit
    excepted: Callable[[Measure, Rules], bool] = lambda measure, rules: False
    unless: str = ""


_FIXED_LENGTH = _Method(excepted=_varies_in_length, unless="both depth and judged-only apply")
_NO_NEGATIVE_GAIN = _Method(excepted=_has_negative_gain, unless="a gain is negative")
# The built-in measures that have bounds without being plainly monotone.
_METHODS = {
    "Rndcg": _FIXED_LENGTH,
    "Compat": _FIXED_LENGTH,
    "ndcg_rel": _NO_NEGATIVE_GAIN,
    # With x = i + 2T − S at least 1, the gain still to be expected is at most x. Moving a better document up
    # therefore wins more than the user's earlier stop can lose.
    "INST": _Method(excepted=lambda measure, rules: measure.arguments.get("T", 1) < 0.5, unless="T is below 0.5"),
    "infAP": _Method(_searched(tie_search.INFERRED_AP)),
    "BPM": _Method(_searched(tie_search.BEJEWELED_PLAYER)),
    "G": replace(_NO_NEGATIVE_GAIN, extremes=_searched(tie_search.GAIN_AGAINST_COST)),
    "Utility": replace(_FIXED_LENGTH, extremes=_with_true_negatives),
    **dict.fromkeys(("TN", "Accuracy", "ErrorRate", "Specificity", "Fallout", "NPV"), _Method(_with_true_negatives)),
    **dict.fromkeys(("Judged", "Unjudged", "RBP_resid"), _Method(_by_judgement)),
}


def _method(definition: Definition) -> _Method | None:
    return _Method() if definition.monotone else _METHODS.get(definition.name)


def tie_support(definition: Definition) -> str:
    """Whether the measure has bounds, in words."""
    method = _method(definition)
    return "no" if method is None else f"yes, unless {method.unless}" if method.unless else "yes"


def has_tie_bounds(measure: Measure, rules: Rules) -> bool:
    method = _method(measure.definition)
    return method is not None and not method.excepted(measure, rules)


def tie_bounds(run: JudgedRun, measures: Iterable[Measure]) -> dict[str, tuple[Scores, Scores]]:
    """Each query's bounds, by measure name, for a run before ``under_rules()``. Measures without any are left out.

    Orders with an undefined score do not count, and a query whose own score is undefined has no bounds.
    """
    run = replace(run)
    bounds = {}
    for measure in measures:
        if (method := _method(measure.definition)) is None or method.excepted(measure, run.rules):
            continue
        one, other = (measure.score(extreme.under_rules()) for extreme in method.extremes(run, measure))
        low, high = np.fmin(one, other), np.fmax(one, other)
        if measure.definition.undefined:
            undefined = np.isnan(measure.score(run.under_rules()))
            low[undefined] = high[undefined] = np.nan
        bounds[measure.name] = (low, high)
    return bounds


def _drops_unjudged(measure: Measure, rules: Rules) -> bool:
    return rules.judged_only or bool(measure.arguments.get("judged_only"))


def _rearranged(run: JudgedRun, measure: Measure, worth: Floats, direction: int) -> JudgedRun:
    """The run with each tie group in ascending (``_WORST``) or descending (``_BEST``) order of worth.

    A judged document of no worth is worse than an unjudged one, which some measures skip.
    """
    judged = run.grade >= 0
    worth = np.where(judged, worth, 0.0) if _drops_unjudged(measure, run.rules) else worth
    new_group = changes(run.query, run.tie_first)
    order = np.lexsort((-direction * judged, direction * worth, np.cumsum(new_group)))
    below_unjudged = np.where(worth == 0, judged, worth < 0)
    leads = (below_unjudged if direction == _WORST else worth > 0)[order]
    starts = np.flatnonzero(new_group)
    sizes = np.diff(starts, append=len(order))
    place = np.arange(len(order)) - np.repeat(starts, sizes)
    rank = np.where(leads, run.tie_first + place, run.tie_last - (np.repeat(sizes, sizes) - 1 - place))
    return replace(run.only(order), rank=rank)
