"""The worker processes of one sweep."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import IO, cast

from cloudlab._bundle import Bundle
from cloudlab._worker import Reply

# The package's place comes as an argument, since `sys.path` may have been changed to find it.
START = """\
import sys
sys.path.append(sys.argv.pop())
from cloudlab._worker import main
main()
"""


class Pool:
    """Starts a process for each thread that wants a run made at the same time."""

    def __init__(self, bundle: Bundle, on_exception: Callable[[Reply], None]) -> None:
        self._bundle = bundle
        self._on_exception = on_exception
        self._lock = threading.Lock()
        self._idle: list[subprocess.Popen[bytes]] = []
        self._all: set[subprocess.Popen[bytes]] = set()
        self._is_closed = False

    def make(self, scenario: str) -> tuple[str, str]:
        """Has one run made, and gives its status and text."""
        with self._lock:
            if self._is_closed:
                return "cancelled", ""
            requests = [scenario] if self._idle else [self._bundle, scenario]
            worker = self._idle.pop() if self._idle else self._start()
        try:
            pipe = cast(IO[bytes], worker.stdin)
            pipe.write(b"".join(map(pickle.dumps, requests)))
            pipe.flush()
            reply = Reply(*pickle.load(cast(IO[bytes], worker.stdout)))
        except (OSError, EOFError, pickle.UnpicklingError):
            return self._bury(worker)
        if reply.traceback:
            self._on_exception(reply)
        with self._lock:
            self._idle.append(worker)
        return reply.status, reply.text

    def close(self) -> None:
        """Ends every process. The runs in hand are cancelled."""
        with self._lock:
            self._is_closed = True
            idle, self._idle = self._idle, []
            for worker in self._all:
                worker.kill()
        for worker in idle:
            self._bury(worker)

    def _start(self) -> "subprocess.Popen[bytes]":
        command = [sys.executable, "-P", "-c", START, str(Path(__file__).parent.parent)]
        # The cores are taken already, so numerical libraries need no threads of their own.
        environment = {"OMP_NUM_THREADS": "1", **os.environ}
        pipe = subprocess.PIPE
        worker = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment)
        self._all.add(worker)
        return worker

    def _bury(self, worker: "subprocess.Popen[bytes]") -> tuple[str, str]:
        with contextlib.suppress(OSError), worker:
            worker.kill()
        with self._lock:
            self._all.discard(worker)
        if self._is_closed:
            return "cancelled", ""
        code = worker.wait()
        how = f"was killed by signal {-code}" if code < 0 else f"ended with status {code}"
        return "failed", f"the process that was making this run {how}"
