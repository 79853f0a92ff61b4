"""Keys in any layout, and values of any dtype, size, number and layout, in set operations."""

import itertools

import pytest
import torch
from support import reference
from support.checker import SET_OPERATIONS, assert_same, check_sets, moved, noting, ops, set_values
from support.data import sample, values_for
from support.dtypes import ONE_PER_WIDTH, VALUE_DTYPES, short_name
from support.layouts import LAYOUTS, embed, permuted, shifted, sorted_view
from support.regimes import SET_SHAPES, each_set_shape
from support.runs import pooled_pair

# Values are moved alike whether or not the keys are first made unique.
BY_KEY = {"forms": ["_by_key"], "uniques": [False]}

each_layout = pytest.mark.parametrize("layout", LAYOUTS)


@each_layout
def test_keys_in_any_layout_on_either_side(device, layout):
    shapes = [*SET_SHAPES.values(), (2, 3, 4, 7, 5)]
    for shape, dtype in zip(shapes, itertools.cycle(ONE_PER_WIDTH)):
        a, b = pooled_pair("random", shape, dtype)
        a_view, b_view = sorted_view(layout, a), sorted_view(layout, b)
        check_sets(device, a_view, b, forms=["_with_indices"], uniques=[False])
        check_sets(device, a, b_view, forms=[""], uniques=[True])
        check_sets(device, a_view, b_view, **BY_KEY)


@pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)
def test_keys_at_every_alignment(device, dtype):
    for offset, shape in itertools.product(
        range(16 // dtype.itemsize), ((9, 32, 16), (2560, 2048))
    ):
        a, b = pooled_pair("random", shape, dtype, seed=offset)
        a, b = shifted(a, offset), shifted(b, 3 * offset + 1)
        check_sets(device, a, b, forms=[""], uniques=[offset % 3 == 0])


def test_batch_dims_in_any_order_keep_the_bits_of_keys_and_values(device):
    for dtype, order in itertools.product(
        (torch.bool, torch.float16), itertools.permutations(range(3))
    ):
        a, b = pooled_pair("specials", (2, 3, 21, 14), dtype)
        (u,), (v,) = values_for(a, b, (dtype,))
        keys = permuted(a, order), permuted(b, order[::-1], padding=1)
        values = [permuted(u, order[::-1], padding=1)], [permuted(v, order)]
        check_sets(device, *keys, values, **BY_KEY)


@each_layout
def test_values_in_any_layout_on_either_side(device, layout):
    fields = (torch.uint8,), (torch.int16, 8), (torch.complex128,), (torch.bool, 2, 3)
    for shape in (SET_SHAPES["short_rows"], SET_SHAPES["tiles"], SET_SHAPES["short_a"]):
        a, b = pooled_pair("random", shape)
        u, v = values_for(a, b, *fields)
        u_views, v_views = ([LAYOUTS[layout](x) for x in side] for side in (u, v))
        check_sets(device, a, b, (u_views + u, v + v_views), **BY_KEY)


@each_set_shape
def test_values_of_any_dtype_and_trailing_shape(device, shape):
    a, b = pooled_pair("random", (2, *shape[1:]), run=2)
    records = itertools.cycle(((), (1,), (3,), (0,), (2, 1, 2)))
    fields = [(dtype, *next(records)) for dtype in VALUE_DTYPES * 2]
    check_sets(device, a, b, values_for(a, b, *fields), forms=["_by_key"])


@pytest.mark.parametrize("size", [0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 48, 200])
def test_records_of_any_size_from_any_address(device, size):
    for name, run in (("short_rows", 1), ("tiles", 1), ("tiles", 1500), ("short_a", 1)):
        a, b = pooled_pair("random", SET_SHAPES[name][name != "short_rows" :], run=run)
        (u,), (v,) = values_for(a, b, (torch.uint8, size))
        check_sets(device, a, b, ([u], [v]), **BY_KEY)
        values = [shifted(u, at) for at in (1, 0, 4, 16)], [shifted(v, at) for at in (0, 2, 16, 8)]
        check_sets(device, a, b, values, **BY_KEY)


def test_a_gap_between_rows_or_records_may_spoil_their_alignment(device):
    def spaced(x, between_rows, between_records):
        row_stride = x.shape[1] * (32 + 16 * between_records) + between_rows
        return embed(x, (row_stride, 32 + between_records, 1))

    for shape, gap in itertools.product(((11, 4, 3), (2, 2200, 2001)), (1, 4, 8)):
        a, b = pooled_pair("random", shape)
        (u,), (v,) = values_for(a, b, (torch.uint8, 32))
        a_values = [spaced(u, gap, 0), spaced(u, 0, gap), u, u]
        b_values = [v, v, spaced(v, gap, 0), spaced(v, 0, gap)]
        check_sets(device, a, b, (a_values, b_values), **BY_KEY)


@pytest.mark.parametrize(
    ("shape", "size"), [((19, 15), 70000), ((3, 2, 1), 70001), ((2200, 2001), 1000)], ids=str
)
def test_very_wide_records(device, shape, size):
    a, b = pooled_pair("random", shape)
    check_sets(device, a, b, values_for(a, b, (torch.uint8, size)), **BY_KEY)


@pytest.mark.parametrize("count", [0, 2, 9, 32, 33, 70])
def test_any_number_of_value_tensors(device, count):
    """Empty records are among them, and must not shift the others between launches."""
    fields = itertools.cycle((torch.uint8, size) for size in (4, 1, 16, 6, 0, 3, 8))
    for shape, run in (((11, 4, 3), 1), ((2500, 2001), 1), ((2500, 2001), 900), ((40, 4500), 1)):
        a, b = pooled_pair("random", shape, run=run)
        values = values_for(a, b, *itertools.islice(fields, count))
        with noting(f"runs of about {run}"):
            check_sets(device, a, b, values, pad=count != 33, **BY_KEY)


@each_set_shape
def test_one_tensor_may_be_every_argument(device, shape):
    x = pooled_pair("random", shape, run=3)[0]
    y = moved(x, device)
    for name in (f"{operation}_by_key" for operation in SET_OPERATIONS):
        got = getattr(ops, name)(y, y, *set_values(name, [y, y], [y, y]))
        assert_same(got, getattr(reference, name)(x, x, *set_values(name, [x, x], [x, x])))


def test_conjugate_and_negative_views_give_their_values(device):
    a, b = pooled_pair("random", (2, 40, 25))
    negated = torch.complex(a, -a).conj().imag
    assert negated.is_neg()
    u, v = (torch.view_as_complex(sample("random", (*x.shape, 3, 2))) for x in (a, b))
    values = [u.conj(), u, u.conj().imag], [v, v.conj(), v.imag]
    check_sets(device, negated, b, values, uniques=[False])
