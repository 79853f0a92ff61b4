"""A batching rule for every op: one call of the op serves all the samples.

The op's fake kernel first sees one sample. That raises the errors of an unmapped call, which the
extra dim could otherwise hide, and gives the shape and dtype of each result.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map

from torch_selectops import _fakes as _fakes
from torch_selectops import _sortedness as _sortedness
from torch_selectops._autocast import PROMOTIONS
from torch_selectops._library import FAKES, register_vmap


class _Call:
    """The arguments of a mapped call, by name, which a rule rewrites for the whole batch."""

    def __init__(self, op: Any, size: int, dims: tuple[Any, ...], values: tuple[Any, ...]) -> None:
        names = [argument.name for argument in op._schema.arguments]
        self.op = op
        self.size = size
        self.dims = dict(zip(names, dims, strict=False))  # trailing defaults are left out
        self.arguments = dict(zip(names, values, strict=False))

    def is_mapped(self, name: str) -> bool:
        return self.dims.get(name) is not None

    def stacked(self, name: str) -> Any:
        """The argument with the samples along a new first dim. An unmapped one is expanded."""
        return _each_tensor(self._stack, self.arguments.get(name), self.dims.get(name))

    def _stack(self, tensor: Tensor, dim: int | None) -> Tensor:
        return tensor.expand(self.size, *tensor.shape) if dim is None else tensor.movedim(dim, 0)

    def broadcasting(self, name: str, dims: int) -> Any:
        """As `stacked`, for an argument that broadcasts to a stacked tensor with `dims` dims."""
        if not self.is_mapped(name):
            return self.arguments.get(name)
        tensor = self.stacked(name)
        return tensor.view(self.size, *[1] * (dims - tensor.dim()), *tensor.shape[1:])

    def run(self, /, **changes: Any) -> Any:
        """Calls the op on `changes` and the other arguments, stacked. None means the default."""
        others = {name: self.stacked(name) for name in self.arguments if name not in changes}
        given = {name: value for name, value in changes.items() if value is not None}
        return self.op(**others, **given)


def _each_tensor(function: Callable[[Tensor, Any], Tensor], argument: Any, dim: Any) -> Any:
    if isinstance(argument, list):
        return [function(*pair) for pair in zip(argument, dim, strict=True)]
    return function(argument, dim) if isinstance(argument, Tensor) else argument


def _one_sample(tensor: Tensor, dim: int | None) -> Tensor:
    shape = [size for axis, size in enumerate(tensor.shape) if axis != dim]
    return torch.empty(shape, dtype=tensor.dtype, device="meta")


def _one_row_each(stacked: Tensor) -> Tensor:
    return stacked.unsqueeze(-1).flatten(1)


def _past_the_samples(dim: int) -> int:
    return dim + 1 if dim >= 0 else dim


def _rows(call: _Call) -> Any:
    """For an op whose leading dims are a batch already."""
    return call.run()


def _topk(call: _Call) -> Any:
    input = call.stacked("self")
    if input.dim() == 1:
        return call.run(self=input.unsqueeze(1), k=1, dim=1)
    dim = _past_the_samples(call.arguments.get("dim", -1))
    return call.run(dim=dim, ids=call.broadcasting("ids", input.dim()))


def _reduction(call: _Call) -> Any:
    input, dim = call.stacked("self"), call.arguments.get("dim")
    if dim is None or input.dim() == 1:
        return call.run(self=_one_row_each(input), dim=1)
    return call.run(dim=_past_the_samples(dim))


def _isin_sorted(call: _Call) -> Any:
    keys = call.stacked("keys")
    if keys.dim() > 2:
        return call.run()
    if call.is_mapped("keys") or call.is_mapped("lengths"):
        return call.run(elements=_one_row_each(call.stacked("elements")))
    return call.run(keys=call.arguments["keys"], lengths=call.arguments.get("lengths"))


def _thresholds(call: _Call) -> Any:
    dims = call.stacked("self").dim()
    names = [name for name in ("threshold", "low", "high") if name in call.arguments]
    return call.run(**{name: call.broadcasting(name, dims) for name in names})


class _Segments:
    """The samples of a segmented op, end to end as one input.

    Each sample gains a segment, from its last offset to the first of the next sample.
    """

    def __init__(self, call: _Call) -> None:
        self.input: Tensor = call.stacked("self")
        length = self.input.size(1)
        self.offsets: Tensor = call.stacked("offsets").long().clamp(0, length)
        self.starts = torch.arange(call.size, device=self.offsets.device).unsqueeze(1) * length
        joined = (self.offsets + self.starts).flatten()
        end = joined.new_full((1,), call.size * length)
        self.arguments = {"self": self.input.flatten(), "offsets": torch.cat([joined, end])}


def _segment_topk(call: _Call) -> Any:
    segments, ids = _Segments(call), call.stacked("ids")
    ids = None if ids is None else ids.flatten()
    results = call.run(**segments.arguments, ids=ids, index_dtype=None)
    values, indices = (result.unflatten(0, segments.offsets.shape)[:, :-1] for result in results)
    if ids is None:
        indices = (indices - segments.starts.unsqueeze(1)).clamp(min=-1)
    return values.contiguous(), indices.contiguous()


_SIGNED = {torch.uint16: torch.int16, torch.uint32: torch.int32, torch.uint64: torch.int64}


def _segment_sort(call: _Call) -> Any:
    segments = _Segments(call)
    input, offsets = segments.input, segments.offsets
    results = call.run(**segments.arguments, index_dtype=None)
    values, indices = (result.view(input.shape) for result in results)
    # The added segments were sorted too, but their elements must stay where they were.
    places = torch.arange(input.size(1), device=input.device)
    inside = (places >= offsets[:, :1]) & (places < offsets[:, -1:])
    dtype = _SIGNED.get(input.dtype, input.dtype)  # which `where` has on every device
    values = torch.where(inside, values.to(dtype), input.to(dtype))
    return values.contiguous(), torch.where(inside, indices - segments.starts, places).contiguous()


_RULES: dict[str, Callable[[_Call], Any]] = {
    **dict.fromkeys(("topk", "topk_values", "argtopk"), _topk),
    **dict.fromkeys(("max", "min", "amax", "amin", "argmax", "argmin"), _reduction),
    **dict.fromkeys(("compact_if", "partition_if", "partition_three_way"), _thresholds),
    "isin_sorted": _isin_sorted,
    "segment_topk": _segment_topk,
    "segment_sort": _segment_sort,
}


def _batched(name: str, info: Any, dims: tuple[Any, ...], *values: Any) -> tuple[Any, int | None]:
    def like(result: Tensor, sample: Tensor) -> Tensor:
        return result.view(info.batch_size, *sample.shape).to(sample.dtype)

    if name in PROMOTIONS:  # vmap sees a call before autocast does
        values = PROMOTIONS[name](values, dims)
    samples = FAKES[name](*map(partial(_each_tensor, _one_sample), values, dims))
    call = _Call(getattr(torch.ops.selectops, name).default, info.batch_size, dims, values)
    results = _RULES.get(name, _rows)(call)
    return (None, None) if samples is None else (tree_map(like, results, samples), 0)


for _name in FAKES:
    register_vmap(_name, partial(_batched, _name))
