"""Merges past 2^31 and 2^32: in results, indices, bytes, rows and strides.

The keys come in runs of known lengths, so the answers are known without a sort.
"""

import itertools

import pytest
import torch
from support import reference
from support.checker import assert_same, ops
from support.data import sorted_pair, values_for
from support.huge import CHUNK, counting_bytes, each_far_stride, far_apart, fill_with_runs_of

pytestmark = pytest.mark.huge


def fill_with_runs(keys, side):
    """Sixteen long runs, then sixty short ones that end the row. Returns their edges."""
    short = [1 + (key + side) % 3 for key in range(60)]
    bulk = len(keys) - sum(short)
    edges = [0, *(bulk * part // 16 - 1001 * side for part in range(1, 16)), bulk]
    for length in short:
        edges.append(edges[-1] + length)
    fill_with_runs_of(keys, [end - begin for begin, end in itertools.pairwise(edges)])
    return edges


def pieces(a_edges, b_edges):
    """(slice of the result, side, slice of that side), for inputs whose r-th runs have one key."""
    done = 0
    for run in range(len(a_edges) - 1):
        for side, edges in enumerate((a_edges, b_edges)):
            for begin in range(edges[run], edges[run + 1], CHUNK):
                count = min(CHUNK, edges[run + 1] - begin)
                yield slice(done, done + count), side, slice(begin, begin + count)
                done += count


def assert_merged(got, sides, edges):
    assert got.shape == (len(sides[0]) + len(sides[1]),)
    for target, side, source in pieces(*edges):
        assert torch.equal(got[target], sides[side][source]), (target, side, source)


def assert_positions(indices, edges):
    n, m = edges[0][-1], edges[1][-1]
    assert indices.shape == (n + m,)
    for target, side, source in pieces(*edges):
        begin, end = side * n + source.start, side * n + source.stop
        expected = torch.arange(begin, end, device=indices.device)
        assert torch.equal(indices[target].long(), expected), (target, side, source)


def inputs_in_runs(zeros, length, spare):
    sides = zeros((2, length), torch.int8, spare).unbind()
    return sides, [fill_with_runs(keys, side) for side, keys in enumerate(sides)]


@pytest.mark.parametrize("length", [2**30 + 8, 2**31 + 8])
def test_two_long_rows_and_their_values(zeros, length):
    sides, edges = inputs_in_runs(zeros, length, spare=12)
    assert_merged(ops.merge(*sides), sides, edges)
    pattern = counting_bytes(length + 100, sides[0].device)
    u, v = pattern[:length], pattern[100 : 100 + length]
    keys, (values,) = ops.merge_by_key(*sides, [u], [v])
    assert_merged(keys, sides, edges)
    assert_merged(values, (u, v), edges)


def test_int32_indices_reach_their_limit(zeros):
    sides, edges = inputs_in_runs(zeros, 2**30, spare=11)
    keys, indices = ops.merge_with_indices(*sides, index_dtype=torch.int32)
    assert indices.dtype == torch.int32
    assert_merged(keys, sides, edges)
    assert_positions(indices, edges)


def test_int64_indices_fill_a_row_past_2_to_the_31(zeros):
    n = 2**31 + 8
    a = zeros((1,), torch.int8, spare=19).expand(n)
    b = torch.tensor([-1, -1, 0, 0, 1], dtype=torch.int8).to(a.device)
    keys, indices = ops.merge_with_indices(a, b)
    edges = [0, 0, n, n], [0, 2, 4, 5]
    assert_merged(keys, (a, b), edges)
    assert_positions(indices, edges)


@pytest.mark.parametrize("n", [2**31 + 8, 2**32 + 8, 2**40])
@pytest.mark.parametrize("limit", [5, 100])
def test_a_limit_does_only_its_own_work_on_an_endless_row(device, n, limit):
    a = torch.ones(1, dtype=torch.int8).to(device).expand(n)
    b = torch.tensor([0, 0, 0, 1, 2], dtype=torch.int8).to(device)
    keys = torch.tensor([0] * 3 + [1] * (limit - 3), dtype=torch.int8)
    after_b = torch.tensor([n, n + 1, n + 2, *range(limit - 3)])
    for tile in (None, 32):
        assert_same(ops.merge_with_indices(a, b, limit=limit, tile=tile), (keys, after_b))
        assert_same(
            ops.merge_with_indices(b[:4], a, limit=limit, tile=tile), (keys, torch.arange(limit))
        )


def test_short_rows_with_more_than_2_to_the_32_results(zeros):
    rows = 2**28 + 3
    x = zeros((rows + 8,), torch.int8, spare=9)
    x[-20:] = torch.arange(1, 21, dtype=torch.int8).to(x.device)
    a, b = x.as_strided((rows, 9), (1, 1)), x.as_strided((rows, 7), (1, 1), 1)
    got = ops.merge(a, b)
    assert_same(got[-30:], reference.merge(a[-30:].cpu(), b[-30:].cpu()))
    assert not got[:-30].any()


def test_records_that_fill_more_than_2_to_the_32_bytes(zeros):
    n, size = 31000, 70000
    a = zeros((n,), torch.int32, spare=8)
    a += torch.arange(0, 2 * n, 2, dtype=torch.int32).to(a.device)
    pattern = counting_bytes(16 * n + size + 160, a.device)
    u, v = (pattern.as_strided((n, size), (16, 1), offset) for offset in (0, 160))
    _, (values,) = ops.merge_by_key(a, a + 1, [u], [v])
    assert torch.equal(values[0::2], u)
    assert torch.equal(values[1::2], v)


@each_far_stride
def test_small_views_whose_strides_pass_2_to_the_32(zeros, strides):
    a, b = sorted_pair("random", (3, 40, 40), torch.int8)
    (u,), (v,) = values_for(a, b, (torch.int8,))
    x, y, p, q = far_apart(zeros, strides, a, b, u, v)
    for tile in (32, 512):
        got = ops.merge_by_key(x, y, [p], [q], tile=tile)
        assert_same(got, reference.merge_by_key(a, b, [u], [v]))
