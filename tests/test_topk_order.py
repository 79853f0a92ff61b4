"""Top-k follows the one order, for every dtype and on hostile data, in every algorithm."""

from math import inf, nan

import numpy as np
import pytest
import torch
from support import reference
from support.checker import check, check_variants, noting
from support.data import (
    ENCODING_KINDS,
    ORDER_KINDS,
    from_bits,
    from_steps,
    sample,
    special_bits,
    top_step,
)
from support.dtypes import DTYPES, FLOATS, ONE_PER_WIDTH, bits, short_name
from support.regimes import each_regime

each_direction = pytest.mark.parametrize("largest", [True, False], ids=["largest", "smallest"])


@pytest.mark.parametrize(
    ("row", "largest", "indices"),
    [
        pytest.param([-inf, 7, -inf, -inf], True, [1, 0, 2], id="infinity_is_data"),
        pytest.param([-0.0, 2, 0.0, -1, -0.0], True, [1, 0, 2], id="zeros_tie"),
        pytest.param([0.0, 2, -0.0, -1, 0.0], False, [3, 0, 2], id="zeros_tie_smallest"),
        pytest.param([nan] * 20, True, list(range(8)), id="all_nan"),
        pytest.param([nan] * 20, False, list(range(8)), id="all_nan_smallest"),
        pytest.param([1, inf, -nan, nan], True, [2, 3, 1], id="negative_nan_is_highest"),
        pytest.param([-nan, inf, 1, nan], False, [2, 1, 0], id="nan_is_last_among_smallest"),
        pytest.param([5, 5, 1], True, [0], id="first_of_equals"),
    ],
)
def test_worked_examples(device, row, largest, indices):
    indices = torch.tensor(indices)
    for dtype in FLOATS:
        x = torch.tensor(row, dtype=dtype)
        expected = bits(x)[indices].view(dtype), indices
        check(device, "topk", x, len(indices), largest=largest, expected=expected)


def test_true_bytes_are_equal_and_come_back_unchanged(device):
    x = from_bits([0, 2, 255, 0, 1, 128], torch.bool)
    expected = from_bits([2, 255, 1, 128, 0], torch.bool), torch.tensor([1, 2, 4, 5, 0])
    check(device, "topk", x, 5, expected=expected)
    expected = from_bits([0, 0, 2, 255], torch.bool), torch.tensor([0, 3, 1, 2])
    check(device, "topk", x, 4, largest=False, expected=expected)


@each_regime
@pytest.mark.parametrize("dtype", DTYPES, ids=short_name)
def test_special_bit_patterns_rank_as_numbers(device, regime, dtype):
    variants = ((True, True, False), (False, True, False))
    for kind in ("random", *ENCODING_KINDS):
        check_variants(
            device, kind, regime.shape, dtype, regime.k, variants=variants, **regime.options
        )


@each_regime
@pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)
def test_hostile_orders_and_ties_give_the_exact_result(device, regime, dtype):
    for kind in (*ORDER_KINDS, "specials"):
        check_variants(device, kind, regime.shape, dtype, regime.k, **regime.options)


@each_direction
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=short_name)
@pytest.mark.parametrize(
    ("algorithm", "length", "k"),
    [
        ("reduce", 2, 1),
        ("thread", 16, 16),
        ("warp", 128, 128),
        ("block", 4096, 4096),
        ("split", 65536, 4096),
        ("radix", 65536, 65536),
    ],
)
def test_all_65536_half_precision_patterns_are_ordered(
    device, dtype, largest, algorithm, length, k
):
    patterns = np.arange(65536)
    for arranged in (patterns, np.random.default_rng(0).permutation(patterns)):
        x = from_bits(arranged, dtype).view(-1, length)
        check(device, "topk", x, k, largest=largest, algorithm=algorithm)


@each_direction
@pytest.mark.parametrize("dtype", DTYPES, ids=short_name)
def test_the_worst_value_is_data_however_few_others_there_are(device, dtype, largest):
    rng = np.random.default_rng(0)
    for length, k in ((40, 1), (40, 6), (700, 33), (5000, 200)):
        steps = np.zeros((5, length), np.uint64)
        for row, others in zip(steps, (0, 1, k - 1, k, k + 1), strict=True):
            row[rng.permutation(length)[:others]] = rng.integers(
                1, top_step(dtype), others, np.uint64
            )
        check(device, "topk", from_steps(steps, dtype, largest), k, largest=largest)


@each_direction
@pytest.mark.parametrize("dtype", FLOATS, ids=short_name)
@pytest.mark.parametrize(("length", "k"), [(33, 1), (300, 9), (4100, 40)])
def test_a_special_value_is_found_at_the_ends_and_at_tile_edges(device, dtype, largest, length, k):
    specials = bits(from_bits(special_bits(dtype), dtype))
    edges = (0, k - 1, k, 31, 32, 127, 128, 1023, 1024, 2047, 2048, 4095, 4096, length - 1)
    edges = [edge for edge in edges if edge < length]
    x = sample("random", (len(specials), length), dtype).abs() * (-1 if largest else 1)
    for edge in edges:
        bits(x)[:, edge] = specials = specials.roll(5)
    check(device, "topk", x, k, largest=largest)


@each_direction
@pytest.mark.parametrize("dtype", FLOATS, ids=short_name)
def test_the_cut_may_fall_inside_a_run_of_nans_or_zeros(device, dtype, largest):
    x = sample("specials", (3, 120), dtype)
    for k in (1, 2, 7, 16, 30, 45, 55, 60, 75, 90, 119):
        check(device, "topk", x, k, largest=largest)


@pytest.mark.parametrize("length", [8, 256, 3000])
@pytest.mark.parametrize("k", [1, 2, 5])
def test_ties_do_not_depend_on_the_batch_size(device, length, k):
    row = sample("few_distinct", (length,))
    row[:2] = inf
    expected = reference.topk(row, k)
    assert expected[1][0] == 0
    for rows in (1, 2, 256):
        repeated = [x.repeat(rows, 1) for x in expected]
        check(device, "topk", row.repeat(rows, 1), k, expected=repeated)


@each_regime
def test_ties_do_not_depend_on_timing(device, regime):
    x = sample("few_distinct", regime.shape, dim=regime.dim)
    expected = reference.topk(x, regime.k, regime.dim)
    for repeat in range(8):
        with noting(f"repeat {repeat}"):
            check(device, "topk", x, regime.k, expected=expected, **regime.options)


@each_direction
def test_top_k_is_a_prefix_of_top_k_plus_one(device, largest):
    x = sample("shared_leading_bits", (2, 1000), torch.bfloat16)
    whole = reference.topk(x, 1000, largest=largest)
    for k in (1, 2, 3, 16, 17, 32, 33, 128, 129, 256, 257, 999, 1000):
        check(device, "topk", x, k, largest=largest, expected=[out[:, :k] for out in whole])
