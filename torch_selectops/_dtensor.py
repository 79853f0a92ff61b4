"""What the functions need to know of DTensor, without importing it."""

import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

DTENSOR_MODULE = "torch.distributed.tensor"


def is_dtensor(tensor: Tensor) -> bool:
    if type(tensor) is Tensor or DTENSOR_MODULE not in sys.modules:
        return False
    return isinstance(tensor, sys.modules[DTENSOR_MODULE].DTensor)


def from_parts(local: Tensor, mesh: Any, placements: Sequence[Any], shape: Sequence[int]) -> Tensor:
    """The contiguous DTensor of which `local` is this rank's part."""
    strides = [math.prod([max(n, 1) for n in shape[dim + 1 :]]) for dim in range(len(shape))]
    whole: Tensor = sys.modules[DTENSOR_MODULE].DTensor.from_local(
        local, mesh, placements, shape=torch.Size(shape), stride=tuple(strides)
    )
    return whole


def on_each_rank(gather: Callable[..., Tensor], source: Any, positions: Any, **rest: Any) -> Tensor:
    """Runs a gather on this rank's rows. The ops leave only batch dims of `positions` sharded."""
    mesh, placements = positions.device_mesh, positions.placements
    rows = source.redistribute(mesh, placements).to_local()
    local = gather(source=rows, positions=positions.to_local(), **rest)
    return from_parts(local, mesh, placements, positions.shape + source.shape[positions.dim() :])


def unsharded(tensor: Any) -> Tensor:
    """To read on the host: `item` of a reduced DTensor may give only this rank's share."""
    whole: Tensor = tensor.full_tensor() if is_dtensor(tensor) else tensor
    return whole
