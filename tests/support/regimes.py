"""One small top-k problem for each path through each CUDA algorithm."""

from typing import NamedTuple

import pytest


class Regime(NamedTuple):
    algorithm: str
    shape: tuple[int, ...]
    k: int
    dim: int = -1

    @property
    def options(self):
        return {"dim": self.dim, "algorithm": self.algorithm}


# Odd lengths put successive rows at different alignments.
REGIMES = {
    "reduce_short_rows": Regime("reduce", (37, 29), 1),
    "reduce_long_rows": Regime("reduce", (9, 2051), 1),
    "reduce_few_rows": Regime("reduce", (1, 70001), 1),
    "reduce_columns": Regime("reduce", (2, 19, 132), 1, dim=1),
    "reduce_few_columns": Regime("reduce", (3001, 4), 1, dim=0),
    "thread_rows": Regime("thread", (37, 29), 3),
    "thread_columns": Regime("thread", (2, 67, 20), 11, dim=1),
    "warp_small_k": Regime("warp", (9, 251), 8),
    "warp_large_k": Regime("warp", (9, 1001), 100),
    "block_small_k": Regime("block", (5, 4095), 5),
    "block_large_k": Regime("block", (3, 9001), 300),
    "block_columns": Regime("block", (2051, 3), 40, dim=0),
    "split_rows": Regime("split", (2, 33001), 50),
    "split_columns": Regime("split", (17001, 3), 20, dim=0),
    "radix_rows": Regime("radix", (3, 9001), 4500),
    "radix_columns": Regime("radix", (5003, 2), 70, dim=0),
}

each_regime = pytest.mark.parametrize("regime", REGIMES.values(), ids=REGIMES)


def around(*edges):
    """Each edge and its two neighbours."""
    return sorted({edge + step for edge in edges for step in (-1, 0, 1)})
