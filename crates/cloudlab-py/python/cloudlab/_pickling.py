"""Pickles whose code keeps its place in its source, for tracebacks from other processes."""

import contextlib
import functools
import io
import linecache
import marshal
import sys
from collections.abc import Callable, Collection
from types import CodeType
from typing import Any, NamedTuple

import cloudpickle

CACHED: Any = type(functools.cache(len))
"""The type of a function under `functools.cache`."""


class Pickled(NamedTuple):
    """An object, with any functions and classes that another process could not import."""

    data: bytes
    lines: dict[str, list[str]]
    """The source of each file or notebook cell that has code in it."""

    @classmethod
    def of(cls, value: object, by_value: Collection[str] = ()) -> "Pickled":
        """The modules `by_value` go with their variables as they are now, and are not run again."""
        pickler = _Pickler(file := io.BytesIO())
        with contextlib.ExitStack() as stack:
            for name in set(by_value) - cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(sys.modules[name])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
            pickler.dump(value)
        return cls(file.getvalue(), {name: linecache.getlines(name) for name in pickler.files})

    def load(self) -> Any:
        """The object, in a process of the same Python."""
        for name, lines in self.lines.items():
            linecache.cache[name] = (0, None, lines, name)
        return cloudpickle.loads(self.data)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.files: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        # It would go by its name, which another process cannot find in a script or notebook.
        if isinstance(value, CACHED):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if not isinstance(value, CodeType):
            return super().reducer_override(value)
        # cloudpickle would drop the name of its file.
        self.files.add(value.co_filename)
        return marshal.loads, (marshal.dumps(value),)


def _cached(function: Callable[..., object], parameters: dict[str, Any]) -> object:
    return functools.lru_cache(**parameters)(function)
