"""Tables to and from pandas and polars. Neither is imported until it is needed."""

import contextlib
import csv
import io
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any, Literal, TypeAlias

from cloudlab._errors import InputError

Library: TypeAlias = Literal["pandas", "polars"]
Frame: TypeAlias = Any
"""A `pandas.DataFrame` or a `polars.DataFrame`."""

LIBRARIES: tuple[Library, ...] = ("pandas", "polars")


def check_library(library: Library | None) -> Library | None:
    """Refuses a wrong choice before a run is waited for."""
    if library is not None:
        if library not in LIBRARIES:
            raise InputError(f"`frames` is 'pandas' or 'polars', not {library!r}")
        import_module(library)
    return library


def _load(library: Library | None) -> ModuleType:
    name = library or next((name for name in LIBRARIES if find_spec(name)), None)
    if name is None:
        raise ImportError("a table needs pandas or polars: pip install pandas")
    return import_module(name)


def from_columns(
    columns: Mapping[str, Sequence[object]], library: Library | None, index: str | None = None
) -> Frame:
    """A frame in which `None` is missing. polars has no index, and keeps it as a column."""
    module = _load(library)
    if module.__name__ == "polars":
        series = [module.Series(name, _alike(cells)) for name, cells in columns.items()]
        return module.DataFrame(series)
    frame = module.DataFrame(columns)
    blank = [name for name, cells in columns.items() if all(cell is None for cell in cells)]
    frame = frame.astype(dict.fromkeys(blank, float))
    return frame if index is None else frame.set_index(index)


def _alike(cells: Sequence[Any]) -> Sequence[object]:
    """A column of polars has one type."""
    types = set(map(type, cells)) - {type(None)}
    if len(types) < 2:
        return cells
    convert = str if str in types else float
    return [None if cell is None else convert(cell) for cell in cells]


def from_csv(text: str, library: Library | None) -> Frame:
    """A frame of one of our own CSV files, with every number exact."""
    columns = zip(*csv.reader(io.StringIO(text)), strict=True)
    return from_columns({name: _typed(cells) for name, *cells in columns}, library)


def _typed(cells: Sequence[str]) -> Sequence[object]:
    readers: list[Callable[[str], object]] = [
        int,
        float,
        {"true": True, "false": False}.__getitem__,
    ]
    for read in readers:
        with contextlib.suppress(KeyError, ValueError):
            return [read(cell) if cell else None for cell in cells]
    return [cell or None for cell in cells]


def to_csv(value: Any) -> bytes | None:
    """The file that a frame stands for, or `None` if `value` is no frame."""
    pandas, polars = map(sys.modules.get, LIBRARIES)
    if pandas and isinstance(value, pandas.DataFrame | pandas.Series):
        return _pandas_csv(pandas.DataFrame(value)).encode()
    if polars and isinstance(value, polars.DataFrame | polars.LazyFrame):
        seconds = polars.col(polars.Duration).dt.total_microseconds() / 1e6
        spans = seconds.cast(polars.String) + " s"
        return str(value.lazy().with_columns(spans).collect().write_csv()).encode()
    return None


def _pandas_csv(frame: Any) -> str:
    # Row numbers are no data, even those that a filter has left gaps in.
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        is_column_too = all(name in frame.columns for name in frame.index.names)
        frame = frame.reset_index(drop=is_column_too)
    frame = frame.copy()
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "m":
            seconds = frame.iloc[:, position].dt.total_seconds()
            frame.isetitem(position, seconds.map("{:.6f} s".format, na_action="ignore"))
    return str(frame.to_csv(index=False, lineterminator="\n", float_format=_number))


def _number(number: float) -> str:
    """One blank cell turns a column of counts into floats, which must read as counts again."""
    return str(number).removesuffix(".0")
