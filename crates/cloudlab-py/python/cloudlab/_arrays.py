"""TOPSIS, placement and failure fitting as plain functions on arrays."""

import operator
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cloudlab import _native
from cloudlab._errors import InputError


@dataclass(frozen=True, eq=False)
class Ranking:
    """How the rows of a matrix stand."""

    closeness: NDArray[np.float64]
    """Each row's, from 0 (worst on every criterion) to 1 (best on every one)."""
    ranks: NDArray[np.int64]
    """Each row's, from 1. Tied rows share the best of their places."""
    order: NDArray[np.int64]
    """The rows' positions, from best to worst."""
    weights: NDArray[np.float64]
    """The weights that were used, which sum to 1."""


def topsis(
    matrix: ArrayLike,
    *,
    cost: Iterable[int | str] = (),
    weights: ArrayLike | Literal["equal", "entropy", "critic"] = "equal",
    normalization: Literal["vector", "minmax", "max", "sum"] = "vector",
) -> Ranking:
    """Ranks alternatives by their closeness to an ideal one.

    Args:
        matrix: A row for each alternative and a column for each criterion. It may be a frame.
        cost: The columns in which less is better, by position or by a frame's headings. A mask
            with True or False for each column serves too.
        weights: One for each column, in any scale, or a way to derive them.
        normalization: How columns in different units are made comparable.
    """
    values = _numbers("matrix", matrix, 2)
    is_cost = _mask(cost, list(getattr(matrix, "columns", [])), values.shape[1])
    weighting = weights if isinstance(weights, str) else _numbers("weights", weights, 1).tolist()
    closeness, ranks, order, used = _native.topsis(values, is_cost, weighting, normalization)
    return Ranking(np.array(closeness), np.array(ranks), np.array(order), np.array(used))


def _mask(cost: Iterable[int | str], headings: list[object], count: int) -> list[bool]:
    chosen = [cost] if isinstance(cost, str | int) else list(cost)
    if chosen and all(isinstance(item, bool | np.bool_) for item in chosen):
        if len(chosen) != count:
            raise InputError(f"`cost`: the mask has {len(chosen)} entries, for {count} columns")
        return [bool(item) for item in chosen]
    mask = [False] * count
    for item in chosen:
        try:
            mask[headings.index(item) if isinstance(item, str) else operator.index(item)] = True
        except (IndexError, ValueError):
            raise InputError(f"`cost`: the matrix has no column {item!r}") from None
    return mask


@dataclass(frozen=True, eq=False)
class Placement:
    """Where each VM goes."""

    host_of: NDArray[np.int64]
    """The position of each VM's host."""
    hosts_used: int
    """How many hosts are on."""
    power_w: float
    """What they draw."""
    lower_bound: float
    """No placement does better, in watts or in hosts as the objective is."""
    is_optimal: bool
    """Whether this one is proved to be the best."""


def place(
    vms: ArrayLike,
    hosts: ArrayLike,
    *,
    idle_w: ArrayLike | None = None,
    max_w: ArrayLike | None = None,
    groups: Iterable[Hashable] | None = None,
    seed: int = 1,
    steps: int | None = None,
) -> Placement:
    """Places VMs on the fewest hosts or, given their watts, at the least power.

    Args:
        vms: A row for each VM and a column for each resource, in whole numbers.
        hosts: The same for each host. Power follows the first resource.
        idle_w: What each host draws when it is on and idle, or one number for all.
        max_w: The same at full load.
        groups: A label or `None` for each VM. Those with one label never share a host.
        seed: The same seed gives the same placement.
        steps: The most steps that the search may take.

    Raises:
        InputError: An argument is wrong, or no placement was found.
    """
    demands, sizes = _sizes("vms", vms), _sizes("hosts", hosts)
    if (idle_w is None) != (max_w is None):
        raise InputError("give both `idle_w` and `max_w`, or neither")
    if min(operator.index(seed), operator.index(steps or 0)) < 0:
        raise InputError("`seed` and `steps` must be 0 or more")
    labels = [None] * len(demands) if groups is None else list(groups)
    if len(labels) != len(demands):
        raise InputError(f"`groups` has {len(labels)} entries, for {len(demands)} VMs")
    ids = {label: number for number, label in enumerate(labels) if label is not None}
    watts = [_each("idle_w", idle_w, len(sizes)), _each("max_w", max_w, len(sizes))]
    host_of, *figures = _native.place(
        list(zip(demands, map(ids.get, labels), strict=True)),
        list(zip(sizes, watts[0], watts[1], strict=True)),
        "host-count" if max_w is None else "power",
        seed,
        steps,
    )
    return Placement(np.array(host_of, dtype=np.int64), *figures)  # type: ignore[arg-type]


def _sizes(name: str, given: ArrayLike) -> list[list[int]]:
    values = _numbers(name, given, 1, 2)
    values = values if values.ndim == 2 else values[:, np.newaxis]
    wrong = np.argwhere(~((values >= 0) & (values <= 2**53) & (values == np.floor(values))))
    if len(wrong):
        row, column = wrong[0]
        raise InputError(
            f"`{name}[{row}, {column}]` is {values[row, column]}; "
            "give whole numbers from 0 to 2**53, in a smaller unit if need be"
        )
    return list(values.astype(np.uint64).tolist())


def _each(name: str, given: ArrayLike | None, count: int) -> list[float]:
    values = _numbers(name, 0.0 if given is None else given, 0, 1)
    if values.ndim and len(values) != count:
        raise InputError(f"`{name}` has {len(values)} entries, for {count} hosts")
    return list(np.broadcast_to(values, count).tolist())


@dataclass(frozen=True)
class Fit:
    """A distribution of times, fitted by maximum likelihood."""

    distribution: str
    """`exponential`, `weibull` or `lognormal`."""
    parameters: dict[str, float]
    """`mean_h`; `shape` and `scale_h`; or `median_h` and `sigma`."""
    log_likelihood: float
    """With densities per hour."""
    aic: float
    """Akaike's information criterion. The lowest is the best."""


def fit_lifetimes(hours: ArrayLike, *, censored: ArrayLike | None = None) -> list[Fit]:
    """The distributions that fit uptimes or repair times, the best first.

    Args:
        hours: The times, as numbers of hours or as timedeltas.
        censored: True for each time that had not ended when observation did.
    """
    if np.asarray(hours).dtype.kind == "m":
        hours = np.asarray(hours) / np.timedelta64(1, "h")
    times = _numbers("hours", hours, 1)
    flags = np.zeros(len(times)) if censored is None else _numbers("censored", censored, 1)
    if len(flags) != len(times) or not np.isin(flags, (0, 1)).all():
        raise InputError(f"`censored` must have True or False for each of the {len(times)} times")
    fits = _native.fit_lifetimes(times[flags == 0].tolist(), times[flags == 1].tolist())
    return [Fit(name, dict(parameters), loglik, aic) for name, parameters, loglik, aic in fits]


def _numbers(name: str, given: ArrayLike, *dimensions: int) -> NDArray[np.float64]:
    try:
        if np.asarray(given).dtype.kind in "cmM":
            raise TypeError("these are times, or complex")
        values = np.asarray(given, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"`{name}` must be an array of numbers: {error}") from None
    if values.ndim not in dimensions:
        wanted = " or ".join(map(str, dimensions))
        raise InputError(f"`{name}` must have {wanted} dimensions, and has {values.ndim}")
    return values
