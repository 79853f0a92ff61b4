"""Unsorted rows give a result of the right shape, with counts and indices that are in range."""

import itertools

import pytest
import torch
from support.bounds import check_in_bounds
from support.checker import SET_OPERATIONS, check_sets, set_values
from support.data import sample, values_for
from support.dtypes import ONE_PER_WIDTH
from support.regimes import each_isin_shape, each_set_shape
from support.runs import garbage_lengths, pooled_pair

KINDS = ("any_bits", "descending", "limits", "few_distinct", "mostly_worst", "winners_every_32")


def check_unsorted(device, a, b, **options):
    values = values_for(a, b, (torch.uint8,), (torch.int16, 3))
    forms = ("_with_indices", "_by_key")
    for operation, form, unique in itertools.product(SET_OPERATIONS, forms, (False, True)):
        args = a, b, *set_values(operation + form, *values)
        check_in_bounds(device, operation + form, *args, unique=unique, **options)


@each_set_shape
def test_rows_in_no_order(device, shape):
    rows, n, m = shape
    for seed, (kind, dtype) in enumerate(zip(KINDS, itertools.cycle(ONE_PER_WIDTH))):
        a, b = sample(kind, (rows, n), dtype, seed=seed), sample(kind, (rows, m), dtype, seed=9)
        check_unsorted(device, a, b)
    check_sets(device, *pooled_pair("random", shape), forms=[""])


@each_set_shape
def test_every_other_key_matches_one_key_of_the_other_side(device, shape):
    """Each seems to start a run, so more of them could be kept than the result has room for."""
    rows, n, m = shape
    a, b = (torch.arange(size).expand(rows, -1) % 2 for size in (n, m))
    for sides in ((a, b), (a, b.sort().values), (a.sort().values, b), (a, b * 0), (a * 0, b)):
        check_unsorted(device, *sides)


def test_cuts_that_jump_back_and_forth(device):
    """Against a constant side, blocks of extreme keys send neighbouring searches far apart."""
    flat = torch.zeros(4, 9000)
    blocks = torch.arange(9000) // torch.tensor([[1], [33], [700], [3000]]) % 3 - 1.0
    for a, b in ((blocks, flat), (flat, blocks), (blocks, -blocks), (blocks, flat[:, :400])):
        check_unsorted(device, a, b)
        check_unsorted(device, a, b, descending=True)


@each_set_shape
def test_sorted_the_wrong_way_with_garbage_lengths(device, shape):
    a, b = pooled_pair("random", (12, *shape[1:]), torch.int16, run=5)
    a_lengths = garbage_lengths((12,), a.shape[-1], torch.int32)
    b_lengths = garbage_lengths((12,), b.shape[-1], seed=1)
    check_unsorted(device, a, b, descending=True, a_lengths=a_lengths, b_lengths=b_lengths)


@pytest.mark.parametrize("kind", ["any_bits", "few_distinct"])
def test_thousands_of_tiles_in_no_order(gpu, kind):
    a, b = (sample(kind, (size,), torch.int16, seed=size) for size in (2**22, 2**20))
    check_unsorted(gpu, a, b, descending=kind == "any_bits")


@each_isin_shape
def test_a_search_in_unsorted_keys_ends(device, shape):
    rows, n, m = shape
    for kind, dtype in itertools.product((*KINDS, "specials"), ONE_PER_WIDTH[1:]):
        elements = sample("any_bits" if dtype.itemsize == 4 else kind, (rows, n), dtype, seed=1)
        check_in_bounds(device, "isin_sorted", elements, sample(kind, (rows, m), dtype))
