"""The notation of measures: ``Name(key=value)@cutoff``."""

import ast
import re
from collections.abc import Iterable

from irbench.core.errors import UsageError, suggest
from irbench.measures.registry import Measure, definitions

DEFAULT_MEASURES = ("nDCG@10", "P@10", "R@100", "F@10", "AP", "AUCPR", "RR")

MeasuresLike = str | Measure | Iterable[str | Measure] | None


def parse_measures(texts: MeasuresLike) -> tuple[Measure, ...]:
    """The measures in the order asked, each once; the default set for none."""
    items = [texts] if isinstance(texts, str | Measure) else list(texts or DEFAULT_MEASURES)
    return tuple({found.name: found for found in map(parse_measure, items)}.values())


def parse_measure(text: str | Measure) -> Measure:
    if isinstance(text, Measure):
        return text
    match = re.fullmatch(r"(\w+)(?:\((.*)\))?(?:@([\d.]+))?", text)
    known = {name: found for found in definitions().values() for name in (found.name, *found.aliases)}
    if not match or match[1] not in known:
        raise UsageError(f"There is no measure {text}", suggest(text, known))
    definition = known[match[1]]
    call = ast.parse(f"f({match[2] or ''})", mode="eval").body
    assert isinstance(call, ast.Call)
    given = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
    shown = ",".join(f"{key}={value!r}" for key, value in sorted(given.items()))
    if match[3]:
        given["recall" if "recall" in definition.defaults else "cutoff"] = ast.literal_eval(match[3])
    name = definition.name + (shown and f"({shown})") + (f"@{match[3]}" if match[3] else "")
    return Measure(definition, name, given)
