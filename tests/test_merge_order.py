"""A merge is a stable sort of the concatenation, and every key keeps its bits."""

from math import inf, nan

import numpy as np
import pytest
import torch
from support import reference
from support.checker import check, check_merges, noting
from support.data import ENCODING_KINDS, dealt, from_bits, from_steps, sorted_pair, top_step
from support.dtypes import DTYPES, ONE_PER_WIDTH, short_name

each_direction = pytest.mark.parametrize("descending", [False, True], ids=["rising", "falling"])
each_dtype = pytest.mark.parametrize("dtype", DTYPES, ids=short_name)


@pytest.mark.parametrize(
    ("a", "b", "descending", "indices"),
    [
        ([1.0, 2, 2, 5], [0.0, 2, 5], False, [4, 0, 1, 2, 5, 3, 6]),
        ([5.0, 2, 2, 1], [5.0, 2, 0], True, [0, 4, 1, 2, 5, 3, 6]),
        ([0.0, -0.0], [-0.0, 0.0, 1], False, [0, 1, 2, 3, 4]),
        ([-0.0, 0.0], [1, 0.0, -0.0], True, [2, 0, 1, 3, 4]),
        ([inf, -nan, nan], [-inf, inf, nan], False, [3, 0, 4, 1, 2, 5]),
        ([-nan, -inf], [nan, inf, -inf], True, [0, 2, 3, 1, 4]),
    ],
)
def test_ties_zeros_and_nans_in_worked_examples(device, a, b, descending, indices):
    expected = torch.tensor(a + b)[indices], torch.tensor(indices)
    a, b = torch.tensor(a), torch.tensor(b)
    check(device, "merge_with_indices", a, b, descending, expected=expected)


@each_dtype
@each_direction
def test_every_op_on_every_dtype(device, dtype, descending):
    index_dtype = torch.int32 if descending else None
    for kind, shape in (("random", (2, 701, 450)), ("specials", (21, 9, 6))):
        a, b = sorted_pair(kind, shape, dtype, descending)
        check_merges(device, a, b, descending, index_dtype=index_dtype)


@each_dtype
@each_direction
def test_nan_payloads_zeros_denormals_and_ties(device, dtype, descending):
    for kind in (*ENCODING_KINDS, "constant", "few_distinct", "shared_leading_bits"):
        a, b = sorted_pair(kind, (2, 301, 250), dtype, descending)
        with noting(f"data: {kind}"):
            check(device, "merge_with_indices", a, b, descending, tiles=(None, 512))


@each_dtype
@each_direction
def test_no_key_is_taken_for_the_end_of_a_row(device, dtype, descending):
    """Each side is a few middling keys and then the dtype's last key, in every proportion."""
    last = from_steps([top_step(dtype)], dtype, not descending)
    if dtype.is_floating_point and not descending:
        last = from_bits([2 ** (8 * dtype.itemsize) - 1], dtype)  # a NaN
    middling = from_steps([top_step(dtype) // 2], dtype, not descending)
    counts = torch.cartesian_prod(*[torch.tensor([0, 1, 2, 19, 31, 32, 33, 40])] * 2)
    a, b = (
        reference.take_from_both(middling, last, (torch.arange(size) >= count).long().flatten())
        for size, count in ((40, counts[:, :1]), (33, counts[:, 1:]))
    )
    check_merges(device, a.view(-1, 40), b.view(-1, 33), descending, tiles=(32, 128, 1024))


@pytest.mark.parametrize(
    "dtype", [dtype for dtype in DTYPES if dtype.itemsize <= 2], ids=short_name
)
@each_direction
def test_every_bit_pattern_meets_itself_on_the_other_side(device, dtype, descending):
    rng = np.random.default_rng(0)
    a, b = (
        reference.sort(from_bits(rng.permutation(256**dtype.itemsize), dtype), descending)
        for _ in range(2)
    )
    check(device, "merge_with_indices", a, b, descending, tiles=(None, 4096))


def rows_with_one_run(spans, length, dtype, descending):
    """For each (begin, end), a sorted row of distinct keys but for a run of equal ones there."""
    begin, end = np.array(spans).T[..., None]
    places = np.arange(length)
    steps = np.where((begin <= places) & (places < end), begin, places)
    return from_steps(steps, dtype, not descending)


@pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)
@each_direction
def test_runs_begin_and_end_at_every_offset_in_a_tile(device, dtype, descending):
    spans = [(begin, end) for begin in range(33) for end in range(begin + 2, 99)]
    merged = rows_with_one_run(spans, 99, dtype, descending)
    for n in (50, 7):
        a, b = dealt(merged, n)
        check(device, "merge_with_indices", a, b, descending, tiles=(32,))


@pytest.mark.parametrize("tile", [256, 4096])
@each_direction
def test_runs_longer_than_a_tile_begin_and_end_near_its_edges(device, tile, descending):
    spans = [(tile + step, 2 * tile + sign * step) for step in range(-17, 18) for sign in (1, -1)]
    merged = rows_with_one_run(spans, 2 * tile + 41, torch.float32, descending)
    check(device, "merge_with_indices", *dealt(merged, tile), descending, tiles=(tile,))


@each_direction
def test_no_row_reads_into_the_next(device, descending):
    """Each row lies wholly before the one above it, so a read past a row's end would win."""
    steps = np.arange(40 * 70).reshape(40, 70)[::-1]
    a, b = dealt(from_steps(steps, torch.int32, not descending), 41)
    check_merges(device, a, b, descending)
