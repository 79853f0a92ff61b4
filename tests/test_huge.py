"""Sizes past 2^31 and 2^32: in bytes, elements, row length and row offset.

Winners are planted among zeros, so the answers are known without a reference.
"""

import numpy as np
import pytest
import torch
from support.checker import assert_same, describe_call, describe_plan, noting, ops
from support.dtypes import short_name

pytestmark = pytest.mark.huge


def expect(name, args, options, values, indices, part=...):
    with noting(
        lambda: f"{describe_call(name, args, options)}\n  {describe_plan(name, args, options)}"
    ):
        got = [out[part] for out in getattr(ops, name)(*args, **options)]
        assert_same(got, (torch.as_tensor(values).to(args[0].dtype), torch.as_tensor(indices)))


def plant(row, positions):
    """Gives the positions falling values, which it returns."""
    values = list(range(len(positions), 0, -1))
    for position, value in zip(positions, values, strict=True):
        row[position] = value
    return values


@pytest.mark.parametrize(
    ("dtype", "length"),
    [(torch.int8, 2**32 + 99), (torch.bfloat16, 2**31 + 99), (torch.float32, 2**30 + 99)],
    ids=short_name,
)
def test_one_very_long_row(zeros, dtype, length):
    x = zeros((length,), dtype, spare=5)
    edge = length - 99
    winners = [length - 1, edge, edge // 2, 7, edge - 1, edge + 1, edge // 2 - 1]
    values = plant(x, winners)
    expect("max", (x, 0), {}, values[0], winners[0])
    for algorithm in ("radix", "split" if length < 2**31 else None):
        options = {"algorithm": algorithm}
        expect("topk", (x, 9), options, [*values, 0, 0], [*winners, 0, 1])
        options["lengths"] = torch.tensor(edge + 1).to(x.device)
        expect("topk", (x, 2), options, values[1:3], winners[1:3])
    by_position = sorted(zip(winners, values, strict=True))
    expect("topk", (x, 7), {"sorted": False}, [v for _, v in by_position], sorted(winners))
    x[edge + 50] = x[edge + 60] = -1
    expect("min", (x, 0), {}, -1, edge + 50)
    expect("topk", (x, 3), {"largest": False}, [-1, -1, 0], [edge + 50, edge + 60, 0])


def test_ties_past_2_to_the_32_go_by_position(zeros):
    x = zeros((2**32 + 20000,), torch.int8, spare=5)
    x[2**32 - 100 :] = 1
    for k in (300, 10000):
        expect("topk", (x, k), {}, torch.ones(k), torch.arange(k) + 2**32 - 100)


def test_int32_indices_reach_their_limit(zeros):
    x = zeros((2**31 - 1,), torch.int8, spare=3)
    winners = [2**31 - 2, 2**30, 5]
    values, indices = plant(x, winners), torch.tensor(winners, dtype=torch.int32)
    expect("max", (x, 0), {"index_dtype": torch.int32}, values[0], indices[0])
    for algorithm in ("block", "split", "radix"):
        expect(
            "topk", (x, 3), {"index_dtype": torch.int32, "algorithm": algorithm}, values, indices
        )


def test_top_20_of_2120_rows_of_500000(zeros):
    x = zeros((2120, 500000), torch.float32, spare=5)
    winners = (torch.arange(2120)[:, None] * 211 + torch.arange(20) * 24001) % 500000
    values = torch.arange(20.0, 0, -1).expand(2120, 20)
    x.scatter_(1, winners.to(x.device), values.to(x.device))
    for algorithm in (None, "block", "split", "radix"):
        expect("topk", (x, 20), {"algorithm": algorithm}, values, winners)


@pytest.mark.parametrize("dim", [0, 1])
def test_rows_and_columns_of_more_than_2_to_the_32_elements(zeros, dim):
    size = 2**16 + 4
    x = zeros((size, size), torch.int8)
    rows = torch.arange(size)
    winners = torch.stack([size - 1 - rows % 3, rows % 1000], 1)
    values = torch.tensor([2, 1], dtype=torch.int8).expand(size, 2)
    x.movedim(dim, 1).scatter_(1, winners.to(x.device), values.to(x.device))
    expect("max", (x, dim), {}, values[:, 0], winners[:, 0])
    expect("topk", (x, 2, dim), {}, values.movedim(1, dim), winners.movedim(1, dim))
    x[-1, -2] = 3
    assert ops.argmax(x).item() == size * size - 2


@pytest.mark.parametrize("dim", [0, 1])
def test_a_small_view_whose_strides_pass_2_to_the_32(zeros, dim):
    """Along dim 0 the elements of a row are far apart, and along dim 1 the rows are."""
    size = 1000
    x = zeros((size, 2**32 // (size - 10)), torch.int8)[:, -size:]
    x[-1, :], x[:, -1], x[-1, -1] = 1, 1, 2
    values, winners = torch.tensor([[1, 0]]).repeat(size, 1), torch.tensor([[size - 1, 0]])
    values[-1] = torch.tensor([2, 1])
    values, winners = values.movedim(1, dim), winners.repeat(size, 1).movedim(1, dim)
    expect("max", (x, dim), {}, values.select(dim, 0), winners.select(dim, 0))
    for algorithm in ("thread", "warp", "block", "split", "radix"):
        expect("topk", (x, 2, dim), {"algorithm": algorithm}, values, winners)


def test_more_than_2_to_the_32_rows(zeros):
    rows = 2**32 + 5
    x = zeros((rows + 1,), torch.int8, spare=9)
    x[2**31], x[-1] = 1, 2
    got = ops.amax(x.as_strided((rows, 2), (1, 1)), 1)
    assert got[2**31 - 2 : 2**31 + 2].tolist() == [0, 1, 1, 0]
    assert got[-3:].tolist() == [0, 0, 2]


def test_more_than_2_to_the_32_output_slots(zeros):
    rows, k = 2**28 + 3, 16
    x = zeros((rows + k - 1,), torch.int8, spare=5)
    x[-2], x[-1] = 1, 2
    got = ops.topk_values(x.as_strided((rows, k), (1, 1)), k)
    assert got[-3:, :3].tolist() == [[0, 0, 0], [1, 0, 0], [2, 1, 0]]


def test_segments_past_2_to_the_32(zeros):
    base = 2**32
    x = zeros((base + 9000,), torch.int8, spare=5)
    edges = torch.tensor([-3000, 20, 50, 700, 9000]) + base
    winners = torch.stack([edges[1:] - 1, edges[:-1] + 5, edges[:-1]], 1)
    for row in winners.tolist():
        plant(x, row[:2])
    for k in (3, 9000):
        args = x, edges.to(x.device), k
        expect("segment_topk", args, {}, [[2, 1, 0]] * 4, winners, part=(..., slice(3)))


def test_a_row_past_2_to_the_31_on_the_cpu():
    try:  # Untouched pages of a zeroed NumPy array take no memory.
        x = torch.from_numpy(np.zeros(2**32 + 99, np.int8))
    except MemoryError:
        pytest.skip("needs 4 GB of address space")
    winners = [2**31 + 5, 2**31 - 1, 7]
    values = plant(x, winners)
    expect("max", (x[: 2**31 + 99], 0), {}, values[0], winners[0])
    expect("topk", (x[: 2**31 + 99], 3), {}, values, winners)
    x[-1] = 9
    far_apart = x.as_strided((2, 3), (2**32 + 96, 1))
    expect("topk", (far_apart, 2), {}, [[0, 0], [9, 0]], [[0, 1], [2, 0]])
    expect("max", (far_apart, 0), {}, [0, 0, 9], [0, 0, 1])
