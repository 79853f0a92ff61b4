"""`override()` around a compiled or exported model, and inside one."""

import pytest
import torch
from support import reference
from support.calls import note_replays
from support.checker import assert_same
from support.data import sample
from support.gpu import needs_caching_allocator
from torch.utils.checkpoint import checkpoint

from torch_selectops import override

pytestmark = pytest.mark.graphs

TAKEN = ["argmax", "argmin", "max", "min", "topk", "topk"]


@pytest.fixture(autouse=True)
def _forget_compiled_code():
    torch.compiler.reset()


class Model(torch.nn.Module):
    def forward(self, x):
        covered = (
            torch.topk(x, x.shape[1] // 4),
            x.topk(k=2, dim=0, largest=False).indices,
            torch.max(x, 1),
            x.min(axis=0, keepdim=True),
            x.argmax(),
            torch.argmin(x, dim=-1),
        )
        return covered, x.max(), torch.min(x, other=x[0])


def expected(x):
    covered = (
        reference.topk(x, x.shape[1] // 4),
        reference.topk(x, 2, 0, False)[1],
        reference.max(x, 1),
        reference.min(x, 0, True),
        reference.argmax(x),
        reference.argmin(x, -1),
    )
    return covered, x.max(), torch.min(x, x[0])


def tied(*shape, seed=0):
    return (sample("random", shape, seed=seed) * 2).round() + 9


def our_ops(graph):
    names = (str(node.target).split(".") for node in graph.nodes)
    return sorted(name[1] for name in names if name[0] == "selectops")


class Backend:
    """`aot_eager`, which notes our ops in each graph."""

    def __init__(self):
        self.graphs = []

    def __call__(self, module, inputs):
        self.graphs.append(our_ops(module.graph))
        return torch._dynamo.lookup_backend("aot_eager")(module, inputs)

    def compile(self, function, fullgraph=True):
        return torch.compile(function, fullgraph=fullgraph, dynamic=True, backend=self)


def test_a_compiled_model_has_one_graph_for_inside_any_block_and_one_for_outside(device):
    backend = Backend()
    run = backend.compile(Model())
    for shape in ((5, 40), (7, 300), (3, 100)):
        x = tied(*shape)
        outside = run(x.to(device))
        with override() as block:
            for calls in (6, 12):
                got = run(x.to(device))
                assert_same(got, expected(x))
                assert block.calls == calls
        assert list(map(type, got[0])) == list(map(type, outside[0]))
    assert backend.graphs == [[], TAKEN]


def test_the_block_may_be_inside_a_compiled_function(device):
    def function(x):
        with override() as outer:
            x = x + 0 * x.argmax()
            with override() as inner:
                results = Model()(x)
        return results, x.argmin(), (outer.calls, inner.calls)

    backend = Backend()
    run = backend.compile(function)
    for shape in ((5, 40), (7, 300)):
        results, _, calls = run(tied(*shape).to(device))
        assert_same(results, expected(tied(*shape)))
        assert calls == (7, 6)
    assert backend.graphs == [sorted([*TAKEN, "argmax"])]


def test_a_graph_break_neither_ends_the_block_nor_loses_a_count(device):
    def broken(x):
        first = x.argmax(1)
        torch._dynamo.graph_break()
        return first, x.argmin(1)

    def function(x):
        with override() as inner:
            return broken(x), x.max(1), inner

    x, backend = tied(5, 40), Backend()
    run = backend.compile(function, fullgraph=False)
    for _ in range(2):
        with override() as outer:
            *results, inner = run(x.to(device))
        assert (outer.calls, inner.calls) == (3, 3)
        assert_same(results, (x.argmax(1), x.argmin(1), x.max(1)))
    assert [name for graph in backend.graphs for name in graph] == ["argmax", "argmin", "max"]


def test_a_size_that_depends_on_the_data_is_taken(device):
    def function(x):
        return x[x > 9].topk(3).indices

    x, backend = tied(300), Backend()
    with override():
        assert_same(backend.compile(function)(x.to(device)), reference.topk(x[x > 9], 3)[1])


def test_an_invalid_call_raises_torchs_own_error(device):
    with override(), pytest.raises(RuntimeError, match=r"index k out of range|k not in range"):
        Backend().compile(lambda x: x.topk(9))(torch.zeros(4, device=device))


def test_a_compiled_checkpoint_sends_gradients_to_the_elements_that_it_picked(device):
    def function(x):
        return checkpoint(lambda x: tuple(x.topk(5)), x, use_reentrant=False)

    x = torch.ones(2, 300, device=device, requires_grad=True)
    with override():
        values, indices = Backend().compile(function)(x)
    values.sum().backward()
    assert_same(x.grad, torch.zeros_like(x).scatter(1, indices, 1.0))


@pytest.mark.parametrize("reentrant", [False, True], ids=["hooks", "reentrant"])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_checkpoint_of_compiled_code_asks_for_the_block_inside_it(device, reentrant):
    layer = Backend().compile(lambda x: x.topk(5).values.square())

    def overridden(x):
        with override():
            return layer(x)

    x = torch.ones(2, 300, device=device, requires_grad=True)
    with override():
        with pytest.warns(RuntimeWarning, match="Enter the block inside the checkpointed"):
            checkpoint(layer, x, use_reentrant=reentrant)
        values = checkpoint(overridden, x, use_reentrant=reentrant)
    values.sum().backward()
    assert x.grad.tolist() == [[2] * 5 + [0] * 295] * 2


@needs_caching_allocator
def test_reduce_overhead_replays_one_graph_and_counts_every_run(device, monkeypatch):
    run = torch.compile(lambda x: x.topk(5), fullgraph=True, mode="reduce-overhead")
    replays = note_replays(monkeypatch)
    with override() as block:
        for seed in range(4):
            x = tied(3, 300, seed=seed)
            torch.compiler.cudagraph_mark_step_begin()
            with torch.compiler.set_stance("fail_on_recompile" if seed else "default"):
                assert_same(run(x.to(device)), reference.topk(x, 5))
    assert block.calls == 4
    assert (len(replays) >= 2) == (device == "cuda")


@pytest.mark.parametrize("strict", [False, True], ids=["nonstrict", "strict"])
def test_a_model_exported_inside_the_block_keeps_our_ops(device, strict):
    dims = [dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC)]
    with override():
        program = torch.export.export(
            Model(), (tied(5, 40).to(device),), dynamic_shapes=dims, strict=strict
        )
    assert our_ops(program.graph) == TAKEN
    assert_same(program.module()(tied(7, 300).to(device)), expected(tied(7, 300)))
