"""Candidates: the best of some shards, as values and indices along the last dim.

They are kept by rising index, and ranks hold rising parts of a row. So the ranks' candidates, side
by side, are in the row's own order, and a top-k of them breaks ties as a top-k of the row would.

Padding is known by a negative index. No value could mark it, as real data may hold any.
"""

import math

import torch
import torch.distributed as dist
from torch import Tensor

from torch_selectops import _library as _library  # defines the ops
from torch_selectops._results import ValuesIndices
from torch_selectops._trimming import contiguous

_ops = torch.ops.selectops
_WORDS = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
_PADDING = -(2**62)  # still negative when a shard's start is added


def _words(tensor: Tensor) -> Tensor:
    """As signed integers, which every kernel takes and no copy alters."""
    return tensor.view(_WORDS[tensor.element_size()])


def padded(candidates: ValuesIndices, slots: int) -> ValuesIndices:
    values, indices = candidates
    missing = (0, slots - values.size(-1))
    if missing[1] == 0:
        return candidates
    values = torch.nn.functional.pad(_words(values), missing).view(values.dtype)
    return ValuesIndices(values, torch.nn.functional.pad(indices, missing, value=_PADDING))


def all_gather(tensors: list[Tensor], group: "dist.ProcessGroup | None") -> list[Tensor]:
    """Every rank's copy of each contiguous tensor, along a new first dim, by one collective.

    They travel as bytes, since Gloo and NCCL each lack some dtypes. The widest must come first.
    """
    ranks, sizes = dist.get_world_size(group), [tensor.nbytes for tensor in tensors]
    if sum(sizes) == 0:
        return [tensor.new_empty(ranks, *tensor.shape) for tensor in tensors]
    parts = [tensor.view(-1).view(torch.uint8) for tensor in tensors]
    if filler := -sum(sizes) % tensors[0].element_size():  # aligns the next rank's message
        parts.append(parts[0].new_zeros(filler))
    message = torch.cat(parts)
    messages = message.new_empty(ranks, len(message))
    dist.all_gather_into_tensor(messages.view(-1), message, group)
    return [
        part.view(tensor.dtype).view(ranks, *tensor.shape)
        for part, tensor in zip(messages.split([*sizes, filler], 1), tensors, strict=False)
    ]


def _side_by_side(gathered: Tensor) -> Tensor:
    ranks, *batch, slots = gathered.shape
    return _words(gathered).movedim(0, -2).reshape(*batch, ranks * slots).view(gathered.dtype)


def best_of(
    values: Tensor, indices: Tensor, k: int, largest: bool, sorted: bool, has_padding: bool
) -> ValuesIndices:
    """The k best of the candidates that `all_gather` brought."""
    values, indices, lengths = _side_by_side(values), _side_by_side(indices), None
    if has_padding:
        is_real = indices >= 0
        values, lengths = _ops.compact(values, is_real)
        indices, _ = _ops.compact(indices, is_real)
    return ValuesIndices(*_ops.topk(values, k, -1, largest, sorted, lengths, indices))


def in_index_order(values: Tensor, indices: Tensor) -> tuple[Tensor, Tensor]:
    """For one gathered candidate per rank, where the ranks' parts of the row are interleaved."""
    indices, order = _ops.topk(indices, len(indices), 0, False)
    return _words(values).gather(0, order).view(values.dtype), indices


def shaped(winners: Tensor, dims: int, dim: int | None, drops_dims: bool) -> Tensor:
    """As the result for an input with `dims` dims. A `dim` of None stands for all of them."""
    if drops_dims:
        return winners.squeeze(-1)
    if dim is None:
        return winners.view([1] * dims)
    return contiguous(winners.movedim(-1, dim))


def message_bytes(candidates: ValuesIndices, slots: int) -> int:
    rows = math.prod(candidates.values.shape[:-1])
    return rows * slots * sum(part.element_size() for part in candidates)
