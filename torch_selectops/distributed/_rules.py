"""How every op runs on DTensors: each rank does its own rows.

A batch dim that is sharded stays so, and nothing is sent. Any other dim is gathered first. These
are dispatch rules because DTensor's own sharding rules cannot describe a list among the results.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.distributed.tensor import DTensor, Replicate
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

from torch_selectops import _fakes as _fakes
from torch_selectops import _sortedness as _sortedness
from torch_selectops._checks import fail
from torch_selectops._dtensor import from_parts
from torch_selectops._library import FAKES
from torch_selectops.distributed._meshes import local_part, placements_of, sharded_dims

_BROADCAST = ("ids", "threshold", "low", "high")


class _Batch:
    """The batch dims of a call, numbered as in its first argument, and where others have them."""

    def __init__(self, name: str, arguments: dict[str, Any]) -> None:
        self._first = first = next(iter(arguments.values()))
        self._shared: tuple[str, ...] = ()
        self._along = None
        if name.startswith("_") or "offsets" in arguments or arguments.get("dim", 0) is None:
            self.dims = []
        elif "dim" in arguments:
            self._along = arguments["dim"] % max(first.dim(), 1)
            self.dims = [dim for dim in range(first.dim()) if dim != self._along]
        elif name == "isin_sorted" and arguments["keys"].dim() == 1:
            self.dims, self._shared = list(range(first.dim())), ("keys", "lengths")
        else:
            self.dims = list(range(arguments.get("mask", first).dim() - 1))

    def places(self, argument: str, tensor: Tensor) -> dict[int | None, int]:
        """From a batch dim to the same dim of an argument or result, unless that lacks it."""
        if not self.dims or argument in self._shared:
            return {}
        missing = self._first.dim() - tensor.dim()
        if argument in _BROADCAST:
            aligned = (dim for dim in self.dims if dim >= missing)
            return {
                dim: dim - missing
                for dim in aligned
                if tensor.size(dim - missing) == self._first.size(dim)
            }
        if self._along is not None and missing == 1:
            return {dim: dim - (dim > self._along) for dim in self.dims}
        return {dim: dim for dim in self.dims}


def _on_meta(tensor: Tensor) -> Tensor:
    return torch.empty(tensor.shape, dtype=tensor.dtype, device="meta")


def _on_mesh(name: str, argument: str, mesh: Any, tensor: Tensor) -> DTensor:
    if not isinstance(tensor, DTensor):
        if tensor.dim() > 0:
            fail(name, f"{argument} is a plain tensor, but beside a DTensor must be one, or 0-dim")
        return DTensor.from_local(tensor, mesh, [Replicate()] * mesh.ndim)
    if tensor.device_mesh != mesh:
        fail(name, f"{argument} is on {tensor.device_mesh}, but must be on {mesh}, as the others")
    return tensor


def _each_tensor(function: Callable[[str, Any], Any], arguments: dict[str, Any]) -> dict[str, Any]:
    return {
        name: tree_map_only(Tensor, partial(function, name), value)
        for name, value in arguments.items()
    }


def _run(
    name: str, _class: type, op: Any, _types: Any, args: Any, kwargs: dict[str, Any] | None
) -> Any:
    given = {each.name: value for each, value in zip(op._schema.arguments, args, strict=False)}
    given |= kwargs or {}
    arguments = {
        each.name: given.get(each.name, each.default_value) for each in op._schema.arguments
    }
    # On whole shapes, so that every rank raises alike.
    wholes = FAKES[name](*tree_map_only(Tensor, _on_meta, [*arguments.values()]))
    mesh = next(leaf.device_mesh for leaf in tree_leaves(given) if isinstance(leaf, DTensor))
    arguments = _each_tensor(lambda argument, x: _on_mesh(name, argument, mesh, x), arguments)
    batch = _Batch(name, arguments)

    # Each dim of the mesh shards the batch dim that it does in the first argument that has one.
    sharded: list[int | None] = [None] * mesh.ndim

    def adopt(argument: str, tensor: DTensor) -> None:
        batch_dim = {place: dim for dim, place in batch.places(argument, tensor).items()}
        for mesh_dim, place in enumerate(sharded_dims(tensor)):
            if sharded[mesh_dim] is None and place is not None:
                sharded[mesh_dim] = batch_dim.get(place)

    def sharded_in(argument: str, tensor: Tensor) -> list[int | None]:
        places = batch.places(argument, tensor)
        return [places.get(dim) for dim in sharded]

    def joined(part: Tensor, whole: Tensor) -> Tensor:
        return from_parts(part, mesh, placements_of(sharded_in("result", whole)), whole.shape)

    _each_tensor(adopt, arguments)
    if mesh.get_coordinate() is None:  # outside the mesh, results are placeholders
        parts = tree_map_only(Tensor, lambda x: x.new_empty(0, device=mesh.device_type), wholes)
    else:
        with torch.no_grad():
            local = _each_tensor(lambda key, x: local_part(x, sharded_in(key, x)), arguments)
        parts = op(*local.values())
    return None if wholes is None else tree_map(joined, parts, wholes)


_registrations = torch.library.Library("selectops", "FRAGMENT")
for _name in FAKES:
    torch.library.register_torch_dispatch(
        f"selectops::{_name}", DTensor, partial(_run, _name), lib=_registrations
    )
