"""Reading a plain command line straight from a command's declaration.

typer loads pydantic to convert values, which takes longer than scoring a small run. Text, choices and flags need no
converting. Anything else, and every mistake, is left to typer.
"""

import inspect
from collections.abc import Callable, Sequence
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from typer.models import OptionInfo


def plain_values(command: Callable[..., None], arguments: Sequence[str]) -> dict[str, Any] | None:
    """The keywords that typer would call the command with, or None. Its one argument must be a list of text."""
    parameters = inspect.signature(command).parameters.values()
    values = {parameter.name: parameter.default for parameter in parameters}
    options: dict[str, tuple[str, Any, bool]] = {}
    for parameter in parameters:
        kind, info = get_args(parameter.annotation)
        if not isinstance(info, OptionInfo):
            positional = parameter.name
            continue
        # Within Annotated, typer keeps an option's first spelling as its default.
        for spelling in (str(info.default), *(info.param_decls or ())):
            for place, flag in enumerate(spelling.split("/")):
                options[flag] = parameter.name, _without_none(kind), place == 0

    rest = iter(arguments)
    for word in rest:
        name, kind, is_on = options.get(word, (positional, list[str], True))
        if kind is bool:
            values[name] = is_on
            continue
        value = next(rest, "-") if word in options else word
        if value.startswith("-"):
            return None
        if kind == list[str]:
            values[name] = [*(values[name] or ()), value]
        elif kind is str or (get_origin(kind) is Literal and value in get_args(kind)):
            values[name] = value
        else:
            return None
    return values


def _without_none(kind: Any) -> Any:
    if get_origin(kind) in (Union, UnionType):
        return next(part for part in get_args(kind) if part is not NoneType)
    return kind
