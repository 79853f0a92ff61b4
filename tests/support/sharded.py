"""What each rank checks of torch_selectops.distributed, given plain shards.

Every rank makes the same whole tensor, and compares with the reference's answer for that.
"""

import itertools
import math
from contextlib import contextmanager
from unittest import mock

import pytest
import torch
import torch.distributed as dist

from support import reference
from support.checker import assert_same, moved, noting
from support.data import sample
from support.dtypes import DTYPES
from torch_selectops import distributed

ORDERS = list(itertools.product((True, False), repeat=2))  # largest, sorted


def cuts(size, ranks):
    """Lengths of shards: even, then with the first, the last or all but one short or empty."""
    even = [len(part) for part in torch.arange(size).tensor_split(ranks)]
    others = ranks - 1
    first_short = [1] * others + [size - others]
    last_short = [size - 2 * others] + [2] * others
    alone = [size * (rank == ranks // 2) for rank in range(ranks)]
    one_empty = [0, *even[1:-1], even[0] + even[-1]] if others else even
    return sorted(set(map(tuple, (even, first_short, last_short, alone, one_empty))))


def mine(whole, lengths, dim, device, group=None):
    return moved(whole.split(lengths, dim)[dist.get_rank(group)], device)


@contextmanager
def bytes_sent():
    """Gives a list that ends up with the size of each message."""
    sizes = []
    with mock.patch.object(
        dist, "all_gather_into_tensor", wraps=dist.all_gather_into_tensor
    ) as spy:
        yield sizes
    sizes += [call.args[1].nbytes for call in spy.call_args_list]


@contextmanager
def no_waiting(device):
    """Gloo itself waits, as it moves GPU tensors through the host."""
    is_watched = device == "cuda" and dist.get_backend() == "nccl"
    refuse = mock.Mock(side_effect=AssertionError("a tensor was read on the host"))
    with mock.patch.multiple(torch.Tensor, tolist=refuse, item=refuse, __bool__=refuse):
        if is_watched:
            torch.cuda.set_sync_debug_mode("error")
        try:
            yield
        finally:
            if is_watched:
                torch.cuda.set_sync_debug_mode("default")


def check(name, whole, lengths, along, device, *args, group=None):
    with noting(f"{name}{args} of {whole.dtype} {list(whole.shape)} cut into {lengths}"):
        shard = mine(whole, lengths, along, device, group)
        result = getattr(distributed, name)(shard, *args, group=group)
        assert_same(result, getattr(reference, name)(whole, *args))
        for tensor in result if name == "topk" else [result]:
            assert tensor.is_contiguous() and tensor.device.type == device


def every_dtype_keeps_its_bits(device):
    lengths = itertools.cycle(cuts(13, dist.get_world_size()))
    for dtype, kind in itertools.product(DTYPES, ("specials", "any_bits")):
        whole = sample(kind, (3, 13), dtype)
        for order in ORDERS:
            check("topk", whole, next(lengths), 1, device, 5, 1, *order)
        for name in ("argmax", "argmin"):
            check(name, whole, next(lengths), 1, device, 1)


def padding_never_beats_data(device):
    rows = [[value] * 9 for value in (-math.inf, math.inf, math.nan, -0.0, 1.0, -1.0)]
    floats = torch.cat([torch.tensor(rows), sample("signed_zeros", (2, 9))])
    integers = torch.tensor([[-128] * 9, [127] * 9], dtype=torch.int8)
    for whole, lengths in itertools.product((floats, integers), cuts(9, dist.get_world_size())):
        for k, order in itertools.product((0, 1, 4, 9), ORDERS):
            check("topk", whole, lengths, 1, device, k, -1, *order)
        for name in ("argmax", "argmin"):
            check(name, whole, lengths, 1, device, -1)


def any_dim_may_be_sharded(device):
    whole = sample("few_distinct", (9, 8, 10)).permute(2, 0, 1)
    for dim, name in itertools.product((0, 1, -1), ("argmax", "argmin")):
        for lengths in cuts(whole.size(dim), dist.get_world_size()):
            check("topk", whole, lengths, dim, device, 3, dim, name == "argmax")
            check(name, whole, lengths, dim, device, dim, dim == 1)
            if dim == 0:
                check(name, whole, lengths, 0, device, None, name == "argmin")
                check("topk", whole[:, 0, 0], lengths, 0, device, 3)
                check("topk", whole[:, :0], lengths, 0, device, 3, 0)


def long_rows_agree(device):
    whole = sample("few_nans", (4, 20_000), torch.bfloat16)
    for lengths in cuts(20_000, dist.get_world_size()):
        check("topk", whole, lengths, 1, device, 300)


def bad_calls_raise_on_every_rank(device):
    whole = sample("random", (2, 9))
    for lengths in cuts(9, dist.get_world_size()):
        shard = mine(whole, lengths, 1, device)
        for k in (10, 10**15):
            with pytest.raises(RuntimeError, match=rf"topk: k is {k}, but must be in \[0, 9\]"):
                distributed.topk(shard, k)
        with pytest.raises(TypeError):
            distributed.topk(shard, 2.0)
    with pytest.raises(RuntimeError, match="k is -1"):
        distributed.topk(shard, -1)
    with pytest.raises(IndexError, match="dim is 2"):
        distributed.argmax(shard, 2)
    with pytest.raises(IndexError, match=r"argmin.*empty on every rank"):
        distributed.argmin(shard[:, :0], 1)
    with pytest.raises(RuntimeError, match="dtype complex64"):
        distributed.topk(shard.cfloat(), 1)
    with pytest.raises(RuntimeError, match="0-dim"):
        distributed.argmax(shard.sum())
    check("topk", whole, lengths, 1, device, 9)  # the ranks are still in step


def one_message_holds_k_candidates_per_row(device):
    for dtype, per_candidate in ((torch.float32, 12), (torch.bfloat16, 10)):
        shard = sample("random", (16, 1000), dtype).to(device)
        with bytes_sent() as sizes, no_waiting(device):
            distributed.topk(shard, 100)
            distributed.argmin(shard, 1)
        assert sizes == [8 + 16 * 100 * per_candidate, 8 + 16 * per_candidate]


def a_large_message_follows_the_lengths(device):
    ranks = dist.get_world_size()
    whole = sample("random", (3, 8 * ranks))
    with mock.patch("torch_selectops.distributed._shards._LARGE_MESSAGE_BYTES", 1):
        for lengths, k in itertools.product(cuts(8 * ranks, ranks), (4, 8 * ranks)):
            with bytes_sent() as sizes:
                check("topk", whole, lengths, 1, device, k)
            assert sizes == [8, 8 + 8 * math.ceil(3 * min(k, max(lengths)) * 12 / 8)]


def gradients_reach_the_winners(device):
    whole, weights = sample("random", (9, 3)).requires_grad_(), sample("random", (4, 3), seed=1)
    (expected,) = torch.autograd.grad(whole.topk(4, 0).values, whole, weights)
    for lengths in cuts(9, dist.get_world_size()):
        shard = mine(whole.detach(), lengths, 0, device).requires_grad_()
        best = distributed.topk(shard, 4, 0)
        assert_same(best, reference.topk(whole.detach(), 4, 0))
        with bytes_sent() as sizes:
            best.values.backward(weights.to(device))
        assert_same(shard.grad, mine(expected, lengths, 0, "cpu"))
        assert not sizes


def a_subgroup_leaves_the_others_alone(device):
    members = list(range(dist.get_world_size()))[-2:]
    group, whole = dist.new_group(members), sample("few_distinct", (3, 9))
    if dist.get_rank() not in members:
        with pytest.raises(RuntimeError, match="must be a member of group"):
            distributed.topk(whole.to(device), 1, group=group)
        return
    for lengths in cuts(9, len(members)):
        check("topk", whole, lengths, 1, device, 4, group=group)
        check("argmin", whole, lengths, 1, device, 1, group=group)


CHECKS = (
    every_dtype_keeps_its_bits,
    padding_never_beats_data,
    any_dim_may_be_sharded,
    long_rows_agree,
    bad_calls_raise_on_every_rank,
    one_message_holds_k_candidates_per_row,
    a_large_message_follows_the_lengths,
    gradients_reach_the_winners,
    a_subgroup_leaves_the_others_alone,
)
