"""The lowest and highest score that any order of tied documents gives.

A monotone measure is at its best when each tie group has its best documents first, and at its worst the other way
round, so two rearranged runs give exact bounds. Depth and judged-only apply after the rearranging.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from irbench.core.arrays import Floats, changes
from irbench.core.judged_run import JudgedRun
from irbench.core.rules import Rules
from irbench.measures.gains import gain_of
from irbench.measures.registry import Measure, Scores


def has_tie_bounds(measure: Measure, rules: Rules) -> bool:
    if measure.definition.monotone == "at-fixed-length":
        # Only under both rules does the order decide how long a ranking is.
        return not (rules.depth and _drops_unjudged(measure, rules))
    if measure.definition.monotone == "without-negative-gains":
        return all(gain >= 0 for _, gain in measure.arguments.get("gains", ()))
    return bool(measure.definition.monotone)


def tie_bounds(run: JudgedRun, measures: Iterable[Measure]) -> dict[str, tuple[Scores, Scores]]:
    """Each query's bounds, by measure name, for a run before ``under_rules()``. Measures without any are left out."""
    extremes: dict[object, list[JudgedRun]] = {}
    bounds = {}
    for measure in measures:
        if not has_tie_bounds(measure, run.rules):
            continue
        rel = measure.arguments.get("rel", run.rules.rel) if measure.definition.threshold else None
        gains = measure.arguments.get("gains") if measure.definition.family else None
        condensed = _drops_unjudged(measure, run.rules)
        key = (rel, gains, condensed)
        if key not in extremes:
            worth = gain_of(run.grade, gains) if rel is None else (run.grade >= rel).astype(np.float64)
            worth[(run.grade < 0) & condensed] = 0
            extremes[key] = [_rearranged(run, worth, direction).under_rules() for direction in (1, -1)]
        one, other = (measure.score(extreme) for extreme in extremes[key])
        bounds[measure.name] = (np.minimum(one, other), np.maximum(one, other))
    return bounds


def _drops_unjudged(measure: Measure, rules: Rules) -> bool:
    return rules.judged_only or bool(measure.arguments.get("judged_only"))


def _rearranged(run: JudgedRun, worth: Floats, direction: int) -> JudgedRun:
    """The run with each tie group in ascending (1) or descending (-1) order of worth.

    A judged document of no worth is worse than an unjudged one, which some measures skip.
    """
    judged = run.grade >= 0
    new_group = changes(run.query, run.tie_first)
    order = np.lexsort((-direction * judged, direction * worth, np.cumsum(new_group)))
    below_unjudged = np.where(worth == 0, judged, worth < 0)
    leads = (below_unjudged if direction == 1 else worth > 0)[order]
    starts = np.flatnonzero(new_group)
    sizes = np.diff(starts, append=len(order))
    place = np.arange(len(order)) - np.repeat(starts, sizes)
    rank = np.where(leads, run.tie_first + place, run.tie_last - (np.repeat(sizes, sizes) - 1 - place))
    return replace(run.only(order), rank=rank)
