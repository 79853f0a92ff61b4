"""Set operations at every size, on both sides of each change of method, and with ragged rows."""

import itertools

import pytest
import torch
from support import reference
from support.checker import (
    SET_OPERATIONS,
    assert_same,
    check,
    check_sets,
    moved,
    noting,
    ops,
)
from support.data import noise, sample, values_for
from support.dtypes import INDEX_DTYPES, ONE_PER_WIDTH, bits, short_name
from support.layouts import LAYOUTS
from support.regimes import around, each_set_shape
from support.runs import garbage_lengths, lengths_for, pair_of_runs, pooled_pair

INDEXED, BY_KEY = ["_with_indices"], ["_by_key"]
SEARCHING = ["set_intersection", "set_difference"]

each_width = pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)


@pytest.mark.parametrize("n", range(6))
def test_every_pair_of_tiny_multisets(device, n):
    def multisets(size):
        return list(itertools.combinations_with_replacement(range(4), size))

    for m in range(6):
        rows = list(itertools.product(multisets(n), multisets(m)))
        a, b = (torch.tensor(side, dtype=torch.int16) for side in zip(*rows, strict=True))
        check_sets(device, a, b, forms=BY_KEY if (n + m) % 3 == 0 else INDEXED)


@pytest.mark.parametrize("first", range(4))
def test_every_length_up_to_70(device, first):
    operation, dtype = SET_OPERATIONS[first : first + 1], ONE_PER_WIDTH[first]
    for n in range(71):
        a, b = pooled_pair("random", (5, n, (n * 29 + first) % 71), dtype, run=2, seed=n)
        check_sets(device, a, b, operations=operation, forms=INDEXED)


@pytest.mark.parametrize(
    "shape",
    [(0, 0), (0, 5000), (5000, 0), (3, 0, 0), (3, 0, 9), (3, 9, 0), (0, 5, 4), (2, 0, 3, 5000, 4)],
    ids=str,
)
def test_empty_sides_and_batches(device, shape):
    a, b = pooled_pair("random", shape, run=2)
    check_sets(device, a, b)
    check_sets(device, a, b, forms=INDEXED, pad=False, **lengths_for(a, b))


def test_any_number_of_batch_dims(device):
    for batch in ((), (1,), (1, 1, 1), (2, 3), (2, 1, 3, 2), (2,) * 7):
        a, b = pooled_pair("random", (*batch, 23, 14))
        check_sets(device, a, b, uniques=[False], **lengths_for(a, b))


@pytest.mark.parametrize("edge", [2**power for power in range(5, 14)])
def test_rows_that_end_near_the_edge_of_a_block_or_a_tile(device, edge):
    for total, dtype in zip((*around(edge), edge * 3 // 2), ONE_PER_WIDTH[::-1], strict=True):
        rows = 8192 // total + 3  # The last block is partly empty.
        a, b = pooled_pair("random", (rows, total // 3, total - total // 3), dtype)
        check_sets(device, a, b, forms=INDEXED)
        check_sets(device, b, a, forms=BY_KEY, uniques=[False])


@each_width
@pytest.mark.parametrize("total", [16, 256, 2048, 4096])
def test_enough_short_rows_to_fill_the_card(gpu, dtype, total):
    a, b = pooled_pair("random", (2**21 // total + 1, total // 2 + 1, total // 2 - 1), dtype)
    options = lengths_for(a, b) if dtype.itemsize in (2, 8) else {}
    forms = INDEXED if dtype.itemsize < 4 else BY_KEY
    check_sets(gpu, a, b, forms=forms, uniques=[total == 256], **options)


def check_at_scale(device, total, rows, dtype, unique):
    """Stretches of distinct keys, short runs, one side alone, and runs of several tiles."""
    lengths = noise((rows, total // rows // 5, 2)).long() % 3
    lengths[:, : lengths.shape[1] // 8, 0] = 0
    lengths[:, -lengths.shape[1] // 8 :, 1] = 0
    lengths[:, 7 :: lengths.shape[1] // 8] = noise((1, 1, 2), seed=1).long() + total // rows // 24
    lengths[:, 7 :: lengths.shape[1] // 4, 0] //= 3
    lengths[:, 5, 1] = total // rows // 8
    a, b = pair_of_runs(lengths.numpy(), dtype, descending=unique)
    assert a.numel() + b.numel() >= total
    forms = [*INDEXED, *BY_KEY]
    check_sets(device, a, b, forms=forms, uniques=[unique], descending=unique)


@pytest.mark.parametrize("power", range(14, 19))
def test_the_tile_at_every_small_scale(device, power):
    check_at_scale(device, 2**power, 1 + power % 3, ONE_PER_WIDTH[power % 4], power == 17)


@pytest.mark.parametrize(
    ("power", "rows", "dtype", "unique"),
    [
        (19, 1, torch.float32, False),
        (20, 3, torch.int64, True),
        (21, 1, torch.int32, False),
        (22, 1, torch.int8, False),
        (22, 1, torch.int16, True),
        (22, 1, torch.int32, False),
        (22, 7, torch.float32, True),
        (22, 1, torch.float64, False),
        (22, 300, torch.bfloat16, False),
    ],
    ids=short_name,
)
def test_the_tile_at_every_large_scale(gpu, power, rows, dtype, unique):
    check_at_scale(gpu, 2**power, rows, dtype, unique)


@pytest.mark.parametrize("short", [1, 2, 31, 33, 129, 257, 1025, 4100])
def test_one_side_about_64_times_as_long_as_the_other(device, short):
    longer = [
        long for long in (64 * short - 1, 64 * short, 100021) if long < 120000 or long % 2 == 0
    ]
    for number, long in enumerate(longer):
        dtype, descending = ONE_PER_WIDTH[(short + number) % 3 + 1], bool(number % 2)
        sides = pooled_pair("random", (1 + (long < 9000), short, long), dtype, descending, 2)
        for (a, b), forms in ((sides, INDEXED), (sides[::-1], BY_KEY)):
            check_sets(device, a, b, operations=SEARCHING, forms=forms, descending=descending)


def test_a_search_for_many_tiles_of_keys(gpu):
    sides = pooled_pair("random", (60001, 2**22 + 5), torch.int32, run=3)
    for a, b, unique in ((*sides, False), (*sides[::-1], True)):
        check_sets(gpu, a, b, operations=SEARCHING, forms=INDEXED, uniques=[unique])


@pytest.mark.parametrize("sizes", [(2, 1), (1, 33)], ids=str)
def test_more_than_65535_rows(device, sizes):
    a, b = pooled_pair("random", (65539, *sizes), torch.int8)
    operations = SET_OPERATIONS if sum(sizes) < 9 else SEARCHING[:1]
    check_sets(device, a, b, operations=operations, forms=INDEXED, uniques=[False])


@each_set_shape
@pytest.mark.parametrize("index_dtype", INDEX_DTYPES, ids=short_name)
def test_keys_past_the_lengths_do_not_count(device, shape, index_dtype):
    """They either carry on the row's order, and would pair up, or are in no order at all."""
    a, b = pooled_pair("random", (max(shape[0], 9), *shape[1:]), run=2)
    lengths = lengths_for(a, b, index_dtype)
    if index_dtype == torch.int32:
        for x, length in zip((a, b), lengths.values(), strict=True):
            is_past = torch.arange(x.shape[-1]) >= length[:, None]
            bits(x)[is_past] = bits(sample("specials", x.shape))[is_past]
    check_sets(device, a, b, index_dtype=index_dtype, **lengths)


@each_set_shape
def test_lengths_on_one_side_alone_or_of_different_dtypes(device, shape):
    a, b = pooled_pair("random", shape, torch.int16, run=3)
    a_lengths, b_lengths = lengths_for(a, b).values()
    for lengths in ((a_lengths, None), (None, b_lengths.int()), (a_lengths.int(), b_lengths)):
        check_sets(device, a, b, forms=INDEXED, a_lengths=lengths[0], b_lengths=lengths[1])


@each_set_shape
def test_lengths_out_of_range_are_clamped(device, shape):
    a, b = pooled_pair("random", (12, *shape[1:]), torch.int16)
    for dtype in INDEX_DTYPES:
        lengths = {
            f"{name}_lengths": garbage_lengths((12,), x.shape[-1], dtype, seed)
            for seed, (name, x) in enumerate((("a", a), ("b", b)))
        }
        check_sets(device, a, b, forms=INDEXED, uniques=[dtype == torch.int32], **lengths)


def test_lengths_in_any_layout(device):
    a, b = pooled_pair("random", (3, 4, 21, 14))
    for name, layout in LAYOUTS.items():
        lengths = {key: layout(x) for key, x in lengths_for(a, b).items()}
        with noting(f"layout: {name}"):
            check_sets(device, a, b, forms=INDEXED, uniques=[False], **lengths)


def test_a_length_ends_a_run_at_every_offset(device):
    a, b = (x.expand(40, -1) for x in pair_of_runs([[(2500, 2490), (40, 40)]], torch.int8))
    lengths = {"a_lengths": torch.arange(40) + 2480, "b_lengths": 2520 - torch.arange(40)}
    check_sets(device, a, b, forms=BY_KEY, **lengths)


@each_set_shape
def test_without_padding_everything_before_the_count_is_the_same(device, shape):
    a, b = pooled_pair("random", shape, torch.float64, run=2)
    values = values_for(a, b, (torch.uint8, 3), (torch.complex128,))
    check_sets(device, a, b, values, pad=False)
    check_sets(device, a, b, forms=INDEXED, uniques=[False], pad=False, **lengths_for(a, b))


@pytest.mark.parametrize("capacity", [37, 4099])
def test_padding_starts_and_ends_at_every_alignment(device, capacity):
    a = torch.arange(capacity).clamp(max=100).to(torch.int8).expand(35, -1) + 1
    (u,), _ = values = values_for(a, a, (torch.uint8,))
    lengths = torch.arange(35)
    check(device, "set_difference_by_key", a, a[:, :0], [u], a_lengths=lengths)
    options = {"uniques": [False], "a_lengths": lengths, "b_lengths": lengths.flip(0)}
    check_sets(device, a, a, values, index_dtype=torch.int32, **options)


@each_set_shape
@pytest.mark.parametrize("pad", [True, False], ids=["padded", "unpadded"])
def test_one_calls_keys_and_count_feed_the_next(device, shape, pad):
    def chain(layer, a, b, c, pad):
        either, count = layer.set_union(a, b, pad=pad)
        both, other_count = layer.set_intersection(b, c, pad=pad)
        lengths = {"a_lengths": count, "b_lengths": other_count}
        keys, count = layer.set_symmetric_difference(either, both, pad=pad, **lengths)
        keys, count = layer.set_difference(keys, c, unique=True, a_lengths=count, pad=pad)
        return layer.unique_sorted(keys, count), layer.isin_sorted(a, keys, lengths=count)

    a, b = pooled_pair("random", shape, run=2)
    c = reference.merge(a[:, ::3], b[:, ::2])
    assert_same(chain(ops, *moved((a, b, c), device), pad), chain(reference, a, b, c, pad))
