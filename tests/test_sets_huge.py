"""Set operations past 2^31 and 2^32: in elements, results, indices, bytes, rows and strides.

The keys are runs of known lengths or arithmetic series, so the answers need no reference.
"""

import pytest
import torch
from support import reference
from support.checker import SET_OPERATIONS, assert_same, noting, ops, set_values
from support.data import noise, values_for
from support.huge import (
    assert_equal,
    assert_repeats,
    counting_bytes,
    each_far_stride,
    far_apart,
    fill_with_repeats,
    fill_with_runs_of,
)
from support.runs import pooled_pair

pytestmark = pytest.mark.huge

LOWEST_INT32 = torch.iinfo(torch.int32).min


def uneven_runs(length, paired):
    """Each key's copies on a side of `length` and on a side of a little over `paired`."""
    runs = [(3, 0), (0, 5), (length // 2 + 1, 1001), (7, paired // 2)]
    runs += [(key % 3, 1 + key % 2) for key in range(11)]
    return [(length - sum(copies for copies, _ in runs), paired // 2), *runs]


def sides_in_runs(zeros, runs, spare):
    """Both sides' keys, and where each run begins in them."""
    copies = list(zip(*runs, strict=True))
    sides = zeros((sum(map(sum, copies)),), torch.int8, spare).split(list(map(sum, copies)))
    begins = [fill_with_runs_of(*pair) for pair in zip(sides, copies, strict=True)]
    return sides, list(zip(*begins, strict=True))


def pieces(operation, runs, begins):
    """(slice of the result, position in a or None, position in b or None) of each stretch."""
    keeps, done = reference.SET_OPERATIONS[operation][0], 0
    for (p, q), (i, j) in zip(runs, begins, strict=True):
        for count, in_a, in_b in ((min(p, q), i, j), (p - q, i + q, None), (q - p, None, j + p)):
            if count > 0 and keeps(*torch.tensor([in_a is not None, in_b is not None])):
                yield slice(done, done + count), in_a, in_b
                done += count


def assert_drawn_from(got, sides, stretches):
    for target, in_a, in_b in stretches:
        source = sides[1][in_b:] if in_a is None else sides[0][in_a:]
        with noting(f"results {target}, from {in_a} in a or {in_b} in b"):
            assert_equal(got[target], source[: target.stop - target.start])
    assert_repeats(got[stretches[-1][0].stop :], [0])


@pytest.mark.parametrize(("edge", "long_side"), [(2**31, 0), (2**32, 0), (2**32, 1)], ids=str)
def test_long_runs_and_their_values(zeros, edge, long_side):
    runs = [run[:: 1 - 2 * long_side] for run in uneven_runs(edge + edge // 16, edge // 16)]
    sides, begins = sides_in_runs(zeros, runs, spare=15)
    pattern = counting_bytes(max(map(len, sides)) + 100, sides[0].device)
    u, v = pattern[: len(sides[0])], pattern[100 : 100 + len(sides[1])]
    for operation in SET_OPERATIONS:
        name, stretches = f"{operation}_by_key", list(pieces(operation, runs, begins))
        keys, (values,), count = getattr(ops, name)(*sides, *set_values(name, [u], [v]))
        with noting(name):
            assert count.item() == stretches[-1][0].stop
            assert_drawn_from(keys, sides, stretches)
            assert_drawn_from(values, (u, v), stretches)
        del keys, values


@pytest.mark.parametrize(
    ("length", "index_dtype"), [(2**31, torch.int32), (2**32 + 99, torch.int64)], ids=str
)
@pytest.mark.parametrize("share", [16, 1000], ids=["tiles", "search"])
def test_indices_at_the_end_of_a_long_side(zeros, length, index_dtype, share):
    for order in (1, -1):
        runs = [run[::order] for run in uneven_runs(length, length // share)]
        sides, begins = sides_in_runs(zeros, runs, spare=7)
        for unique in (False, True):
            kept = [(min(p, 1), min(q, 1)) for p, q in runs] if unique else runs
            stretches = list(pieces("set_intersection", kept, begins))
            options = {"unique": unique, "index_dtype": index_dtype}
            keys, *indices, count = ops.set_intersection_with_indices(*sides, **options)
            assert count.item() == stretches[-1][0].stop
            assert_drawn_from(keys, sides, stretches)
            for side, got in enumerate(indices):
                assert got.dtype == index_dtype
                for target, *positions in stretches:
                    assert_repeats(got[target], [positions[side]], rise=1)
                assert_repeats(got[count.item() :], [-1])
            del keys, indices, got
        del sides


def test_multiples_of_2_and_of_3_fill_more_than_2_to_the_31_places(zeros):
    sixes = 2**31 // 5 + 9
    a, b = zeros((5 * sixes,), torch.int32, spare=10).split([3 * sixes, 2 * sixes])
    fill_with_repeats(a, [LOWEST_INT32], rise=2)
    fill_with_repeats(b, [LOWEST_INT32], rise=3)
    for name, kept in zip(SET_OPERATIONS, ([0, 2, 3, 4], [0], [2, 4], [2, 3, 4]), strict=True):
        keys, count = getattr(ops, name)(a, b)
        with noting(name):
            assert count.item() == len(kept) * sixes
            assert_repeats(keys[: count.item()], torch.tensor(kept) + LOWEST_INT32, rise=6)
            assert_repeats(keys[count.item() :], [0])
        del keys


def test_short_rows_with_more_than_2_to_the_32_results(zeros):
    rows = 2**28 + 3
    x = zeros((rows + 8,), torch.int8, spare=9)
    x[-20:] = torch.arange(1, 21, dtype=torch.int8).to(x.device)
    a, b = x.as_strided((rows, 9), (1, 1)), x.as_strided((rows, 7), (1, 1), 1)
    keys, counts = ops.set_union(a, b)
    assert_same((keys[-30:], counts[-30:]), reference.set_union(a[-30:].cpu(), b[-30:].cpu()))
    assert_repeats(keys[:-30], [0])
    assert_repeats(counts[:-30], [9])


def test_records_that_fill_more_than_2_to_the_32_bytes(zeros):
    n, size = 31000, 2**32 // 60000
    a = fill_with_repeats(zeros((n,), torch.int32, spare=6), [0], rise=2)
    b = a + 1
    b[-1] = a[-1]
    pattern = counting_bytes(16 * n + size + 160, a.device)
    u, v = (pattern.as_strided((n, size), (16, 1), offset) for offset in (0, 160))
    _, (values,), count = ops.set_union_by_key(a, b, [u], [v])
    assert count.item() == 2 * n - 1
    assert_equal(values[0::2], u)
    assert_equal(values[1:-1:2], v[:-1])
    assert_repeats(values[-1], [0])


@each_far_stride
def test_small_views_whose_strides_pass_2_to_the_32(zeros, strides):
    a, b = pooled_pair("random", (3, 40, 40), torch.int8)
    (u,), (v,) = values_for(a, b, (torch.int8,))
    x, y, p, q = far_apart(zeros, strides, a, b, u, v)
    assert_same(ops.set_union_by_key(x, y, [p], [q]), reference.set_union_by_key(a, b, [u], [v]))
    assert_same(ops.set_difference(x[:, -1:], y), reference.set_difference(a[:, -1:], b))
    assert_same(ops.isin_sorted(x, y), reference.isin_sorted(a, b))


def test_more_than_2_to_the_32_elements_are_looked_up(zeros):
    keys = zeros((3,), torch.uint8, spare=10)
    keys[1], keys[2] = 7, 250
    elements = counting_bytes(2**32, keys.device)
    found = torch.isin(torch.arange(251), torch.tensor([0, 7, 250]))
    assert_repeats(ops.isin_sorted(elements, keys), found)
    rows = elements.view(-1, 251)
    assert_repeats(ops.isin_sorted(rows, keys.expand(len(rows), 3), invert=True), ~found)


def test_a_search_reaches_keys_past_2_to_the_32(zeros):
    keys = zeros((2**32 + 9,), torch.int8)
    fill_with_runs_of(keys, [1, 0, 2**32 - 1, 1, 0, 1, 7])
    elements = torch.arange(-9, 0, dtype=torch.int8).to(keys.device)
    for length, present in ((len(keys), [-8, -6, -5, -3, -2]), (2**32 + 1, [-8, -6, -5])):
        found = ops.isin_sorted(elements, keys, lengths=torch.tensor(length).to(keys.device))
        assert elements[found].tolist() == present


def test_a_search_among_more_than_2_to_the_31_distinct_keys(zeros):
    threes = 2**31 // 2 + 9
    keys = zeros((2 * threes,), torch.int32)
    fill_with_repeats(keys, [LOWEST_INT32, LOWEST_INT32 + 1], rise=3)
    places = noise((2**20,), torch.int64) % (3 * threes)
    places[:99] = 3 * threes + 9 - torch.arange(99)
    found = ops.isin_sorted((places + LOWEST_INT32).int().to(keys.device), keys)
    assert_same(found, (places % 3 < 2) & (places < 3 * threes))
