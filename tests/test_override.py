"""`override()` takes the calls that it covers, and leaves every other to torch."""

import threading
import warnings

import numpy as np
import pytest
import torch
from support import reference
from support.calls import Recorder, needs_torchscript
from support.checker import assert_same
from support.data import sample
from support.dtypes import DTYPES, short_name
from torch import topk as topk_imported_before_the_block
from torch.utils.checkpoint import checkpoint

from torch_selectops import override

# A call as a model would write it, the op that must serve it, and that op's other arguments.
COVERED = {
    "topk": (lambda x: torch.topk(x, 3), "topk", (3,)),
    "topk_positional": (lambda x: torch.topk(x, 2, 0, False, False), "topk", (2, 0, False, False)),
    "topk_keywords": (lambda x: torch.topk(k=2, largest=False, input=x), "topk", (2, -1, False)),
    "topk_method": (lambda x: x.topk(3, dim=-2, sorted=True), "topk", (3, -2)),
    "topk_unbound": (lambda x: torch.Tensor.topk(x, 0), "topk", (0,)),
    "topk_imported": (lambda x: topk_imported_before_the_block(x, 3), "topk", (3,)),
    "topk_numpy_integers": (lambda x: x.topk(np.int64(2), np.int32(0)), "topk", (2, 0)),
    "topk_tensor_k": (lambda x: x.topk(torch.tensor(2)), "topk", (2,)),
    "topk_out_none": (lambda x: torch.topk(x, 3, out=None), "topk", (3,)),
    "max": (lambda x: torch.max(x, 1), "max", (1,)),
    "max_method": (lambda x: x.max(dim=0, keepdim=True), "max", (0, True)),
    "min": (lambda x: torch.min(input=x, dim=-1), "min", (-1,)),
    "min_numpy_names": (lambda x: x.min(axis=0, keepdims=True), "min", (0, True)),
    "argmax": (lambda x: torch.argmax(x), "argmax", ()),
    "argmax_method": (lambda x: x.argmax(None, True), "argmax", (None, True)),
    "argmin": (lambda x: torch.argmin(x, dim=1), "argmin", (1,)),
    "argmin_method": (lambda x: x.argmin(axis=0), "argmin", (0,)),
}
each_covered = pytest.mark.parametrize(("call", "name", "args"), COVERED.values(), ids=COVERED)


def our_ops(recorder):
    return [op.__name__.split(".")[0] for op in recorder.ops if op.namespace == "selectops"]


def outcome(call, *args):
    try:
        return call(*args)
    except Exception as error:
        return error


def assert_left_to_torch(call, *args):
    expected = outcome(call, *args)
    with override() as block:
        got = outcome(call, *args)
    assert block.calls == 0
    assert type(got) is type(expected)
    assert repr(got) == repr(expected)
    return got


@each_covered
def test_a_covered_call_runs_on_our_op_and_returns_torchs_type(device, call, name, args):
    x = sample("few_distinct", (5, 300))
    with override() as block, Recorder() as recorder:
        got = call(x.to(device))
    assert (our_ops(recorder), block.calls) == ([name], 1)
    assert type(got) is type(call(x))
    assert_same(got, getattr(reference, name)(x, *args))


@pytest.mark.parametrize("dtype", DTYPES, ids=short_name)
def test_a_dtype_is_taken_only_if_torch_accepts_it_too(device, dtype):
    x = torch.tensor([[0, 1, 0], [1, 0, 0]]).to(dtype).to(device)
    for call in (lambda x: x.topk(1, 0)[0], lambda x: x.max(1), lambda x: x.argmin(1)):
        expected = outcome(call, x)
        with override() as block:
            got = outcome(call, x)
        assert repr(got) == repr(expected)
        assert block.calls == 1 or not (dtype.is_signed or dtype == torch.uint8)


class Tagged(torch.Tensor):
    pass


def into_outputs(x):
    out = x.new_empty(0), x.new_empty(0, dtype=torch.int64)
    torch.topk(x, 2, out=out)
    return out, torch.argmax(x, 0, out=x.new_empty(0, dtype=torch.int64))


UNCOVERED = {
    "whole_max": lambda x: (x.max(), torch.min(x)),
    "binary": lambda x: (torch.max(x, -x), x.min(other=-x)),
    "binary_with_a_0_dim_integer": lambda x: x.max(torch.tensor(1, device=x.device)),
    "other_functions": lambda x: (x.amax(1), x.sort().values, torch.ops.aten.topk(x, 2)),
    "out": into_outputs,
    "subclass": lambda x: x.as_subclass(Tagged).topk(2),
    "meta": lambda x: x.to("meta").topk(2),
    "sparse": lambda x: x.to_sparse().topk(2),
    "nested": lambda x: torch.nested.as_nested_tensor([x[0], x[1, :2]]).argmax(1),
    "complex": lambda x: x.cfloat().max(1),
    "float8": lambda x: x.to(torch.float8_e5m2).cpu().argmax(1),
    "named": lambda x: x.refine_names("row", "column").max("column"),
    "named_with_a_number": lambda x: x.refine_names("row", "column").max(1),
}
INVALID = {
    "large_k": lambda x: x.topk(7),
    "negative_k": lambda x: x.topk(-1),
    "float_k": lambda x: x.topk(2.0),
    "no_k": lambda x: x.topk(),
    "topk_dim": lambda x: x.topk(1, 2),
    "max_dim": lambda x: x.max(-3),
    "max_dim_none": lambda x: x.max(dim=None),
    "argmax_dims": lambda x: x.argmax((0, 1)),
    "empty_dim": lambda x: x[:, :0].min(1),
    "empty_tensor": lambda x: x[:0].argmax(),
    "unknown_keyword": lambda x: x.topk(2, lengths=None),
    "no_tensor": lambda x: torch.topk([1, 2], 1),
}


@pytest.mark.parametrize("call", UNCOVERED.values(), ids=UNCOVERED)
@pytest.mark.filterwarnings("ignore:Named tensors", "ignore:The PyTorch API of nested")
def test_any_other_call_goes_to_torch(device, call):
    assert_left_to_torch(call, sample("random", (4, 6)).to(device))


@pytest.mark.parametrize("call", INVALID.values(), ids=INVALID)
def test_an_invalid_call_raises_torchs_own_error(device, call):
    assert isinstance(assert_left_to_torch(call, torch.zeros(4, 6, device=device)), Exception)


def test_blocks_nest_and_each_counts_the_calls_made_inside_it():
    x = torch.zeros(3)
    with override() as outer:
        x.argmax()
        with override() as inner, outer:
            x.argmax()
        x.argmax()
    x.argmax()
    assert (outer.calls, inner.calls) == (3, 1)


def test_an_exception_ends_the_block():
    x = torch.zeros(3)
    with pytest.raises(IndexError), override() as block:
        x.argmax(5)
    with Recorder() as recorder:
        x.argmax()
    assert (our_ops(recorder), block.calls) == ([], 0)
    assert not torch.overrides.has_torch_function((x,))


def test_other_threads_are_left_alone():
    results = []
    with override() as block:
        thread = threading.Thread(target=lambda: results.append(torch.ones(3).argmax().item()))
        thread.start()
        thread.join()
    assert (results, block.calls) == ([0], 0)


def test_it_works_inside_and_around_another_mode(device):
    with torch.device(device), override() as block, torch.device(device):
        assert torch.ones(40).topk(2).indices.tolist() == [0, 1]
    assert block.calls == 1


def router(x):
    """Overwrites its scores, as routers that pick one expert after another do."""
    scores = x.softmax(-1).clone()
    first, expert = scores.max(-1, keepdim=True)
    scores.scatter_(-1, expert, 0.0)
    return first * scores.topk(2).values - torch.min(scores + 1, 0).values[:2]


def derivatives(x):
    leaf = torch.nn.Parameter(x)
    return (
        torch.autograd.grad(router(leaf).sum() + leaf.topk(2).values.sum(), leaf),
        torch.func.jvp(router, (x,), (x.cos(),)),
        torch.vmap(torch.func.grad(lambda row: row.topk(2).values.prod()))(x),
    )


def test_derivatives_are_torchs(device):
    x = sample("random", (4, 6), torch.float64).to(device)
    with override() as block:
        got = derivatives(x)
    assert block.calls == 8
    torch.testing.assert_close(got, derivatives(x))


@pytest.mark.parametrize("reentrant", [False, True], ids=["hooks", "reentrant"])
@pytest.mark.parametrize("inside", [False, True], ids=["backward_after", "backward_inside"])
def test_both_runs_of_a_checkpoint_pick_the_same_of_tied_elements(device, reentrant, inside):
    x = torch.ones(2, 300, device=device, requires_grad=True)
    with override():
        values, indices = checkpoint(lambda x: tuple(x.topk(5)), x, use_reentrant=reentrant)
        if inside:
            values.sum().backward()
    if not inside:
        values.sum().backward()
    assert_same(x.grad, torch.zeros_like(x).scatter(1, indices, 1.0))


@pytest.mark.parametrize("reentrant", [False, True], ids=["hooks", "reentrant"])
def test_a_block_inside_a_checkpoint_takes_both_of_its_runs(device, reentrant):
    def layer(x):
        with block:
            return x.topk(5).values.square()

    x, block = torch.ones(2, 300, device=device, requires_grad=True), override()
    checkpoint(layer, x, use_reentrant=reentrant).sum().backward()
    assert block.calls == 2
    assert x.grad.tolist() == [[2] * 5 + [0] * 295] * 2


def test_calls_are_taken_without_gradients_and_under_autocast(device):
    x = torch.ones(40, device=device, requires_grad=True)
    for mode in (torch.no_grad(), torch.inference_mode(), torch.autocast(device, torch.bfloat16)):
        with mode, override() as block:
            assert_same(x.topk(2), (torch.ones(2), torch.arange(2)))
        assert block.calls == 1


@pytest.mark.graphs
@needs_torchscript
def test_a_trace_records_our_op_and_follows_k(device):
    example, x = sample("random", (3, 8)).to(device), sample("few_distinct", (5, 300))
    with override(), warnings.catch_warnings():
        warnings.simplefilter("error", torch.jit.TracerWarning)
        traced = torch.jit.trace(lambda x: (*x.topk(x.size(1) // 4), x.argmax(1)), example)
    assert "selectops::topk" in str(traced.inlined_graph)
    assert_same(traced(x.to(device)), (reference.topk(x, 75), reference.argmax(x, 1)))
