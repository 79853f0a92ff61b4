"""A stable sort of each CSR segment."""

import itertools
from math import inf, nan

import numpy as np
import pytest
import torch
from support.bounds import check_in_bounds
from support.checker import check, noting
from support.data import ENCODING_KINDS, from_bits, offsets_of, sample
from support.dtypes import DTYPES, INDEX_DTYPES, ONE_PER_WIDTH, short_name
from support.layouts import LAYOUTS, shifted
from support.regimes import SEGMENT_SIZES, around, each_segment_sizes
from support.runs import garbage_lengths

each_width = pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)
each_index_dtype = pytest.mark.parametrize("index_dtype", INDEX_DTYPES, ids=short_name)


def check_segments(device, kind, sizes, dtype=torch.float32, turn=0, before=0, after=0):
    """Successive turns take each direction with each dtype of indices and of offsets."""
    descending, index_dtype = bool(turn % 2), INDEX_DTYPES[turn // 2 % 2]
    x = sample(kind, (before + sum(sizes) + after,), dtype, seed=turn)
    offsets = offsets_of(sizes, before, INDEX_DTYPES[turn // 3 % 2])
    with noting(f"data: {kind}, seed {turn}; sizes begin {list(sizes[:20])}, from {before}"):
        check(device, "segment_sort", x, offsets, descending, index_dtype)


def test_ties_zeros_nans_and_outsiders_in_a_worked_example(device):
    x, offsets = torch.tensor([9, 0.0, -nan, -0.0, inf, nan, 2, 1, -9]), offsets_of([5, 0, 2], 1)
    for descending, order in ((False, [1, 3, 4, 2, 5, 7, 6]), (True, [2, 5, 4, 1, 3, 6, 7])):
        indices = torch.tensor([0, *order, 8])
        check(device, "segment_sort", x, offsets, descending, expected=(x[indices], indices))


@each_segment_sizes
@each_width
def test_hostile_orders_and_ties(device, sizes, dtype):
    kinds = "random", "few_distinct", "ascending", "constant", "limits", "descending", "all_worst"
    for turn, kind in enumerate(kinds, ONE_PER_WIDTH.index(dtype)):
        check_segments(device, kind, sizes, dtype, turn)


@pytest.mark.parametrize("dtype", DTYPES, ids=short_name)
def test_special_bit_patterns_sort_as_numbers_and_keep_their_bits(device, dtype):
    for turn, kind in enumerate(("specials", *ENCODING_KINDS)):
        check_segments(device, kind, [5, 0, 33, 700, 2, 9001], dtype, turn + turn // 2)
    if dtype.itemsize <= 2:
        every = from_bits(np.random.default_rng(0).permutation(256**dtype.itemsize), dtype)
        for descending in (False, True):
            check(device, "segment_sort", every, offsets_of([len(every)]), descending)


@each_width
def test_every_segment_size_up_to_200(device, dtype):
    check_segments(device, "random", range(201), dtype)
    check_segments(device, "few_distinct", range(200, -1, -1), dtype, turn=3)


@pytest.mark.parametrize("edge", [256, 512, 1024, 2048, 3072, 4096, 8192, 16384, 32768])
def test_segments_about_as_long_as_a_tile_or_a_merge_pass(device, edge):
    for turn, size in enumerate(around(edge)):
        check_segments(device, "random", [size], ONE_PER_WIDTH[turn + 1], turn)
    for turn, dtype in enumerate(ONE_PER_WIDTH[::3]):
        check_segments(device, "few_distinct", [edge, edge - 1, 1, edge + 1], dtype, turn)


@pytest.mark.parametrize("size", [2, 40, 3001, 8192, 12001])
def test_a_segment_begins_and_ends_at_any_offset_from_a_tile_edge(device, size):
    for turn, step in enumerate((-size, 1 - size, -size // 2, -2, -1, 0, 1)):
        begin = 2**14 + step
        sizes = [7] * (begin // 7) + [begin % 7, size, 3, 0, 9]
        check_segments(device, "shared_leading_bits", sizes, ONE_PER_WIDTH[turn % 4], turn)


@pytest.mark.parametrize("seed", range(4))
def test_sizes_of_every_scale_share_a_call(device, seed):
    """Neighbouring long segments need different numbers of passes."""
    sizes = (2 ** np.random.default_rng(seed).uniform(-1, 15.5, 50)).astype(int).tolist()
    check_segments(device, "random", sizes, ONE_PER_WIDTH[seed], seed, before=seed)


def test_one_long_segment_among_many_short_ones(device):
    sizes = np.random.default_rng(0).integers(0, 12, 3000).tolist()
    sizes[1500] = 200003
    check_segments(device, "random", sizes)


@pytest.mark.parametrize(
    ("sizes", "kind", "dtype"),
    [
        ([2**22 + 3], "random", torch.float32),
        ([2**21 + 1], "few_distinct", torch.int64),
        ([5, 2**21 - 1, 2**20 + 1], "random", torch.int8),
        ([9001] * 300, "random", torch.bfloat16),
        ([100, 0, 27] * 2**15, "random", torch.float32),
    ],
    ids=["giant", "giant_with_ties", "two_giants", "many_long", "many_short"],
)
def test_millions_of_elements(gpu, sizes, kind, dtype):
    check_segments(gpu, kind, sizes, dtype, turn=len(sizes) % 4)


def test_more_than_65535_segments_most_of_them_empty(device):
    empty = [0] * 30000
    check_segments(device, "random", [*empty, 5, *empty, 9001, *empty, 2, *empty])
    check_segments(device, "random", [3] * 65537, torch.int8, turn=1)


def test_no_segments_or_no_elements(device):
    for size, offsets in ((0, [0]), (5, [2]), (0, [0, 0, 0]), (0, [-3, 9]), (9001, [3000, 3000])):
        check(device, "segment_sort", sample("random", (size,)), torch.tensor(offsets))


@each_segment_sizes
def test_elements_outside_every_segment_stay_where_they_are(device, sizes):
    for turn, (before, after) in enumerate(((1, 0), (0, 1), (37, 300), (9001, 12000))):
        check_segments(device, "random", sizes, ONE_PER_WIDTH[turn], turn, before, after)


def test_keys_and_offsets_in_any_layout(device):
    sizes = [3, 0, 700, 9001, 40]
    x, offsets = sample("random", (sum(sizes),)), offsets_of(sizes)
    for layout in ("shifted", "stepped", "expanded_first"):
        check(device, "segment_sort", LAYOUTS[layout](x), offsets)
        check(device, "segment_sort", x, LAYOUTS[layout](offsets))
    for offset in range(16):
        check(
            device, "segment_sort", shifted(sample("random", x.shape, torch.int8), offset), offsets
        )
    check(device, "segment_sort", torch.complex(x, x).conj().imag, offsets)


@each_index_dtype
def test_offsets_out_of_range_are_clamped(device, index_dtype):
    limits = torch.iinfo(index_dtype)
    for size in (50, 20001):
        inside = [-7, 40, size // 2 + 20, size + 1]
        far = [limits.min, *([5 - 2**32, *inside, 2**32 + 5] if limits.bits == 64 else inside)]
        offsets = torch.tensor([*far, limits.max], dtype=index_dtype)
        check(device, "segment_sort", sample("random", (size,)), offsets)


@each_index_dtype
@pytest.mark.parametrize("size", [50, 3001, 40009])
def test_decreasing_offsets_stay_in_bounds(device, index_dtype, size):
    """The segments overlap, so together they are many times longer than the input."""
    rng = np.random.default_rng(0)
    rising = offsets_of(SEGMENT_SIZES["mixed"])
    hostile = [
        torch.tensor([0, size] * 12),
        torch.tensor([size, 0]),
        torch.tensor([size // 2, 0, size, size // 3]),
        rising.flip(0),
        rising.roll(4),
        torch.from_numpy(rng.integers(0, size, 30)),
        torch.arange(0, size, 5) + torch.from_numpy(rng.integers(-9, 9, (size + 4) // 5)),
        garbage_lengths((40,), size, index_dtype),
    ]
    for offsets, dtype in zip(hostile, itertools.cycle(ONE_PER_WIDTH)):
        x = sample("random", (size,), dtype)
        check_in_bounds(device, "segment_sort", x, offsets.to(index_dtype), False, index_dtype)
