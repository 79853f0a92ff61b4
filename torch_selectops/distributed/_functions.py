"""Top-k, argmax and argmin of rows that are spread over ranks."""

import operator
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from torch_selectops import _checks as checks
from torch_selectops._checks import fail
from torch_selectops._gradients import may_need_gradient
from torch_selectops._results import ValuesIndices
from torch_selectops.distributed._shards import Shard, shard_of

_ops = torch.ops.selectops


def _topk(shard: Shard, k: int, largest: bool, sorted: bool) -> ValuesIndices:
    own = _ops.topk(shard.rows, min(k, shard.rows.size(-1)), -1, largest, False)
    return shard.winners(ValuesIndices(*own), k, largest, sorted)


class _TopkWithGradient(torch.autograd.Function):
    """Every rank has the values' whole gradient, and keeps what belongs to its own elements."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, shard: Shard, *options: Any) -> tuple[Tensor, Tensor]:
        values, indices = _topk(shard, *options)
        ctx.save_for_backward(indices - shard.start)
        ctx.length = rows.size(-1)
        return values, indices

    @staticmethod
    def backward(ctx: Any, gradient: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        (positions,) = ctx.saved_tensors
        spread = gradient.new_zeros(*gradient.shape[:-1], ctx.length)
        if ctx.length > 0:
            inside = positions.clamp(0, ctx.length - 1)
            spread.scatter_add_(-1, inside, gradient.masked_fill(inside != positions, 0))
        return spread, None, None, None, None


def topk(
    x: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    group: "dist.ProcessGroup | None" = None,
) -> ValuesIndices:
    """Returns what :func:`torch_selectops.topk` would for the whole tensor, on every rank.

    Each rank sends at most ``k`` candidates per row. In the backward pass nothing is sent: each
    rank takes the gradient of its own elements from its own copy of ``values``.

    Args:
        x: A DTensor, or this rank's shard. Shards are joined along ``dim`` in the order of their
            ranks in ``group``. They may have any lengths there, but must agree in all else.
        k: How many to keep, from 0 to the whole tensor's size along ``dim``.
        dim: The dim to select along.
        largest: Whether the best are the largest, rather than the smallest.
        sorted: Whether to return the best first, rather than by rising position.
        group: The ranks that hold the shards; by default, all. A DTensor takes none.

    Returns:
        ``(values, indices)``, with int64 positions in the whole tensor. For a DTensor they are
        DTensors, replicated where it was sharded along ``dim``.

    Raises:
        IndexError: ``dim`` is out of range.
        RuntimeError: Any other argument is invalid. A ``k`` too large raises on every rank.
    """
    op = "distributed.topk"

    def check_length(length: int) -> None:
        if k > length:
            fail(op, f"k is {k}, but must be in [0, {length}], the whole size of dim {dim}")

    checks.check_keys(op, "x", x)
    k = operator.index(k)
    if k < 0:
        fail(op, f"k is {k}, but must be at least 0")
    shard = shard_of(op, x, checks.check_dim(op, dim, x), group, check_length)
    if may_need_gradient([shard.rows]):
        arguments = shard.rows, shard, k, largest, sorted
        values, indices = _TopkWithGradient.apply(*arguments)  # type: ignore[no-untyped-call]
    else:
        values, indices = _topk(shard, k, largest, sorted)
    return ValuesIndices(shard.result(values), shard.result(indices))


def _arg_extreme(
    x: Tensor, dim: int | None, keepdim: bool, group: "dist.ProcessGroup | None", largest: bool
) -> Tensor:
    op = "distributed.argmax" if largest else "distributed.argmin"

    def check_length(length: int) -> None:
        if length == 0:
            needs = "a reduction needs at least 1 element"
            fail(op, f"dim is {dim}, which is empty on every rank, but {needs}", IndexError)

    checks.check_keys(op, "x", x)
    shard = shard_of(
        op, x, None if dim is None else checks.check_dim(op, dim, x), group, check_length
    )
    if shard.rows.size(-1) == 0:
        values, indices = _ops.topk(shard.rows, 0)
    else:
        values, indices = (_ops.max if largest else _ops.min)(shard.rows, -1, True)
    if not largest and x.is_floating_point():  # a NaN must win, and top-k ranks it highest
        values, largest = -values, True
    best = shard.winners(ValuesIndices(values, indices), 1, largest, False)
    return shard.result(best.indices, drops_dims=not keepdim)


def argmax(
    x: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    group: "dist.ProcessGroup | None" = None,
) -> Tensor:
    """Returns what :func:`torch_selectops.argmax` would for the whole tensor, on every rank.

    ``x`` and ``group`` are as in :func:`topk`. ``dim=None`` reduces the flattened tensor, and takes
    plain shards to be joined along dim 0.
    """
    return _arg_extreme(x, dim, keepdim, group, largest=True)


def argmin(
    x: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    group: "dist.ProcessGroup | None" = None,
) -> Tensor:
    """As :func:`argmax`, for the smallest element. The first NaN wins here too."""
    return _arg_extreme(x, dim, keepdim, group, largest=False)
