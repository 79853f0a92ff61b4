"""What each rank checks of DTensors. Parts are cut and compared without any communication."""

import functools
import itertools
from contextlib import contextmanager

import pytest
import torch
import torch.distributed as dist
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor
from torch.distributed.tensor.debug import CommDebugMode
from torch.utils._pytree import tree_map_only

import torch_selectops
from support import reference
from support.calls import CALLS
from support.checker import assert_same, needing_gradients, noting, ops, tensors_in
from support.data import sample, sorted_pair
from support.sharded import ORDERS, bytes_sent, no_waiting
from torch_selectops import distributed


def line(device):
    """From the group, or torch would choose NCCL for ranks that may share a GPU."""
    return DeviceMesh.from_group(dist.group.WORLD, device)


@functools.cache
def grid(device):
    ranks = torch.arange(dist.get_world_size())
    ranks = ranks.view(2 - len(ranks) % 2, -1)
    groups = [dist.new_subgroups_by_enumeration(each.tolist())[0] for each in (ranks.T, ranks)]
    return DeviceMesh.from_group(groups, device, ranks, mesh_dim_names=("outer", "inner"))


def spread(whole, mesh, *dims):
    placements = [Replicate() if dim is None else Shard(dim) for dim in dims]
    return distribute_tensor(whole.detach().clone(), mesh, placements, src_data_rank=None)


def assert_parts(result, expected):
    for got, whole in zip(tensors_in(result), tensors_in(expected), strict=True):
        assert got.shape == whole.shape
        wanted = distribute_tensor(whole, got.device_mesh, got.placements, src_data_rank=None)
        assert_same(got.to_local(), wanted.to_local())


@contextmanager
def collectives(count):
    with CommDebugMode() as mode:
        yield
    assert mode.get_total_counts() == count, mode.get_comm_counts()


def every_placement_agrees(device):
    mesh = grid(device)
    for shape, dims in itertools.product(
        ((3, 13), (5, 1), (2, 5)), itertools.product((None, 0, 1), repeat=2)
    ):
        whole = sample("specials", shape)
        x = spread(whole, mesh, *dims)
        with noting(f"{shape} sharded along {dims}"), no_waiting(device):
            calls = [
                ("topk", (min(k, shape[1]), 1, *order))
                for k, order in zip((3, 99, 4, 0), ORDERS, strict=True)
            ]
            calls += [("topk", (2, 0)), ("argmax", (0,)), ("argmin", (-1, True))]
            calls += [("argmax", ()), ("argmin", (None, True))]
            results = [getattr(distributed, name)(x, *args) for name, args in calls]
        for (name, args), result in zip(calls, results, strict=True):
            with noting(f"{name}{args} of {shape} sharded along {dims}"):
                assert_parts(result, getattr(reference, name)(whole, *args))


def only_candidates_travel(device):
    ranks, mesh = dist.get_world_size(), line(device)
    x = spread(sample("random", (16, 200 * ranks)), mesh, 1)
    with collectives(1), bytes_sent() as sizes:
        best = distributed.topk(x, 100)
    assert sizes == [16 * 100 * 12]
    assert best.values.placements == best.indices.placements == (Replicate(),)
    with collectives(0):
        assert distributed.argmax(x, 0).placements == (Shard(0),)


def bad_dtensor_calls_raise(device):
    x = spread(sample("random", (4, 9)), line(device), 0)
    with collectives(0):
        with pytest.raises(RuntimeError, match=r"k is 5, but must be in \[0, 4\]"):
            distributed.topk(x, 5, 0)
        with pytest.raises(RuntimeError, match="must be None for a DTensor"):
            distributed.argmax(x, group=dist.group.WORLD)
        with pytest.raises(RuntimeError, match=r"k is 10, but must be in \[0, 9\]"):
            torch_selectops.topk(x, 10)
        with pytest.raises(RuntimeError, match=r"b is on DeviceMesh.*but must be on"):
            torch_selectops.merge(x, spread(sample("random", (4, 9)), grid(device), None, 0))
        with pytest.raises(RuntimeError, match="lengths is a plain tensor"):
            torch_selectops.topk(x, 1, lengths=torch.ones(4, dtype=torch.int64, device=device))


def gradients_are_sharded_as_the_input(device):
    mesh = grid(device)
    whole, weights = sample("random", (5, 7)).requires_grad_(), sample("random", (5, 3), seed=1)
    expected = torch.autograd.grad(whole.topk(3).values, whole, weights)
    for dims in ((0, 1), (1, 1), (None, 1)):
        x = spread(whole, mesh, *dims).requires_grad_()
        values = distributed.topk(x, 3).values
        seed = spread(weights, mesh, *(dim if dim == 0 else None for dim in dims))
        with collectives(0):
            (gradient,) = torch.autograd.grad(values, x, seed)
        assert gradient.placements == x.placements
        assert_parts(gradient, expected)


def _batch_dim(call):
    """A dim of the first argument that the op does not work along, if it has one."""
    names = [each.name for each in getattr(ops, call.name).default._schema.arguments]
    if call.args[0].dim() < 2:
        return None
    if "dim" not in names:
        return 0
    dim = dict(zip(names, call.args, strict=False)).get("dim", -1 if "k" in names else None)
    return None if dim is None else int(dim == 0)


def _batch_sharded(call, args, mesh):
    """Arguments without the batch dim, such as shared ids, are replicated."""
    dim, first = _batch_dim(call), call.args[0]

    def shard(x):
        has_batch = dim is not None and x.shape[: dim + 1] == first.shape[: dim + 1]
        return spread(x, mesh, *[None] * (mesh.ndim - 1), dim if has_batch else None)

    return tree_map_only(torch.Tensor, shard, args)


def batch_sharded_calls_send_nothing(device):
    mesh = grid(device)
    for name, call in CALLS.items():
        args, untrimmed = _batch_sharded(call, (call.args, call.untrimmed_args), mesh)
        with noting(name):
            with collectives(0):
                results = getattr(ops, call.name)(*args), call.function(*untrimmed)
            assert_parts(results, [call.expected()] * 2)
            for result in tensors_in(results):
                assert result.placements[-1].is_shard() == (_batch_dim(call) is not None)


def batch_sharded_gradients_send_nothing(device):
    mesh = line(device)

    def gradients(function, args):
        inputs = [x for x in tensors_in(needing_gradients(args)) if x.requires_grad]
        outputs = [x for x in tensors_in(function(*args)) if x.requires_grad]
        seeds = [x.detach() for x in outputs]
        found = outputs and torch.autograd.grad(outputs, inputs, seeds, allow_unused=True)
        return outputs, found

    for name, call in CALLS.items():
        copies = tree_map_only(torch.Tensor, torch.clone, call.untrimmed_args)
        with noting(name):
            expected = gradients(call.function, copies)
            args = _batch_sharded(call, call.untrimmed_args, mesh)
            with collectives(0):
                result = gradients(call.function, args)
            assert_parts(result, tree_map_only(torch.Tensor, torch.detach, expected))


def replicated_arguments_are_cut_to_fit(device):
    mesh, a, b = line(device), *sorted_pair("few_distinct", (5, 9, 4))
    with collectives(0):
        merged = torch_selectops.merge(spread(a, mesh, None), spread(b, mesh, 0))
        kept = torch_selectops.compact_if(spread(a, mesh, 0), "gt", 0.5, trim=False)
    assert merged.placements == (Shard(0),)
    assert_parts(merged, reference.merge(a, b))
    assert_parts(kept, reference.compact_if(a, "gt", torch.tensor(0.5)))


def other_placements_are_gathered_first(device):
    mesh, whole = line(device), sample("few_distinct", (5, 9), torch.int32) // 8
    assert_parts(torch_selectops.topk(spread(whole, mesh, 1), 4), reference.topk(whole, 4))
    assert_parts(torch_selectops.argmin(spread(whole, mesh, 0)), reference.argmin(whole))
    summed = DTensor.from_local(whole.to(device), mesh, [Partial()])
    for topk in (torch_selectops.topk, distributed.topk):
        assert_parts(topk(summed, 4), reference.topk(whole * mesh.size(), 4))


def trimming_and_checking_consult_every_rank(device):
    mesh = line(device)
    for name, call in CALLS.items():
        if call.trims:
            with noting(name):
                result = call.function(*_batch_sharded(call, call.args, mesh))
                assert_parts(result, call.expected_of_function())
    keys = spread(torch.tensor([[1, 2], [3, 4], [6, 5]]), mesh, 0)
    kept = torch_selectops.compact_if(keys[2:].redistribute(mesh, [Shard(0)]), "gt", 5)
    assert_parts(kept.values, torch.tensor([[6]]))  # some ranks have no row
    with pytest.raises(RuntimeError, match=r"out of order at position \[2, 1\]"):
        torch_selectops.merge(keys, keys, check_sorted=True)


def ranks_outside_the_mesh_get_placeholders(device):
    mesh, whole = DeviceMesh(device, [0]), sample("random", (3, 9))
    x = spread(whole, mesh, 1)
    for result in (distributed.topk(x, 4), torch_selectops.topk(x, 4)):
        assert result.values.shape == result.indices.shape == (3, 4)
        if dist.get_rank() == 0:
            assert_parts(result, reference.topk(whole, 4))


def compiled_calls_stay_sharded(device):
    whole = sample("random", (6, 9))
    topk = torch.compile(lambda x: torch_selectops.topk(x, 3), backend="aot_eager", fullgraph=True)
    result = topk(spread(whole, line(device), 0))
    assert result.values.placements == (Shard(0),)
    assert_parts(result, reference.topk(whole, 3))


CHECKS = (
    every_placement_agrees,
    only_candidates_travel,
    bad_dtensor_calls_raise,
    gradients_are_sharded_as_the_input,
    batch_sharded_calls_send_nothing,
    batch_sharded_gradients_send_nothing,
    replicated_arguments_are_cut_to_fit,
    compiled_calls_stay_sharded,
)

# These use DTensor's own collectives or groups, which Gloo does not serve for CUDA tensors.
REDISTRIBUTING_CHECKS = (
    other_placements_are_gathered_first,
    trimming_and_checking_consult_every_rank,
    ranks_outside_the_mesh_get_placeholders,
)
