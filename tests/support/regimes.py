"""One small problem for each path through the CUDA kernels."""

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

# The batch, then the two lengths.
SET_SHAPES = {
    "short_rows": (37, 21, 14),
    "a_row_to_a_block": (2, 1501, 1100),
    "tiles": (2, 3301, 2700),
    "short_a": (2, 61, 5001),
    "short_b": (2, 5001, 61),
}
# The batch, the number of elements and the number of keys.
ISIN_SHAPES = {
    "short_rows": (37, 21, 14),
    "few_keys": (2, 5001, 300),
    "many_keys": (1, 20001, 70001),
}
COMPACTION_SHAPES = {"short_rows": (37, 29), "a_row_to_a_block": (3, 701), "tiles": (2, 9001)}
# Tiny and short segments that share tiles, and long ones that take several merge passes.
SEGMENT_SIZES = {
    "tiny": [0, 1, 2, 0, 0, 7, 3] * 400,
    "short": [33, 500, 0, 129, 1025, 64, 2000] * 2,
    "mixed": [3, 0, 9001, 1, 1, 700, 0, 20011, 4097, 40],
    "giant": [40009],
}

each_set_shape = pytest.mark.parametrize("shape", SET_SHAPES.values(), ids=SET_SHAPES)
each_isin_shape = pytest.mark.parametrize("shape", ISIN_SHAPES.values(), ids=ISIN_SHAPES)
each_compaction_shape = pytest.mark.parametrize(
    "shape", COMPACTION_SHAPES.values(), ids=COMPACTION_SHAPES
)
each_segment_sizes = pytest.mark.parametrize("sizes", SEGMENT_SIZES.values(), ids=SEGMENT_SIZES)


def around(*edges):
    """Each edge and its two neighbours."""
    return sorted({edge + step for edge in edges for step in (-1, 0, 1)})
