"""A policy's parameters: found in its signature, and read from what the user typed."""

import inspect
import math
import tomllib
from collections.abc import Callable, Mapping
from inspect import Parameter
from typing import Any

SEED = "seed"
"""A parameter of this name is the scenario's seed, unless it is given."""

VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
CLOCK = ("now", "now_s")


def of_class(policy: type) -> list[Parameter]:
    """Every parameter of its constructor."""
    return [p for p in inspect.signature(policy).parameters.values() if p.kind not in VARIADIC]


def of_function(function: Callable[..., Any]) -> tuple[int, list[Parameter]]:
    """How many arguments the engine must give it, and the parameters that follow those."""
    named = [p for p in inspect.signature(function).parameters.values() if p.kind not in VARIADIC]
    given = [
        p
        for p in named
        if p.kind is not p.KEYWORD_ONLY and (p.default is p.empty or p.name in CLOCK)
    ]
    return len(given), named[len(given) :]


def parse(parameters: list[Parameter], texts: Mapping[str, str], seed: int) -> dict[str, Any]:
    """The keyword arguments that `texts` ask for."""
    arguments = {}
    for parameter in parameters:
        key = parameter.name.lower()
        if key in texts:
            arguments[parameter.name] = _value(parameter, texts[key])
        elif key == SEED:
            arguments[parameter.name] = seed
        elif parameter.default is parameter.empty:
            raise ValueError(f"`{key}` has no default, so give it as NAME:{key}=VALUE")
    return arguments


def _value(parameter: Parameter, text: str) -> Any:
    annotation = getattr(parameter.annotation, "__name__", str(parameter.annotation))
    annotated = annotation.removesuffix(" | None")
    kind = annotated if annotated in READERS else type(parameter.default).__name__
    # A default of 1 does not say that 0.5 is wrong.
    if kind == "int" and annotated != "int" and not text.lstrip("+-").isdigit():
        kind = "float"
    read, wanted = READERS.get(kind, (_anything, ""))
    try:
        return read(text)
    except (KeyError, ValueError):
        key = parameter.name.lower()
        raise ValueError(f'`{key}` cannot be "{text}": it must be {wanted}') from None


def _number(text: str) -> float:
    if math.isnan(number := float(text)):
        raise ValueError(text)
    return number


def _anything(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


READERS: dict[str, tuple[Callable[[str], Any], str]] = {
    "bool": (lambda text: {"true": True, "false": False}[text.lower()], "true or false"),
    "int": (int, "a whole number"),
    "float": (_number, "a number"),
    "str": (str, "text"),
}
