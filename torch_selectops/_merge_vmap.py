"""The merge ops under vmap, where the mapped dim becomes one more batch dim.

torch's own fallback, a loop, cannot serve an op that takes a list of tensors.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from torch_selectops._checks import fail
from torch_selectops._library import register_vmap


def _mapped_dim_first(argument: Any, dim: Any, size: int) -> Any:
    if isinstance(argument, list):
        return [_mapped_dim_first(*pair, size) for pair in zip(argument, dim, strict=True)]
    if not isinstance(argument, Tensor):
        return argument
    return argument.expand(size, *argument.shape) if dim is None else argument.movedim(dim, 0)


def _batched(op: str, info: Any, dims: tuple[Any, ...], *arguments: Any) -> tuple[Any, int]:
    batched = _mapped_dim_first(list(arguments), dims, info.batch_size)
    for name, keys in zip("ab", batched, strict=False):
        if keys.dim() == 1:  # or the op would merge along the mapped dim
            fail(op, f"{name} has shape [], but must have at least 1 dim")
    return getattr(torch.ops.selectops, op)(*batched), 0


for _name in ("merge", "merge_with_indices", "merge_by_key"):
    register_vmap(_name, partial(_batched, _name))
