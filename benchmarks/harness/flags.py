"""Command-line flags that suites share. A bad value stops the run before any work."""

import argparse
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import torch


class UsageError(Exception):
    """A bad flag or file. It is shown as one line, without a traceback."""


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: the GPU if there is one)")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--json", type=writable_path, metavar="FILE", help="save the rows, device and versions"
    )


def add_filter(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--name",
        nargs="+",
        metavar="TEXT",
        help="keep cases whose name contains any of these; * stands for any text",
    )
    parser.add_argument("--list", action="store_true", help="print the cases' names and stop")


def matches(name: str, patterns: Sequence[str] | None) -> bool:
    return not patterns or any(fnmatchcase(name, f"*{pattern}*") for pattern in patterns)


def select_device(name: str | None) -> torch.device:
    """Also makes a GPU the current one, which the timer relies on."""
    name = name or ("cuda" if torch.cuda.is_available() else "cpu")
    if name == "cpu":
        return torch.device(name)
    match = re.fullmatch(r"cuda(?::([0-9]+))?", name)
    if match is None:
        raise UsageError(f"--device must be cpu, cuda or cuda:N, got {name!r}")
    index = int(match[1] or 0)
    if index >= torch.cuda.device_count():
        raise UsageError(f"--device {name}: torch sees {torch.cuda.device_count()} GPUs")
    torch.cuda.set_device(index)
    return torch.device("cuda", index)


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a positive integer, got {text!r}")
    return int(text)


def size(text: str) -> int:
    power = re.fullmatch(r"2\^([0-9]{1,2})", text)
    return 1 << int(power[1]) if power else positive_int(text)


def positive_number(text: str) -> float:
    try:
        if 0 < float(text) < float("inf"):
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a positive number, got {text!r}")


def shape(text: str) -> tuple[int, ...]:
    try:
        return tuple(positive_int(part.strip()) for part in re.split("[x,]", text.lower()))
    except argparse.ArgumentTypeError:
        message = f"expected positive sizes such as 32x512x4095, got {text!r}"
        raise argparse.ArgumentTypeError(message) from None


def writable_path(text: str) -> Path:
    """Tries the path now, and leaves it as it was."""
    path = Path(text)
    try:
        existed = path.exists() or path.is_symlink()
        path.open("a").close()
        if not existed:
            path.unlink()
    except OSError as error:
        raise argparse.ArgumentTypeError(f"cannot write {text}: {error.strerror}") from None
    return path
