"""Policies written in Python, by name beside the built-in ones."""

import copy
import functools
import inspect
import numbers
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol, TypeAlias, TypeVar, overload

from cloudlab import _native, _parameters
from cloudlab._errors import InputError, PolicyError

Policy = TypeVar("Policy", bound=Callable[..., Any])
Files: TypeAlias = Iterable[str | os.PathLike[str]]

CALLS = {
    "queue_order": {1: "(job)", 2: "(job, now_s)"},
    "allocation_score": {1: "(offer)"},
    "overload_detector": {1: "(host)"},
    "controller": {1: "(datacenter)"},
    "lease_admission": {2: "(lease, load)"},
}
"""How the engine calls a policy of each role, by the number of arguments."""


@dataclass(frozen=True)
class Metric:
    """A policy's own metric, with what reports and rankings need to know of it."""

    value: float | None
    """`None` if it is undefined."""
    title: str = ""
    """Its name for people. By default its key."""
    unit: str = ""
    """Its unit. A `"fraction"` is shown as a percentage."""
    better: Literal["lower", "higher"] | None = None
    """Which way is better, if either is."""


class Definition:
    """A policy with its name and role. The engine builds it afresh for each run."""

    def __init__(self, role: str, name: str, target: Callable[..., Any], files: Files) -> None:
        if isinstance(files, str | os.PathLike):
            files = [files]
        self.role = role
        self.name = name.lower()
        self.target = target
        self.files = [Path(file).absolute() for file in files]
        self.about = (target.__doc__ or "").strip().split("\n")[0] or "Written in Python"
        self.arity, parameters = self._signature()
        self.keys = [parameter.name.lower() for parameter in parameters]
        source: str = getattr(inspect.getmodule(target), "__file__", None) or ""
        self.source = (source, _native.digest(source)) if os.path.isfile(source) else None
        """The file that defines it, and that file's digest at the time."""

    def parse(self, texts: Mapping[str, str], seed: int) -> dict[str, Any]:
        """The keyword arguments that the user has asked for."""
        return _parameters.parse(self._signature()[1], texts, seed)

    def build(self, arguments: Mapping[str, Any]) -> object:
        """What decides in one run."""
        if inspect.isclass(self.target):
            return self.target(**arguments)
        if inspect.isroutine(self.target) or isinstance(self.target, functools.partial):
            return functools.partial(self.target, **arguments) if arguments else self.target
        return copy.deepcopy(self.target)

    def _signature(self) -> tuple[int, list[inspect.Parameter]]:
        target = self.target
        if inspect.isroutine(target) or isinstance(target, functools.partial):
            return _parameters.of_function(target)
        if not inspect.isclass(target):
            return _parameters.of_function(target)[0], []
        parameters = _parameters.of_class(target)
        if "__call__" not in dir(target):
            return 0, parameters
        is_bound = not isinstance(inspect.getattr_static(target, "__call__"), staticmethod)
        return _parameters.of_function(target.__call__)[0] - is_bound, parameters

    def check_call(self) -> None:
        """Refuses a policy that the engine could not call."""
        calls = CALLS.get(self.role)
        steers = self.role == "controller" and {"supply", "tick"} & set(dir(self.target))
        if calls and self.arity not in calls and not steers:
            method = "its __call__" if inspect.isclass(self.target) else "it"
            raise TypeError(
                f"`{self.name}` cannot be a {self.role.replace('_', ' ')}: {method} must take "
                f"{' or '.join(calls.values())}, and a default for any further parameter"
            )


_definitions: dict[str, Definition] = {}


def define(role: str, name: str | None, policy: Callable[..., Any], files: Files = ()) -> None:
    """Adds a policy, in place of any earlier one of its name."""
    if not callable(policy):
        raise TypeError(f"a policy is a function or a class, not {policy!r}")
    if name is None:
        name = getattr(policy, "__name__", type(policy).__name__)
    definition = Definition(role, str(name), policy, files)
    definition.check_call()
    _native.check_definition(definition)
    adopt(definition)


def adopt(definition: Definition) -> None:
    """Adds a policy that has been checked."""
    _definitions[definition.name] = definition


def defined() -> list[Definition]:
    """Every policy that has been defined."""
    return list(_definitions.values())


def named_in(text: str) -> list[Definition]:
    """The policies that a scenario or study may use, by name. It may give too many."""
    text = text.lower()
    # One of Haizea's configuration files can name an admission policy too.
    has_config = re.search(r"\bconfig\b", text)
    return [
        definition
        for name, definition in sorted(_definitions.items())
        if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)
        or (has_config and definition.role == "lease_admission")
    ]


def name_of(policy: object) -> str:
    """The name under which a function or class was last defined."""
    for definition in reversed(defined()):
        if definition.target is policy:
            return definition.name
    raise InputError(
        f"{getattr(policy, '__name__', policy)} is no policy, or another has taken its name; "
        "give it a decorator such as @cloudlab.queue_order"
    )


def metrics_of(instance: Any) -> list[tuple[str, float | None, str, str, str]]:
    """The key, value, title, unit and better direction of each metric that a policy reports."""
    reported = instance.metrics() if hasattr(instance, "metrics") else {}
    if not isinstance(reported, Mapping):
        raise PolicyError(f"metrics() returned {reported!r:.80}, and must return a dictionary")
    rows: list[tuple[str, float | None, str, str, str]] = []
    for key, given in reported.items():
        metric = given if isinstance(given, Metric) else Metric(given)
        value: object = metric.value
        if not (isinstance(key, str) and key.isidentifier()) or key in RESERVED:
            raise PolicyError(f"a metric cannot be called {key!r}; use a name such as `my_count`")
        if not (value is None or isinstance(value, numbers.Real)):
            raise PolicyError(f"the metric `{key}` is {value!r:.80}, and must be a number or None")
        if metric.better not in (None, "lower", "higher"):
            raise PolicyError(f"`better` is 'lower' or 'higher', not {metric.better!r}")
        number = int(value) if isinstance(value, numbers.Integral) else metric.value
        rows.append((key, number, metric.title or key, metric.unit, metric.better or ""))
    return rows


RESERVED = ("label", "policy", "seed", "status", "error")
"""The other columns of a table of runs."""


class Decorator(Protocol):
    """`@role`, `@role("name")` or `role("name", policy)`. Each gives the policy back unchanged."""

    @overload
    def __call__(self, policy: Policy, /, *, files: Files = ()) -> Policy: ...
    @overload
    def __call__(self, name: str, policy: Policy, /, *, files: Files = ()) -> Policy: ...
    @overload
    def __call__(
        self, name: str | None = None, /, *, files: Files = ()
    ) -> Callable[[Policy], Policy]: ...


COMMON_HELP = """

Write it as `@{role}`, which takes the policy's own name in lower case, as `@{role}("name")`, or as
`{role}("name", policy)`. `files` lists data that the policy reads, so that a sweep notices when it
changes.

A class is made afresh for each run, and called through `__call__`. Its `metrics()` may give a
dictionary of numbers or of `Metric`, which join the run's. The parameters of its constructor, or a
function's further ones, are set as `name:key=value`. One called `seed` is the scenario's seed."""


def _decorator(role: str, about: str) -> Decorator:
    def decorator(name: Any = None, policy: Any = None, /, *, files: Files = ()) -> Any:
        if not (name is None or isinstance(name, str)):
            name, policy = None, name
        if policy is None:
            return functools.partial(decorator, name, files=files)
        define(role, name, policy, files)
        return policy

    decorator.__name__ = decorator.__qualname__ = role
    decorator.__doc__ = inspect.cleandoc(about) + COMMON_HELP.format(role=role)
    return decorator


queue_order = _decorator(
    "queue_order",
    """Defines which waiting job is next, in `jobs` and `cloud`.

    It is given a `Job`, and returns a number, or a class and a number. The lowest goes first, and
    equals go by arrival. If it also takes `now_s`, every job is ranked again at each decision.""",
)
allocation_score = _decorator(
    "allocation_score",
    """Defines which host takes a request, in `allocate`.

    It is given an `Offer`, and returns a number. The highest wins, and ties go to the earliest
    host. A class may break ties within a host by `tie_break(offer)`. Scores are kept until their
    host changes, or until `observe(event)`, which is given each `AllocationEvent`, returns True.""",
)
overload_detector = _decorator(
    "overload_detector",
    """Defines when a host is overloaded, in `consolidate` and `supply`.

    It is given a `HostLoad`, and returns True or False from that alone. It is named with a
    selector, as in `name-mmt`.""",
)
controller = _decorator(
    "controller",
    """Defines every placement and migration, in `consolidate` and `supply`.

    A function is given the `Datacenter` at each tick. A class has any of `supply(datacenter, vms)`,
    `tick(datacenter)`, `host_failed(datacenter, host)`, `host_repaired(datacenter, host)` and
    `power_mode`. Without `supply`, waiting VMs are placed by first fit.""",
)
lease_admission = _decorator(
    "lease_admission",
    """Defines which leases are considered, in `lease` and `cloud`.

    It is given a `Lease` and the `SiteLoad`, and returns True or False.""",
)
