"""The pages that set runs against each other: all pairs as a heat map, and any two in words and charts."""

from collections import defaultdict
from typing import Any

from irbench.report.model import Site
from irbench.report.rendering import SiteWriter
from irbench.stats.comparison import Pair


def write_pair_pages(site: Site, writer: SiteWriter) -> None:
    place = {entry.name: at for at, entry in enumerate(site.entries)}
    by_measure: dict[str, list[Pair]] = defaultdict(list)
    for pair in site.comparison.pairs:
        by_measure[pair.measure].append(pair)
    measures = [
        {
            "name": measure.name,
            "better": measure.definition.better,
            "means": [entry.standings[measure.name].mean for entry in site.entries],
            "ranks": [entry.standings[measure.name].rank for entry in site.entries],
            "detectable": site.comparison.detectable[measure.name],
            "pairs": writer.data("pairs", [_row(pair, place) for pair in by_measure[measure.name]]),
        }
        for measure in site.measures
    ]
    significant = {name: sum(pair.significant for pair in pairs) for name, pairs in by_measure.items()}
    method = site.comparison.method
    data = {"measures": measures, "confidence": method.confidence, "alpha": method.alpha}
    writer.page("significance.html", "significance.html", data=data, significant=significant)
    writer.page("compare.html", "compare.html", data=data)


def _row(pair: Pair, place: dict[str, int]) -> list[Any]:
    """In the order in which ``pairs.js`` unpacks it."""
    figures = (*(pair.interval or (None, None)), pair.effect_size, pair.p, pair.p_adjusted)
    return [
        # A difference often lies at a half of its last digit shown, where rounding twice would change that digit.
        *(place[pair.a], place[pair.b], pair.difference),
        *(None if figure is None else float(f"{figure:.8g}") for figure in figures),
        *(pair.wins, pair.ties, pair.losses, pair.significant, None if pair.winner is None else place[pair.winner]),
    ]
