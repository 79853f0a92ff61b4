"""Under `torch.compile(fullgraph=True)`, results are those of eager mode."""

import pytest
import torch
from support import reference
from support.calls import EveryOp, cut_to_count, each_call, inputs_of_size, note_replays
from support.checker import assert_same, moved
from support.data import offsets_of, ragged_lengths, sample, sorted_pair, values_for
from support.gpu import needs_caching_allocator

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


@pytest.mark.parametrize(
    ("layer", "has_k", "learns"),
    [
        pytest.param("ops", True, False, id="ops-k_given"),
        pytest.param("ops", False, False, id="ops-k_from_a_shape"),
        pytest.param("trimmed", False, False, id="trimmed-k_from_a_shape"),
        pytest.param("untrimmed", True, True, id="untrimmed-k_given-learning"),
    ],
)
def test_one_graph_serves_every_op_at_any_size_and_any_k(device, layer, has_k, learns):
    model = EveryOp(layer)
    run = compiled(model)
    cases = {(3, 17, 14): 4, (5, 40, 7): 33, (2, 12, 300): 2, (6, 700, 700): 700}
    for number, (shape, k) in enumerate(cases.items()):
        with torch.compiler.set_stance("fail_on_recompile" if number else "default"):
            model.check(run, inputs_of_size(*shape), device, *[k] * has_k, learns=learns)


@needs_caching_allocator
@pytest.mark.parametrize("layer", ["ops", "untrimmed"])
def test_reduce_overhead_replays_every_op_on_new_data(device, layer, monkeypatch):
    model, replays = EveryOp(layer), note_replays(monkeypatch)
    run = torch.compile(model, fullgraph=True, mode="reduce-overhead")
    for seed in range(4):  # a warm-up, a capture, then replays alone
        torch.compiler.cudagraph_mark_step_begin()
        model.check(run, inputs_of_size(3, 40, 25, seed), device, 5)
    assert (len(replays) >= 2) == (device == "cuda")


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
