"""Every size and every way for two inputs to interleave, at the edges of tiles and searches."""

import itertools

import pytest
import torch
from support.checker import check, check_merges, noting
from support.data import DEALS, dealt, sorted_pair, values_for
from support.dtypes import INDEX_DTYPES, ONE_PER_WIDTH, short_name
from support.regimes import around

EVERY_TILE = [2**power for power in range(5, 14)]

each_width = pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)


def distinct_pair(n, m, deal="shuffled"):
    return dealt(torch.arange(n + m, dtype=torch.int32), n, deal)


@pytest.mark.parametrize("n", range(7))
def test_every_small_pair_of_lengths_with_every_limit(device, n):
    for m in range(7):
        descending = bool((n + m) % 2)
        a, b = sorted_pair("few_distinct", (5, n, m), torch.int16, descending, seed=m)
        for limit in range(n + m + 2):
            check(device, "merge_with_indices", a, b, descending, limit, tiles=(None,))
        check_merges(device, a, b, descending, tiles=(32,))


@pytest.mark.parametrize("total", [15, 16, 17, 32, 33, 70])
def test_every_division_of_a_row_between_the_sides(device, total):
    merged = torch.arange(total).div(3, rounding_mode="floor").expand(5, total)
    for n in range(total + 1):
        check(device, "merge_with_indices", *dealt(merged, n), tiles=(32,))


def test_every_limit_across_three_tiles(device):
    a, b = sorted_pair("random", (3, 41, 29))
    values = values_for(a, b, (torch.int16, 3))
    for limit in (*range(72), 2**31, 2**63 - 1):
        check(device, "merge_by_key", a, b, *values, limit=limit, tiles=(32,))


@pytest.mark.parametrize(
    "shape",
    [(0, 0), (0, 700), (700, 0), (3, 0, 0), (3, 0, 9), (3, 9, 0), (0, 5, 4), (2, 0, 3, 5, 4)],
    ids=str,
)
def test_empty_sides_and_batches(device, shape):
    for limit in (None, 0, 3):
        check_merges(device, *sorted_pair("random", shape), limit=limit, tiles=(None, 32))


@pytest.mark.parametrize("batch", [(1,), (1, 1, 1), (2, 3), (2, 1, 3, 2), (2,) * 7], ids=str)
def test_any_number_of_batch_dims(device, batch):
    check_merges(device, *sorted_pair("random", (*batch, 23, 14)), tiles=(None, 32))


@each_width
@pytest.mark.parametrize("tile", EVERY_TILE)
def test_rows_that_end_near_a_tile_edge(device, dtype, tile):
    for total in (*around(tile), 2 * tile + 1):
        a, b = sorted_pair("random", (2, total // 3, total - total // 3), dtype)
        check(device, "merge_with_indices", a, b, index_dtype=INDEX_DTYPES[total % 2], tiles=[tile])
    check_merges(device, a, b, limit=2 * tile, tiles=[tile])


@pytest.mark.parametrize("tile", EVERY_TILE)
def test_short_rows_share_a_tile(device, tile):
    """From one result a row to just over half a tile, with the last block partly empty."""
    for total, dtype in zip(
        (1, 2, 7, tile // 3, *around(tile // 2)), itertools.cycle(ONE_PER_WIDTH)
    ):
        rows = 2 * (tile // total) + 1
        a, b = sorted_pair("random", (rows, total // 3, total - total // 3), dtype)
        check_merges(device, a, b, tiles=[tile])


@pytest.mark.parametrize("limit", [1, 5, 16, 17, 256, 257, 1500])
def test_a_small_limit_on_long_rows(device, limit):
    for shape in ((37, 1100, 900), (37, 3, 2000), (37, 2000, 3)):
        a, b = sorted_pair("random", shape, descending=True)
        check_merges(device, a, b, True, limit, tiles=(None, 32, 512))


@pytest.mark.parametrize("deal", DEALS)
def test_disjoint_interleaved_and_very_unequal_sides(device, deal):
    for n, m in ((4500, 4501), (1, 9000), (9000, 1), (33, 9000), (9000, 33)):
        check(device, "merge_with_indices", *distinct_pair(n, m, deal))


@pytest.mark.parametrize("edge", [32, 33**2, 32**2, 32**3, 33**3])
def test_lengths_at_which_a_search_takes_another_round(device, edge):
    """The shorter side bounds the range of a search, and the deal says where in it the cut is."""
    for n, deal in itertools.product(around(edge), ("shuffled", "a_first", "b_first")):
        with noting(f"deal: {deal}"):
            check(device, "merge_with_indices", *distinct_pair(n, n + 70, deal), tiles=(32,))


@pytest.mark.parametrize(
    ("n", "deal"), [(2**20 - 1, "a_first"), (2**20, "b_first"), (2**20 + 1, "shuffled")]
)
def test_searches_over_a_million_keys(device, n, deal):
    merged = torch.arange(2 * n + 1500, dtype=torch.int32)
    check(device, "merge", *dealt(merged, n, deal), tiles=(None, 512), expected=merged)


@pytest.mark.parametrize("power", range(10, 22))
def test_the_automatic_tile_at_every_scale(device, power):
    n, dtype = 2 ** (power - 1), (torch.int16, torch.float32)[power < 19]
    a, b = sorted_pair("random", (n + 3, n - 2), dtype)
    check(device, "merge_with_indices", a, b, index_dtype=torch.int32, tiles=(None,))


@pytest.mark.parametrize(("n", "m", "tiles"), [(2, 1, (None, 32)), (9, 8, (32,))], ids=str)
def test_more_than_65535_rows(device, n, m, tiles):
    check_merges(device, *sorted_pair("random", (65539, n, m), torch.int8), tiles=tiles)


@pytest.mark.parametrize(
    ("shape", "limit"), [((1, 300_000, 270_001), None), ((3, 150_000, 90_000), 200_003)], ids=str
)
def test_tens_of_thousands_of_tiles_get_their_ends_from_a_first_launch(device, shape, limit):
    a, b = sorted_pair("random", shape, torch.int16)
    check(device, "merge_with_indices", a, b, limit=limit, tiles=(32,))
    check(
        device, "merge_by_key", a, b, *values_for(a, b, (torch.int16, 3)), limit=limit, tiles=(32,)
    )
