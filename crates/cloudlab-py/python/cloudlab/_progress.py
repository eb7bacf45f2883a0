"""A line of progress, in a terminal or a notebook."""

import sys
import time
from collections.abc import Callable
from typing import Any, Self, TypeAlias

Progress: TypeAlias = bool | Callable[[str, float], object] | None

DELAY_S = 0.5
"""Work that ends sooner shows nothing unless it is asked to."""
PAUSE_S = 0.2
BAR_WIDTH = 30


class Display:
    """Shows progress as `wanted`, and leaves no trace when it is closed."""

    def __init__(self, wanted: Progress) -> None:
        if not (wanted is None or isinstance(wanted, bool) or callable(wanted)):
            raise TypeError(f"`progress` is True, False or a function, not {wanted!r}")
        self._due = time.monotonic() + (DELAY_S if wanted is None else 0)
        self._wanted = _is_watched() if wanted is None else wanted
        self._is_silent = wanted is False
        self._width = 0
        self._output: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clear()

    def show(self, label: str, share: float) -> None:
        """`share` of the work is done."""
        if callable(self._wanted):
            self._wanted(label, share)
        elif self._wanted and time.monotonic() >= self._due:
            self._due = time.monotonic() + PAUSE_S
            bar = ("#" * int(share * BAR_WIDTH)).ljust(BAR_WIDTH, "-")
            self._draw(f"{bar} {int(share * 100):3} % {label}")

    def say(self, message: str) -> None:
        """Prints a line that stays."""
        if not self._is_silent:
            self._clear()
            print(message, file=sys.stderr, flush=True)

    def _draw(self, line: str) -> None:
        if self._output:
            self._output.update({"text/plain": line}, raw=True)
        elif _is_notebook():
            display = sys.modules["IPython.display"].display
            self._output = display({"text/plain": line}, raw=True, display_id=True)
        else:
            print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)
            self._width = max(self._width, len(line))

    def _clear(self) -> None:
        if self._output:
            self._output.update({"text/plain": ""}, raw=True)
        if self._width:
            print(f"\r{' ' * self._width}\r", end="", file=sys.stderr, flush=True)
            self._width = 0


def _is_notebook() -> bool:
    if "IPython.display" not in sys.modules:
        return False
    return hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def _is_watched() -> bool:
    return _is_notebook() or (sys.stderr is not None and sys.stderr.isatty())
