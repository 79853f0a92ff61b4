"""Top-k of each CSR segment."""

from math import inf

import numpy as np
import pytest
import torch
from support.checker import check, moved, noting, ops
from support.data import ENCODING_KINDS, ORDER_KINDS, offsets_of, random_ids, sample
from support.dtypes import DTYPES, INDEX_DTYPES, ONE_PER_WIDTH, short_name
from support.layouts import LAYOUTS, shifted
from support.plans import largest_block_k
from support.regimes import around

# On a GPU, a segment takes one of four routes by its length, and so must meet each edge.
MIXED_SIZES = [0, 1, 5, *around(32, 128, 256), 0, 0, 500, *around(1024), 2, 5003, 0]

each_width = pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)
each_index_dtype = pytest.mark.parametrize("index_dtype", INDEX_DTYPES, ids=short_name)


def check_segments(device, kind, sizes, dtype, k):
    for largest, by_value in ((True, True), (False, True), (True, False)):
        x = sample(kind, (sum(sizes),), dtype, largest=largest)
        with noting(f"data: {kind}; segment sizes begin {list(sizes[:20])}"):
            check(device, "segment_topk", x, offsets_of(sizes), k, largest=largest, sorted=by_value)


def test_segments_of_0_2_and_9_with_k_4(device):
    x = torch.tensor([1.0, 2, 5, 3, 9, 9, 0, 7, 1, 2, 4])
    values = torch.tensor([[-inf] * 4, [2, 1, -inf, -inf], [9, 9, 7, 5]])
    indices = torch.tensor([[-1] * 4, [1, 0, -1, -1], [4, 5, 7, 2]])
    check(device, "segment_topk", x, offsets_of([0, 2, 9]), 4, expected=(values, indices))


@each_width
@pytest.mark.parametrize("k", [0, 1, 2, 16, 17, 33, 128, 129, 1025])
def test_segments_of_every_route_share_a_call(device, dtype, k):
    check_segments(device, "random", MIXED_SIZES, dtype, k)


@each_width
def test_k_on_both_sides_of_the_block_limit(device, dtype):
    limit = largest_block_k(dtype)
    for k in (limit, limit + 1, 2 * limit + 1):
        sizes = [3, 0, 2 * limit + 700, 1500, limit]
        check_segments(device, "random", sizes + [1] * 12 * (k == limit), dtype, k)


@each_width
@pytest.mark.parametrize(
    "sizes", [[9, 0, 20], [5, 700, 0, 130], [3000, 2, 9000], [40001, 0, 7, 30000]], ids=str
)
def test_a_few_segments_of_any_total_length(device, dtype, sizes):
    """With so few, one method serves them all."""
    for k in (1, 8, 100):
        check_segments(device, "few_distinct", sizes, dtype, k)


@each_width
@pytest.mark.parametrize("k", [8, 150])
def test_hostile_orders_and_ties(device, dtype, k):
    for kind in ORDER_KINDS:
        check_segments(device, kind, MIXED_SIZES, dtype, k)


@pytest.mark.parametrize("dtype", DTYPES, ids=short_name)
def test_special_bit_patterns_rank_as_numbers(device, dtype):
    for kind in ENCODING_KINDS:
        check_segments(device, kind, MIXED_SIZES, dtype, 20)


@each_width
def test_every_segment_size_up_to_140(device, dtype):
    check_segments(device, "ascending", range(141), dtype, 6)


@pytest.mark.parametrize(
    ("dtype", "k"), list(zip(ONE_PER_WIDTH, [16, 1, 8, 3], strict=True)), ids=str
)
def test_many_tiny_segments_among_longer_ones(device, dtype, k):
    sizes = ([0, 1, 2, 3, 7] * 300 + [*around(16, 48, 256), *range(40, 75), 700]) * 11 + [20000, 49]
    check_segments(device, "random", sizes, dtype, k)


def test_one_long_segment_among_many_short_ones(device):
    sizes = np.random.default_rng(0).integers(0, 12, 600).tolist()
    sizes[300] = 200003
    check_segments(device, "random", sizes, torch.float32, 8)


def test_more_than_65535_segments(device):
    x = sample("random", (65537, 3))
    values, indices = x.topk(2)
    expected = values, indices + 3 * torch.arange(len(x))[:, None]
    check(device, "segment_topk", x.flatten(), offsets_of([3] * len(x)), 2, expected=expected)


@pytest.mark.parametrize(("size", "offsets"), [(0, [0]), (5, [2]), (0, [0, 0, 0]), (5, [3, 3])])
def test_no_segments_or_no_elements(device, size, offsets):
    for k in (0, 3):
        check(device, "segment_topk", sample("random", (size,)), torch.tensor(offsets), k)


@each_width
def test_elements_outside_every_segment_are_ignored(device, dtype):
    x = sample("winners_at_both_ends", (sum(MIXED_SIZES) + 6,), dtype)
    for offset in range(16 // dtype.itemsize):
        check(device, "segment_topk", shifted(x, offset), offsets_of(MIXED_SIZES, start=3), 4)


@each_index_dtype
@pytest.mark.parametrize("k", [5, 200, 9000])
def test_ids_and_index_dtypes(device, index_dtype, k):
    x = sample("few_distinct", (sum(MIXED_SIZES),))
    for offsets_dtype in INDEX_DTYPES:
        offsets = offsets_of(MIXED_SIZES, dtype=offsets_dtype)
        check(device, "segment_topk", x, offsets, k, index_dtype=index_dtype)
        check(device, "segment_topk", x, offsets, k, ids=random_ids(x.shape, index_dtype))


@pytest.mark.parametrize("layout", ["shifted", "stepped", "expanded_first"])
@pytest.mark.parametrize("k", [5, 200, 9000])
def test_every_argument_may_be_strided(device, layout, k):
    arrange, size = LAYOUTS[layout], sum(MIXED_SIZES)
    x, ids, offsets = sample("random", (size,)), random_ids((size,)), offsets_of(MIXED_SIZES)
    check(device, "segment_topk", arrange(x), offsets, k, ids=ids)
    check(device, "segment_topk", x, arrange(offsets), k)
    check(device, "segment_topk", x, offsets, k, ids=arrange(ids))


@each_index_dtype
@pytest.mark.parametrize("k", [3, 200, 9000])
def test_offsets_out_of_range_are_clamped(device, index_dtype, k):
    limits = torch.iinfo(index_dtype)
    offsets = torch.tensor([limits.min, -7, 40, 700, 3001, limits.max], dtype=index_dtype)
    check(device, "segment_topk", sample("random", (3000,)), offsets, k)


@each_index_dtype
@pytest.mark.parametrize("k", [1, 3, 200, 9000])
@pytest.mark.parametrize("repeats", [2, 12])
def test_decreasing_offsets_stay_in_bounds(device, index_dtype, k, repeats):
    """The segments overlap, so together they are many times longer than the input."""
    size, limits = 17001, torch.iinfo(index_dtype)
    edges = [0, size] * repeats + [limits.max, limits.min, 900, 20, 100, -5, 2 * size, 1]
    x, offsets = moved((sample("random", (size,)), torch.tensor(edges, dtype=index_dtype)), device)
    values, indices = (out.cpu() for out in ops.segment_topk(x, offsets, k))
    assert values.shape == indices.shape == (len(edges) - 1, k)
    assert -1 <= indices.min() <= indices.max() < size
