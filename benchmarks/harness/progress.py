"""Progress on stderr: one line that updates on a terminal, a line every few seconds in a log."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")
_SECONDS_BETWEEN_LOG_LINES = 10


def progress(items: Sequence[_Item], label: Callable[[_Item], str]) -> Iterator[_Item]:
    terminal = sys.stderr.isatty()
    start = next_line = time.monotonic()
    try:
        for done, item in enumerate(items):
            now = time.monotonic()
            line = f"[{done + 1}/{len(items)}, {now - start:.0f} s] {label(item)}"
            if terminal:
                print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
            elif now >= next_line:
                print(line, file=sys.stderr, flush=True)
                next_line = now + _SECONDS_BETWEEN_LOG_LINES
            yield item
    finally:
        if terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
