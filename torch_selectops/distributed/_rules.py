"""How every op runs on DTensors: each rank does its own rows.

A batch dim that is sharded stays so, and nothing is sent. Any other dim is gathered first. These
are dispatch rules because DTensor's own sharding rules cannot describe a list among the results.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor import DTensor, Placement
from torch.utils._pytree import tree_leaves

from torch_selectops import _fakes as _fakes
from torch_selectops import _sortedness as _sortedness
from torch_selectops._checks import fail
from torch_selectops._dtensor import from_parts
from torch_selectops._library import FAKES
from torch_selectops.distributed._meshes import local_part, placements_of, sharded_dims

_BROADCAST = ("ids", "threshold", "low", "high")


@dataclass(frozen=True)
class _Outline:
    """All that a plan depends on in a tensor. A plain tensor has no mesh."""

    shape: torch.Size
    dtype: torch.dtype
    mesh: DeviceMesh | None = None
    placements: tuple[Placement, ...] = ()

    @staticmethod
    def of(x: Tensor) -> "_Outline":
        if isinstance(x, DTensor):
            return _Outline(x.shape, x.dtype, x.device_mesh, tuple(x.placements))
        return _Outline(x.shape, x.dtype)

    def on_meta(self) -> Tensor:
        return torch.empty(self.shape, dtype=self.dtype, device="meta")


class _Batch:
    """The batch dims of a call, numbered as in its first argument, and where others have them."""

    def __init__(self, name: str, arguments: dict[str, Any]) -> None:
        self._dims: list[int] = []
        self._along: int | None = None
        self._shared: tuple[str, ...] = ()
        if name.startswith("_") or "offsets" in arguments or arguments.get("dim", 0) is None:
            return
        self._shape = shape = next(iter(arguments.values())).shape
        if "dim" in arguments:
            self._along = arguments["dim"] % max(len(shape), 1)
            self._dims = [dim for dim in range(len(shape)) if dim != self._along]
        elif name == "isin_sorted" and len(arguments["keys"].shape) == 1:
            self._dims, self._shared = list(range(len(shape))), ("keys", "lengths")
        else:
            self._dims = list(
                range(len(arguments["mask"].shape if "mask" in arguments else shape) - 1)
            )

    def places(self, argument: str, shape: torch.Size) -> dict[int | None, int]:
        """From a batch dim to the same dim of an argument or result, unless that lacks it."""
        if not self._dims or argument in self._shared:
            return {}
        missing = len(self._shape) - len(shape)
        if argument in _BROADCAST:
            aligned = (dim for dim in self._dims if dim >= missing)
            return {
                dim: dim - missing for dim in aligned if shape[dim - missing] == self._shape[dim]
            }
        if self._along is not None and missing == 1:
            return {dim: dim - (dim > self._along) for dim in self._dims}
        return {dim: dim for dim in self._dims}


class _Plan(NamedTuple):
    """The call's arguments and results, with an outline in place of each tensor."""

    arguments: tuple[Any, ...]
    results: Any


def _each(function: Callable[..., Any], kind: type, tree: Any, *others: Any) -> Any:
    """Maps the leaves of one kind, at a fraction of a pytree's cost."""
    if isinstance(tree, kind):
        return function(tree, *others)
    if not isinstance(tree, (list, tuple)):
        return tree
    branches = zip(tree, *others, strict=False)  # trailing defaults are left out
    return type(tree)([_each(function, kind, *each) for each in branches])


def _common_mesh(name: str, tensors: list[tuple[str, _Outline]]) -> DeviceMesh:
    mesh = next(x.mesh for _, x in tensors if x.mesh is not None)
    for argument, x in tensors:
        if x.mesh is None and x.shape:
            fail(name, f"{argument} is a plain tensor, but beside a DTensor must be one, or 0-dim")
        if x.mesh is not None and x.mesh != mesh:
            fail(name, f"{argument} is on {x.mesh}, but must be on {mesh}, as the others are")
    return mesh


def _plan(name: str, given: tuple[Any, ...]) -> _Plan:
    schema = getattr(torch.ops.selectops, name).default._schema.arguments
    values = (*given, *(each.default_value for each in schema[len(given) :]))
    # On whole shapes, so that every rank raises alike.
    results = _each(_Outline.of, Tensor, FAKES[name](*_each(_Outline.on_meta, _Outline, values)))
    arguments = {each.name: value for each, value in zip(schema, values, strict=True)}
    leaves = ((argument, x) for argument in arguments for x in tree_leaves(arguments[argument]))
    tensors = [(argument, x) for argument, x in leaves if isinstance(x, _Outline)]
    mesh, batch = _common_mesh(name, tensors), _Batch(name, arguments)

    # Each dim of the mesh shards the batch dim that it does in the first argument that has one.
    sharded: list[int | None] = [None] * mesh.ndim
    for argument, x in tensors:
        batch_dims = {place: dim for dim, place in batch.places(argument, x.shape).items()}
        for mesh_dim, place in enumerate(sharded_dims(x.placements)):
            if sharded[mesh_dim] is None and place is not None:
                sharded[mesh_dim] = batch_dims.get(place)

    def placed(argument: str, x: _Outline) -> _Outline:
        places = batch.places(argument, x.shape)
        return _Outline(x.shape, x.dtype, mesh, placements_of([places.get(dim) for dim in sharded]))

    return _Plan(
        tuple(_each(partial(placed, key), _Outline, value) for key, value in arguments.items()),
        _each(partial(placed, "result"), _Outline, results),
    )


_remembered_plan = lru_cache(maxsize=1024)(_plan)


def _part(x: Tensor, wanted: _Outline) -> Tensor:
    return local_part(x, wanted.placements) if isinstance(x, DTensor) else x


def _joined(mesh: DeviceMesh, part: Tensor, whole: _Outline) -> Tensor:
    return from_parts(part, mesh, whole.placements, whole.shape)


def _run(name: str, _class: type, op: Any, _types: Any, args: Any, _kwargs: Any) -> Any:
    """No argument is keyword-only, so the dispatcher passes all of them by position."""
    given = _each(_Outline.of, Tensor, args)
    given = tuple(tuple(each) if isinstance(each, list) else each for each in given)
    try:
        plan = _remembered_plan(name, given)
    except TypeError:  # a symbolic size has no hash
        plan = _plan(name, given)
    # Not the plan's mesh, which is equal but may belong to a group that has been destroyed.
    leaves = (x for each in args for x in (each if isinstance(each, list) else [each]))
    mesh = next(x.device_mesh for x in leaves if isinstance(x, DTensor))
    with torch.no_grad():
        if mesh.get_coordinate() is None:  # outside the mesh, results are placeholders
            parts = _each(lambda x: torch.empty(0, dtype=x.dtype), _Outline, plan.results)
        else:
            parts = op(*_each(_part, Tensor, args, plan.arguments))
        return _each(partial(_joined, mesh), Tensor, parts, plan.results)


_registrations = torch.library.Library("selectops", "FRAGMENT")
for _name in FAKES:
    torch.library.register_torch_dispatch(
        f"selectops::{_name}", DTensor, partial(_run, _name), lib=_registrations
    )
