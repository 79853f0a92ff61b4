"""Gradients by gathering.

The ops register no derivative. When one may be needed, a function takes only the positions from
its op and gathers the values from the input, which every one of torch's transforms understands.
"""

import torch
from torch import Tensor
from torch._C import _functorch as functorch
from torch._C._functorch import CInterpreter, peek_interpreter_stack
from torch.autograd import forward_ad

from torch_selectops._dtensor import is_dtensor, on_each_rank

_MAKE_FX_MODE = torch._C._TorchDispatchModeKey.PROXY
_unsafe_view = torch.ops.aten._unsafe_view.default


def _is_differentiated_or_recorded() -> bool:
    """Whether there may be dual tensors, or a program is recorded that may be trained later."""
    if forward_ad._current_level >= 0:
        return True
    if torch.compiler.is_dynamo_compiling():
        # torch.compile recompiles when `requires_grad` changes, so only export counts. Older
        # versions of Dynamo take is_exporting() to be true for both, but have a flag that is right.
        return bool(getattr(torch.compiler, "_is_exporting_flag", torch.compiler.is_exporting()))
    if torch._C._is_tracing() or torch.compiler.is_exporting():
        return True
    has_modes = torch._C._len_torch_dispatch_stack() > 0  # a third of the cost of asking for one
    return has_modes and torch._C._get_dispatch_mode(_MAKE_FX_MODE) is not None


def _is_in_functorch() -> bool:
    return isinstance(peek_interpreter_stack(), CInterpreter)  # a test that Dynamo folds away


def is_recorded_or_transformed() -> bool:
    """Whether this call is anything but plain eager code."""
    return torch.compiler.is_compiling() or _is_in_functorch() or _is_differentiated_or_recorded()


def _functorch_may_differentiate(inputs: list[Tensor]) -> bool:
    """vmap takes no derivative itself, but its wrappers hide `requires_grad`."""
    if torch.compiler.is_dynamo_compiling():  # which cannot look inside them
        return True
    if any(
        level.key() != functorch.TransformType.Vmap for level in functorch.get_interpreter_stack()
    ):
        return True
    for input in inputs:
        while functorch.is_batchedtensor(input):
            input = functorch.get_unwrapped(input)
        if input.requires_grad and torch.is_grad_enabled():
            return True
    return False


def _may_hide_gradient(inputs: list[Tensor]) -> bool:
    """Whether a derivative may be taken of one of these, though none says `requires_grad`."""
    if _is_differentiated_or_recorded() or (
        _is_in_functorch() and _functorch_may_differentiate(inputs)
    ):
        return any(input.is_floating_point() or input.is_complex() for input in inputs)
    return False


def may_need_gradient(inputs: list[Tensor]) -> bool:
    if torch.jit.is_scripting():
        for input in inputs:  # noqa: SIM110  TorchScript has no generators
            if input.requires_grad and torch.is_grad_enabled():
                return True
        return False
    else:  # TorchScript skips only a branch that it can see is dead
        for input in inputs:  # one that is no tensor is left for the op to refuse
            if getattr(input, "requires_grad", False) and torch.is_grad_enabled():
                return True
        return _may_hide_gradient(inputs)


def joined(parts: list[Tensor], dim: int) -> Tensor:
    """As `torch.cat`, which under CPU autocast refuses narrow floats other than autocast's."""
    if not torch.jit.is_scripting():  # noqa: SIM102  TorchScript skips only a whole branch
        if torch.is_autocast_enabled("cpu"):
            with torch.autocast("cpu", enabled=False):
                return torch.cat(parts, dim)
    return torch.cat(parts, dim)


def _unversioned(source: Tensor) -> Tensor:
    """An alias that may be saved for the backward pass, though `source` is then written in place.

    `Tensor.gather` saves its input for the shape alone. Models rely on `torch.topk` not doing so.
    """
    is_recorded = torch.compiler.is_compiling() or torch._C._is_tracing()
    if is_recorded or type(source) not in (Tensor, torch.nn.Parameter):
        return source
    alias: Tensor = _unsafe_view(source, source.shape)
    return alias


def _gather_by_indexing(source: Tensor, dim: int, positions: Tensor) -> Tensor:
    """Dims of `source` past those of `positions` move whole."""
    if not torch.jit.is_scripting():  # noqa: SIM102
        if is_dtensor(source):
            return on_each_rank(_gather_by_indexing, source, positions, dim=dim)
    dims = positions.dim()
    index: list[Tensor | None] = []
    for axis in range(dims):
        if axis == dim % dims:
            index.append(positions.long())
        else:
            every = torch.arange(source.size(axis), device=source.device)
            index.append(every.view([-1] + [1] * (dims - 1 - axis)))
    picked: Tensor = torch.ops.aten.index(source, index)
    return picked.contiguous()


def gather(source: Tensor, dim: int, positions: Tensor) -> Tensor:
    """As `Tensor.gather`, which on the CPU passes 16-bit floats through float32 and alters NaNs."""
    if not torch.jit.is_scripting():  # noqa: SIM102
        if is_dtensor(source):
            return on_each_rank(gather, source, positions, dim=dim)
    if source.dim() == 0:
        return source.clone()
    if source.is_cpu and source.dtype in (torch.float16, torch.bfloat16):
        return _gather_by_indexing(source, dim, positions)
    if not torch.jit.is_scripting():
        source = _unversioned(source)
    return source.gather(dim, positions.long())


def gather_records(source: Tensor, positions: Tensor) -> Tensor:
    """Gathers along the last dim of `positions`. Any further dims of `source` move whole."""
    dim = positions.dim() - 1
    # `Tensor.gather` lacks the 8-bit floats and complex32.
    if source.dim() > positions.dim() or source.element_size() < (8 if source.is_complex() else 2):
        return _gather_by_indexing(source, dim, positions)
    return gather(source, dim, positions)


def gather_kept(source: Tensor, positions: Tensor, padded: bool) -> Tensor:
    """As `gather_records`, but if `padded`, position -1 gives zero. No row may have grown."""
    if not torch.jit.is_scripting():  # noqa: SIM102
        if is_dtensor(source):
            return on_each_rank(gather_kept, source, positions, padded=padded)
    if not padded:
        return gather_records(source, positions)
    # Padding reads its own place. If all of it read one, the backward pass would queue up there.
    is_kept = positions >= 0
    places = torch.arange(positions.size(-1), device=positions.device)
    records = gather_records(source, torch.where(is_kept, positions, places))
    for _ in range(source.dim() - positions.dim()):
        is_kept = is_kept.unsqueeze(-1)
    return torch.where(is_kept, records, records.new_zeros(()))


@torch.jit.script_if_tracing
def _never_empty(source: Tensor, dim: int) -> Tensor:
    """Gives an empty dim one element. A trace keeps the branch."""
    if source.size(dim) == 0:
        return source.sum(dim, keepdim=True, dtype=source.dtype)
    return source


def gather_padded(source: Tensor, dim: int, positions: Tensor) -> Tensor:
    """As `gather`, but position -1 is allowed, and the caller must overwrite what it gives."""
    return gather(_never_empty(source, dim), dim, positions.clamp(min=0))


def gather_reduced(source: Tensor, dim: int | None, keepdim: bool, positions: Tensor) -> Tensor:
    """The values at the positions that a reduction gave."""
    if dim is None or source.dim() == 0:
        return gather(source.reshape(-1), 0, positions.reshape(1)).view_as(positions)
    if keepdim:
        return gather(source, dim, positions)
    return gather(source, dim, positions.unsqueeze(dim)).squeeze(dim)
