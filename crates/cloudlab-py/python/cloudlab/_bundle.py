"""Policies packed for other processes, with the user's own modules as they are now.

So a task that Slurm starts tomorrow runs today's policy, whatever has been edited since.
"""

import contextlib
import hashlib
import inspect
import pickle
import site
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.metadata import packages_distributions, version
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

from cloudlab import _native, _policies
from cloudlab._errors import InputError
from cloudlab._fingerprint import fingerprint, imports_of
from cloudlab._pickling import Pickled
from cloudlab._policies import Definition


@dataclass(frozen=True)
class Bundle:
    """All that another process needs to run some policies."""

    digest: str
    """It changes whenever what the policies do may have."""
    definitions: Pickled
    sources: dict[str, tuple[str, bytes]]
    """The path and source of each of the user's modules, by its name."""
    files: dict[Path, str]
    """The digest of each file of data that they read."""
    path: list[str]
    """Where modules are looked for."""

    @classmethod
    def of(cls, definitions: Sequence[Definition]) -> "Bundle":
        """Packs the policies as they are in this process."""
        homes = _homes(definitions)
        by_value = {"__main__", *(module.__name__ for module in homes if _is_local(module))}
        policies = [[d.role, d.name, d.target] for d in definitions]
        try:
            pickled = Pickled.of(definitions, by_value - {"__main__"})
            digest, modules = fingerprint(policies, by_value)
        except (pickle.PicklingError, TypeError, RecursionError) as error:
            names = ", ".join(f"`{definition.name}`" for definition in definitions)
            raise InputError(
                f"{names} cannot be sent to other processes: {error}. "
                "Make what cannot be pickled in the policy's __init__"
            ) from error
        own = {module.__name__.partition(".")[0] for module in homes}
        sources, libraries = _gather(modules | {module.__name__ for module in homes}, own)
        files = {file: _native.digest(file) for d in definitions for file in d.files}
        texts = sorted((name, source) for name, (_, source) in sources.items())
        parts = [digest, texts, list(files.values()), _versions(libraries), sys.version_info[:2]]
        digest = hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
        return cls(digest, pickled, sources, files, [str(Path(p).absolute()) for p in sys.path])

    def check_files(self) -> None:
        """Fails if data has changed since it was packed."""
        for file, digest in self.files.items():
            if _native.digest(file) != digest:
                raise InputError(f"{file}: a policy's file has changed since the sweep began")

    def unpack(self) -> None:
        """Defines the policies in this process."""
        sys.path[:] = self.path
        sys.meta_path.insert(0, _Snapshot(self.sources))
        for definition in self.definitions.load():
            _policies.adopt(definition)


def _homes(definitions: Sequence[Definition]) -> set[ModuleType]:
    """The modules that define the policies, but for a script or notebook, and this package."""
    homes = set()
    for definition in definitions:
        module = inspect.getmodule(definition.target)
        if module is None or not definition.source or _is_ours(module.__name__):
            continue
        file, digest = definition.source
        if _native.digest(file) != digest:
            raise InputError(
                f"{file} has changed since `{definition.name}` was imported from it; "
                "reload it with importlib.reload, or start Python again"
            )
        homes.add(module)
    return homes


def _is_ours(module: str) -> bool:
    """The script is described by value, and this package and Python's own by their versions."""
    top = module.partition(".")[0]
    return top in ("__main__", "cloudlab") or top in sys.stdlib_module_names


def _is_local(module: ModuleType | ModuleSpec) -> bool:
    file = module.origin if isinstance(module, ModuleSpec) else module.__file__
    folders = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return not any(Path(file or "").is_relative_to(folder) for folder in folders)


def _gather(modules: set[str], own: set[str]) -> tuple[dict[str, tuple[str, bytes]], set[str]]:
    """The user's modules among `modules` and all that those import, and the libraries."""
    sources, libraries, seen = {}, set(), set()
    while modules:
        name = modules.pop()
        if not name or name in seen or _is_ours(name):
            continue
        seen.add(name)
        modules.add(name.rpartition(".")[0])
        spec, top = _find(name), name.partition(".")[0]
        if spec is None or not spec.origin or not spec.has_location:
            continue
        if top not in own and not _is_local(spec):
            libraries.add(top)
        elif spec.origin.endswith(".py"):
            source = Path(spec.origin).read_bytes()
            sources[name] = (spec.origin, source)
            with contextlib.suppress(SyntaxError):
                modules.update(imports_of(compile(source, spec.origin, "exec"), spec.parent))
    return sources, libraries


def _find(name: str) -> ModuleSpec | None:
    """Finds a module without importing it or its package."""
    if spec := getattr(sys.modules.get(name), "__spec__", None):
        return spec if isinstance(spec, ModuleSpec) else None
    package = name.rpartition(".")[0]
    if not package:
        return PathFinder.find_spec(name)
    folders = getattr(_find(package), "submodule_search_locations", None)
    return PathFinder.find_spec(name, list(folders)) if folders else None


def _versions(libraries: set[str]) -> list[tuple[str, str]]:
    owners = packages_distributions() if libraries else {}
    return sorted({(name, version(name)) for top in libraries for name in owners.get(top, [])})


class _Snapshot:
    """Imports the user's modules from their packed sources."""

    def __init__(self, sources: dict[str, tuple[str, bytes]]) -> None:
        self.sources = sources

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self.sources:
            return None
        file, source = self.sources[name]
        return spec_from_file_location(name, file, loader=SourceLoader(name, file, source))


class SourceLoader(SourceFileLoader):
    """Runs `source`. Cached bytecode would miss an edit that keeps a file's size and second."""

    def __init__(self, name: str, path: str, source: bytes) -> None:
        super().__init__(name, path)
        self.source = source

    def get_code(self, fullname: str) -> CodeType:
        """The module's code."""
        return compile(self.source, self.path, "exec", dont_inherit=True)
