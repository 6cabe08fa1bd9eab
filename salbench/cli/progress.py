"""A progress bar on a terminal, and a line now and then anywhere else."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import IO

LINE_INTERVAL = 15
_CLEAR_LINE = "\r\x1b[K"
_BAR = 24


class Display:
    """Shows progress. It starts no thread, so that workers can still be forked."""

    def __init__(self, stream: IO[str]) -> None:
        self.stream, self.is_terminal = stream, stream.isatty()
        self.next_update = time.monotonic() + (0 if self.is_terminal else 3)

    def say(self, text: str) -> None:
        """Print a line that stays on the screen."""
        self.clear()
        print(text, file=self.stream, flush=True)

    def update(self, doing: str, share: float, seconds_left: float | None) -> None:
        """Show the current work and the share that is done, unless that was just shown."""
        if time.monotonic() < self.next_update:
            return
        self.next_update = time.monotonic() + (0.1 if self.is_terminal else LINE_INTERVAL)
        left = "" if seconds_left is None else f"{timedelta(seconds=round(seconds_left))} left  "
        line = f"{share:4.0%}  {left}{' '.join(doing.split())}"
        if self.is_terminal:
            width = os.get_terminal_size(self.stream.fileno()).columns or 80
            line = f"{'━' * round(share * _BAR):·<{_BAR}} {line}"[: width - 1]
        end = "" if self.is_terminal else "\n"
        self.clear()
        print(line, end=end, file=self.stream, flush=True)

    def clear(self) -> None:
        """Remove the progress bar from a terminal."""
        if self.is_terminal:
            self.stream.write(_CLEAR_LINE)


@contextmanager
def progress_display() -> Iterator[Display]:
    """Give a display on standard error, and remove its bar at the end."""
    # The display needs a descriptor of its own, because a run sends standard error to its log.
    with os.fdopen(os.dup(2), "w", encoding=sys.stderr.encoding, errors="replace") as stream:
        display = Display(stream)
        try:
            yield display
        finally:
            display.clear()
