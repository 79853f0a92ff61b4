"""Compaction and partition keep the order of each part, at every size and selection rate."""

import itertools

import pytest
import torch
from support import reference
from support.checker import MASK_OPS, assert_same, check, check_splits, moved, noting, ops
from support.data import from_bits, noise, sample
from support.dtypes import INDEX_DTYPES, ONE_PER_WIDTH, short_name
from support.regimes import around, each_compaction_shape
from support.runs import MASKS, mask_of

each_width = pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)


def test_a_worked_example_of_each_op(device):
    x, mask = torch.tensor([5, 1, 8, 3, 8]), torch.tensor([False, True, True, False, True])
    three, five = torch.tensor(3), torch.tensor(5)
    for name, args, results in (
        ("compact", [mask], ([1, 8, 8, 0, 0], 3)),
        ("partition", [mask], ([1, 8, 8, 5, 3], 3)),
        ("compact_if", ["le", three], ([1, 3, 0, 0, 0], [1, 3, -1, -1, -1], 2)),
        ("partition_if", ["gt", five], ([8, 8, 5, 1, 3], [2, 4, 0, 1, 3], 2)),
        ("partition_three_way", [three, five], ([1, 3, 5, 8, 8], [1, 3, 0, 2, 4], [1, 1])),
    ):
        check(device, name, x, *args, expected=[torch.tensor(result) for result in results])


def test_every_true_byte_counts_once(device):
    for repeats in (1, 40):
        mask = from_bits(list(range(256)) * repeats, torch.bool)
        x = torch.arange(len(mask))
        kept = torch.cat([x[x % 256 > 0], x[:repeats] * 0])
        check(device, "compact", x, mask, expected=(kept, torch.tensor(255 * repeats)))
        check(device, "partition", x, mask)


@each_compaction_shape
@each_width
def test_any_share_and_pattern_is_selected(device, shape, dtype):
    for number, kind in enumerate(MASKS):
        with noting(f"mask: {kind}"):
            index_dtype = INDEX_DTYPES[number % 2]
            check_splits(device, mask_of(kind, shape), dtype, index_dtype=index_dtype)


def test_every_mask_of_up_to_9_elements(device):
    for size in range(1, 10):
        masks = torch.tensor(list(itertools.product((False, True), repeat=size)))
        check_splits(device, masks, ONE_PER_WIDTH[size % 4])


@each_width
def test_every_length_up_to_70(device, dtype):
    for size in range(71):
        check_splits(device, mask_of("half", (5, size), seed=size), dtype)


@pytest.mark.parametrize("edge", [2**power for power in range(7, 15)])
def test_rows_that_end_near_the_edge_of_a_block_or_a_tile(device, edge):
    for size, dtype in itertools.product(around(edge), ONE_PER_WIDTH):
        rows = 8192 // size + 2  # The last block is partly empty.
        check_splits(device, mask_of("half", (rows, size)), dtype)


def test_a_lone_element_is_selected_or_left_out_at_every_position(device):
    places = torch.tensor(sorted({*range(70), *around(*range(1024, 9000, 1024)), 9000}))
    mask = torch.arange(9001) == places[:, None]
    check_splits(device, mask, torch.int8, index_dtype=torch.int32)
    for name in MASK_OPS:
        check(device, name, noise(mask.shape, torch.int16), ~mask)


def test_empty_rows_and_batches_and_any_number_of_dims(device):
    empty = (0,), (3, 0), (0, 5), (2, 0, 9001)
    for shape in (*empty, (1,), (1, 1, 1), (2, 1, 3, 7), (2,) * 8):
        for pad in (True, False):
            check_splits(device, mask_of("half", shape), pad=pad)


@pytest.mark.parametrize("power", range(15, 19))
def test_the_tile_at_every_small_scale(device, power):
    mask = mask_of(("half", "long_stretches")[power % 2], (1 + power % 3, 2**power // 2 + 3))
    check_splits(device, mask, ONE_PER_WIDTH[power % 4])


@pytest.mark.parametrize(
    ("shape", "kind", "dtype"),
    [
        ((2**20 + 1,), "sparse", torch.int64),
        ((3, 2**19 + 5), "half", torch.float32),
        ((3_000_001,), "dense", torch.int8),
        ((2**24 + 3,), "half", torch.int8),
        ((2**23 + 3,), "dense", torch.bfloat16),
        ((5_000_003,), "half", torch.float32),
        ((5_000_003,), "long_stretches", torch.int64),
        ((301, 15001), "half", torch.float32),
        ((2**12, 1023), "half", torch.bfloat16),
        ((2**10, 4096), "half", torch.int64),
        ((2**18, 15), "half", torch.int8),
    ],
    ids=short_name,
)
def test_the_tile_at_every_large_scale(gpu, shape, kind, dtype):
    check_splits(gpu, mask_of(kind, shape), dtype)


def test_more_than_65535_rows(device):
    check_splits(device, mask_of("half", (65539, 3)), torch.int8)


@each_compaction_shape
def test_without_padding_everything_before_the_count_is_the_same(device, shape):
    for kind, dtype in zip(("half", "none", "all", "sparse"), ONE_PER_WIDTH, strict=True):
        check_splits(device, mask_of(kind, shape), dtype, pad=False)


@pytest.mark.parametrize("size", [37, 9001])
def test_padding_and_the_second_part_start_at_every_alignment(device, size):
    mask = torch.arange(size).flip(0) < torch.arange(35)[:, None]
    check_splits(device, mask, torch.int8, index_dtype=torch.int32)


@each_compaction_shape
def test_compacted_keys_and_their_count_feed_a_sorted_op(device, shape):
    def chain(layer, x, mask):
        kept, count = layer.compact(x, mask, pad=False)
        return layer.unique_sorted(kept, count), layer.set_difference(x, kept, b_lengths=count)

    args = reference.sort(sample("shared_leading_bits", shape)), mask_of("half", shape)
    assert_same(chain(ops, *moved(args, device)), chain(reference, *args))
