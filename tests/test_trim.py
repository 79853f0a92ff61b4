"""`trim=True` cuts results to the largest count, wherever a size may depend on the data."""

import pytest
import torch
from support import reference
from support.calls import CALLS, Recorder, cut_to_count, needs_torchscript
from support.checker import assert_same, moved, needing_gradients
from support.data import sample, values_for
from support.dtypes import VALUE_DTYPES
from support.gpu import needs_caching_allocator
from support.runs import mask_of, pooled_pair
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._pytree import tree_map_only

import torch_selectops as so

_TRIMMING = {name: call for name, call in CALLS.items() if call.trims}
each_trimming_call = pytest.mark.parametrize("call", _TRIMMING.values(), ids=_TRIMMING)


@each_trimming_call
@pytest.mark.parametrize("requires_grad", [False, True], ids=["plain", "with_gradient"])
def test_trimming_reads_the_device_once_and_otherwise_never(device, call, requires_grad):
    for args, reads in ((call.args, 1), (call.untrimmed_args, 0)):
        args = needing_gradients(moved(args, device)) if requires_grad else moved(args, device)
        with Recorder() as recorder:
            call.function(*args)
        assert recorder.ops.count(torch.ops.aten._local_scalar_dense.default) == reads


@pytest.mark.parametrize(("batch", "pads"), [((), False), ((1, 1), False), ((2,), True)], ids=str)
def test_a_single_row_is_never_padded(device, batch, pads):
    x, mask = moved((sample("random", (*batch, 9)), mask_of("half", (*batch, 9))), device)
    with Recorder() as recorder:
        so.compact(x, mask)
    op, (_, _, *pad) = recorder.ops[0], recorder.args[0]
    assert (op, pad) == (torch.ops.selectops.compact.default, [] if pads else [False])


@pytest.mark.parametrize("batch", [(), (1,), (3,), (2, 2), (0,), (2, 0)], ids=str)
@pytest.mark.parametrize("kind", ["none", "sparse", "dense", "all"])
def test_results_are_contiguous_and_keep_at_most_twice_their_size_alive(device, batch, kind):
    x, mask = sample("random", (*batch, 300, 2)), mask_of(kind, (*batch, 300))
    got = so.compact(*moved((x, mask), device))
    assert_same(got, cut_to_count(reference.compact(x, mask)))
    assert got.values.is_contiguous()
    assert got.values.untyped_storage().nbytes() <= 2 * got.values.nbytes


@pytest.mark.parametrize("shape", [(40, 30), (3, 40, 30)], ids=str)
def test_trimming_keeps_the_bits_of_every_dtype(device, shape):
    a, b = pooled_pair("specials", shape, torch.float16)
    args = a, b, values_for(a, b, *((dtype, 2) for dtype in VALUE_DTYPES))[0]
    for name in ("set_intersection_by_key", "set_difference_by_key"):
        got = getattr(so, name)(*moved(args, device))
        assert_same(got, cut_to_count(getattr(reference, name)(*args)))


@each_trimming_call
def test_the_meta_device_and_vmap_ask_for_trim_false(device, call):
    with pytest.raises(RuntimeError, match=rf"{call.name}: trim is True, but must be False.*meta"):
        call.function(*tree_map_only(torch.Tensor, lambda x: x.to("meta"), call.args))

    def total(x):
        return call.function(x, *rest)[0].sum()

    x, *rest = moved(call.args, device)
    for function in (total, torch.func.grad(total)):
        with pytest.raises(RuntimeError, match=rf"{call.name}: trim is True.*False under vmap"):
            torch.vmap(function)(torch.stack([x, x]))


def test_what_vmap_does_not_map_may_be_trimmed_inside_it(device):
    a = torch.tensor([1, 2], device=device)
    assert torch.vmap(lambda x: so.set_union(a, a).keys * x)(a).tolist() == [[1, 2], [2, 4]]


@needs_caching_allocator
def test_a_capture_asks_for_trim_false(gpu):
    a = torch.arange(4, device=gpu)
    so.set_union(a, a)
    with torch.cuda.stream(torch.cuda.Stream()):
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin()
        try:
            with pytest.raises(RuntimeError, match=r"must be False while a CUDA graph"):
                so.set_union(a, a)
        finally:
            graph.capture_end()


class Chain(torch.nn.Module):
    """Each step takes a size that depends on the data."""

    def forward(self, a: torch.Tensor, b: torch.Tensor):
        common = so.set_intersection(a, b)
        rest = so.set_difference_by_key(b, common.keys, [b * 2], b_lengths=common.count)
        joined = so.set_union_with_indices(a, rest.keys, b_lengths=rest.count)
        positive = so.compact_if(joined.keys, "gt", 0.25, index_dtype=torch.int32)
        return positive.values, positive.indices, rest.values[0], joined.b_indices


def recorded(how, example):
    if how == "script":
        return torch.jit.script(Chain())
    if how == "trace":
        return torch.jit.trace(Chain(), example, check_trace=False)
    if how == "make_fx":
        return make_fx(Chain(), tracing_mode="symbolic")(*example)
    if how == "compile":
        torch.compiler.reset()
        return torch.compile(Chain(), fullgraph=True, dynamic=True, backend="aot_eager")
    dims = [dict.fromkeys(range(x.dim()), torch.export.Dim.DYNAMIC) for x in example]
    strict = how == "strict_export"
    return torch.export.export(Chain(), example, dynamic_shapes=dims, strict=strict).module()


@pytest.mark.graphs
@pytest.mark.filterwarnings("error::torch.jit.TracerWarning")
@pytest.mark.parametrize(
    ("how", "batch"),
    [
        pytest.param("script", (), marks=needs_torchscript),
        pytest.param("trace", (3,), marks=needs_torchscript),
        ("make_fx", ()),
        ("compile", (3,)),
        ("export", (3,)),
        ("strict_export", ()),
    ],
    ids=str,
)
def test_a_recorded_program_trims_and_learns_on_new_data(device, how, batch):
    def arguments(n, m, seed):
        pair = pooled_pair("random", (*batch, n, m), run=2, seed=seed)
        return needing_gradients(tuple(x.clone().to(device) for x in pair))

    program = recorded(how, arguments(9, 14, 0))
    a, b = arguments(8, 5, 3)
    for args in (arguments(9, 14, 1), arguments(30, 21, 2), (a - 9, b - 99)):
        got, expected = program(*args), Chain()(*args)
        assert_same(got, expected)
        totals = [out[0].square().sum() + out[2].sum() for out in (got, expected)]
        assert_same(*(torch.autograd.grad(total, args) for total in totals))


@pytest.mark.graphs
@needs_torchscript
def test_a_trace_of_one_row_pads_the_rows_that_it_is_given_later(device):
    x, mask = sample("random", (3, 30)), mask_of("half", (3, 30))
    traced = torch.jit.trace(so.compact, moved((x[:1], mask[:1]), device), check_trace=False)
    assert_same(traced(*moved((x, mask), device)), cut_to_count(reference.compact(x, mask)))
