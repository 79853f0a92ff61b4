"""Each key and value gets the gradient of the place that it went to, whichever others need one."""

import pytest
import torch
from support import reference
from support.calls import needs_torchscript
from support.checker import assert_same, moved, needing_gradients
from support.data import sample, sorted_pair, values_for
from support.dtypes import FLOATS, VALUE_DTYPES, short_name

import torch_selectops as so


def by_sorting(a, b, a_values, b_values, descending=False, limit=None):
    keys, order = torch.cat([a, b], 1).sort(stable=True, descending=descending)
    rows = torch.arange(len(a), device=a.device)[:, None]
    pairs = zip(a_values, b_values, strict=True)
    return keys[:, :limit], [torch.cat(pair, 1)[rows, order[:, :limit]] for pair in pairs]


def gradients(outputs, inputs):
    """Of a sum in which every output has a weight of its own."""
    weights = [torch.arange(1, out.numel() + 1).to(out).view(out.shape) for out in outputs]
    return torch.autograd.grad(outputs, inputs, weights)


def problem(device, shape=(3, 9, 6), dtype=torch.float32, descending=False):
    a, b = sorted_pair("few_distinct", shape, dtype, descending)
    u, v = (sample("random", (*x.shape, 2), seed=seed) for seed, x in enumerate((a, b)))
    return moved((a, b, u, v), device)


@pytest.mark.parametrize("descending", [False, True], ids=["rising", "falling"])
@pytest.mark.parametrize("limit", [None, 7, 0])
@pytest.mark.parametrize("shape", [(3, 9, 6), (2, 0, 5), (2, 0, 0)], ids=str)
def test_tied_keys_and_their_values_learn_as_with_a_stable_sort(device, shape, limit, descending):
    a, b, u, v = inputs = needing_gradients(problem(device, shape, descending=descending))
    results = []
    for function in (so.merge_by_key, by_sorting):
        keys, (values,) = function(a, b, [u], [v], descending, limit)
        results.append(gradients([keys, values], inputs))
    assert_same(*results)
    for keys in (
        so.merge(a, b, descending, limit),
        so.merge_with_indices(a, b, descending, limit).keys,
    ):
        assert_same(gradients([keys], [a, b]), results[1][:2])


@pytest.mark.parametrize("which", range(4), ids=["a", "b", "a_values", "b_values"])
def test_one_input_alone_may_need_a_gradient(device, which):
    a, b, u, v = inputs = problem(device)
    inputs[which].requires_grad_()
    results = []
    for function in (so.merge_by_key, by_sorting):
        keys, (values,) = function(a, b, [u], [v])
        assert (keys.requires_grad, values.requires_grad) == (which < 2, which >= 2)
        results.append(gradients([keys if which < 2 else values], [inputs[which]]))
    assert_same(*results)


def test_the_second_keys_alone_may_need_a_gradient_in_every_function(device):
    a, b = moved((torch.tensor([1.0, 2, 2]), torch.tensor([0.0, 2, 3])), device)
    b.requires_grad_()
    for keys in (so.merge(a, b, limit=5), so.merge_with_indices(a, b, limit=5).keys):
        assert gradients([keys], [b])[0].tolist() == [1, 5, 0]


def test_complex_values_learn_under_integer_keys(device):
    a, b, *parts = problem(device, dtype=torch.int32)
    u, v = (torch.view_as_complex(x).requires_grad_() for x in parts)
    ours, native = (function(a, b, [u], [v])[1] for function in (so.merge_by_key, by_sorting))
    assert_same(gradients(ours, [u, v]), gradients(native, [u, v]))


@pytest.mark.parametrize("dtype", FLOATS, ids=short_name)
def test_needing_a_gradient_keeps_the_bits_of_nans_and_zeros(device, dtype):
    a, b = sorted_pair("specials", (2, 40, 25), dtype)
    u, v = (sample("specials", (*x.shape, 3), dtype) for x in (a, b))
    args = a, b, [u], [v]
    got = so.merge_by_key(*needing_gradients(moved(args, device)))
    assert_same(got, reference.merge_by_key(*args))


def test_values_of_any_dtype_ride_beside_those_that_need_a_gradient(device):
    a, b, u, v = problem("cpu")
    a_others, b_others = values_for(a, b, *((dtype, 2) for dtype in VALUE_DTYPES))
    args = a, b, [*a_others, u], [*b_others, v]
    x, y, a_values, b_values = moved(args, device)
    needing_gradients((x, a_values[-1]))
    got = so.merge_by_key(x, y, a_values, b_values)
    assert [out.requires_grad for out in got.values] == [False] * len(VALUE_DTYPES) + [True]
    assert_same(got, reference.merge_by_key(*args))


@pytest.mark.graphs
@needs_torchscript
def test_scripted_gradients_are_those_of_a_stable_sort(device):
    a, b, u, v = inputs = needing_gradients(problem(device))
    keys, (values,) = by_sorting(a, b, [u], [v])
    scripted, expected = torch.jit.script(so.merge_by_key), gradients([keys, values], inputs)
    for _ in range(3):  # The third call runs the optimised graph.
        keys, (values,) = scripted(a, b, [u], [v])
        assert_same(gradients([keys, values], inputs), expected)
