"""Declaring a measure. Parsing, help, the catalogue and the contract tests all come from the declaration."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal, TypeVar

import numpy as np

from irbench.core.arrays import Floats
from irbench.core.judged_run import JudgedRun

Scores = Floats
Function = TypeVar("Function", bound=Callable[..., Scores])
Aggregate = Literal["mean", "sum", "geometric"]

_FAMILIES = ("binary", "graded", "areas")
_GEOMETRIC_FLOOR = 1e-5


@dataclass(frozen=True)
class Definition:
    name: str
    function: Callable[..., Scores]
    aliases: tuple[str, ...]
    aggregate: Aggregate
    better: Literal["higher", "lower", "neither"]
    subtopics: bool
    undefined: str
    defaults: Mapping[str, Any]


@dataclass(frozen=True)
class Measure:
    """A definition with its parameters. ``name`` is the one canonical spelling."""

    definition: Definition
    name: str
    arguments: Mapping[str, Any]

    @property
    def description(self) -> str:
        return inspect.getdoc(self.definition.function) or ""

    @property
    def higher_is_better(self) -> bool:
        return self.definition.better != "lower"

    def score(self, run: JudgedRun) -> Scores:
        """A score per query, NaN where undefined, for a run that is already ``under_rules()``."""
        arguments = dict(self.arguments)
        scores = self.definition.function(run.with_threshold(arguments.pop("rel", run.rules.rel)), **arguments)
        scores = np.asarray(scores, dtype=np.float64)
        if self.definition.better == "higher" and self.definition.aggregate != "sum":
            return np.where(run.present | np.isnan(scores), scores, 0.0)
        return scores

    def aggregate(self, scores: Scores) -> float:
        """One figure from the defined scores of the queries; NaN if there is none."""
        defined = scores[~np.isnan(scores)]
        if not len(defined):
            return np.nan
        if self.definition.aggregate == "geometric":
            return float(np.exp(np.log(np.maximum(defined, _GEOMETRIC_FLOOR)).mean()))
        return float(defined.sum() if self.definition.aggregate == "sum" else defined.mean())


_definitions: dict[str, Definition] = {}


def measure(
    name: str,
    *,
    aliases: tuple[str, ...] = (),
    aggregate: Aggregate = "mean",
    better: Literal["higher", "lower", "neither"] = "higher",
    subtopics: bool = False,
    undefined: str = "",
) -> Callable[[Function], Function]:
    """Register a function from a ``JudgedRun`` to a score per query. ``undefined`` says when it gives NaN."""

    def register(function: Function) -> Function:
        defaults = {p.name: p.default for p in list(inspect.signature(function).parameters.values())[1:]}
        _definitions[name] = Definition(name, function, aliases, aggregate, better, subtopics, undefined, defaults)
        return function

    return register


def definitions() -> Mapping[str, Definition]:
    for family in _FAMILIES:
        import_module(f"irbench.measures.{family}")
    return _definitions
