"""Each CUDA algorithm serves its whole domain, and is right on both sides of every bucket."""

import pytest
import torch
from support import reference
from support.checker import VARIANTS, check, check_variants
from support.data import planted, ragged_lengths, sample
from support.dtypes import ONE_PER_WIDTH, short_name
from support.plans import cuda_plan, largest_block_k
from support.regimes import around

pytestmark = pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)


@pytest.mark.parametrize("rows", [3, 70])
def test_reduce_serves_every_team_size(device, dtype, rows):
    longest = 15 if rows < 10 else 11
    for length in around(*(2**power for power in range(1, longest + 1))):
        check_variants(device, "random", (rows, length), dtype, 1, algorithm="reduce")


@pytest.mark.parametrize("shape", [(1, 2**17 + 3), (2, 2**16), (3, 2**18 - 1)], ids=str)
def test_reduce_splits_few_long_rows(device, dtype, shape):
    for kind in ("winners_last", "specials"):
        check_variants(device, kind, shape, dtype, 1, algorithm="reduce")


@pytest.mark.parametrize("columns", [2, 3, 4, 6, 31, 32, 34, 128, 257, 1028])
def test_reduce_serves_any_number_of_columns(device, dtype, columns):
    for length in (1, 2, 9, 65, 40000 // columns):
        check_variants(device, "random", (length, columns), dtype, 1, dim=0, algorithm="reduce")


@pytest.mark.parametrize("k", [1, 2, 3, 4, 5, 8, 9, 15, 16])
def test_thread_serves_k_up_to_16_along_any_dim(device, dtype, k):
    for length in (k, k + 1, 32, 75):
        check_variants(device, "random", (131, length), dtype, k, algorithm="thread")
    check_variants(device, "few_distinct", (3, 41, 44), dtype, k, dim=1, algorithm="thread")
    check_variants(device, "ascending", (1100, 3), dtype, k, dim=0, algorithm="thread")


@pytest.mark.parametrize("length", [1, 31, 33, *around(128, 256, 512), 1023, 1024])
def test_warp_serves_rows_up_to_1024_and_k_up_to_128(device, dtype, length):
    for k in sorted({min(k, length) for k in (1, 16, 17, 24, 32, 33, 64, 65, 127, 128)}):
        check_variants(device, "random", (9, length), dtype, k, algorithm="warp")


@pytest.mark.parametrize("algorithm", ["block", "split"])
@pytest.mark.parametrize("edge", [2, 16, 32, 96, 128, 256, 512, 1024, 2048])
def test_block_and_split_serve_k_around_each_threshold(device, dtype, algorithm, edge):
    for k in around(edge):
        check_variants(device, "random", (2, 20011), dtype, k, algorithm=algorithm)


@pytest.mark.parametrize("algorithm", ["block", "split"])
@pytest.mark.parametrize("kind", ["random", "few_distinct", "ascending"])
def test_block_and_split_serve_their_largest_k(device, dtype, algorithm, kind):
    limit = largest_block_k(dtype)
    for k in (limit // 2 + 1, limit - 1, limit):
        check_variants(device, kind, (1, 40009), dtype, k, algorithm=algorithm)


@pytest.mark.parametrize("edge", [2, 64, 512, 1024, 2048, 4096, 8192, 16384, 32768])
def test_block_serves_lengths_around_each_power_of_two(device, dtype, edge):
    for length in around(edge):
        for k in sorted({min(k, length) for k in (5, 100)}):
            check_variants(device, "random", (3, length), dtype, k, algorithm="block")


def test_block_serves_k_close_to_the_length(device, dtype):
    for length, k in ((100, 100), (500, 256), (1025, 1024), (3000, 2999), (4096, 4096)):
        check_variants(device, "random", (3, length), dtype, k, algorithm="block")


@pytest.mark.parametrize("algorithm", ["block", "split"])
@pytest.mark.parametrize("edge", [2**16, 2**18])
def test_block_and_split_serve_long_rows(device, dtype, algorithm, edge):
    for length, k in zip(around(edge), (3, 50, 700), strict=True):
        check_variants(device, "random", (1, length), dtype, k, algorithm=algorithm)


def smallest_problem_with_two_levels(dtype):
    for power in range(18, 25):
        for k in (256, 1024, 4096):
            shape = (1, 2**power + 77)
            if cuda_plan(shape, dtype, k, algorithm="split").fields.get("levels") == 2:
                return shape, k
    pytest.fail("split plans no second level for any row of up to 2^24 elements")


@pytest.mark.parametrize(
    ("kind", "variant"),
    [
        ("random", VARIANTS[0]),
        ("few_distinct", VARIANTS[1]),
        ("ascending", VARIANTS[2]),
        ("winners_every_1024", VARIANTS[3]),
        ("constant", VARIANTS[0]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_split_takes_maxima_of_maxima_in_very_long_rows(device, dtype, kind, variant):
    shape, k = smallest_problem_with_two_levels(dtype)
    check_variants(device, kind, shape, dtype, k, variants=[variant], algorithm="split")


def test_split_takes_maxima_of_maxima_along_a_strided_dim(device, dtype):
    (_, length), k = smallest_problem_with_two_levels(dtype)
    options = {"dim": 0, "variants": VARIANTS[2:3], "algorithm": "split"}
    check_variants(device, "random", (length, 2), dtype, k, **options)


@pytest.mark.parametrize(
    ("algorithm", "rows", "length", "k"),
    [
        ("reduce", 2200, 4095, 1),
        ("block", 2200, 4095, 5),
        ("block", 600, 9001, 300),
        ("split", 600, 9001, 50),
        ("radix", 140, 9001, 300),
    ],
)
def test_many_rows_get_fewer_threads_each(device, dtype, algorithm, rows, length, k):
    """The batch repeats four rows, which keeps the reference cheap."""
    kinds = ("random", "ascending", "few_distinct", "winners_every_128")
    x = torch.stack([sample(kind, (length,), dtype) for kind in kinds])
    x, *expected = (each.expand(rows // 4, -1, -1) for each in (x, *reference.topk(x, k)))
    check(device, "topk", x, k, expected=expected, algorithm=algorithm)


@pytest.mark.parametrize("edge", [2, 2048, 3072, 4096, 8192])
def test_radix_serves_lengths_and_k_around_its_tiles(device, dtype, edge):
    for size in around(edge):
        check_variants(device, "any_bits", (2, size), dtype, size, algorithm="radix")
        check_variants(device, "random", (2, 3 * edge + 5), dtype, size, algorithm="radix")


@pytest.mark.parametrize("kind", ["random", "few_distinct", "shared_leading_bits"])
def test_radix_serves_k_far_past_the_other_algorithms(device, dtype, kind):
    check_variants(device, kind, (1, 150001), dtype, 40000, algorithm="radix")


@pytest.mark.parametrize(("shape", "k"), [((700, 33), 5), ((300, 130), 130)], ids=str)
def test_radix_takes_many_rows_in_batches(device, dtype, shape, k):
    check_variants(device, "random", shape, dtype, k, algorithm="radix")


def test_every_algorithm_that_serves_is_right_just_past_the_others_limits(device, dtype):
    limit = largest_block_k(dtype)
    for length, k in ((40, 2), (40, 17), (1025, 8), (1024, 129), (limit + 500, limit + 1)):
        check_variants(device, "random", (3, length), dtype, k)


@pytest.mark.parametrize(("length", "k"), [(67, 1), (67, 3), (259, 20), (1031, 1), (1031, 4)])
def test_a_lone_winner_is_found_at_every_position(device, dtype, length, k):
    x = planted(length, [[position] for position in range(length)], dtype, flat=True)
    check(device, "topk", x, k, algorithm=None)
    for algorithm in ["reduce"] * (k == 1) + ["warp"] * (length <= 1024) + ["block"]:
        check(device, "topk", x, k, algorithm=algorithm)


@pytest.mark.parametrize("k", [1, 3])
def test_more_than_65535_rows(device, dtype, k):
    shape = (65537, 5)
    x = sample("random", shape, dtype)
    check(
        device,
        "topk",
        x,
        k,
        lengths=ragged_lengths(shape, k),
        index_dtype=torch.int32,
        algorithm=None,
    )
    check(device, "topk", x.T.contiguous(), k, dim=0, algorithm=None)
