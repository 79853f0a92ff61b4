"""What `trim=True` does, for every op that returns a fixed capacity and a count."""

from typing import cast

import torch
from torch import Tensor
from torch._C import _functorch as functorch

from torch_selectops._checks import fail
from torch_selectops._dtensor import unsharded
from torch_selectops._gradients import is_recorded_or_transformed


def needs_padding(keys: Tensor, trim: bool) -> bool:
    """The op's `pad` for these rows. Trimming a single row cuts off all of its padding."""
    if not trim or not isinstance(keys, Tensor):  # the op refuses what is no tensor
        return True
    if not torch.jit.is_scripting():  # what is recorded now may be given more rows later
        if torch.compiler.is_compiling():
            return keys.dim() > 1
        if torch._C._is_tracing():
            return True
    rows = 1
    for dim in range(keys.dim() - 1):
        rows *= keys.size(dim)
    return rows != 1


def _is_mapped(tensor: Tensor) -> bool:
    if torch.compiler.is_dynamo_compiling():  # which cannot unwrap a tensor
        return functorch.is_batchedtensor(tensor)
    while functorch.is_functorch_wrapped_tensor(tensor):
        if functorch.is_batchedtensor(tensor):
            return True
        tensor = functorch.get_unwrapped(tensor)
    return False


def _is_captured(tensor: Tensor) -> bool:
    is_real = tensor.is_cuda and type(tensor) is Tensor and not torch.compiler.is_compiling()
    return is_real and torch.cuda.is_current_stream_capturing()


def _require_readable(op: str, count: Tensor) -> None:
    if count.is_meta:
        where = "on the meta device"
    elif _is_mapped(count):
        where = "under vmap"
    elif _is_captured(count):
        where = "while a CUDA graph is captured"
    else:
        return
    fail(op, f"trim is True, but must be False {where}, where no size can depend on the data")


def _copy(part: Tensor) -> Tensor:
    # torch copies every true byte as 1. Its compilers and transforms cannot view a bool as a byte.
    if not torch.jit.is_scripting():  # noqa: SIM102  TorchScript skips only a whole branch
        if part.dtype == torch.bool and not is_recorded_or_transformed():
            return _copy(part.view(torch.uint8)).view(torch.bool)
    return part.clone(memory_format=torch.contiguous_format)


def contiguous(part: Tensor) -> Tensor:
    """As `Tensor.contiguous`, but keeps the bytes of bools where it can."""
    if part.dtype == torch.bool and not is_recorded_or_transformed() and not part.is_contiguous():
        return _copy(part)
    return part.contiguous()


def _cut(result: Tensor, dim: int, width: int) -> Tensor:
    capacity = result.size(dim)
    if width == capacity:
        return result
    part = result.narrow(dim, 0, width)
    # A view spares a copy, but keeps the whole buffer alive.
    return part if 2 * width >= capacity and part.is_contiguous() else _copy(part)


def _cut_to_symbol(result: Tensor, dim: int, width: int) -> Tensor:
    """Nothing may branch on a size that a recorded program reads from a tensor."""
    torch._check(width >= 0)
    torch._check(width <= result.size(dim))
    return _copy(result.narrow(dim, 0, width))


def _largest(count: Tensor) -> Tensor:
    if count.dim() == 0:
        return count
    return count.max() if count.numel() > 0 else count.new_zeros(())


@torch.jit.script_if_tracing  # or a trace would keep the example's width
def trimmed(op: str, results: list[Tensor], count: Tensor) -> list[Tensor]:
    """Cuts the dim that follows those of `count` to its largest entry. Waits for the device."""
    dim = count.dim()
    if torch.jit.is_scripting():
        width = int(_largest(count))
    else:
        _require_readable(op, count)
        width = cast(int, _largest(unsharded(count)).item())
        if torch.compiler.is_compiling() or not isinstance(width, int):
            return [_cut_to_symbol(result, dim, width) for result in results]
    return [_cut(result, dim, width) for result in results]
