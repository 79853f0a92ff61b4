"""max, min, amax, amin, argmax and argmin."""

from math import inf, nan

import numpy as np
import pytest
import torch
from support.checker import REDUCTIONS, check, noting
from support.data import ENCODING_KINDS, ORDER_KINDS, from_bits, planted, sample
from support.dtypes import DTYPES, FLOATS, ONE_PER_WIDTH, bits, short_name
from support.layouts import LAYOUTS, dense_strides, embed, permuted, shifted
from support.regimes import REGIMES, around

SHAPES = {name: regime for name, regime in REGIMES.items() if regime.algorithm == "reduce"}
SHAPES["reduce_one_row"] = SHAPES.pop("reduce_few_rows")._replace(shape=(1, 140001))
FLATTENING = ("amax", "amin", "argmax", "argmin")

each_shape = pytest.mark.parametrize("regime", SHAPES.values(), ids=SHAPES)
each_dtype = pytest.mark.parametrize("dtype", DTYPES, ids=short_name)
each_width = pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)
each_reduction = pytest.mark.parametrize("name", REDUCTIONS)


def check_max_and_min(device, kind, shape, dtype, dim, layout=None):
    for name in ("max", "min"):
        x = sample(kind, shape, dtype, dim, largest=name == "max")
        with noting(f"data: {kind}"):
            check(device, name, layout(x) if layout else x, dim)


@pytest.mark.parametrize(
    ("name", "row", "index"),
    [
        ("min", [inf] * 6, 0),
        ("max", [-inf] * 6, 0),
        ("max", [1, inf, -nan, nan], 2),
        ("min", [1, -inf, nan, -nan], 2),
        ("max", [-1, -0.0, 0.0], 1),
        ("min", [1, 0.0, -0.0], 1),
        ("max", [5, 5, 1], 0),
    ],
    ids=str,
)
def test_worked_examples(device, name, row, index):
    for dtype in FLOATS:
        x = torch.tensor(row, dtype=dtype)
        value, position = x[index], torch.tensor(index)
        check(device, name, x, 0, expected=(value, position))
        check(device, f"a{name}", x, expected=value)
        check(device, f"arg{name}", x, expected=position)


@each_shape
@each_dtype
def test_the_first_nan_wins_and_values_keep_their_bits(device, regime, dtype):
    for kind in ENCODING_KINDS:
        check_max_and_min(device, kind, regime.shape, dtype, regime.dim)


@each_shape
@each_dtype
def test_each_half_gives_its_part_of_the_fused_result(device, regime, dtype):
    for kind in ("few_nans", "signed_zeros"):
        x = sample(kind, regime.shape, dtype, regime.dim)
        for name in FLATTENING:
            with noting(f"data: {kind}"):
                check(device, name, x, regime.dim)


@each_shape
@each_width
def test_hostile_orders_and_ties(device, regime, dtype):
    for kind in ORDER_KINDS:
        check_max_and_min(device, kind, regime.shape, dtype, regime.dim)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=short_name)
@pytest.mark.parametrize("name", ["max", "min"])
def test_all_65536_half_precision_patterns(device, dtype, name):
    patterns = np.arange(65536)
    for arranged in (patterns, patterns[::-1], np.random.default_rng(0).permutation(patterns)):
        x = from_bits(arranged, dtype)
        check(device, name, x.view(-1, 32), 1)
        check(device, name, x.view(2, -1), 0)


@each_width
@pytest.mark.parametrize("length", [5, 67, 259, 1031])
def test_the_first_of_two_winners_is_found_at_every_position(device, dtype, length):
    places = torch.arange(length)
    for name in ("max", "min"):
        x = planted(length, places[:, None], dtype, name == "max", flat=True)
        winner = bits(x)[0, 0].clone()
        bits(x)[places, (places + length) // 2] = winner
        expected = winner.expand(length).view(dtype), places
        check(device, name, x, 1, expected=expected)
        check(device, name, x.T.contiguous(), 0, expected=expected)


@each_width
def test_a_long_row_is_searched_at_the_edges_of_its_parts(device, dtype):
    length = 2**17 + 5
    for position in (0, *around(4096, 2**15, 2**16), length - 2, length - 1):
        x = planted(length, [[position]], dtype, flat=True)
        check(device, "argmax", x, expected=torch.tensor(position))


@each_reduction
def test_every_length_up_to_70(device, name):
    for length in range(1, 71):
        check(device, name, sample("any_bits", (5, length), DTYPES[length % len(DTYPES)]), 1)


@each_reduction
@pytest.mark.parametrize("keepdim", [False, True], ids=["drop", "keep"])
def test_any_dim(device, name, keepdim):
    x = sample("few_distinct", (4, 37, 1, 10))
    for dim in range(-4, 4):
        check(device, name, x, dim, keepdim)


@pytest.mark.parametrize("name", FLATTENING)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_dim_reduces_the_flattened_tensor_in_logical_order(device, name, layout):
    for kind, dtype in (
        ("few_nans", torch.float32),
        ("any_bits", torch.bool),
        ("random", torch.int8),
    ):
        x = LAYOUTS[layout](sample(kind, (6, 7, 50), dtype))
        check(device, name, x)
        check(device, name, x, None, True)


@each_shape
@pytest.mark.parametrize("name", ["max", "min", "argmax", "argmin"])
def test_int32_indices(device, regime, name):
    check(device, name, sample("random", regime.shape), regime.dim, index_dtype=torch.int32)


@each_shape
@each_width
def test_any_layout_gives_the_result_of_a_contiguous_copy(device, regime, dtype):
    for layout in LAYOUTS.values():
        check_max_and_min(device, "random", regime.shape, dtype, regime.dim, layout)


@each_width
@pytest.mark.parametrize("columns", [4, 6, 8, 64])
def test_neighbouring_columns_at_every_alignment(device, dtype, columns):
    x = sample("random", (3, 21, columns), dtype)
    for offset in range(5):
        check(device, "max", shifted(x, offset), 1)
        check(device, "min", embed(x, dense_strides(x.shape, padding=offset)), 1)
        check(device, "max", embed(x, (21 * columns + offset, columns, 1)), 1)


@each_reduction
def test_many_permuted_dims_that_cannot_be_merged(device, name):
    x = sample("specials", (3, 2, 5, 2, 3, 2, 2), torch.float16)
    x = permuted(x, (6, 4, 2, 0, 5, 3, 1), padding=1)
    for dim in range(x.dim()):
        check(device, name, x, dim)


@each_reduction
def test_a_scalar_is_its_own_extreme(device, name):
    for dim in (0, -1, None) if name in FLATTENING else (0, -1):
        for keepdim in (False, True):
            check(device, name, torch.tensor(-0.0), dim, keepdim)


@each_reduction
def test_an_empty_batch_gives_empty_outputs(device, name):
    for shape, dim in (((0, 5), 1), ((5, 0), 0), ((2, 3, 0), 1)):
        check(device, name, torch.empty(shape), dim)


@each_width
def test_more_than_65535_rows(device, dtype):
    for shape, dim in (((65537, 5), 1), ((3, 65540), 0), ((65537, 2, 2), 1)):
        check_max_and_min(device, "random", shape, dtype, dim)
