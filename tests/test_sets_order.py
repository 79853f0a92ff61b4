"""Set operations pair the r-th copies of equal keys, and every key keeps its bits."""

from math import inf, nan

import numpy as np
import pytest
import torch
from support import reference
from support.checker import SET_OPERATIONS, check, check_sets, noting
from support.data import ENCODING_KINDS, dealt, from_bits, from_steps, top_step
from support.dtypes import DTYPES, ONE_PER_WIDTH, short_name
from support.regimes import SET_SHAPES, each_set_shape
from support.runs import pooled_pair

INDEXED = ["_with_indices"]

each_direction = pytest.mark.parametrize("descending", [False, True], ids=["rising", "falling"])
each_dtype = pytest.mark.parametrize("dtype", DTYPES, ids=short_name)


def check_worked_example(device, operation, a, b, pairs, capacity, **options):
    keys = [a[i] if i >= 0 else b[j] for i, j in pairs] + [0.0] * (capacity - len(pairs))
    indices = torch.tensor(pairs + [(-1, -1)] * (capacity - len(pairs))).unbind(1)
    expected = torch.tensor(keys), *indices, torch.tensor(len(pairs))
    name, a, b = f"{operation}_with_indices", torch.tensor(a), torch.tensor(b)
    check(device, name, a, b, expected=expected, **options)


@pytest.mark.parametrize(
    ("operation", "capacity", "pairs", "unique_pairs"),
    [
        (
            "set_union",
            8,
            [(0, 0), (1, -1), (2, -1), (3, 1), (-1, 2), (-1, 3)],
            [(0, 0), (3, 1), (-1, 3)],
        ),
        ("set_intersection", 4, [(0, 0), (3, 1)], [(0, 0), (3, 1)]),
        ("set_difference", 4, [(1, -1), (2, -1)], []),
        ("set_symmetric_difference", 8, [(1, -1), (2, -1), (-1, 2), (-1, 3)], [(-1, 3)]),
    ],
    ids=SET_OPERATIONS,
)
def test_copies_zeros_and_nans_in_worked_examples(device, operation, capacity, pairs, unique_pairs):
    for a, b, descending in (
        ([5.0, 5, 5, 7], [5.0, 7, 7, 9], False),
        ([-0.0, 0.0, -0.0, inf], [0.0, inf, inf, -nan], False),
        ([-nan, nan, -nan, 0.0], [nan, -0.0, -0.0, -inf], True),
    ):
        for unique, wanted in ((False, pairs), (True, unique_pairs)):
            options = {"descending": descending, "unique": unique}
            check_worked_example(device, operation, a, b, wanted, capacity, **options)


@each_dtype
@each_direction
def test_every_op_on_every_dtype(device, dtype, descending):
    index_dtype = torch.int32 if descending else None
    for number, shape in enumerate(SET_SHAPES.values()):
        a, b = pooled_pair("any_bits", shape, dtype, descending, run=2)
        uniques = [bool((number + descending) % 2)]
        check_sets(device, a, b, uniques=uniques, descending=descending, index_dtype=index_dtype)


@each_dtype
def test_nan_payloads_zeros_denormals_and_neighbours(device, dtype):
    shapes = list(SET_SHAPES.values())
    for turn, kind in enumerate((*ENCODING_KINDS, "shared_leading_bits"), DTYPES.index(dtype)):
        descending = bool(turn % 2)
        a, b = pooled_pair(kind, shapes[turn % len(shapes)], dtype, descending)
        with noting(f"data: {kind}"):
            check_sets(device, a, b, forms=INDEXED, descending=descending)


@each_set_shape
@each_direction
def test_equal_keys_with_different_bits_pair_up(device, shape, descending):
    for dtype in (torch.bool, torch.float16, torch.float32, torch.float64):
        a, _ = pooled_pair("specials", shape, dtype, descending, seed=1)
        _, b = pooled_pair("specials", shape, dtype, descending, seed=2)
        check_sets(device, a, b, forms=INDEXED, descending=descending)


@pytest.mark.parametrize("dtype", [*ONE_PER_WIDTH, torch.uint64], ids=short_name)
@each_direction
def test_no_key_is_taken_for_the_start_or_the_end_of_a_row(device, dtype, descending):
    """Each side is the dtype's first key and then its last, in every proportion."""
    ends = [from_steps([step], dtype, not descending) for step in (0, top_step(dtype))]
    if dtype.is_floating_point:
        ends[not descending] = from_bits([2 ** (8 * dtype.itemsize) - 1], dtype)  # a NaN
    for n, m in ((40, 33), (2500, 2001), (3, 4200)):
        counts = torch.cartesian_prod(*(torch.tensor([0, 1, size - 1, size]) for size in (n, m)))
        a, b = (
            reference.take_from_both(*ends, (torch.arange(size) >= count).long().flatten())
            for size, count in ((n, counts[:, :1]), (m, counts[:, 1:]))
        )
        check_sets(device, a.view(-1, n), b.view(-1, m), forms=INDEXED, descending=descending)


@pytest.mark.parametrize("dtype", [x for x in DTYPES if x.itemsize <= 2], ids=short_name)
def test_every_bit_pattern_meets_itself_on_the_other_side(device, dtype):
    rng = np.random.default_rng(0)
    for descending in (False, True):
        a, b = (
            reference.sort(from_bits(rng.permutation(256**dtype.itemsize), dtype), descending)
            for _ in range(2)
        )
        check_sets(device, a, b, forms=INDEXED, uniques=[descending], descending=descending)


@each_set_shape
def test_no_row_reads_into_its_neighbours(device, shape):
    """Each row's first key is the last key of the row before, on both sides."""
    rows, n, m = shape
    firsts = torch.arange(rows + 1)[:, None] * 10
    a, b = (firsts + torch.linspace(0, 10, size).round().long() for size in (n, m))
    check_sets(device, a, b, forms=INDEXED)
    falling_rows = torch.arange(rows * (n + m)).view(rows, -1).flip(0) // 2
    check_sets(device, *dealt(falling_rows, n), forms=INDEXED)
