"""The reference, the generators and the checker are themselves right."""

import math

import pytest
import torch
from support import reference
from support.checker import assert_same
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
from support.dtypes import DTYPES, VALUE_DTYPES, bits, short_name, worst
from support.layouts import LAYOUTS, to_device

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
