"""A process that makes runs for a sweep, so that its policies have an interpreter to themselves.

It reads pickles from standard input, a bundle and then scenarios, and answers each scenario on
standard output. It ends as soon as its input does, even within a run.
"""

import contextlib
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from typing import IO, Any, NamedTuple

from cloudlab import _native
from cloudlab._errors import CloudlabError, describe
from cloudlab._pickling import Pickled


class Reply(NamedTuple):
    """How a run ended."""

    status: str
    """`done`, `bad input`, `failed` or `cancelled`."""
    text: str
    """Its results as JSON, or why it has none."""
    traceback: str = ""
    """That of a policy's own exception."""
    exception: bytes = b""
    """That exception, if it can be pickled."""


def main() -> None:
    """Serves one sweep."""
    # Ctrl-C reaches the whole group of processes, and is for the parent to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a policy reads or prints must not get between the two processes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    received: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, received), daemon=True).start()

    def send(reply: Reply) -> None:
        pickle.dump(tuple(reply), replies)
        replies.flush()

    def succeed(results: str) -> None:
        try:
            bundle.check_files()
        except CloudlabError as changed:
            send(Reply("failed", str(changed)))
        else:
            send(Reply("done", results))

    def fail(message: str, is_bad_input: bool, error: BaseException) -> None:
        send(Reply("bad input" if is_bad_input else "failed", message, *_evidence(error)))

    bundle = received.get()
    try:
        bundle.unpack()
    except Exception as error:  # noqa: BLE001 - whatever it is, it goes to the caller
        while received.get():
            fail(f"a worker could not load the policies: {describe(error)}", False, error)
    _native.serve(received.get, succeed, fail)


def _listen(requests: IO[bytes], received: "queue.SimpleQueue[Any]") -> None:
    try:
        while True:
            received.put(pickle.load(requests))
    finally:
        os._exit(0)


def _evidence(error: BaseException) -> tuple[str, bytes]:
    """The engine's own exceptions have passed through no Python, and have none."""
    if error.__traceback__ is None:
        return "", b""
    pickled = b""
    with contextlib.suppress(Exception):
        pickled = Pickled.of(error).data
    return "".join(traceback.format_exception(error)), pickled
