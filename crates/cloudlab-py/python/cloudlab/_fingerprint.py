"""A digest of what Python objects would do, which is the same in every process.

A pickle will not serve: it holds file names, line numbers, random ids and sets in hash order.
"""

import dis
import hashlib
import io
import sys
from collections.abc import Collection, Iterator
from importlib.util import resolve_name
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from cloudlab._pickling import CACHED

INCIDENTAL = {"__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "_abc_impl"}
"""Attributes of a class that say nothing of what it does."""


def fingerprint(value: object, by_value: Collection[str]) -> tuple[str, set[str]]:
    """The digest of `value`, and the modules that it uses.

    Functions and classes count in full if their module is among `by_value`, and otherwise by name.
    """
    modules: set[str] = set()
    return _digest(value, by_value, modules).hex(), modules


def _digest(value: object, by_value: Collection[str], modules: set[str]) -> bytes:
    file = io.BytesIO()
    _Describer(file, by_value, modules).dump(value)
    return hashlib.sha256(file.getbuffer()).digest()


class _Describer(cloudpickle.Pickler):  # type: ignore[misc]
    """Writes a pickle that is only ever digested."""

    def __init__(self, file: io.BytesIO, by_value: Collection[str], modules: set[str]) -> None:
        super().__init__(file)
        self.by_value = by_value
        self.modules = modules

    def persistent_id(self, value: object) -> int | None:
        # Pickle writes equal strings differently if they are one object, but never numbers.
        if type(value) is str:
            return int.from_bytes(b"s" + value.encode(errors="surrogatepass"))
        if type(value) is bytes:
            return int.from_bytes(b"b" + hashlib.sha256(value).digest())
        if isinstance(value, set | frozenset):
            digests = (_digest(item, self.by_value, self.modules) for item in value)
            return int.from_bytes(b"{" + b"".join(sorted(digests)))
        return None

    def reducer_override(self, value: Any) -> Any:
        description = self._describe(value)
        if description is None:
            return super().reducer_override(value)
        # As state, it may refer back to the object.
        return object, (), description

    def _describe(self, value: Any) -> object:
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            return value.__name__
        if isinstance(value, CodeType):
            names = [value.co_names, value.co_varnames, value.co_freevars, value.co_argcount]
            return [value.co_code, value.co_exceptiontable, list(value.co_consts), repr(names)]
        if isinstance(value, FunctionType | type) and value is not object:
            if value.__module__ not in self.by_value and _is_importable(value):
                self.modules.add(value.__module__)
                return [value.__module__, value.__qualname__]
            if isinstance(value, FunctionType):
                return self._function(value)
            attributes = sorted(item for item in vars(value).items() if item[0] not in INCIDENTAL)
            return [value.__name__, list(value.__bases__), attributes]
        if isinstance(value, CACHED):
            return [value.__wrapped__]
        # PyTorch pickles a tensor with its address.
        if hasattr(type(value), "detach") and hasattr(type(value), "__dlpack__"):
            return [str(value.dtype), value.tolist()]
        return None

    def _function(self, function: FunctionType) -> object:
        code, scope = function.__code__, function.__globals__
        self.modules.update(imports_of(code, scope.get("__package__")))
        names = {i.argval for i in _instructions(code) if i.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        used = [[name, scope[name]] for name in sorted(names & scope.keys())]
        defaults = [function.__defaults__, function.__kwdefaults__]
        return [code, defaults, function.__closure__, used, vars(function)]


def _is_importable(value: FunctionType | type) -> bool:
    found: object = sys.modules.get(value.__module__)
    for name in value.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is value or value.__module__ == "builtins"


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def imports_of(code: CodeType, package: str | None) -> Iterator[str]:
    """The modules that `code` may import, at any depth. Some of the names may be no modules."""
    module, steps = "", [i for i in _instructions(code) if i.opname != "EXTENDED_ARG"]
    for position, instruction in enumerate(steps):
        if instruction.opname == "IMPORT_NAME":
            dots = "." * steps[position - 2].argval
            try:
                module = resolve_name(dots + instruction.argval, package)
            except ImportError:
                continue
            yield module
        elif instruction.opname == "IMPORT_FROM":
            yield f"{module}.{instruction.argval}"
