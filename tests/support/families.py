"""A family of calls for each path through the CUDA kernels. Its calls differ in data alone.

With `short`, rows or segments hold almost nothing, keys are all equal, or nothing is selected.
"""

from dataclasses import dataclass
from typing import NamedTuple

import pytest
import torch

from support import reference
from support.checker import MASK_OPS, THRESHOLD_OPS, set_values
from support.data import noise, offsets_of, ragged_lengths, sample, sorted_pair, values_for
from support.gpu import Job
from support.regimes import COMPACTION_SHAPES, ISIN_SHAPES, REGIMES, SET_SHAPES, Regime
from support.runs import (
    MASKS,
    elements_and_keys,
    lengths_for,
    mask_of,
    pooled_pair,
    thresholds_in,
)


class Arguments(NamedTuple):
    """Of a `Job`, after its device."""

    name: str
    args: tuple
    options: dict
    forced: dict


class Family:
    def __call__(self, device, kind="random", seed=0, short=False, dtype=torch.float32):
        return Job(device, *self.arguments(kind, seed, short, dtype))


@dataclass
class TopkFamily(Family):
    regime: Regime

    def arguments(self, kind, seed, short, dtype):
        algorithm, shape, k, dim = self.regime
        lengths = ragged_lengths(shape, k, dim, seed=seed)
        options = {"dim": dim, "lengths": lengths.clamp(max=2) if short else lengths}
        x = sample(kind, shape, dtype, dim, seed=seed)
        return Arguments("topk", (x, k), options, {"algorithm": algorithm})


@dataclass
class ReductionFamily(Family):
    name: str
    shape: tuple[int, ...]
    dim: int | None

    def arguments(self, kind, seed, short, dtype):
        return Arguments(self.name, (sample(kind, self.shape, dtype, seed=seed), self.dim), {}, {})


@dataclass
class SegmentFamily(Family):
    """A top-k of each segment, or without `k` a sort."""

    sizes: list[int]
    k: int | None = None

    def arguments(self, kind, seed, short, dtype):
        sizes = torch.tensor(self.sizes).roll(seed)
        x = sample(kind, (int(sizes.sum()),), dtype, seed=seed)
        options = {"offsets": offsets_of((sizes.clamp(max=2) if short else sizes).tolist())}
        if self.k is None:
            return Arguments("segment_sort", (x,), options, {})
        return Arguments("segment_topk", (x,), {**options, "k": self.k}, {})


@dataclass
class MergeFamily(Family):
    name: str
    shape: tuple[int, ...]
    payloads: int = 0
    tile: int | None = None

    def arguments(self, kind, seed, short, dtype):
        args = sorted_pair("constant" if short else kind, self.shape, dtype, seed=seed)
        if self.payloads:
            args += values_for(*args, *[(torch.int32, 3)] * self.payloads, seed=seed)
        return Arguments(self.name, args, {}, {"tile": self.tile})


@dataclass
class SetFamily(Family):
    name: str
    shape: tuple[int, ...]
    payloads: int = 1
    unique: bool = False
    pad: bool = True

    def arguments(self, kind, seed, short, dtype):
        a, b = pooled_pair("constant" if short else kind, self.shape, dtype, run=2, seed=seed)
        values = values_for(a, b, *[(torch.int16,)] * self.payloads, seed=seed)
        options = {"unique": self.unique, "pad": self.pad}
        if a.dim() > 1:
            for side, lengths in lengths_for(a, b, seed=seed).items():
                options[side] = lengths.clamp(max=2) if short else lengths
        return Arguments(self.name, (a, b, *set_values(self.name, *values)), options, {})


@dataclass
class IsinFamily(Family):
    shape: tuple[int, ...]

    def arguments(self, kind, seed, short, dtype):
        elements, keys = elements_and_keys(kind, self.shape, dtype, seed=seed)
        lengths = ragged_lengths(keys.shape, 9, seed=seed)
        options = {"lengths": lengths.clamp(max=2) if short else lengths}
        return Arguments("isin_sorted", (elements, keys), options, {})


@dataclass
class CompactionFamily(Family):
    name: str
    shape: tuple[int, ...]
    record: tuple[int, ...] = ()

    def arguments(self, kind, seed, short, dtype):
        x, options = sample("constant" if short else kind, self.shape, dtype, seed=seed), {}
        if self.name in MASK_OPS:
            mask = mask_of("none" if short else MASKS[seed % len(MASKS)], self.shape, seed)
            args = noise((*self.shape, *self.record), dtype, seed), mask
        elif self.name in THRESHOLD_OPS:
            args = x, "lt", thresholds_in(x, seed)
        elif self.name == "partition_three_way":
            bounds = reference.sort(x[..., :2])
            args = x, bounds[..., :1], bounds[..., 1:]
        else:
            args = (reference.sort(x),)
            options["lengths"] = ragged_lengths(self.shape, self.shape[-1] // 2, seed=seed)
        return Arguments(self.name, args, options, {})


_SEGMENTS = [0, 5, 100, 700, 12000, 1500]

FAMILIES = {
    **{name: TopkFamily(regime) for name, regime in REGIMES.items()},
    "max_rows": ReductionFamily("max", (9, 2051), 1),
    "argmin_flattened": ReductionFamily("argmin", (3, 50001), None),
    "segments_small_k": SegmentFamily(_SEGMENTS, 8),
    "segments_large_k": SegmentFamily(_SEGMENTS, 9000),
    "merge_one_row": MergeFamily("merge", (9001, 5003)),
    "merge_short_rows": MergeFamily("merge_with_indices", (301, 9, 6), tile=256),
    "merge_payloads": MergeFamily("merge_by_key", (3, 700, 451), payloads=2),
    "merge_many_payloads": MergeFamily("merge_by_key", (70, 45), payloads=33),
    "sets_short_rows": SetFamily("set_union_with_indices", SET_SHAPES["short_rows"]),
    "sets_row_to_a_block": SetFamily("set_difference_by_key", (3, 1501, 1100), unique=True),
    "sets_tiles": SetFamily("set_symmetric_difference_by_key", (9001, 5003)),
    "sets_tiled_rows": SetFamily("set_union_with_indices", (3, 3301, 2700), unique=True),
    "sets_unpadded": SetFamily("set_intersection", (5003, 9001), pad=False),
    "sets_many_payloads": SetFamily("set_union_by_key", (2500, 2001), payloads=33),
    "sets_short_a": SetFamily("set_difference_by_key", (700, 50001)),
    "sets_short_b": SetFamily("set_intersection_with_indices", (3, 5001, 61)),
    **{f"isin_{name}": IsinFamily(shape) for name, shape in ISIN_SHAPES.items()},
    "compact_tiles": CompactionFamily("compact", COMPACTION_SHAPES["tiles"]),
    "compact_records": CompactionFamily("compact", (3, 701), (5,)),
    "compact_if_short_rows": CompactionFamily("compact_if", COMPACTION_SHAPES["short_rows"]),
    "partition_records": CompactionFamily("partition", (9001,), (3,)),
    "partition_if_tiles": CompactionFamily("partition_if", COMPACTION_SHAPES["tiles"]),
    "three_way_short_rows": CompactionFamily("partition_three_way", (5, 301)),
    "three_way_tiles": CompactionFamily("partition_three_way", (20001,)),
    "unique_tiles": CompactionFamily("unique_sorted", COMPACTION_SHAPES["tiles"]),
    "sort_short_segments": SegmentFamily([0, 1, 2, 33, 7, 300] * 15),
    "sort_long_segments": SegmentFamily(_SEGMENTS),
}

# The longest tiles, more blocks than a card holds at once, and the methods kept for such sizes.
LARGE_FAMILIES = {
    "large_split": TopkFamily(Regime("split", (1, 2**21 + 77), 1024)),
    "large_radix": TopkFamily(Regime("radix", (2, 500001), 40000)),
    "large_merge": MergeFamily("merge_with_indices", (2_400_001, 2_100_000)),
    "large_merge_of_short_tiles": MergeFamily("merge", (300_000, 270_001), tile=32),
    "large_sets": SetFamily("set_symmetric_difference_by_key", (2_400_001, 2_100_000)),
    "large_sets_search": SetFamily("set_intersection_with_indices", (40_001, 2_600_000)),
    "large_compact": CompactionFamily("compact", (4_500_001,)),
    "large_compact_if": CompactionFamily("compact_if", (4_500_001,)),
    "large_three_way": CompactionFamily("partition_three_way", (3, 1_500_001)),
    "large_tiny_segments": SegmentFamily([0, 1, 2, 9] * 4100 + [49, 200, 3000], 4),
    "large_sort": SegmentFamily([7, 1_000_001, 0, 300_000, 2500]),
}

each_family = pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
each_large_family = pytest.mark.parametrize("family", LARGE_FAMILIES.values(), ids=LARGE_FAMILIES)
each_family_or_large = pytest.mark.parametrize(
    "family",
    [
        pytest.param(family, id=name, marks=[pytest.mark.stress] * (name in LARGE_FAMILIES))
        for name, family in {**FAMILIES, **LARGE_FAMILIES}.items()
    ],
)
