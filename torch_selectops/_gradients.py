"""Gradients by gathering.

The ops register no derivative. When one may be needed, a function takes only the positions from
its op and gathers the values from the input, which every one of torch's transforms understands.
"""

import torch
from torch import Tensor
from torch.autograd import forward_ad


def _is_transformed() -> bool:
    """Whether a derivative may be taken of a tensor that does not say `requires_grad`.

    That is so of a dual tensor, of a tensor that vmap has wrapped, and of an example from which a
    program is recorded, to be trained later.
    """
    if forward_ad._current_level >= 0 or torch._C._are_functorch_transforms_active():
        return True
    if torch.compiler.is_dynamo_compiling():
        return torch.compiler.is_exporting()  # torch.compile recompiles for `requires_grad`
    return (
        torch._C._is_tracing()
        or torch.compiler.is_exporting()
        or torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.PROXY) is not None
    )


def may_need_gradient(input: Tensor) -> bool:
    if input.requires_grad and torch.is_grad_enabled():
        return True
    if torch.jit.is_scripting():
        return False
    else:  # TorchScript skips only a branch that it can see is dead
        return _is_transformed() and input.is_floating_point()


def gather(source: Tensor, dim: int, positions: Tensor) -> Tensor:
    return source.gather(dim, positions.long())


@torch.jit.script_if_tracing
def gather_padded(source: Tensor, dim: int, positions: Tensor) -> Tensor:
    """As `gather`, but position -1 is allowed, and the caller must overwrite what it gives."""
    if source.size(dim) == 0:
        source = source.sum(dim, keepdim=True, dtype=source.dtype)
    return gather(source, dim, positions.clamp(min=0))


def gather_reduced(source: Tensor, dim: int | None, keepdim: bool, positions: Tensor) -> Tensor:
    """The values at the positions that a reduction gave."""
    if dim is None or source.dim() == 0:
        return gather(source.reshape(-1), 0, positions.reshape(1)).view_as(positions)
    if keepdim:
        return gather(source, dim, positions)
    return gather(source, dim, positions.unsqueeze(dim)).squeeze(dim)
