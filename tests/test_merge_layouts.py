"""Keys and values in any layout merge as their contiguous copies do."""

import itertools

import pytest
import torch
from support import reference
from support.checker import assert_same, check, check_merges, moved, ops
from support.data import sorted_pair, values_for
from support.dtypes import ONE_PER_WIDTH, short_name
from support.layouts import LAYOUTS, embed, permuted, shifted, sorted_view, stepped, transposed

# Several tiles to a row, and several rows to a tile.
SHAPES = ((3, 331, 270), (2, 3, 4, 7, 5))

each_layout = pytest.mark.parametrize("layout", LAYOUTS)
each_width = pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)


@each_layout
@each_width
def test_keys_in_any_layout_on_either_side(device, layout, dtype):
    for shape in SHAPES:
        a, b = sorted_pair("random", shape, dtype)
        a_view, b_view = sorted_view(layout, a), sorted_view(layout, b)
        check(device, "merge_with_indices", a_view, b, tiles=(None, 512))
        check(device, "merge_with_indices", a, b_view, limit=a.shape[-1], tiles=(None, 512))
        check(device, "merge", a_view, b_view, tiles=(None, 512))


@each_width
def test_keys_at_every_alignment(device, dtype):
    a, b = sorted_pair("random", (640, 512), dtype)
    for offset in range(16 // dtype.itemsize + 1):
        check(device, "merge", shifted(a, offset), shifted(b, 3 * offset), tiles=(None, 512))
        check(device, "merge", a, shifted(b, offset), tiles=(1024,))


@pytest.mark.parametrize("dtype", [torch.bool, torch.float16], ids=short_name)
def test_batch_dims_in_any_order_keep_the_bits_of_keys_and_values(device, dtype):
    a, b = sorted_pair("specials", (2, 3, 21, 14), dtype)
    (u,), (v,) = values_for(a, b, (dtype,))
    for order in itertools.permutations(range(3)):
        keys = permuted(a, order), permuted(b, order[::-1], padding=1)
        values = [permuted(u, order[::-1], padding=1)], [permuted(v, order)]
        check(device, "merge_by_key", *keys, *values, tiles=(None,))


@each_layout
@pytest.mark.parametrize(
    "field",
    [(torch.uint8,), (torch.float32,), (torch.int16, 8), (torch.complex128,), (torch.bool, 2, 3)],
    ids=lambda field: "x".join(map(short_name, field)),
)
def test_values_in_any_layout_on_either_side(device, layout, field):
    for shape in SHAPES:
        a, b = sorted_pair("random", shape)
        (u,), (v,) = values_for(a, b, field)
        u_view, v_view = LAYOUTS[layout](u), LAYOUTS[layout](v)
        values = [u_view, u, u_view], [v, v_view, v_view]
        check(device, "merge_by_key", a, b, *values, tiles=(None, 512))
        check(device, "merge_by_key", a, b, *values, limit=b.shape[-1] + 1, tiles=(None,))


def test_one_record_expanded_over_a_whole_side(device):
    a, b = sorted_pair("random", SHAPES[0])
    (u,), (v,) = values_for(a, b, (torch.int32, 4))
    check(device, "merge_by_key", a, b, [u[:1, :1].expand(u.shape)], [v[:, :1].expand(v.shape)])


def test_dims_of_size_one_may_have_any_stride(device):
    a, b = sorted_pair("random", (1, 1, 40))
    (u,), (v,) = values_for(a, b, (torch.int32, 1, 4))
    keys = embed(a, (7, 5)), embed(b, (3, 1))
    check(device, "merge_by_key", *keys, [embed(u, (3, 5, 7, 1))], [embed(v, (1, 4, 9, 1))])


def test_different_layouts_meet_in_a_falling_merge(device):
    a, b = sorted_pair("specials", SHAPES[0], torch.float64, descending=True)
    check_merges(device, stepped(a), transposed(b), True, 500, torch.int32)


def test_one_tensor_may_be_every_argument(device):
    x = sorted_pair("few_distinct", SHAPES[0])[0]
    y = moved(x, device)
    got = ops.merge_by_key(y, y, [y, y], [y, y])
    assert_same(got, reference.merge_by_key(x, x, [x, x], [x, x]))


def test_lazily_negated_keys_merge_by_their_values(device):
    a, b = sorted_pair("random", SHAPES[0])
    negated = torch.complex(a, -a).conj().imag
    assert negated.is_neg()
    check_merges(device, negated, b, tiles=(None,))
