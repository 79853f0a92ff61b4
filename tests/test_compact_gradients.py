"""Compaction and partition learn as boolean indexing does."""

import pytest
import torch
from support import reference
from support.calls import cut_to_count, needs_torchscript
from support.checker import assert_same, moved, needing_gradients
from support.data import noise, offsets_of, sample
from support.dtypes import FLOATS, VALUE_DTYPES, short_name
from support.runs import mask_of, thresholds_in

import torch_selectops as so


def by_indexing(x, mask, width):
    rows = [row[kept] for row, kept in zip(x, mask, strict=True)]
    return torch.stack([torch.cat([r, r.new_zeros(width - len(r), *r.shape[1:])]) for r in rows])


def gradient(out, x):
    return torch.autograd.grad(out, x, sample("random", (*out.shape, 1))[..., 0].to(out))


@pytest.mark.parametrize("trim", [False, True], ids=["padded", "trimmed"])
@pytest.mark.parametrize("shape", [(3, 20), (1, 20), (3, 20, 2, 3), (2, 0)], ids=str)
@pytest.mark.parametrize("kind", ["half", "none", "all"])
def test_kept_records_get_the_gradient_of_their_slot(device, shape, kind, trim):
    x = sample("random", shape).to(device).requires_grad_()
    mask = mask_of(kind, shape[:2])
    values = so.compact(x, moved(mask, device), trim).values
    expected = by_indexing(x, (mask.view(torch.uint8) != 0).to(device), values.size(1))
    assert_same((values, gradient(values, x)), (expected, gradient(expected, x)))


def test_the_first_copy_of_a_key_gets_its_gradient_and_a_threshold_none(device):
    x = torch.tensor([1.0, 1, 2, 2, 3], device=device, requires_grad=True)
    keys = so.unique_sorted(x, torch.tensor(4, device=device), trim=False).keys
    assert torch.autograd.grad(keys, x, x.detach() + 5)[0].tolist() == [6, 0, 6, 0, 0]
    assert not so.compact_if(x.detach(), "gt", x[0]).values.requires_grad


@pytest.mark.parametrize(
    "function",
    [
        pytest.param(lambda x: so.compact(x, x > 0).values, id="compact"),
        pytest.param(lambda x: so.compact_if(x, "lt", 0.1).values, id="compact_if"),
        pytest.param(lambda x: so.unique_sorted(x.sort().values).keys, id="unique_sorted"),
    ],
)
def test_trimmed_results_match_finite_differences_in_both_modes(function):
    x = sample("random", (3, 7), torch.float64).requires_grad_()
    assert torch.autograd.gradcheck(function, x, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(function, x, fast_mode=True)
    assert_same(torch.func.jacfwd(function)(x).abs(), torch.func.jacrev(function)(x).abs())


@pytest.mark.parametrize("dtype", FLOATS, ids=short_name)
def test_needing_a_gradient_keeps_the_bits_of_nans_and_zeros(device, dtype):
    x, zero = sample("specials", (2, 60), dtype), torch.zeros((), dtype=dtype)
    for name, args in {
        "compact_if": (x, "ne", zero),
        "partition_if": (x, "lt", zero),
        "partition_three_way": (x, zero, thresholds_in(x)),
        "unique_sorted": (reference.sort(x),),
        "segment_sort": (x[0], offsets_of([20, 30], 4)),
    }.items():
        options = {"trim": False} if name in ("compact_if", "unique_sorted") else {}
        got = getattr(so, name)(*needing_gradients(moved(args, device)), **options)
        assert_same(got, getattr(reference, name)(*args))


@pytest.mark.parametrize("dtype", [x for x in VALUE_DTYPES if x != torch.bool], ids=short_name)
def test_records_of_any_dtype_keep_their_bits_where_a_gradient_may_be_needed(device, dtype):
    x, mask = noise((2, 300), dtype), mask_of("half", (2, 300))
    args = moved((x, mask), device)
    with torch.autograd.forward_ad.dual_level():
        assert_same(so.compact(*args), cut_to_count(reference.compact(x, mask)))
        assert_same(so.partition(*args), reference.partition(x, mask))


@pytest.mark.graphs
@needs_torchscript
def test_scripted_gradients_are_the_eager_ones(device):
    x = sample("random", (3, 20)).to(device).requires_grad_()
    scripted, expected = torch.jit.script(so.compact), gradient(so.compact(x, x > 0).values, x)
    for _ in range(3):  # The third call runs the optimised graph.
        assert_same(gradient(scripted(x, x > 0).values, x), expected)
