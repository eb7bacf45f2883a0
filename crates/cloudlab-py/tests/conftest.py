"""Each test has an empty working directory, and forgets the policies that it has defined."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import cloudlab
from cloudlab import _policies


@pytest.fixture(autouse=True)
def sandbox(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_policies, "_definitions", dict(_policies._definitions))
    if "PYTHONPATH" in os.environ:
        monkeypatch.setenv("PYTHONPATH", str(Path(cloudlab.__file__).parent.parent))


@pytest.fixture
def python():
    """Runs another interpreter, which must end with `status`."""

    def run(*arguments, status=0):
        ended = subprocess.run(
            [sys.executable, *arguments], capture_output=True, text=True, timeout=600, check=False
        )
        assert ended.returncode == status, ended.stdout + ended.stderr
        return ended

    return run


@pytest.fixture
def command():
    """Runs the executable that CLOUDLAB_COMMAND names, or else the package's own command."""
    start = os.environ.get("CLOUDLAB_COMMAND")
    start = [start] if start else [sys.executable, "-m", "cloudlab"]
    return lambda *arguments: subprocess.run(
        [*start, *arguments], capture_output=True, text=True, check=False
    )
