"""Each key and value that a set operation keeps gets the gradient of its slot. Padding has none."""

from math import nan

import pytest
import torch
from support import reference
from support.calls import cut_to_count, needs_torchscript
from support.checker import SET_OPERATIONS, assert_same, moved, needing_gradients, set_values
from support.data import sample, values_for
from support.dtypes import FLOATS, VALUE_DTYPES, short_name
from support.runs import lengths_for, pooled_pair

import torch_selectops as so

each_operation = pytest.mark.parametrize("operation", SET_OPERATIONS)


def numbered(out):
    return torch.arange(1, out.numel() + 1).to(out).view(out.shape)


def gradients(out, inputs):
    """Of a sum in which every slot has a weight of its own."""
    return torch.autograd.grad(out, inputs, numbered(out), materialize_grads=True)


def sent_back(out, in_a, in_b, of_a, of_b):
    """Those gradients, slot by slot."""
    expected = [torch.zeros(x.shape, dtype=x.dtype) for x in (of_a, of_b)]
    weights = numbered(out).cpu()
    for side, positions in enumerate((in_a, in_b.masked_fill(in_a >= 0, -1))):
        for slot in map(tuple, (positions >= 0).nonzero().tolist()):
            expected[side][(*slot[:-1], positions[slot])] = weights[slot]
    return expected


def problem(shape=(3, 9, 6), dtype=torch.float32):
    a, b = pooled_pair("random", shape, dtype, run=2)
    return a, b, *(sample("random", (*x.shape, 2), seed=seed) for seed, x in enumerate((a, b)))


@each_operation
@pytest.mark.parametrize("trim", [False, True], ids=["padded", "trimmed"])
@pytest.mark.parametrize("shape", [(3, 9, 6), (7, 9), (2, 0, 5), (2, 0, 0)], ids=str)
def test_gradients_go_to_where_each_result_came_from(device, operation, shape, trim):
    inputs = problem(shape)
    options = {"unique": trim, **lengths_for(*inputs[:2])}
    _, in_a, in_b, _ = getattr(reference, f"{operation}_with_indices")(*inputs[:2], **options)
    a, b, u, v = needing_gradients(moved(inputs, device))
    options = {**moved(options, device), "trim": trim}
    name = f"{operation}_by_key"
    keys, (values,), _ = getattr(so, name)(a, b, *set_values(name, [u], [v]), **options)
    assert_same(gradients(values, [u, v]), sent_back(values, in_a, in_b, u, v))
    indexed = getattr(so, f"{operation}_with_indices")(a, b, **options, index_dtype=torch.int32)
    for out in (keys, getattr(so, operation)(a, b, **options).keys, indexed.keys):
        assert_same(gradients(out, [a, b]), sent_back(out, in_a, in_b, a, b))


@pytest.mark.parametrize("which", range(4), ids=["a", "b", "a_values", "b_values"])
def test_one_input_alone_may_need_a_gradient(device, which):
    _, in_a, in_b, _ = reference.set_union_with_indices(*problem()[:2])
    a, b, u, v = inputs = moved(problem(), device)
    inputs[which].requires_grad_()
    keys, (values,), _ = so.set_union_by_key(a, b, [u], [v])
    assert (keys.requires_grad, values.requires_grad) == (which < 2, which >= 2)
    out, sides = (keys, (a, b)) if which < 2 else (values, (u, v))
    assert_same(gradients(out, [inputs[which]]), sent_back(out, in_a, in_b, *sides)[which % 2])


def test_padding_neither_sends_nor_takes_a_nan(device):
    a = torch.tensor([1.0, 2.0, nan], device=device, requires_grad=True)
    b = torch.tensor([2.0, 5.0, 6.0], device=device)
    keys = so.set_intersection(a, b, trim=False).keys
    slopes = torch.tensor([nan, 7, nan], device=device)
    assert torch.autograd.grad(keys, a, slopes.roll(-1))[0].tolist() == [0, 7, 0]
    tangent = torch.func.jvp(lambda a: so.set_intersection(a, b, trim=False).keys, (a,), (slopes,))
    assert tangent[1].tolist() == [7, 0, 0]


@each_operation
def test_trimmed_complex_values_match_finite_differences_in_both_modes(operation):
    a, b, *parts = problem(dtype=torch.uint16)
    name = f"{operation}_by_key"

    def function(u, v):
        return getattr(so, name)(a, b, *set_values(name, [u], [v])).values[0]

    inputs = [torch.view_as_complex(x.double()).requires_grad_() for x in parts]
    assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True, fast_mode=True)


@pytest.mark.parametrize("dtype", FLOATS, ids=short_name)
def test_needing_a_gradient_keeps_the_bits_of_keys_and_of_values_of_any_dtype(device, dtype):
    a, b = pooled_pair("specials", (2, 40, 25), dtype)
    args = a, b, *values_for(a, b, *((each, 2) for each in VALUE_DTYPES), (dtype,))
    got = so.set_union_by_key(*needing_gradients(moved(args, device)))
    assert_same(got, cut_to_count(reference.set_union_by_key(*args)))


@pytest.mark.graphs
@needs_torchscript
def test_scripted_gradients_are_the_eager_ones(device):
    a, b, u, v = inputs = needing_gradients(moved(problem(), device))

    def of(function):
        keys, (values,), _ = function(a, b, [u], [v])
        return gradients(torch.cat([keys[..., None], values], -1), inputs)

    scripted = torch.jit.script(so.set_symmetric_difference_by_key)
    for _ in range(3):  # The third call runs the optimised graph.
        assert_same(of(scripted), of(so.set_symmetric_difference_by_key))
