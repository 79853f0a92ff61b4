"""Under `torch.compile(fullgraph=True)` and `torch.export`, results are those of eager mode."""

import pytest
import torch
from support import reference
from support.calls import cut_to_count, each_call
from support.checker import assert_same, moved
from support.data import offsets_of, ragged_lengths, sample, sorted_pair, values_for

import torch_selectops

pytestmark = pytest.mark.graphs


@pytest.fixture(autouse=True)
def _forget_compiled_code():
    torch.compiler.reset()


def compiled(function, backend="aot_eager", dynamic=True):
    return torch.compile(function, fullgraph=True, dynamic=dynamic, backend=backend)


def check_with_one_graph(device, function, cases):
    """`function` takes the library, or the reference, before its other arguments."""
    run = compiled(lambda *args: function(torch_selectops, *args))
    for number, args in enumerate(cases):
        with torch.compiler.set_stance("fail_on_recompile" if number else "default"):
            assert_same(run(*moved(args, device)), function(reference, *args))


@each_call
def test_each_function_compiles_to_one_graph(device, call):
    function = compiled(call.function)
    assert_same(function(*moved(call.args, device)), call.expected_of_function())


def test_k_may_come_from_a_dynamic_shape(device):
    cases = [(sample("few_distinct", shape),) for shape in ((5, 40), (7, 100), (3, 2000))]
    check_with_one_graph(device, lambda lib, x: lib.topk(x, x.shape[1] // 4), cases)


def test_k_may_be_a_dynamic_argument(device):
    cases = [(sample("random", (5, 300)), k) for k in (3, 17, 200)]
    check_with_one_graph(device, lambda lib, x, k: lib.topk(x, k, largest=False), cases)


def test_lengths_with_dynamic_shapes_and_k_on_either_side_of_the_size(device):
    shapes = ((5, 40), (9, 6), (4, 700))
    cases = [(sample("random", shape), ragged_lengths(shape, 8)) for shape in shapes]
    check_with_one_graph(device, lambda lib, x, lengths: lib.topk(x, 8, lengths=lengths), cases)


def test_a_dynamic_number_of_segments(device):
    sizes = ([3, 0, 9], [5, 200, 1, 0, 30])
    cases = [(sample("random", (sum(each),)), offsets_of(each)) for each in sizes]
    check_with_one_graph(device, lambda lib, x, offsets: lib.segment_topk(x, offsets, 4), cases)


def test_reductions_with_dynamic_shapes(device):
    cases = [(sample("few_nans", shape),) for shape in ((5, 40), (7, 100))]
    check_with_one_graph(device, lambda lib, x: (lib.max(x.T, 0), lib.argmin(x)), cases)


def test_merge_with_dynamic_lengths_and_a_limit_on_either_side_of_their_sum(device):
    shapes = {(3, 9, 14): 7, (5, 40, 6): 99, (2, 300, 500): 800}
    cases = [(*sorted_pair("few_distinct", shape), limit) for shape, limit in shapes.items()]
    check_with_one_graph(
        device, lambda lib, a, b, limit: lib.merge_with_indices(a, b, limit=limit), cases
    )


def test_merge_by_key_with_a_limit_from_a_dynamic_shape(device):
    pairs = [sorted_pair("few_distinct", shape) for shape in ((3, 9, 14), (5, 40, 7))]
    cases = [(a, b, *values_for(a, b, (torch.int16, 4), (torch.int64,))) for a, b in pairs]
    check_with_one_graph(
        device, lambda lib, a, *rest: lib.merge_by_key(a, *rest, limit=a.shape[1]), cases
    )


def test_compiled_inference_is_the_op_alone():
    targets = []

    def record(graph, _):
        targets.extend(str(node.target) for node in graph.graph.nodes)
        return graph

    compiled(torch_selectops.topk, backend=record)(sample("random", (3, 9)), 2)
    assert "selectops.topk" in targets
    assert not any("gather" in target or "index" in target for target in targets), targets


def test_inductor_on_the_cpu_relies_on_the_true_strides():
    def function(lib, x):
        values, indices = lib.topk(x.permute(2, 0, 1), x.shape[1] // 2)
        kept = lib.compact(x, x[..., 0] > x[..., 1])
        kept = cut_to_count(kept) if lib is reference else kept
        return values * 2, indices, lib.max(x.transpose(0, 2), 1), kept[0] * 2

    run = compiled(lambda x: function(torch_selectops, x), backend="inductor")
    for shape in ((3, 10, 4), (5, 14, 6)):
        x = sample("few_distinct", shape)
        assert_same(run(x), function(reference, x))


class Sampler(torch.nn.Module):
    def forward(self, logits):
        return tuple(torch_selectops.topk(logits, 4)), torch_selectops.argmax(logits, 1)


@pytest.mark.parametrize("strict", [False, True], ids=["nonstrict", "strict"])
def test_an_exported_module_takes_other_shapes(device, strict):
    dims = {0: torch.export.Dim("rows", max=99), 1: torch.export.Dim("length", min=4, max=9999)}
    example = sample("random", (3, 20)).to(device)
    program = torch.export.export(Sampler(), (example,), dynamic_shapes=(dims,), strict=strict)
    x = sample("few_distinct", (6, 500))
    assert_same(program.module()(x.to(device)), (reference.topk(x, 4), reference.argmax(x, 1)))


class Merger(torch.nn.Module):
    def forward(self, a, b, a_ids, b_ids):
        return tuple(torch_selectops.merge_by_key(a, b, [a_ids], [b_ids], limit=30))


@pytest.mark.parametrize("strict", [False, True], ids=["nonstrict", "strict"])
def test_an_exported_merge_takes_lengths_on_either_side_of_its_limit(device, strict):
    def arguments(*shape):
        a, b = sorted_pair("few_distinct", shape)
        (a_ids,), (b_ids,) = values_for(a, b, (torch.int64,))
        return a, b, a_ids, b_ids

    rows, n, m = torch.export.dims("rows", "n", "m", max=9999)
    dims = [{0: rows, 1: n}, {0: rows, 1: m}] * 2
    example = tuple(x.clone().to(device) for x in arguments(3, 9, 14))
    program = torch.export.export(Merger(), example, dynamic_shapes=dims, strict=strict)
    for a, b, a_ids, b_ids in (arguments(2, 5, 4), arguments(6, 300, 41)):
        expected = reference.merge_by_key(a, b, [a_ids], [b_ids], limit=30)
        assert_same(program.module()(*moved((a, b, a_ids, b_ids), device)), expected)
