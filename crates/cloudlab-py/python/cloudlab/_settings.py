"""Python's values as those of a scenario file. The engine alone knows the keys."""

import datetime
import hashlib
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cloudlab import _frames, _policies
from cloudlab._errors import InputError

MAX_DEPTH = 16
INPUTS = "inputs"
"""Where frames are kept in a folder of results."""


@dataclass(frozen=True)
class TableFile:
    """A frame as it was when it was given."""

    key: str
    csv: bytes = field(repr=False)

    def save(self, folder: Path) -> Path:
        """Its path follows from its contents, so a sweep knows whether it has changed."""
        name = re.sub(r"[^\w.-]", "_", self.key)
        path = folder.absolute() / hashlib.sha256(self.csv).hexdigest()[:16] / f"{name}.csv"
        write_atomically(path, self.csv)
        return path


def write_atomically(path: Path, contents: bytes) -> None:
    """Whoever reads `path` meanwhile finds the whole of it, or nothing."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as drafts:
        draft = Path(drafts, path.name)
        draft.write_bytes(contents)
        draft.replace(path)


def plain(key: str, value: Any, depth: int = 0) -> Any:
    """`value` in the types of TOML, with a `TableFile` for each frame."""
    if depth > MAX_DEPTH:
        raise InputError(f"`{key}`: no setting is nested so deeply")
    if isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, os.PathLike):
        return str(Path(value).absolute())
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds():f} s"
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, Mapping):
        given = ((str(name), item) for name, item in value.items() if item is not None)
        return {name: plain(f"{key}.{name}", item, depth + 1) for name, item in given}
    if isinstance(value, list | tuple | range):
        return [plain(key, item, depth + 1) for item in value]
    if (csv := _frames.to_csv(value)) is not None:
        return TableFile(key, csv)
    if callable(value):
        return _policies.name_of(value)
    if hasattr(value, "tolist"):
        # Nanoseconds would come out as a bare number.
        if (kind := getattr(getattr(value, "dtype", None), "kind", "")) in ("m", "M"):
            value = value.astype(f"{kind}8[us]")
        return plain(key, value.tolist(), depth + 1)
    raise TypeError(f"`{key}`: a setting cannot be of the type {type(value).__name__}")


def dotted(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value under its full key, so that a dictionary adds to a table and keeps the rest."""
    for name, value in settings.items():
        # A number in a key would be taken for a position in a list.
        if isinstance(value, dict) and value and not any(map(str.isdigit, value)):
            yield from dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def keywords(given: Mapping[str, Any]) -> dict[str, Any]:
    """Plain values by their keys. `None` leaves a key out, and `from_` stands for `from`."""
    keys = ((str(key).removesuffix("_"), value) for key, value in given.items())
    return {key: plain(key, value) for key, value in keys if value is not None}


def has_frames(value: Any) -> bool:
    """Whether a plain value holds any."""
    if isinstance(value, dict | list):
        return any(map(has_frames, value.values() if isinstance(value, dict) else value))
    return isinstance(value, TableFile)


def with_files(value: Any, folder: Path) -> Any:
    """A plain value whose frames have been saved in `folder`, and replaced by their paths."""
    if isinstance(value, dict):
        return {key: with_files(item, folder) for key, item in value.items()}
    if isinstance(value, list):
        return [with_files(item, folder) for item in value]
    return str(value.save(folder)) if isinstance(value, TableFile) else value
