"""Selection along a sharded dim of a DTensor. Only a program that has DTensors imports this."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.distributed.tensor import DTensor, Placement, Replicate, Shard

from torch_selectops._dtensor import from_parts
from torch_selectops._results import ValuesIndices
from torch_selectops.distributed import _candidates


def sharded_dims(placements: Sequence[Placement]) -> list[int | None]:
    """For each dim of the mesh, the dim that it cuts into consecutive parts, if any."""
    return [each.dim if type(each) is Shard else None for each in placements]


def placements_of(dims: Sequence[int | None]) -> tuple[Placement, ...]:
    return tuple(Replicate() if dim is None else Shard(dim) for dim in dims)


def local_part(tensor: DTensor, placements: tuple[Placement, ...]) -> Tensor:
    if tuple(tensor.placements) != placements:
        tensor = tensor.redistribute(placements=placements)
    return tensor.to_local()


class _Round(NamedTuple):
    """An exchange along one dim of the mesh, and the lengths of the parts that meet in it."""

    mesh_dim: int
    longest: int
    shortest: int
    total: int


class MeshShard:
    """A DTensor. Every length follows from its shape, so none is sent and nothing waits."""

    def __init__(self, input: DTensor, dim: int | None) -> None:
        self._shape, self._mesh, self._dim = input.shape, input.device_mesh, dim
        self._sharded = sharded_dims(input.placements)
        self._starts = [0] * input.dim()
        self._rounds: list[_Round] = []
        local = local_part(input, placements_of(self._sharded))
        if self._mesh.get_coordinate() is None:  # outside the mesh, results are placeholders
            local = local.new_empty([0] * input.dim())
        else:
            self._follow_the_cuts()
        self._local_shape = local.shape
        self.rows = local.reshape(-1) if dim is None else local.movedim(dim, -1)
        self.start: int | Tensor = 0 if dim is None else self._starts[dim]

    def _follow_the_cuts(self) -> None:
        """Each dim of the mesh cuts what the one before left, as `torch.chunk` does."""
        lengths = list(self._shape)
        for mesh_dim, dim in enumerate(self._sharded):
            if dim is None:
                continue
            total, ranks = lengths[dim], self._mesh.size(mesh_dim)
            longest = -(-total // ranks)
            start = min(longest * self._mesh.get_local_rank(mesh_dim), total)
            self._starts[dim] += start
            lengths[dim] = min(longest, total - start)
            if self._dim is None:
                self._rounds.insert(0, _Round(mesh_dim, longest=1, shortest=0, total=1))
            elif dim == self._dim:
                shortest = max(total - longest * (ranks - 1), 0)
                self._rounds.insert(0, _Round(mesh_dim, longest, shortest, total))

    def _flat_indices(self, positions: Tensor) -> Tensor:
        """From the flattened shard to the flattened whole."""
        indices, stride = torch.zeros_like(positions), 1
        for dim in reversed(range(len(self._shape))):
            size = max(self._local_shape[dim], 1)
            indices += (positions % size + self._starts[dim]) * stride
            positions, stride = positions // size, stride * self._shape[dim]
        return indices

    def winners(self, own: ValuesIndices, k: int, largest: bool, sorted: bool) -> ValuesIndices:
        indices = self._flat_indices(own.indices) if self._dim is None else own.indices + self.start
        best = ValuesIndices(own.values, indices)
        if not self._rounds:
            if self._mesh.get_coordinate() is None:
                return _candidates.padded(best, k)
            return _candidates.best_of(best.values[None], indices[None], k, largest, sorted, False)
        for each in self._rounds:
            slots, group = min(k, each.longest), self._mesh.get_group(each.mesh_dim)
            values, indices = _candidates.padded(best, slots)
            indices, values = _candidates.all_gather([indices, values], group)
            if self._dim is None:
                values, indices = _candidates.in_index_order(values, indices)
            by_value = sorted and each is self._rounds[-1]
            best = _candidates.best_of(
                values, indices, min(k, each.total), largest, by_value, each.shortest < slots
            )
        return best

    def result(self, local: Tensor, drops_dims: bool = False) -> Tensor:
        local = _candidates.shaped(local, len(self._shape), self._dim, drops_dims)
        shape = list(local.shape)
        batch = {}  # from a dim of the input to the same dim of the result
        for dim, size in enumerate(self._shape):
            if self._dim is not None and dim != self._dim:
                batch[dim] = dim - (drops_dims and dim > self._dim)
                shape[batch[dim]] = size
        sharded = [None if dim is None else batch.get(dim) for dim in self._sharded]
        return from_parts(local, self._mesh, placements_of(sharded), shape)
