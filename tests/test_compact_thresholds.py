"""Comparisons with a threshold mean what torch's do, and the elements keep their bits."""

import itertools
from math import inf, nan

import numpy as np
import pytest
import torch
from support.checker import COMPARISONS, THRESHOLD_OPS, check, noting
from support.data import ENCODING_KINDS, from_bits, sample, special_bits
from support.dtypes import DTYPES, bits, short_name
from support.regimes import COMPACTION_SHAPES, each_compaction_shape
from support.runs import thresholds_in

each_dtype = pytest.mark.parametrize("dtype", DTYPES, ids=short_name)


def test_only_ne_passes_a_nan_and_the_zeros_are_equal(device):
    x = torch.tensor([nan, -0.0, inf, 0.0, -1, -nan])
    by_zero = {"lt": [4], "le": [1, 3, 4], "gt": [2], "ge": [1, 2, 3], "eq": [1, 3]}
    for comparison in COMPARISONS:
        by_nan = list(range(6)) if comparison == "ne" else []
        for threshold, kept in ((-0.0, by_zero.get(comparison, [0, 2, 4, 5])), (nan, by_nan)):
            order = torch.tensor(kept + [at for at in range(6) if at not in kept])
            expected = x[order], order, torch.tensor(len(kept))
            check(device, "partition_if", x, comparison, torch.tensor(threshold), expected=expected)


@each_dtype
def test_every_special_value_against_every_other(device, dtype):
    specials = from_bits(special_bits(dtype), dtype)
    for size in (100, 4500):
        x = sample("specials", (size,), dtype).expand(len(specials), -1)
        for number, comparison in enumerate(COMPARISONS):
            for name in THRESHOLD_OPS if size == 100 else [THRESHOLD_OPS[number % 2]]:
                check(device, name, x, comparison, specials[:, None])


@each_dtype
def test_every_pair_of_special_bounds_even_in_the_wrong_order(device, dtype):
    specials = from_bits(special_bits(dtype), dtype)
    x = specials.expand(len(specials), len(specials), -1)
    check(device, "partition_three_way", x, specials[:, None, None], specials[:, None])


@each_dtype
def test_thresholds_among_nans_zeros_denormals_and_neighbours(device, dtype):
    shapes = list(COMPACTION_SHAPES.values())
    for turn, kind in enumerate((*ENCODING_KINDS, "shared_leading_bits"), DTYPES.index(dtype)):
        x = sample(kind, shapes[turn % len(shapes)], dtype)
        low, high = thresholds_in(x), thresholds_in(x, seed=1)
        with noting(f"data: {kind}"):
            for number, comparison in enumerate(COMPARISONS):
                check(device, THRESHOLD_OPS[(number + turn) % 2], x, comparison, low)
            check(device, "partition_three_way", x, low, high)
            check(device, "partition_three_way", x, high, low, torch.int32)


@pytest.mark.parametrize("dtype", [x for x in DTYPES if x.itemsize <= 2], ids=short_name)
def test_every_bit_pattern_is_compared(device, dtype):
    """One-byte keys meet every threshold too."""
    every = from_bits(np.random.default_rng(0).permutation(256**dtype.itemsize), dtype)
    rows = 256 if dtype.itemsize == 1 else 2
    for number, comparison in enumerate(COMPARISONS):
        thresholds = bits(every).roll(2 * number)[:rows, None].view(dtype)
        check(device, "compact_if", every.expand(rows, -1), comparison, thresholds)


@each_compaction_shape
def test_each_of_three_parts_may_be_empty_or_everything(device, shape):
    x = sample("random", shape)
    for low, high in itertools.product((-inf, -0.5, 2.0, inf, nan), repeat=2):
        check(device, "partition_three_way", x, torch.tensor(low), torch.tensor(high))


@pytest.mark.parametrize("size", [29, 4500])
def test_thresholds_broadcast_over_any_of_the_batchs_dims(device, size):
    x = sample("random", (2, 3, size))
    for shape in ((), (1,), (3, 1), (1, 1), (2, 1, 1), (1, 3, 1), (2, 3, 1)):
        threshold = sample("random", (6,), seed=1)[: torch.Size(shape).numel()].view(shape)
        check(device, "compact_if", x, "ge", threshold)
        check(device, "partition_three_way", x, threshold, thresholds_in(x))
        check(device, "partition_three_way", x, thresholds_in(x), threshold)
