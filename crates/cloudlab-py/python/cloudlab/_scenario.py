"""A question to put to the simulator."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias, Union

from cloudlab import _native, _settings
from cloudlab._errors import InputError

Source: TypeAlias = Union[str, os.PathLike[str], Mapping[str, Any], "Scenario"]


class Scenario:
    """A kind of experiment and its settings. Whatever is not set has a default.

    `source` is a kind such as `"jobs"`, a scenario file, a dictionary with the keys of one, or
    another `Scenario`. `settings` are keys of the scenario, which `cloudlab.template(kind)` shows.
    A dictionary adds to the table of its key, a frame stands for a table's file, `from_` stands for
    `from`, and `None` leaves a key as it is.

    Keys and types are checked at once. Inputs are read when it is run.
    """

    _source: str | Path
    _layers: list[tuple[Path, dict[str, Any]]]
    """Settings, each with the directory that its paths start from."""
    native: _native.Scenario
    """The engine's own form, for this package's use."""

    def __init__(self, source: Source, /, **settings: Any) -> None:
        self._layers = []
        if isinstance(source, Scenario):
            self._source, self._layers = source._source, list(source._layers)
        elif isinstance(source, Mapping):
            keys = dict(source)
            if not isinstance(kind := keys.pop("kind", None), str):
                raise InputError("`kind`: a scenario needs an entry such as 'kind': 'consolidate'")
            if keys.get("format") == 1:
                del keys["format"]
            self._source = kind
            self._layers.append((Path.cwd(), _settings.keywords(keys)))
        elif isinstance(source, str | os.PathLike):
            self._source = str(source) if _is_kind(source) else Path(source)
        else:
            wanted = "a kind, a path, a dictionary or a Scenario"
            raise TypeError(f"a scenario is {wanted}, not of the type {type(source).__name__}")
        self._layers.append((Path.cwd(), _settings.keywords(settings)))
        self._start()
        if isinstance(self._source, Path):
            self._source = self._source.absolute()

    @property
    def kind(self) -> str:
        """The kind of experiment."""
        return self.native.kind

    def to_toml(self) -> str:
        """A scenario file that reruns this one, with every default written out."""
        return self.native.to_toml()

    def __repr__(self) -> str:
        settings = {key: value for _, layer in self._layers for key, value in layer.items()}
        arguments = "".join(f", {key}={value!r}" for key, value in settings.items())
        return f"Scenario({str(self._source)!r}{arguments})"

    def __getstate__(self) -> dict[str, Any]:
        return {"_source": self._source, "_layers": self._layers}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start()

    def _start(self) -> None:
        folder = Path()
        if self._has_frames():
            folder = Path(tempfile.mkdtemp(prefix="cloudlab-"))
            weakref.finalize(self, _remove, folder, os.getpid())
        self.native = self._build(folder)
        self.native.to_toml()

    def _has_frames(self) -> bool:
        return any(_settings.has_frames(layer) for _, layer in self._layers)

    def _kept_in(self, out: Path) -> _native.Scenario:
        """The same, with its frames saved among its results, so that they can be made again."""
        return self._build(out / _settings.INPUTS) if self._has_frames() else self.native

    def _build(self, frames: Path) -> _native.Scenario:
        if isinstance(self._source, Path):
            native = _native.Scenario.load(self._source)
        else:
            native = _native.Scenario.of_kind(self._source)
        for folder, layer in self._layers:
            for key, value in _settings.dotted(layer):
                native = native.with_key(key, _settings.with_files(value, frames), folder)
        return native


def _is_kind(source: object) -> bool:
    """A word that names no file is taken for a kind, so that a misspelt one gets a suggestion."""
    if not isinstance(source, str):
        return False
    is_known = source.lower() in dict(_native.kinds())
    return is_known or (source.isidentifier() and not os.path.isfile(source))


def _remove(folder: Path, owner: int) -> None:
    # A forked child must leave its parent's files.
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
