"""The largest or smallest element of each row. In all six, the first NaN wins, as in torch."""

import torch
from torch import Tensor

from torch_selectops._gradients import gather_reduced, may_need_gradient
from torch_selectops._results import ValuesIndices


def max(
    input: Tensor, dim: int, keepdim: bool = False, index_dtype: torch.dtype | None = None
) -> ValuesIndices:
    """Returns the largest element along ``dim`` and its position, from one read of ``input``.

    The first NaN wins, or else the first of the largest elements. It receives the whole gradient.

    Args:
        input: A floating-point, integer or bool tensor, with any strides.
        dim: The dim to reduce.
        keepdim: Whether ``dim`` stays, with size 1.
        index_dtype: ``torch.int64`` (the default) or ``torch.int32``.

    Returns:
        ``(values, indices)``, as new contiguous tensors.

    Raises:
        IndexError: ``dim`` is out of range, or empty.
        RuntimeError: Any other argument is invalid.

    Example:
        >>> max(torch.tensor([[1, 5, 5], [8, 2, 3]]), 1)
        ValuesIndices(values=tensor([5, 8]), indices=tensor([1, 0]))
    """
    values, indices = torch.ops.selectops.max(input, dim, keepdim, index_dtype)
    if may_need_gradient([input]):
        values = gather_reduced(input, dim, keepdim, indices)
    return ValuesIndices(values, indices)


def min(
    input: Tensor, dim: int, keepdim: bool = False, index_dtype: torch.dtype | None = None
) -> ValuesIndices:
    """Returns the smallest element along ``dim`` and its position. Arguments are as in :func:`max`.

    The first NaN wins here too, whereas :func:`topk` ranks NaN last among the smallest.
    """
    values, indices = torch.ops.selectops.min(input, dim, keepdim, index_dtype)
    if may_need_gradient([input]):
        values = gather_reduced(input, dim, keepdim, indices)
    return ValuesIndices(values, indices)


def argmax(
    input: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    index_dtype: torch.dtype | None = None,
) -> Tensor:
    """Returns the ``indices`` of :func:`max`. ``dim=None`` reduces the flattened tensor."""
    indices: Tensor = torch.ops.selectops.argmax(input, dim, keepdim, index_dtype)
    return indices


def argmin(
    input: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    index_dtype: torch.dtype | None = None,
) -> Tensor:
    """Returns the ``indices`` of :func:`min`. ``dim=None`` reduces the flattened tensor."""
    indices: Tensor = torch.ops.selectops.argmin(input, dim, keepdim, index_dtype)
    return indices


def amax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """Returns the ``values`` of :func:`max`. ``dim=None`` reduces the flattened tensor.

    The first of several tied elements receives the whole gradient, which ``torch.amax`` shares out.
    """
    if may_need_gradient([input]):
        return gather_reduced(input, dim, keepdim, argmax(input, dim, keepdim))
    values: Tensor = torch.ops.selectops.amax(input, dim, keepdim)
    return values


def amin(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """Returns the ``values`` of :func:`min`. ``dim=None`` reduces the flattened tensor.

    The first of several tied elements receives the whole gradient, which ``torch.amin`` shares out.
    """
    if may_need_gradient([input]):
        return gather_reduced(input, dim, keepdim, argmin(input, dim, keepdim))
    values: Tensor = torch.ops.selectops.amin(input, dim, keepdim)
    return values
