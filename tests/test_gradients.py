"""The ops are autograd-free, and the Python functions differentiate as torch's do."""

import warnings
from functools import partial
from math import inf, nan

import pytest
import torch
from support.calls import each_call, every_op, gradients_of, inputs_of_size, needs_torchscript
from support.checker import assert_same, moved, needing_gradients, ops
from support.data import offsets_of, sample
from support.dtypes import FLOATS, short_name
from torch.autograd import forward_ad
from torch.utils._pytree import tree_leaves

import torch_selectops as so


def torch_segment_topk(x):
    return torch.stack([part.topk(2).values for part in x.flatten().split([4, 9, 71])])


def our_segment_topk(x):
    return so.segment_topk(x.flatten(), torch.tensor([0, 4, 13, 84], device=x.device), 2).values


def our_ragged_topk(x):
    return so.topk(x, 2, lengths=torch.full((3, 4), 5, device=x.device)).values


def our_topk_with_ids(x):
    return so.topk(x, 2, ids=torch.arange(7, device=x.device) + 100).values


def sorted_parts(x, descending=False):
    parts = x[..., :4], x[..., 4:]
    return [part.sort(stable=True, descending=descending).values for part in parts]


def our_merge_by_key(x):
    a, b = sorted_parts(x)
    keys, (pairs,) = so.merge_by_key(a, b, [torch.stack([a, -a], -1)], [torch.stack([b, -b], -1)])
    return torch.cat([keys[..., None], pairs], -1)


def torch_merge_by_key(x):
    keys = x.sort(stable=True).values
    return torch.stack([keys, keys, -keys], -1)


def our_merge_of_values_alone(x):
    a, b = sorted_parts(x.detach())
    return so.merge_by_key(a, b, [x[..., :4]], [x[..., 4:]], limit=6).values[0]


def torch_merge_of_values_alone(x):
    return x.gather(-1, torch.cat(sorted_parts(x.detach()), -1).argsort(stable=True)[..., :6])


def our_merge_split(x):
    a, b = sorted_parts(x)
    low_keys, low, high_keys, high = so.merge_split(a, b, {"twice": 2 * a}, {"twice": 2 * b})
    return torch.cat([low_keys, high_keys, low["twice"], high["twice"]], -1)


def grouped(x, part):
    return x.gather(-1, part.long().argsort(stable=True))


def torch_compact(x, mask):
    return grouped(torch.where(mask, x, 0), ~mask)


def our_union_of_values(x):
    a, b = (
        torch.tensor(row, device=x.device).expand(3, 4, -1) for row in ([1, 3, 3, 6], [0, 3, 7])
    )
    return so.set_union_by_key(a, b, [x[..., :4]], [x[..., 4:]], trim=False).values[0]


def torch_union_of_values(x):
    return torch.cat([x[..., 4:5], x[..., :4], x[..., 6:], torch.zeros_like(x[..., :1])], -1)


def our_difference(x):
    a = x.sort().values
    return so.set_difference_with_indices(a, a[..., 2:5], trim=False).keys


def torch_difference(x):
    a = x.sort().values
    return torch.cat([a[..., :2], a[..., 5:], torch.zeros_like(a[..., :3])], -1)


def our_segment_sort(x):
    return so.segment_sort(x.flatten(), torch.tensor([4, 13, 84], device=x.device)).values


def torch_segment_sort(x):
    outside, *segments = x.flatten().split([4, 9, 71])
    return torch.cat([outside, *(segment.sort().values for segment in segments)])


# Our function and torch's, on a [3, 4, 7] tensor without ties.
PAIRS = {
    "topk": (lambda x: so.topk(x, 3).values, lambda x: x.topk(3).values),
    "topk_int32": (
        lambda x: so.topk(x, 2, 1, False, index_dtype=torch.int32).values,
        lambda x: x.topk(2, 1, False).values,
    ),
    "topk_lengths": (our_ragged_topk, lambda x: x[..., :5].topk(2).values),
    "topk_ids": (our_topk_with_ids, lambda x: x.topk(2).values),
    "topk_values": (lambda x: so.topk_values(x, 2, 0), lambda x: x.topk(2, 0).values),
    "segment_topk": (our_segment_topk, torch_segment_topk),
    "max": (lambda x: so.max(x, 1).values, lambda x: x.max(1).values),
    "min": (lambda x: so.min(x, -1, True).values, lambda x: x.min(-1, True).values),
    "amax": (lambda x: so.amax(x), lambda x: x.amax()),
    "amin": (lambda x: so.amin(x, 0), lambda x: x.amin(0)),
    "merge": (lambda x: so.merge(*sorted_parts(x)), lambda x: x.sort().values),
    "merge_with_indices": (
        lambda x: so.merge_with_indices(*sorted_parts(x, True), True, 5, torch.int32).keys,
        lambda x: x.sort(descending=True).values[..., :5],
    ),
    "merge_by_key": (our_merge_by_key, torch_merge_by_key),
    "merge_of_values_alone": (our_merge_of_values_alone, torch_merge_of_values_alone),
    "merge_split": (our_merge_split, lambda x: torch.cat([x.sort()[0], 2 * x.sort()[0]], -1)),
    "set_union": (lambda x: so.set_union(*sorted_parts(x), trim=False).keys, lambda x: x.sort()[0]),
    "set_union_by_key": (our_union_of_values, torch_union_of_values),
    "set_difference_with_indices": (our_difference, torch_difference),
    "compact": (lambda x: so.compact(x, x > 0, False).values, lambda x: torch_compact(x, x > 0)),
    "compact_if": (
        lambda x: so.compact_if(x, "lt", 0.5, False, torch.int32).values,
        lambda x: torch_compact(x, x < 0.5),
    ),
    "partition": (lambda x: so.partition(x, x > 0).values, lambda x: grouped(x, x <= 0)),
    "partition_if": (lambda x: so.partition_if(x, "ge", 0).values, lambda x: grouped(x, x < 0)),
    "partition_three_way": (
        lambda x: so.partition_three_way(x, -0.5, 0.5).values,
        lambda x: grouped(x, (x >= -0.5).long() + (x >= 0.5)),
    ),
    "unique_sorted": (
        lambda x: so.unique_sorted(x.sort()[0], None, False)[0],
        lambda x: x.sort()[0],
    ),
    "segment_sort": (our_segment_sort, torch_segment_sort),
}

each_pair = pytest.mark.parametrize(("ours", "native"), PAIRS.values(), ids=PAIRS)


def keys(device, *batch, seed=0):
    return sample("random", (*batch, 3, 4, 7), torch.float64, seed=seed).to(device)


def gradient(function, x):
    """Of a sum in which every output has a weight of its own: 1, 2, 3 and so on."""
    x = x.detach().requires_grad_()
    out = function(x)
    weights = torch.arange(1, out.numel() + 1).to(out).view(out.shape)
    return torch.autograd.grad(out, x, weights)[0]


def assert_equal(got, expected):
    torch.testing.assert_close(got, expected, rtol=0, atol=0)


@each_call
def test_ops_ignore_requires_grad_without_a_warning(device, call):
    args = needing_gradients(moved(call.args, device))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        outputs = getattr(ops, call.name)(*args)
    assert not any(out.requires_grad for out in tree_leaves(outputs))
    assert_same(outputs, call.expected())


@each_call
def test_needing_a_gradient_changes_no_result(device, call):
    outputs = call.function(*needing_gradients(moved(call.args, device)))
    assert all(out.requires_grad == out.is_floating_point() for out in tree_leaves(outputs))
    assert all(out.is_contiguous() for out in tree_leaves(outputs))
    assert_same(outputs, call.expected_of_function())


@pytest.mark.parametrize("dtype", FLOATS, ids=short_name)
def test_needing_a_gradient_keeps_the_bits_of_nans_and_zeros(device, dtype):
    x, lengths = moved((sample("specials", (2, 60), dtype), torch.tensor([60, 40])), device)
    expected = ops.topk(x, 60, lengths=lengths)
    assert_same(so.topk(x.requires_grad_(), 60, lengths=lengths), expected)


@each_pair
def test_gradients_equal_torchs(device, ours, native):
    for x in (keys(device), keys(device).half().permute(2, 0, 1).contiguous().permute(1, 2, 0)):
        assert_equal(gradient(ours, x), gradient(native, x))


@each_pair
def test_first_and_second_derivatives_match_finite_differences(ours, native):
    x = keys("cpu").requires_grad_()
    assert torch.autograd.gradcheck(ours, x, check_forward_ad=True, fast_mode=True)
    assert torch.autograd.gradgradcheck(ours, x, fast_mode=True)


@pytest.mark.parametrize("trim", [False, True], ids=["untrimmed", "trimmed"])
def test_every_function_passes_gradcheck_in_both_modes(device, trim):
    """Equal keys move together, so that no step changes which of them pair up or win."""
    inputs = inputs_of_size(2, 9, 6)
    floats = [x.double() for x in inputs if x.is_floating_point()]
    distinct = torch.cat([x.flatten() for x in floats]).unique()
    places = [torch.searchsorted(distinct, x.double()).to(device) for x in inputs]

    def run(levels):
        given = (
            levels[at] if x.is_floating_point() else x.to(device)
            for x, at in zip(inputs, places, strict=True)
        )
        return tuple(x for x in tree_leaves(every_op(so, 3, trim, *given)) if x.is_floating_point())

    def finite(levels):
        return torch.cat([x.flatten() for x in run(levels)]).clamp(min=-1)  # padding is -inf

    levels = torch.arange(len(distinct), dtype=torch.float64, device=device).requires_grad_()
    assert torch.autograd.gradcheck(
        finite, levels, check_forward_ad=True, fast_mode=True, nondet_tol=1e-9
    )


def test_every_function_sends_the_same_gradients_under_vmap(device):
    samples = [moved(inputs_of_size(2, 9, 6, seed), device) for seed in range(2)]
    inputs = needing_gradients([torch.stack(column) for column in zip(*samples, strict=True)])
    run = partial(every_op, so, 3, False)
    looped = [tree_leaves(run(*(x[number] for x in inputs))) for number in range(2)]
    expected = [torch.stack(column) for column in zip(*looped, strict=True)]
    assert_equal(gradients_of(torch.vmap(run)(*inputs), inputs), gradients_of(expected, inputs))


@each_pair
def test_the_input_may_be_overwritten_before_the_backward_pass(device, ours, native):
    def overwriting(x):
        scores = x.clone()
        result = ours(scores)
        scores.zero_()
        return result

    assert_equal(gradient(overwriting, keys(device)), gradient(native, keys(device)))


@pytest.mark.graphs
@each_pair
def test_forward_mode(device, ours, native):
    x, tangent = keys(device), keys(device, seed=1)
    expected = torch.func.jvp(native, (x,), (tangent,))
    assert_equal(torch.func.jvp(ours, (x,), (tangent,)), expected)
    with forward_ad.dual_level(), torch.no_grad():
        assert_equal(
            tuple(forward_ad.unpack_dual(ours(forward_ad.make_dual(x, tangent)))), expected
        )


@pytest.mark.graphs
@each_pair
def test_grad_and_vmap_compose_in_both_orders(device, ours, native):
    def loss(function):
        return lambda x: function(x).square().sum()

    x, grad, vmap = keys(device, 2), torch.func.grad, torch.vmap
    expected = grad(loss(vmap(native)))(x)
    assert_equal(grad(loss(vmap(ours)))(x), expected)
    assert_equal(vmap(grad(loss(ours)))(x), expected)
    assert_equal(gradient(vmap(ours), x), gradient(vmap(native), x))


class Model(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


@pytest.mark.graphs
@each_pair
@pytest.mark.filterwarnings("ignore:torch.tensor results are registered as constants")
@pytest.mark.parametrize("how", [pytest.param("trace", marks=needs_torchscript), "export"])
def test_a_model_recorded_on_no_grad_examples_still_learns(device, ours, native, how):
    example, x = keys(device), keys(device, seed=1)
    with torch.no_grad():
        if how == "trace":
            model = torch.jit.trace(Model(ours), example, check_trace=False)
        else:
            model = torch.export.export(Model(ours), (example,)).module()
    assert_equal(gradient(model, x), gradient(native, x))


@pytest.mark.graphs
@each_pair
def test_compiled_gradients_equal_torchs(ours, native):
    torch.compiler.reset()
    compiled = torch.compile(ours, fullgraph=True, backend="aot_eager")
    assert_equal(gradient(compiled, keys("cpu")), gradient(native, keys("cpu")))


@pytest.mark.graphs
@needs_torchscript
def test_scripted_gradients_equal_torchs(device):
    scripted, x = torch.jit.script(so.topk), keys(device)
    expected = gradient(lambda x: x.topk(3).values, x)
    for _ in range(3):  # The third call runs the optimised graph.
        assert_equal(gradient(lambda x: scripted(x, 3).values, x), expected)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        pytest.param(lambda x: so.max(x, 0).values, [0, 1, 0, 0, 0], id="max"),
        pytest.param(lambda x: so.amax(x), [0, 1, 0, 0, 0], id="amax"),
        pytest.param(lambda x: so.amin(x, 0), [1, 0, 0, 0, 0], id="amin"),
        pytest.param(lambda x: so.topk_values(x, 2), [0, 1, 2, 0, 0], id="topk_values"),
        pytest.param(lambda x: so.topk_values(x, 4, sorted=False), [1, 2, 3, 0, 4], id="unsorted"),
    ],
)
def test_a_tie_sends_its_gradient_to_the_first_winner(device, function, expected):
    assert gradient(function, torch.tensor([0.0, 5, 5, 0, 5], device=device)).tolist() == expected


def test_padding_sends_no_gradient(device):
    x = torch.tensor([[1.0, 2, 9], [nan, 9, 9], [9, 9, 9]], device=device)
    lengths, offsets = torch.tensor([2, 1, 0], device=device), offsets_of([2, 0]).to(device)
    got = gradient(lambda x: so.topk(x, 4, lengths=lengths).values, x)
    assert got.tolist() == [[2, 1, 0], [5, 0, 0], [0, 0, 0]]
    assert gradient(lambda x: so.segment_topk(x, offsets, 3).values, x[0]).tolist() == [2, 1, 0]


def test_an_id_of_minus_one_is_not_padding(device):
    x, ids = torch.tensor([1.0, 3, 2], device=device), torch.tensor([7, -1, 0], device=device)
    lengths = torch.tensor(3, device=device)
    got = gradient(lambda x: so.topk(x, 4, lengths=lengths, ids=ids).values, x)
    assert got.tolist() == [3, 1, 2]


def test_rows_of_no_elements_give_padding_and_an_empty_gradient(device):
    x = torch.empty(2, 0, device=device, requires_grad=True)
    zeros = torch.tensor([0, 0], device=device)
    for values in (so.topk(x, 3, lengths=zeros).values, so.segment_topk(x[0], zeros, 3).values):
        assert set(values.flatten().tolist()) == {-inf}
        assert torch.autograd.grad(values.sum(), x)[0].shape == (2, 0)
