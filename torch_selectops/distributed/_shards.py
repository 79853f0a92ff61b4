"""This rank's part of a tensor, and how its candidates meet those of the other ranks."""

from collections.abc import Callable
from typing import Protocol

import torch
import torch.distributed as dist
from torch import Tensor

from torch_selectops._checks import fail
from torch_selectops._dtensor import is_dtensor
from torch_selectops._results import ValuesIndices
from torch_selectops.distributed import _candidates

# Before a message of this size, ranks compare lengths: a wild k must raise, not exhaust memory.
_LARGE_MESSAGE_BYTES = 2**24


class Shard(Protocol):
    rows: Tensor  # this rank's part, with the dim to select along last
    start: int | Tensor  # where that part begins in the whole row; known after `winners`

    def winners(self, own: ValuesIndices, k: int, largest: bool, sorted: bool) -> ValuesIndices:
        """The k best of the whole rows, from the best of `rows` by rising position."""

    def result(self, local: Tensor, drops_dims: bool = False) -> Tensor:
        """What the caller receives for one of the tensors of `winners`."""


class GroupShard:
    """A plain tensor. The other shards' lengths arrive with their candidates, on the device."""

    def __init__(
        self,
        op: str,
        input: Tensor,
        dim: int | None,
        group: "dist.ProcessGroup | None",
        check_length: Callable[[int], object],
    ) -> None:
        if not (dist.is_available() and dist.is_initialized()):
            fail(op, "there is no process group, but init_process_group must come first")
        if dist.get_rank(group) < 0:
            fail(op, f"rank {dist.get_rank()} made the call, but must be a member of group")
        self.rows = input.reshape(-1) if dim is None else input.movedim(dim, -1)
        self.start: int | Tensor = 0
        self._dims, self._dim, self._group = input.dim(), dim, group
        self._check_length = check_length

    def winners(self, own: ValuesIndices, k: int, largest: bool, sorted: bool) -> ValuesIndices:
        length = torch.full((1,), self.rows.size(-1), device=self.rows.device)
        slots = k
        if _candidates.message_bytes(own, k) >= _LARGE_MESSAGE_BYTES:
            slots = self._most_candidates(_candidates.all_gather([length], self._group)[0], k)
        values, indices = _candidates.padded(own, slots)
        lengths, indices, values = _candidates.all_gather([length, indices, values], self._group)
        self._most_candidates(lengths, k)
        starts = lengths.cumsum(0) - lengths
        self.start = starts[dist.get_rank(self._group)]
        indices = indices + starts.view(-1, *[1] * self.rows.dim())
        return _candidates.best_of(values, indices, k, largest, sorted, has_padding=True)

    def _most_candidates(self, lengths: Tensor, k: int) -> int:
        """Only a shard shorter than k waits. If k is too large they all are, so all ranks raise."""
        if self.rows.size(-1) >= k:
            return k
        known: list[int] = lengths.flatten().tolist()
        self._check_length(sum(known))
        return min(k, max(known))

    def result(self, local: Tensor, drops_dims: bool = False) -> Tensor:
        return _candidates.shaped(local, self._dims, self._dim, drops_dims)


def shard_of(
    op: str,
    x: Tensor,
    dim: int | None,
    group: "dist.ProcessGroup | None",
    check_length: Callable[[int], object],
) -> Shard:
    """`dim` is in range, or None to flatten. `check_length` raises if whole rows are too short."""
    if x.dim() == 0:
        fail(op, "x is 0-dim, but must have a dim to shard")
    if not is_dtensor(x):
        return GroupShard(op, x, dim, group, check_length)
    from torch_selectops.distributed._meshes import MeshShard

    if group is not None:
        fail(op, "group is given, but must be None for a DTensor, whose mesh names the ranks")
    check_length(x.numel() if dim is None else x.size(dim))
    return MeshShard(x, dim)  # type: ignore[arg-type]
