"""The shapes that the sweep measures. They depend on nothing but the seed."""

import itertools
import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from benchmarks.harness.data import DTYPES

SEED = 0
SWEPT_DTYPES = ("float32", "bfloat16", "uint64")
MAX_INPUT_BYTES = 16_000_000_000

_Shape = tuple[int, int, int]  # rows, length, k


@dataclass(frozen=True)
class Point:
    dtype: str
    rows: int
    length: int
    k: int

    @property
    def width(self) -> int:
        return DTYPES[self.dtype].itemsize

    @property
    def elements(self) -> int:
        return self.rows * self.length

    @property
    def input_bytes(self) -> int:
        return self.elements * self.width

    @property
    def name(self) -> str:
        return f"{self.rows}x{self.length}/k{self.k}/{self.dtype}"


def _log_uniform(rng: random.Random, low: int, high: int) -> int:
    return min(high, int(low * math.exp(rng.random() * math.log((high + 1) / low))))


def _grid(rng: random.Random) -> Iterator[_Shape]:
    ks = [2**power for power in range(13)] + [257, 2049]
    for rows, length, k in itertools.product(range(13), range(10, 28), ks):
        if k <= 2**length:
            yield 2**rows, 2**length, k


def _random(rng: random.Random) -> Iterator[_Shape]:
    for _ in range(1024):
        length = _log_uniform(rng, 2**10, 2**27)
        yield _log_uniform(rng, 1, 2**12), length, _log_uniform(rng, 1, min(length, 2**12))


def _short_rows(rng: random.Random) -> Iterator[_Shape]:
    for _ in range(1024):
        length = _log_uniform(rng, 2, 2**10)
        yield _log_uniform(rng, 1, 2**18), length, _log_uniform(rng, 1, length)


def _large_k(rng: random.Random) -> Iterator[_Shape]:
    for _ in range(256):
        k = _log_uniform(rng, 2**12, 2**17)
        yield _log_uniform(rng, 1, 2**10), _log_uniform(rng, k, 2**27), k


SETS: dict[str, Callable[[random.Random], Iterator[_Shape]]] = {
    "grid": _grid,
    "random": _random,
    "short": _short_rows,
    "large-k": _large_k,
}


def shuffled_points(sets: list[str], max_bytes: float = MAX_INPUT_BYTES) -> list[Point]:
    """Any prefix is a fair sample of the whole."""
    points = list(
        dict.fromkeys(
            Point(dtype, *shape)
            for name in SETS
            if name in sets
            for shape in SETS[name](random.Random(f"{name} {SEED}"))
            for dtype in SWEPT_DTYPES
        )
    )
    random.Random(SEED).shuffle(points)
    return [point for point in points if point.input_bytes < max_bytes]
