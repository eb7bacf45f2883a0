"""Who makes a sweep's runs, and by what they are known."""

import contextlib
import functools
import hashlib
import pickle
import sys
from pathlib import Path

from cloudlab import _native, _policies
from cloudlab._bundle import Bundle
from cloudlab._errors import WorkerTraceback
from cloudlab._pool import Pool
from cloudlab._settings import write_atomically
from cloudlab._worker import Reply

STATE = ".cloudlab-python"
"""Where Slurm's tasks find their policies, in a sweep's folder."""
BUNDLE_FLAG = "--bundle"


class Maker:
    """The engine's threads make the runs, or worker processes if any policy is in Python.

    `file` is where Slurm's tasks find the bundle.
    """

    def __init__(self, bundle: Bundle | None, file: Path | None = None) -> None:
        # Workers load the package as it is on disk, which an upgrade may have changed.
        self.identity = f"{_package_digest()} {bundle.digest}" if bundle else _loaded_digest()
        self.executable = sys.executable
        self.arguments = ["-P", "-m", "cloudlab", *([BUNDLE_FLAG, str(file)] if file else [])]
        self._pool = Pool(bundle, self._keep) if bundle else None
        self.make = self._pool.make if self._pool else None
        self._log = file.with_suffix(".traceback") if file else None
        self._first: Reply | None = None

    @classmethod
    def for_study(cls, design: str, out: Path, slurm: bool) -> "Maker":
        """The maker of the policies that the text of a study names."""
        definitions = _policies.named_in(design)
        bundle = Bundle.of(definitions) if definitions else None
        # The engine says what is wrong with a folder that is a file.
        if not (bundle and slurm) or out.is_file():
            return cls(bundle)
        file = out.absolute() / STATE / f"{bundle.digest}.pickle"
        write_atomically(file, pickle.dumps(bundle))
        return cls(bundle, file)

    @classmethod
    def for_task(cls, file: Path | None) -> "Maker":
        """The maker of one of Slurm's tasks."""
        return cls(pickle.loads(file.read_bytes()) if file else None, file)

    def close(self) -> None:
        """Ends the worker processes."""
        if self._pool:
            self._pool.close()

    def traceback(self) -> WorkerTraceback | None:
        """That of an exception which a policy has raised, here or in a task."""
        if self._first:
            return WorkerTraceback(f"\n{self._first.traceback.rstrip()}")
        if self._log and self._log.exists():
            return WorkerTraceback(f"\n{self._log.read_text(encoding='utf-8').rstrip()}")
        return None

    def exception(self) -> Exception | None:
        """The first exception that a policy has raised on this machine, if it can be rebuilt."""
        with contextlib.suppress(Exception):
            if self._first and isinstance(error := pickle.loads(self._first.exception), Exception):
                return error
        return None

    def _keep(self, reply: Reply) -> None:
        if self._first is None:
            self._first = reply
            if self._log:
                write_atomically(self._log, reply.traceback.encode(errors="replace"))


def _package_digest() -> str:
    files = [Path(_native.__file__), *sorted(Path(__file__).parent.rglob("*.py"))]
    return hashlib.sha256("".join(map(_native.digest, files)).encode()).hexdigest()[:32]


_loaded_digest = functools.cache(_package_digest)
