"""A measure's parameters: their kinds, read from the function's annotations, and the one spelling of each value."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class Kind:
    """``convert`` gives the canonical value, or raises ValueError if it is not what ``expects`` describes."""

    expects: str
    convert: Callable[[Any], Any]


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    default: Any = REQUIRED


def _number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not abs(value) < 1e15:  # type: ignore[operator]
        raise ValueError
    return float(value) + 0.0


def numbers(expects: str, allowed: Callable[[float], bool], *, whole: bool = False) -> Kind:
    def convert(value: Any) -> float:
        number = _number(value)
        if not allowed(number) or (whole and not number.is_integer()):
            raise ValueError
        return int(number) if whole else number

    return Kind(expects, convert)


def _one_of(*choices: Any) -> Kind:
    def convert(value: Any) -> Any:
        if isinstance(value, str) and isinstance(choices[0], bool):
            value = {"true": True, "false": False}.get(value.lower())
        return choices[choices.index(value)]

    return Kind(" or ".join(map(repr, choices)), convert)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError
    return value


class GainMap(tuple[tuple[float, float], ...]):
    """Pairs of a grade and the gain that stands in for it, in order of grade."""


def _gains(value: Any) -> GainMap | None:
    if not isinstance(value, Mapping):
        raise ValueError
    pairs = sorted((_number(grade), _number(gain)) for grade, gain in value.items())
    if any(grade < 0 and gain for grade, gain in pairs):
        raise ValueError
    return GainMap((grade, gain) for grade, gain in pairs if gain != max(grade, 0)) or None


def _levels(value: Any) -> tuple[float, ...]:
    levels = tuple(sorted(map(_FRACTION.convert, value if isinstance(value, list | tuple) else [value])))
    if not levels:
        raise ValueError
    return levels


NUMBER = numbers("a number", math.isfinite)
FLAG = _one_of(True, False)
_FRACTION = numbers("a number from 0 to 1", lambda x: 0 <= x <= 1)
_CUTOFF = numbers("a whole number, 1 or more", lambda x: x >= 1, whole=True)
_PLAIN: dict[Any, Kind] = {
    bool: FLAG,
    int: numbers("a whole number", math.isfinite, whole=True),
    float: NUMBER,
    str: Kind("text", _text),
}
_ANYTHING = Kind("any value", lambda value: value)

Fraction = Annotated[float, _FRACTION]
Positive = Annotated[float, numbers("a number above 0", lambda x: x > 0)]
Persistence = Annotated[float, numbers("a number from 0 to below 1", lambda x: 0 <= x < 1)]
# The cut-off of a measure that weighs every rank down to it, whether or not a document stands there.
Horizon = Annotated[int, numbers("a whole number from 1 to 1,000,000", lambda x: 1 <= x <= 10**6, whole=True)]
Gains = Annotated[GainMap | None, Kind("gains for grades of 0 or more, like {1:1,2:3}", _gains)]
Levels = Annotated[tuple[float, ...], Kind("numbers from 0 to 1, like (0.25,0.5)", _levels)]


def parameters_of(function: Callable[..., Any]) -> dict[str, Parameter]:
    """All but the first, which takes the run."""
    declared = list(inspect.signature(function).parameters.values())
    if not declared or any(p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY) for p in declared[1:]):
        raise TypeError("it must take a judged run, and then only named parameters")
    return {p.name: Parameter(p.name, _kind(p, function), p.default) for p in declared[1:]}


def _kind(parameter: inspect.Parameter, function: Callable[..., Any]) -> Kind:
    hint = parameter.annotation
    if isinstance(hint, str):
        try:
            hint = eval(hint, getattr(function, "__globals__", {}))
        except NameError:  # Imported for type checkers only.
            hint = REQUIRED
    if hint is REQUIRED:
        hint = float if type(parameter.default) is int else type(parameter.default)
    if get_origin(hint) in (Union, UnionType):
        options = [option for option in get_args(hint) if option is not NoneType]
        hint = options[0] if len(options) == 1 else Any
    if get_origin(hint) is Annotated:
        hint, *extras = get_args(hint)
        if kinds := [extra for extra in extras if isinstance(extra, Kind)]:
            return kinds[0]
    if parameter.name == "cutoff":
        return _CUTOFF
    return _one_of(*get_args(hint)) if get_origin(hint) is Literal else _PLAIN.get(hint, _ANYTHING)


def spelled(value: Any) -> str:
    if isinstance(value, GainMap | dict):
        return "{" + ",".join(_pairs(value)) + "}"
    if isinstance(value, tuple | list):
        return "(" + ",".join(map(spelled, value)) + ("," if len(value) == 1 else "") + ")"
    return repr(int(value) if isinstance(value, float) and value.is_integer() else value)


def _pairs(value: GainMap | dict[Any, Any]) -> list[str]:
    pairs = value if isinstance(value, GainMap) else sorted(value.items(), key=repr)
    return [f"{spelled(key)}:{spelled(item)}" for key, item in pairs]
