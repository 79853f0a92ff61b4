"""Unsorted input gives some of its own elements, or an error when a check is asked for."""

from math import inf, nan

import pytest
import torch
from support import reference
from support.checker import MERGE_OPS, TILES, assert_same, moved, noting, ops
from support.data import from_steps, sample, sorted_pair, top_step, values_for
from support.dtypes import DTYPES, ONE_PER_WIDTH, bits, short_name

import torch_selectops

each_op = pytest.mark.parametrize("name", MERGE_OPS)
each_direction = pytest.mark.parametrize("descending", [False, True], ids=["rising", "falling"])


def assert_drawn_from(a, b, keys, indices, shape):
    assert keys.shape == indices.shape == shape
    assert 0 <= indices.min() <= indices.max() < a.shape[-1] + b.shape[-1]
    assert_same(keys, reference.take_from_both(a, b, indices))


def check_unsorted(device, a, b, descending, limit):
    n, m = a.shape[-1], b.shape[-1]
    shape = (*a.shape[:-1], limit or n + m)
    (u,), (v,) = values_for(a, b, (torch.uint8, 6))
    places = torch.arange(n + m).expand(*a.shape[:-1], -1)
    x, y, *values = moved((a, b, [places[..., :n], u], [places[..., n:], v]), device)
    for tile in TILES:
        options = {"descending": descending, "limit": limit, "tile": tile}
        with noting(f"lengths {n} and {m}, {options}"):
            keys, indices = moved(ops.merge_with_indices(x, y, **options), "cpu")
            assert_drawn_from(a, b, keys, indices, shape)

            keys, (indices, records) = moved(ops.merge_by_key(x, y, *values, **options), "cpu")
            assert_drawn_from(a, b, keys, indices, shape)
            assert_same(records, reference.take_from_both(u, v, indices))

            keys = ops.merge(x, y, **options).cpu()
            assert (keys.shape, keys.dtype) == (shape, a.dtype)
            assert torch.isin(bits(keys), torch.cat([bits(a), bits(b)], -1)).all()


@pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)
@pytest.mark.parametrize("kind", ["any_bits", "descending", "limits", "winners_every_32"])
def test_unsorted_rows_give_their_own_keys_and_values(device, kind, dtype):
    for seed, (rows, n, m, limit) in enumerate(
        [(1, 5000, 4001, None), (2, 1500, 9, None), (2, 40, 1500, 1100), (37, 9, 6, None)]
    ):
        a = sample(kind, (rows, n), dtype, seed=seed)
        b = sample(kind, (rows, m), dtype, seed=seed + 9)
        check_unsorted(device, a, b, False, limit)


@each_direction
def test_cuts_that_jump_back_and_forth_stay_in_bounds(device, descending):
    """Against a constant side, blocks of extreme keys send neighbouring searches far apart."""
    flat = torch.zeros(3, 3000)
    blocks = torch.arange(3000) // torch.tensor([[1], [33], [700]]) % 2 * 2.0 - 1
    check_unsorted(device, blocks, flat, descending, None)
    check_unsorted(device, flat, blocks, descending, 13)


def call_checked(name, a, b, descending=False, **options):
    values = ([a], [b]) if name == "merge_by_key" else ()
    function = getattr(torch_selectops, name)
    return function(a, b, *values, descending, check_sorted=True, **options)


@pytest.mark.parametrize("dtype", DTYPES, ids=short_name)
@each_direction
def test_check_sorted_accepts_ties_nans_zeros_and_any_true_byte(device, dtype, descending):
    for shape in ((2, 90, 70), (2, 1, 0), (0, 3, 3)):
        a, b = sorted_pair("specials", shape, dtype, descending)
        got = call_checked("merge", *moved((a, b), device), descending)
        assert_same(got, reference.merge(a, b, descending))


@pytest.mark.parametrize("dtype", DTYPES, ids=short_name)
@each_direction
def test_check_sorted_sees_a_fall_across_the_middle_of_any_dtype(device, dtype, descending):
    middle = top_step(dtype) // 2
    bad = from_steps([0] * 16 + [middle + 1, middle], dtype, not descending)
    bad = moved(bad, device)
    with pytest.raises(RuntimeError, match=r"\b17\b"):
        call_checked("merge", bad, bad[:1], descending)


@each_op
@pytest.mark.parametrize("side", ["a", "b"])
def test_check_sorted_names_the_op_the_side_and_the_first_bad_position(device, name, side):
    good = torch.arange(100.0).repeat(9, 1)
    bad = good.clone()
    bad[7, 43] = bad[7, 80] = bad[8, 11] = -1
    a, b = moved((bad, good) if side == "a" else (good, bad), device)
    with pytest.raises(RuntimeError, match=rf"{name}: {side}\b.*\b7, 43\b"):
        call_checked(name, a, b, limit=2)
    got = call_checked(name, *moved((good, good), device))
    values = ([good], [good]) if name == "merge_by_key" else ()
    assert_same(got, getattr(reference, name)(good, good, *values))


@pytest.mark.parametrize(
    ("row", "descending"),
    [([0, nan, inf], False), ([-1, -nan, 0], False), ([inf, 0, nan], True), ([2, 1, -nan], True)],
)
def test_check_sorted_ranks_nan_highest(device, row, descending):
    bad = torch.tensor(row).to(device)
    with pytest.raises(RuntimeError, match=r"\b2\b"):
        call_checked("merge", bad[:0], bad, descending)


def test_unsorted_rows_of_tens_of_thousands_of_tiles_stay_in_bounds(device):
    a, b = (sample("any_bits", (1, 300_000), torch.int16, seed=seed) for seed in (0, 1))
    check_unsorted(device, a, b, False, None)
