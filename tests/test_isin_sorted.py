"""Membership in sorted keys, however many there are and however they are spread."""

import itertools
from math import inf, nan

import numpy as np
import pytest
import torch
from support import reference
from support.checker import check, noting
from support.data import (
    ENCODING_KINDS,
    from_bits,
    from_steps,
    ragged_lengths,
    sample,
    top_step,
)
from support.dtypes import DTYPES, INDEX_DTYPES, ONE_PER_WIDTH, bits, short_name
from support.layouts import LAYOUTS, shifted, sorted_view
from support.regimes import ISIN_SHAPES, around, each_isin_shape
from support.runs import elements_and_keys, garbage_lengths

each_width = pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)


def test_nan_matches_nan_and_the_zeros_match_each_other(device):
    elements, keys = torch.tensor([nan, -0.0, 1, inf, -inf, -nan]), torch.tensor([-inf, 0.0, -nan])
    found = torch.tensor([True, True, False, False, True, True])
    check(device, "isin_sorted", elements, keys, expected=found)
    check(device, "isin_sorted", elements, keys.flip(0), True, True, expected=~found)


@pytest.mark.parametrize("dtype", DTYPES, ids=short_name)
def test_every_dtype_in_both_directions(device, dtype):
    kinds = itertools.cycle(("random", *ENCODING_KINDS))
    for shape, descending in itertools.product(ISIN_SHAPES.values(), (False, True)):
        for kind in ("specials", next(kinds), next(kinds))[: 2 if shape[-1] > 9000 else 3]:
            elements, keys = elements_and_keys(kind, shape, dtype, descending)
            with noting(f"data: {kind}"):
                check(device, "isin_sorted", elements, keys, descending, kind == "specials")


@pytest.mark.parametrize("dtype", [x for x in DTYPES if x.itemsize <= 2], ids=short_name)
def test_every_bit_pattern_is_looked_up(device, dtype):
    every = from_bits(np.random.default_rng(0).permutation(256**dtype.itemsize), dtype)
    for count, descending in (
        (1, False),
        (100, True),
        (len(every) // 2, False),
        (len(every), True),
    ):
        check(device, "isin_sorted", every, reference.sort(every[:count], descending), descending)


def _fractions_of(top, fractions):
    return (fractions * (top // 2048)).astype(np.uint64) * np.uint64(2048)


# Each gives steps on a dtype's ladder. Most would lead a search by interpolation astray.
_SPREADS = {
    "consecutive": lambda at, top: top // 2 - len(at) // 2 + at,
    "even": lambda at, top: at * np.uint64(top // len(at)),
    "geometric": lambda at, top: _fractions_of(top, 0.5 ** np.linspace(60, 0, len(at))),
    "crowded_at_the_top": lambda at, top: top - _fractions_of(top, (at / len(at)) ** 9),
    "two_far_clusters": lambda at, top: np.where(at % 2, 2 * at, top - 2 * at),
    "a_cluster_between_the_limits": lambda at, top: np.where(at < 2, at * top, top // 3 + 3 * at),
    "many_clusters": lambda at, top: at // 97 * np.uint64(top // len(at) * 96) + at % 97 * 2,
    "long_runs": lambda at, top: at // 5000 * np.uint64(top // 16),
    "constant": lambda at, top: at * 0 + top // 3,
    "constant_but_for_the_last": lambda at, top: (at == 0) * np.uint64(top),
    "limits": lambda at, top: at % 2 * np.uint64(top),
}


@pytest.mark.parametrize("spread", _SPREADS)
def test_skewed_clustered_constant_and_extreme_keys(device, spread):
    """The elements are keys, their neighbours on the ladder, and the dtype's limits."""
    dtypes = torch.float32, torch.int32, torch.float64, torch.uint64
    for number, (dtype, count) in enumerate(zip(dtypes, (70001, 900, 20001, 70001), strict=True)):
        top, descending = top_step(dtype), number in (1, 2)
        steps = np.sort(_SPREADS[spread](np.arange(count, dtype=np.uint64), top))
        near = np.random.default_rng(0).permutation(steps)[:7000]
        wanted = [near, np.maximum(near, 1) - 1, np.minimum(near, top - 1) + 1, steps[[0, -1]]]
        wanted = np.concatenate([*wanted, np.array([0, top], np.uint64)])
        elements, keys = (from_steps(x, dtype, not descending) for x in (wanted, steps))
        check(device, "isin_sorted", elements, keys, descending)


@pytest.mark.parametrize("edge", [2**power for power in range(1, 17, 2)] + [2**12, 2**14, 2**16])
def test_every_key_and_every_gap_for_any_number_of_keys(device, edge):
    for count, dtype in itertools.product(around(edge), (torch.int32, torch.float64)):
        keys = torch.arange(count) * 2
        elements = torch.arange(-2, 2 * count + 2).flip(0)
        found = (elements % 2 == 0) & (elements >= 0) & (elements < 2 * count)
        check(device, "isin_sorted", elements.to(dtype), keys.to(dtype), expected=found)


@each_width
def test_any_number_of_elements(device, dtype):
    for count, keys in itertools.product((*range(1, 19), *around(256, 1024, 4096)), (7, 20001)):
        if keys == 7 or count % 4 == 1:
            check(device, "isin_sorted", *elements_and_keys("random", (3, count, keys), dtype))


@pytest.mark.parametrize(
    ("shape", "dtype", "descending"),
    [
        ((2**22 + 3, 900), torch.bfloat16, False),
        ((2**21 + 3, 2**21 + 1), torch.int32, True),
        ((9, 2**21), torch.float32, False),
        ((150, 5001, 20001), torch.float64, True),
    ],
    ids=short_name,
)
def test_millions_of_elements_or_keys(gpu, shape, dtype, descending):
    check(gpu, "isin_sorted", *elements_and_keys("random", shape, dtype, descending), descending)


def test_more_than_65535_rows(device):
    check(device, "isin_sorted", *elements_and_keys("random", (65539, 3, 2), torch.int8))


def test_shared_keys_serve_elements_of_any_shape(device):
    elements, keys = elements_and_keys("random", (120, 50))
    for shaped in (elements[0], elements[:0], elements.view(2, 3, 20), elements.view(4, 30).T):
        check(device, "isin_sorted", shaped, keys)
        check(device, "isin_sorted", shaped, keys, invert=True, lengths=torch.tensor(20))


def test_empty_keys_elements_and_batches(device):
    for shape in ((5000, 0), (0, 0), (3, 4, 0), (3, 0, 4), (0, 3, 4), (2, 0, 3, 4)):
        for invert in (False, True):
            check(device, "isin_sorted", *elements_and_keys("random", shape), invert=invert)


@each_isin_shape
@pytest.mark.parametrize("index_dtype", INDEX_DTYPES, ids=short_name)
def test_keys_past_the_lengths_do_not_count(device, shape, index_dtype):
    rows, n, m = max(shape[0], 9), min(shape[1], 5001), min(shape[2], 30001)
    elements, keys = elements_and_keys("random", (rows, n, m))
    lengths = garbage_lengths((rows,), m, index_dtype)
    check(device, "isin_sorted", elements, keys, lengths=lengths)
    lengths = ragged_lengths(keys.shape, 3, dtype=index_dtype)
    is_past = torch.arange(m) >= lengths[:, None]
    bits(keys)[is_past] = bits(sample("specials", keys.shape))[is_past]
    check(device, "isin_sorted", elements, keys, invert=True, lengths=lengths)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_argument_in_any_layout(device, layout):
    arrange = LAYOUTS[layout]
    for shape, dtype in zip(
        ((2, 3, 21, 14), (2, 3001, 300), (3001, 20001)), ONE_PER_WIDTH[::-1], strict=False
    ):
        elements, keys = elements_and_keys("random", shape, dtype)
        check(device, "isin_sorted", arrange(elements), keys)
        check(device, "isin_sorted", elements, sorted_view(layout, keys))
        if keys.dim() > 1:
            check(device, "isin_sorted", arrange(elements), keys.flatten(0, -2)[1])
            lengths = arrange(ragged_lengths(keys.shape, 3))
            check(device, "isin_sorted", elements, keys, lengths=lengths)


@each_width
def test_elements_and_keys_at_every_alignment(device, dtype):
    elements, keys = elements_and_keys("random", (3, 2051, 99), dtype)
    for offset in range(16 // dtype.itemsize + 1):
        check(device, "isin_sorted", shifted(elements, offset), shifted(keys, 3 * offset))
