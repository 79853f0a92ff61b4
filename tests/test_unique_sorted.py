"""The first copy of each key in sorted rows."""

import itertools
from math import inf, nan

import numpy as np
import pytest
import torch
from support import reference
from support.bounds import check_in_bounds
from support.checker import check, noting
from support.data import ENCODING_KINDS, from_bits, ragged_lengths, sample
from support.dtypes import DTYPES, INDEX_DTYPES, ONE_PER_WIDTH, bits, short_name
from support.layouts import LAYOUTS, shifted, sorted_view
from support.regimes import COMPACTION_SHAPES, around, each_compaction_shape
from support.runs import garbage_lengths, pooled_pair

each_width = pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)


def keys_in_runs(shape, dtype=torch.float32, run=2):
    return pooled_pair("random", (*shape, 0), dtype, run=run)[0]


def test_nans_are_one_key_and_so_are_the_zeros(device):
    x = torch.tensor([-1, -0.0, 0.0, -0.0, inf, -nan, nan])
    keys, indices = torch.tensor([-1, -0.0, inf, -nan, 0, 0, 0]), [0, 1, 4, 5, -1, -1, -1]
    check(device, "unique_sorted", x, expected=(keys, torch.tensor(indices), torch.tensor(4)))


@pytest.mark.parametrize("dtype", DTYPES, ids=short_name)
def test_every_dtype_rising_or_falling(device, dtype):
    kinds = *ENCODING_KINDS, "constant", "few_distinct", "shared_leading_bits"
    for turn, (kind, shape) in enumerate(itertools.product(kinds, COMPACTION_SHAPES.values())):
        x = reference.sort(sample(kind, shape, dtype), descending=bool(turn % 2))
        with noting(f"data: {kind}"):
            check(device, "unique_sorted", x, index_dtype=INDEX_DTYPES[turn // 2 % 2])
    if dtype.itemsize <= 2:
        every = from_bits(np.random.default_rng(0).permutation(256**dtype.itemsize), dtype)
        check(device, "unique_sorted", reference.sort(every))


@each_width
def test_a_run_ends_at_every_offset_from_a_thread_or_tile_edge(device, dtype):
    ends = torch.tensor([*range(35), *around(*range(1024, 9000, 1024)), 9000])
    x = (torch.arange(9001) >= ends[:, None]).to(dtype)
    check(device, "unique_sorted", x, index_dtype=torch.int32)
    check(device, "unique_sorted", x[:, :70])
    check(device, "unique_sorted", x, ends + torch.arange(len(ends)) % 2, pad=False)


@each_compaction_shape
def test_a_row_begins_a_run_though_the_row_before_ends_with_its_key(device, shape):
    for dtype, key in itertools.product(ONE_PER_WIDTH, (0, 1)):
        check(device, "unique_sorted", torch.full(shape, key, dtype=dtype))


@each_compaction_shape
def test_keys_past_the_lengths_do_not_count_and_lengths_are_clamped(device, shape):
    rows, size = max(shape[0], 12), shape[1]
    for dtype in INDEX_DTYPES:
        x = keys_in_runs((rows, size))
        check(device, "unique_sorted", x, garbage_lengths((rows,), size, dtype))
        lengths = ragged_lengths(x.shape, size // 2, dtype=dtype)
        is_past = torch.arange(size) >= lengths[:, None]
        bits(x)[is_past] = bits(sample("specials", x.shape))[is_past]
        check(device, "unique_sorted", x, lengths, pad=dtype == torch.int32)


def test_keys_and_lengths_in_any_layout(device):
    shapes = *COMPACTION_SHAPES.values(), (2, 3, 4, 7)
    for layout, (shape, dtype) in itertools.product(
        LAYOUTS, zip(shapes, ONE_PER_WIDTH, strict=True)
    ):
        x, lengths = keys_in_runs(shape, dtype), ragged_lengths(shape, shape[-1] // 2)
        check(device, "unique_sorted", sorted_view(layout, x))
        check(device, "unique_sorted", x, LAYOUTS[layout](lengths))


@each_width
def test_keys_at_every_alignment(device, dtype):
    for offset, shape in itertools.product(range(16 // dtype.itemsize), ((9, 48), (2, 4112))):
        check(device, "unique_sorted", shifted(keys_in_runs(shape, dtype), offset))


@each_compaction_shape
def test_unsorted_rows_stay_in_bounds(device, shape):
    for kind, dtype in zip(("any_bits", "limits") * 2, ONE_PER_WIDTH, strict=True):
        check_in_bounds(device, "unique_sorted", sample(kind, shape, dtype))
