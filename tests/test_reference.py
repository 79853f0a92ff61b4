"""The reference, the generators and the checker are themselves right."""

import itertools
import math
import operator

import pytest
import torch
from support import reference
from support.checker import COMPARISONS, assert_result, assert_same, set_values
from support.data import (
    DEALS,
    KINDS,
    dealt,
    from_steps,
    planted,
    ragged_lengths,
    sample,
    sorted_pair,
    top_step,
    values_for,
)
from support.dtypes import DTYPES, ONE_PER_WIDTH, VALUE_DTYPES, bits, short_name, worst
from support.huge import assert_repeats
from support.layouts import LAYOUTS, to_device
from support.runs import keys_headed_by, keys_split_by, lengths_for, mask_of, pair_of_runs

each_dtype = pytest.mark.parametrize("dtype", DTYPES, ids=short_name)


def numbers(x):
    return (bits(x) != 0).tolist() if x.dtype == torch.bool else x.tolist()


def stable_sort(row, largest):
    def key(position):
        return (True, 0) if math.isnan(row[position]) else (False, row[position])

    return sorted(range(len(row)), key=key, reverse=largest)


@each_dtype
@pytest.mark.parametrize("largest", [True, False])
def test_reference_topk_is_a_stable_sort_cut_at_k(dtype, largest):
    shape, k = (9, 23), 7
    lengths = ragged_lengths(shape, k)
    for kind in KINDS:
        x = sample(kind, shape, dtype)
        rows = [row[:length] for row, length in zip(numbers(x), lengths.tolist(), strict=True)]
        for by_value, arrange in ((True, list), (False, sorted)):
            values, indices = reference.topk(x, k, -1, largest, by_value, lengths)
            best = [arrange(stable_sort(row, largest)[:k]) for row in rows]
            assert indices.tolist() == [row + [-1] * (k - len(row)) for row in best], kind
            used = indices >= 0
            assert torch.equal(bits(values)[used], bits(x).gather(1, indices * used)[used])
            assert set(values[~used].tolist()) == {worst(dtype, largest)}


@each_dtype
@pytest.mark.parametrize("descending", [False, True])
def test_reference_merge_is_a_stable_sort_of_the_concatenation(dtype, descending):
    for kind in ("random", "few_distinct", "specials", "signed_zeros"):
        a, b = sorted_pair(kind, (23, 14), dtype, descending)
        assert stable_sort(numbers(a), descending) == list(range(23)), kind
        keys, indices = reference.merge_with_indices(a, b, descending, 30)
        assert indices.tolist() == stable_sort(numbers(a) + numbers(b), descending)[:30], kind
        assert torch.equal(bits(keys), torch.cat([bits(a), bits(b)])[indices])


@pytest.mark.parametrize("dtype", VALUE_DTYPES, ids=short_name)
def test_reference_merge_moves_whole_records(dtype):
    a, b = torch.tensor([[1, 3]]), torch.tensor([[2]])
    (u,), (v,) = values_for(a, b, (dtype, 5))
    _, (merged,) = reference.merge_by_key(a, b, [u], [v])
    assert_same(merged[0].unbind(), (u[0, 0], v[0, 0], u[0, 1]))


def key_of(number):
    return "nan" if math.isnan(number) else number


def plain_union(a, b, descending, unique):
    """(position in a, position in b) of each element, with -1 for a side that lacks it."""
    both, pairs = a + b, []
    for _, run in itertools.groupby(stable_sort(both, descending), lambda at: key_of(both[at])):
        run = list(run)
        sides = [at for at in run if at < len(a)], [at - len(a) for at in run if at >= len(a)]
        pairs += list(itertools.zip_longest(*sides, fillvalue=-1))[: 1 if unique else None]
    return pairs


def assert_picked(values, records, positions):
    """One row of a result: these records, then zeros."""
    words = [bits(records)[at].item() for at in positions]
    assert bits(values).tolist() == words + [0] * (len(values) - len(words))


def assert_padded(indices, positions):
    assert indices.tolist() == [*positions, *[-1] * (len(indices) - len(positions))]


@each_dtype
@pytest.mark.parametrize("descending", [False, True])
def test_reference_set_operations_pair_the_copies_of_each_key(dtype, descending):
    rules = {
        "set_union": (37, lambda i, j: True),
        "set_intersection": (14, lambda i, j: min(i, j) >= 0),
        "set_difference": (23, lambda i, j: j < 0),
        "set_symmetric_difference": (37, lambda i, j: min(i, j) < 0),
    }
    a, b = sorted_pair("specials", (5, 23, 14), dtype, descending)
    lengths = lengths_for(a, b)
    for (name, (capacity, keeps)), unique in itertools.product(rules.items(), (False, True)):
        op = getattr(reference, f"{name}_with_indices")
        keys, in_a, in_b, count = op(a, b, descending, unique, **lengths)
        assert keys.shape == in_a.shape == in_b.shape == (5, capacity)
        for row, (n, m) in enumerate(zip(*lengths.values(), strict=True)):
            union = plain_union(numbers(a[row, :n]), numbers(b[row, :m]), descending, unique)
            pairs = [pair for pair in union if keeps(*pair)]
            assert count[row] == len(pairs)
            assert_padded(in_a[row], [i for i, _ in pairs])
            assert_padded(in_b[row], [j for _, j in pairs])
            both = torch.cat([bits(a[row]), bits(b[row])])
            assert_picked(keys[row], both, [i if i >= 0 else 23 + j for i, j in pairs])
        op, values = getattr(reference, f"{name}_by_key"), set_values(f"{name}_by_key", [a], [b])
        assert_same(op(a, b, *values, descending, unique, **lengths), (keys, keys, count))


@each_dtype
def test_reference_isin_and_unique_go_by_equal_numbers(dtype):
    elements, keys = (
        sample("specials", (5, 23), dtype),
        sorted_pair("specials", (5, 9, 9), dtype)[1],
    )
    lengths = ragged_lengths(keys.shape, 4)
    found = reference.isin_sorted(elements, keys, lengths=lengths)
    distinct, firsts, count = reference.unique_sorted(keys, lengths)
    for row, length in enumerate(lengths):
        present = list(map(key_of, numbers(keys[row, :length])))
        assert found[row].tolist() == [key_of(x) in present for x in numbers(elements[row])]
        heads = sorted(map(present.index, set(present)))
        assert count[row] == len(heads)
        assert_padded(firsts[row], heads)
        assert_picked(distinct[row], keys[row], heads)


@each_dtype
@pytest.mark.parametrize("comparison", COMPARISONS)
def test_reference_compactions_and_partitions_are_stable_filters(dtype, comparison):
    for seed in range(4):
        x, (low, high) = (
            sample("specials", (30,), dtype),
            sample("specials", (2,), dtype, seed=seed),
        )
        flags = [getattr(operator, comparison)(each, numbers(low)) for each in numbers(x)]
        kept, rest = ([at for at in range(30) if flags[at] == side] for side in (True, False))
        for name, positions in (("compact", kept), ("partition", kept + rest)):
            values, indices, count = getattr(reference, f"{name}_if")(x, comparison, low)
            assert count == len(kept)
            assert_padded(indices, positions)
            assert_picked(values, x, positions)
            assert_same(getattr(reference, name)(x, torch.tensor(flags)), (values, count))
        parts = [0 if y < numbers(low) else 1 if y < numbers(high) else 2 for y in numbers(x)]
        values, indices, counts = reference.partition_three_way(x, low, high)
        assert counts.tolist() == [parts.count(0), parts.count(1)]
        assert_padded(indices, stable_sort(parts, False))
        assert_picked(values, x, indices)


@each_dtype
@pytest.mark.parametrize("descending", [False, True])
def test_reference_segment_sort_sorts_each_segment_alone(dtype, descending):
    x, edges, order = sample("specials", (60,), dtype), [3, 3, 4, 30, 30, 55], list(range(60))
    for begin, end in itertools.pairwise(edges):
        order[begin:end] = [begin + at for at in stable_sort(numbers(x[begin:end]), descending)]
    values, indices = reference.segment_sort(x, torch.tensor(edges), descending)
    assert_padded(indices, order)
    assert_picked(values, x, order)


@pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)
def test_generated_keys_have_the_runs_and_the_split_that_were_asked_for(dtype):
    a, b = pair_of_runs([[(2, 0), (1, 3), (0, 1)]], dtype)
    _, in_a, in_b, _ = reference.set_union_with_indices(a, b, unique=True)
    assert (in_a[0, :4].tolist(), in_b[0, :4].tolist()) == ([0, 2, -1, -1], [-1, 0, 3, -1])
    mask = mask_of("half", (3, 200))
    flags = bits(mask) != 0
    x, middle, high = keys_split_by(mask, dtype)
    assert torch.equal(x < middle, flags)
    assert (x < high)[~flags].unique().tolist() == [False, True]
    keys = keys_headed_by(mask, dtype)
    assert torch.equal(keys[:, 1:] > keys[:, :-1], flags[:, 1:])


@pytest.mark.parametrize("deal", DEALS)
def test_dealt_keys_are_sorted_and_merge_back(deal):
    merged = torch.arange(200).view(2, 100)
    for n in (0, 1, 60, 100):
        a, b = dealt(merged, n, deal)
        assert a.shape == (2, n)
        assert_same((a, b, merged), (a.sort().values, b.sort().values, reference.merge(a, b)))


@pytest.mark.parametrize("name", ["max", "min"])
@pytest.mark.parametrize("kind", ["random", "few_nans", "few_distinct"])
def test_reference_reductions_agree_with_torch(name, kind):
    x = sample(kind, (4, 5, 6))
    for dim in range(3):
        assert torch.equal(getattr(reference, name)(x, dim)[1], getattr(x, name)(dim).indices)


@each_dtype
def test_steps_rise_from_the_worst_key_to_the_best(dtype):
    top = top_step(dtype)
    ladder = numbers(from_steps([0, 1, top // 3, top // 2, top // 2 + 1, top - 1, top], dtype))
    assert ladder == sorted(ladder)
    assert (ladder[0], ladder[-1]) == (worst(dtype, True), worst(dtype, False))


@each_dtype
@pytest.mark.parametrize("largest", [True, False])
def test_planted_keys_win(dtype, largest):
    x = planted(50, [[3, 17, 49]], dtype, largest)
    assert reference.argtopk(x, 3, largest=largest, sorted=False).tolist() == [[3, 17, 49]]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_survive_the_move_to_a_device(device, layout):
    x = LAYOUTS[layout](sample("any_bits", (3, 4, 5), torch.bool))
    copy = to_device(x, device)
    assert (copy.stride(), copy.storage_offset()) == (x.stride(), x.storage_offset())
    assert_same(bits(copy), bits(x))


def test_the_checker_tells_the_two_zeros_apart_and_names_the_slot():
    with pytest.raises(AssertionError, match=r"first \[1\].*got -0.0 \(0x80000000\)"):
        assert_same(torch.tensor([1.0, -0.0]), torch.tensor([1.0, 0.0]))


def test_the_checker_rejects_another_dtype_or_shape():
    x = torch.zeros(2, dtype=torch.int32)
    for other in (x.float(), x[None]):
        with pytest.raises(AssertionError, match="output 0 is"):
            assert_same(other, x)


def test_without_padding_the_checker_looks_at_all_that_is_before_the_count():
    keys, count = torch.tensor([[1, 2, 0], [3, 0, 0]]), torch.tensor([2, 1])
    assert_result((keys.where(keys > 0, 9), count), (keys, count), {"pad": False})
    for wrong in ((keys.where(keys != 3, 9), count), (keys, count + 1), (keys[:, :2], count)):
        with pytest.raises(AssertionError):
            assert_result(wrong, (keys, count), {"pad": False})


def test_the_checker_of_huge_results_sees_one_wrong_element():
    x = torch.tensor([0, 1, 3, 4, 6, 7])
    assert_repeats(x, [0, 1], rise=3)
    x[-1] = 8
    with pytest.raises(AssertionError, match="chunks differ"):
        assert_repeats(x, [0, 1], rise=3)
