"""Every op has a batching rule, which gives what a loop over the samples would."""

import itertools

import pytest
import torch
from support import reference
from support.calls import OP_NAMES, Call, Recorder, each_call
from support.checker import assert_same, moved, noting, ops, tensors_in
from support.data import offsets_of, random_ids, sample
from support.dtypes import DTYPES, bits, short_name
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map

import torch_selectops as so

pytestmark = pytest.mark.filterwarnings("error:There is a performance drop")


def variant(x, number):
    """Other data for an argument. Sorted keys and offsets stay sorted."""
    if x.dtype == torch.bool:
        return x.roll(number, -1) if x.dim() else x
    return x + number * 0.25 if x.is_floating_point() else x + number


def stacked(results):
    return [torch.stack(outputs) for outputs in zip(*map(tensors_in, results), strict=True)]


def over_tensors(function, args):
    """`function` as one of the tensors in `args` alone, and those tensors."""
    leaves, structure = tree_flatten(args)

    def run(*tensors):
        given = iter(tensors)
        merged = [next(given) if isinstance(leaf, torch.Tensor) else leaf for leaf in leaves]
        return function(*structure.unflatten(merged))

    return run, tensors_in(args)


def check_mapped(device, call, mapped, dim=0, size=3):
    """Maps the tensor arguments whose numbers are in `mapped`."""
    run, tensors = over_tensors(getattr(ops, call.name), call.args)
    expect, _ = over_tensors(getattr(reference, call.name), call.args)
    samples = [
        [variant(x, number) if i in mapped else x for i, x in enumerate(tensors)]
        for number in range(size)
    ]
    dims = tuple(dim if i in mapped else None for i in range(len(tensors)))
    inputs = [
        column[0] if axis is None else torch.stack(column, axis)
        for column, axis in zip(zip(*samples, strict=True), dims, strict=True)
    ]
    with noting(f"in_dims: {dims}"):
        got = torch.vmap(run, dims)(*moved(inputs, device))
        assert_same(got, stacked([expect(*each) for each in samples]))
        assert all(out.is_contiguous() for out in tree_leaves(got))


@pytest.mark.parametrize("name", OP_NAMES)
def test_every_op_has_a_rule_of_its_own(name):
    assert torch._C._dispatch_has_kernel_for_dispatch_key(f"selectops::{name}", "FuncTorchBatched")


@each_call
def test_any_of_the_arguments_may_be_mapped_along_any_dim(device, call):
    everything = range(len(tensors_in(call.args)))
    for dim, size in ((0, 3), (-1, 3), (0, 1)):
        check_mapped(device, call, everything, dim, size)
    for number in everything:
        check_mapped(device, call, [number], -1)


@each_call
def test_nested_maps_may_each_take_other_arguments(device, call):
    run, tensors = over_tensors(call.function, call.untrimmed_args)
    expect, _ = over_tensors(getattr(reference, call.name), call.args)
    last = len(tensors) - 1

    def arguments(outer, inner):
        return [variant(x, outer * (i == 0) + inner * (i == last)) for i, x in enumerate(tensors)]

    expected = stacked([stacked([expect(*arguments(i, j)) for j in range(3)]) for i in range(2)])
    inputs = list(tensors)
    inputs[last] = torch.stack([variant(inputs[last], j) for j in range(3)])
    inputs[0] = torch.stack([variant(inputs[0], i) for i in range(2)])
    if last == 0:
        inputs[0] = stacked([stacked([arguments(i, j) for j in range(3)]) for i in range(2)])[0]
    outer, inner = (tuple(0 if i == end else None for i in range(last + 1)) for end in (0, last))
    assert_same(torch.vmap(torch.vmap(run, inner), outer)(*moved(inputs, device)), expected)


@each_call
def test_no_samples_give_empty_results_of_the_right_shape(device, call):
    run, tensors = over_tensors(getattr(ops, call.name), call.args)
    got = torch.vmap(run)(*(x.new_empty((0, *x.shape), device=device) for x in tensors))
    assert_same(got, tree_map(lambda x: x.new_empty((0, *x.shape)), call.expected()))


_ROW = sample("few_distinct", (12,))
_UNUSUAL = {
    "scalar_k_0": Call("topk", (_ROW[0], 0)),
    "scalar_max": Call("max", (_ROW[0], 0, True)),
    "scalar_argmin": Call("argmin", (_ROW[0],)),
    "scalar_ids": Call("argtopk", (_ROW.view(3, 4), 2, 0, True, True, None, random_ids(()))),
    "scalar_element": Call("isin_sorted", (_ROW[0], _ROW.sort().values)),
    "shared_keys_with_a_length": Call(
        "isin_sorted", (_ROW.view(3, 4), _ROW.sort().values, False, False, torch.tensor(2))
    ),
    "wild_offsets": Call("segment_topk", (_ROW, torch.tensor([-5, 3, 11, 99]), 4)),
    "wild_offsets_sort": Call("segment_sort", (_ROW, torch.tensor([-5, 3, 11, 99]))),
    "int32_segments": Call(
        "segment_topk", (_ROW, offsets_of([1, 5], 2, torch.int32), 3, True, True, None, torch.int32)
    ),
    "no_segments": Call("segment_topk", (_ROW, torch.tensor([4]), 2)),
    "no_segments_sort": Call("segment_sort", (_ROW, torch.tensor([4]))),
    "empty_segments": Call("segment_sort", (_ROW[:0], torch.tensor([0, 0]))),
    "no_values": Call("set_union_by_key", (_ROW[:1], _ROW[:0], [], [])),
}


@pytest.mark.parametrize("call", _UNUSUAL.values(), ids=_UNUSUAL)
def test_scalars_and_segments_that_do_not_cover_their_sample(device, call):
    everything = range(len(tensors_in(call.args)))
    for count in everything:
        for mapped in itertools.combinations(everything, count + 1):
            check_mapped(device, call, mapped)


@pytest.mark.parametrize("dtype", [each for each in DTYPES if each != torch.bool], ids=short_name)
def test_a_mapped_segment_sort_keeps_the_bits_of_every_dtype(device, dtype):
    x, offsets = sample("specials", (3, 40), dtype), offsets_of([9, 20], 5)
    got = torch.vmap(ops.segment_sort, (0, None))(*moved((x, offsets), device))
    rows = [reference.segment_sort(row, offsets) for row in x]
    assert_same((bits(got[0]), got[1]), stacked([(bits(values), at) for values, at in rows]))


@pytest.mark.parametrize(
    ("function", "shape", "error", "message"),
    [
        (lambda x: so.topk(x, 1, -2), (4,), IndexError, r"dim is -2.*\[4\]"),
        (lambda x: so.amax(x, 1), (4,), IndexError, r"dim is 1.*\[4\]"),
        (lambda x: so.topk(x, 2), (), RuntimeError, "k is 2.*0-dim"),
        (lambda x: so.merge(x, x), (), RuntimeError, r"a has shape \[\]"),
        (lambda x: so.set_union(x, x, trim=False), (), RuntimeError, r"a has shape \[\]"),
        (lambda x: so.partition(x, x > 0), (), RuntimeError, r"mask has shape \[\]"),
        (lambda x: so.partition_if(x, "lt", x[None, :1]), (4,), RuntimeError, r"shape \[1, 1\]"),
        (lambda x: so.segment_sort(x, x[0].long()), (2, 2), RuntimeError, "must be 1-D"),
    ],
)
def test_errors_are_those_of_one_sample(device, function, shape, error, message):
    with pytest.raises(error, match=message):
        torch.vmap(function)(torch.zeros(3, *shape, device=device))


def test_check_sorted_sees_mapped_keys_and_mapped_lengths(device):
    def run(a, length):
        return so.set_union(a, a[:0], a_lengths=length, trim=False, check_sorted=True).count

    a, lengths = moved((torch.tensor([1, 2, 0]), torch.tensor([1, 2])), device)
    assert torch.vmap(run, (None, 0))(a, lengths).tolist() == [1, 2]
    with pytest.raises(RuntimeError, match=r"a is out of order at position \[1, 2\]"):
        torch.vmap(run, (None, 0))(a, lengths + 1)
    with pytest.raises(RuntimeError, match=r"a is out of order at position \[1, 1\]"):
        torch.vmap(run, (0, None))(torch.stack([a, -a]), lengths[1])


@pytest.mark.parametrize("requires_grad", [False, True], ids=["plain", "with_gradient"])
def test_a_mapped_function_gathers_only_for_a_gradient(device, requires_grad):
    x = sample("random", (2, 3, 9)).to(device).requires_grad_(requires_grad)
    with Recorder() as recorder:
        values = torch.vmap(torch.vmap(lambda row: so.topk(row, 2).values))(x)
    assert values.requires_grad == (torch.ops.aten.gather.default in recorder.ops) == requires_grad


@pytest.mark.graphs
def test_a_map_compiles_with_dynamic_shapes():
    def function(lib, x, offsets):
        ends = lib.partition_three_way(x, x[0], x[1]), lib.amax(x), lib.topk(x, 2)
        return lib.segment_sort(x, offsets), lib.segment_topk(x, offsets, 2), ends

    torch.compiler.reset()
    mapped = torch.vmap(lambda *args: function(ops, *args), (0, None))
    run = torch.compile(mapped, fullgraph=True, dynamic=True, backend="aot_eager")
    for number, shape in enumerate(((4, 9), (5, 12))):
        x, offsets = sample("random", shape), offsets_of([3, 4], 1)
        with torch.compiler.set_stance("fail_on_recompile" if number else "default"):
            assert_same(run(x, offsets), stacked([function(reference, row, offsets) for row in x]))
