"""Compaction, partition and segment_sort past 2^31 and 2^32.

The input counts from 0 to 250 over and over, so each part of a result repeats a short pattern.
"""

import pytest
import torch
from support import reference
from support.checker import MASK_OPS, assert_same, ops
from support.data import offsets_of, sample
from support.huge import (
    PERIOD,
    assert_equal,
    assert_repeats,
    counting_bytes,
    each_far_stride,
    far_apart,
    fill_with_runs_of,
)
from support.runs import mask_of

pytestmark = pytest.mark.huge

BYTES = torch.arange(PERIOD)


def counting_row(zeros, length, gigabytes):
    """Whole periods that just pass `length`, and how many. The test needs `gigabytes` in all."""
    x = counting_bytes(length, zeros((0,), torch.uint8, spare=gigabytes).device)
    return x, len(x) // PERIOD


def number(value, x):
    return torch.tensor(value, dtype=x.dtype).to(x.device)


def assert_parts(values, indices, repeats, *parts):
    """Each part holds the given bytes of every period. Padding follows."""
    done = 0
    for part in parts:
        stretch = slice(done, done + len(part) * repeats)
        assert_repeats(values[stretch], part)
        if indices is not None:
            assert_repeats(indices[stretch], part, rise=PERIOD)
        done = stretch.stop
    assert_repeats(values[done:], [0])
    if indices is not None:
        assert_repeats(indices[done:], [-1])


@pytest.mark.parametrize("edge", [2**31, 2**32])
def test_a_mask_selects_or_leaves_more_than_the_edge(zeros, edge):
    x, repeats = counting_row(zeros, edge + edge // 100, gigabytes=14)
    for selects in (lambda x: x != 7, lambda x: x == 7):
        mask, parts = selects(x), (BYTES[selects(BYTES)], BYTES[~selects(BYTES)])
        for kept, name in enumerate(MASK_OPS, 1):
            values, count = getattr(ops, name)(x, mask)
            assert count.item() == len(parts[0]) * repeats
            assert_parts(values, None, repeats, *parts[:kept])
            del values
        del mask


@pytest.mark.parametrize(
    ("name", "arguments", "parts"),
    [
        ("compact_if", ("gt", 0), [BYTES[1:]]),
        ("partition_if", ("eq", 250), [BYTES[250:], BYTES[:250]]),
        ("partition_three_way", (1, 250), [BYTES[:1], BYTES[1:250], BYTES[250:]]),
    ],
    ids=["compact_if", "partition_if", "partition_three_way"],
)
def test_int64_indices_fill_a_row_past_2_to_the_31(zeros, name, arguments, parts):
    x, repeats = counting_row(zeros, 2**31 + 2**31 // 100, gigabytes=22)
    arguments = [word if isinstance(word, str) else number(word, x) for word in arguments]
    values, indices, counts = getattr(ops, name)(x, *arguments)
    assert counts.flatten().tolist() == [len(part) * repeats for part in parts[:-1] or parts]
    assert_parts(values, indices, repeats, *parts)


def test_rows_with_int32_indices_hold_more_than_2_to_the_32_elements(zeros):
    x, repeats = counting_row(zeros, 2**32 // 3, gigabytes=23)
    lows = [100, 1, 200]
    low, high = number(lows, x)[:, None], number(249, x)
    values, indices, counts = ops.partition_three_way(x.expand(3, -1), low, high, torch.int32)
    assert counts.tolist() == [[low * repeats, (249 - low) * repeats] for low in lows]
    for row, low in enumerate(lows):
        assert_parts(values[row], indices[row], repeats, *BYTES.tensor_split([low, 249]))


def test_short_rows_with_more_than_2_to_the_32_elements(zeros):
    x, repeats = counting_row(zeros, 2**32, gigabytes=10)
    rows = x.view(repeats, PERIOD)
    values, counts = ops.compact(rows, rows.view(torch.bool))
    assert_repeats(values, BYTES.roll(-1))
    assert_repeats(counts, [PERIOD - 1])


@pytest.mark.parametrize(
    ("length", "index_dtype"), [(2**31, torch.int32), (2**31 + 99, torch.int64)], ids=str
)
def test_runs_begin_at_the_end_of_a_long_row(zeros, length, index_dtype):
    x = zeros((length,), torch.int8, spare=20)
    begins = fill_with_runs_of(x, [1, length // 2, length - length // 2 - 104, 3, 1, 98, 1])
    keys, indices, count = ops.unique_sorted(x, index_dtype=index_dtype)
    assert (count.item(), keys[:7].tolist()) == (7, list(range(-8, -1)))
    assert_same(indices[:7], torch.tensor(begins, dtype=index_dtype))
    assert_parts(keys[7:], indices[7:], 0)


def test_records_that_fill_more_than_2_to_the_32_bytes(zeros):
    n, size = 62001, 2**32 // 60000
    pattern, _ = counting_row(zeros, 16 * n + size, gigabytes=6)
    x = pattern.as_strided((n, size), (16, 1))
    values, count = ops.partition(x, (torch.arange(n) % 2 == 1).to(x.device))
    assert count.item() == n // 2
    assert_equal(values[: n // 2], x[1::2])
    assert_equal(values[n // 2 :], x[::2])


@each_far_stride
def test_small_views_whose_strides_pass_2_to_the_32(zeros, strides):
    x, mask = reference.sort(sample("random", (3, 40), torch.int8)), mask_of("half", (3, 40))
    y, flags = far_apart(zeros, strides, x, mask.view(torch.int8))
    assert_same(ops.partition(y, flags.view(torch.bool)), reference.partition(x, mask))
    assert_same(ops.compact_if(y, "gt", y[:, 9:10]), reference.compact_if(x, "gt", x[:, 9:10]))
    assert_same(ops.unique_sorted(y), reference.unique_sorted(x))
    offsets = offsets_of([3, 36], 1)
    got = ops.segment_sort(y[2], offsets.to(y.device), True)
    assert_same(got, reference.segment_sort(x[2], offsets, True))


def test_segments_past_2_to_the_31(zeros):
    """The results take 18 GB, and merging long segments as much again."""
    x, repeats = counting_row(zeros, 2**31 + 2**31 // 10000, gigabytes=40)
    first = len(x) - len(x) // 5000
    tail = x[first:].cpu()
    offsets = offsets_of([5, len(tail) * 3 // 4, 0, 700, 30])
    values, indices = ops.segment_sort(x, (offsets + first).to(x.device), True)
    assert_equal(values[:first], x[:first])
    assert_repeats(indices[:first], [0], rise=1)
    got = values[first:], indices[first:] - first
    assert_same(got, reference.segment_sort(tail, offsets, True))
    del values, indices, got

    values, indices = ops.segment_sort(x, offsets_of([len(x)]).to(x.device))
    for byte in range(PERIOD):
        assert_repeats(values.view(PERIOD, repeats)[byte], [byte])
        assert_repeats(indices.view(PERIOD, repeats)[byte], [byte], rise=PERIOD)
