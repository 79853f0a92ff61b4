"""The k largest or smallest elements of each row."""

import torch
from torch import Tensor

from torch_selectops import _library as _library  # defines the ops
from torch_selectops._gradients import gather, gather_padded, may_need_gradient
from torch_selectops._results import ValuesIndices
from torch_selectops._tracing import with_traced_size

# Looked up once: the path costs a tenth of a small call.
_topk_op = torch.ops.selectops.topk


def _values_at(input: Tensor, dim: int, positions: Tensor, padded: bool, largest: bool) -> Tensor:
    if not padded:
        return gather(input, dim, positions)
    worst = float("-inf") if largest else float("inf")
    return gather_padded(input, dim, positions).masked_fill(positions < 0, worst)


def _ids_at(ids: Tensor, dim: int, positions: Tensor, padded: bool) -> Tensor:
    if not padded:
        return gather(ids, dim, positions)
    return gather_padded(ids, dim, positions).masked_fill(positions < 0, -1)


def topk(
    input: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    lengths: Tensor | None = None,
    ids: Tensor | None = None,
    index_dtype: torch.dtype | None = None,
    algorithm: str | None = None,
) -> ValuesIndices:
    """Returns the ``k`` best elements along ``dim`` and their indices.

    The result is a stable sort cut at ``k``: NaN is the greatest value, and among equals the lower
    position comes first. Gradients flow to the selected elements.

    Args:
        input: A floating-point, integer or bool tensor, with any strides.
        k: How many to keep, from 0 to ``input.size(dim)``, or more when ``lengths`` is given.
        dim: The dim to select along.
        largest: Whether the best are the largest, rather than the smallest.
        sorted: Whether to return the best first, rather than by rising position.
        lengths: How many leading elements of each row count: int32 or int64, with the shape of
            ``input`` without ``dim``, and clamped to ``[0, input.size(dim)]``. Unused slots come
            last, with index -1 and the worst value of the dtype.
        ids: What to report in place of positions: int32 or int64, broadcast to ``input``. Ties
            still go by position.
        index_dtype: ``torch.int64`` (the default) or ``torch.int32``. With ``ids``, their dtype.
        algorithm: One of :func:`algorithms`, to force it. The result does not depend on it.

    Returns:
        ``(values, indices)``: new contiguous tensors, shaped as ``input`` with ``k`` along ``dim``.

    Raises:
        IndexError: ``dim`` is out of range.
        RuntimeError: Any other argument is invalid, or ``algorithm`` cannot serve the call.

    Example:
        >>> topk(torch.tensor([1.0, 7.0, 3.0, 7.0]), 3)
        ValuesIndices(values=tensor([7., 7., 3.]), indices=tensor([1, 3, 2]))
    """
    if isinstance(k, Tensor) and torch.jit.is_tracing():
        return with_traced_size(topk, "k", locals())
    if not may_need_gradient([input]):
        # Each argument passed costs host time, so the four that are rarely given are left out.
        if lengths is None and ids is None and index_dtype is None and algorithm is None:
            values, indices = _topk_op(input, k, dim, largest, sorted)
        else:
            values, indices = _topk_op(
                input, k, dim, largest, sorted, lengths, ids, index_dtype, algorithm
            )
        return ValuesIndices(values, indices)

    padded = lengths is not None
    _, positions = _topk_op(
        input,
        k,
        dim,
        largest,
        sorted,
        lengths,
        None,
        index_dtype if ids is None else None,
        algorithm,
    )
    values = _values_at(input, dim, positions, padded, largest)
    if ids is None:
        return ValuesIndices(values, positions)
    # With k = 0 the op checks the ids and computes nothing.
    _, checked = _topk_op(input, 0, dim, largest, sorted, None, ids, index_dtype)
    indices = _ids_at(ids.expand_as(input), dim, positions, padded)
    return ValuesIndices(values, indices.type_as(checked))


def topk_values(
    input: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    lengths: Tensor | None = None,
    algorithm: str | None = None,
) -> Tensor:
    """Returns the ``values`` of :func:`topk`, which describes the arguments."""
    if isinstance(k, Tensor) and torch.jit.is_tracing():
        return with_traced_size(topk_values, "k", locals())
    if not may_need_gradient([input]):
        values: Tensor = torch.ops.selectops.topk_values(
            input, k, dim, largest, sorted, lengths, algorithm
        )
        return values
    positions = argtopk(input, k, dim, largest, sorted, lengths, None, None, algorithm)
    return _values_at(input, dim, positions, lengths is not None, largest)


def argtopk(
    input: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    lengths: Tensor | None = None,
    ids: Tensor | None = None,
    index_dtype: torch.dtype | None = None,
    algorithm: str | None = None,
) -> Tensor:
    """Returns the ``indices`` of :func:`topk`, which describes the arguments."""
    if isinstance(k, Tensor) and torch.jit.is_tracing():
        return with_traced_size(argtopk, "k", locals())
    indices: Tensor = torch.ops.selectops.argtopk(
        input, k, dim, largest, sorted, lengths, ids, index_dtype, algorithm
    )
    return indices


def segment_topk(
    input: Tensor,
    offsets: Tensor,
    k: int,
    largest: bool = True,
    sorted: bool = True,
    ids: Tensor | None = None,
    index_dtype: torch.dtype | None = None,
) -> ValuesIndices:
    """Returns the ``k`` best elements of each segment of a 1-D tensor, ordered as by :func:`topk`.

    Args:
        input: A 1-D floating-point, integer or bool tensor.
        offsets: ``S + 1`` rising int32 or int64 offsets, clamped to ``[0, len(input)]``. Segment
            ``s`` is ``input[offsets[s]:offsets[s + 1]]``.
        k: How many to keep. The unused slots of a shorter segment come last, with index -1 and the
            worst value of the dtype.
        largest: Whether the best are the largest, rather than the smallest.
        sorted: Whether to return the best first, rather than by rising position.
        ids: What to report in place of positions: int32 or int64, with the shape of ``input``.
        index_dtype: ``torch.int64`` (the default) or ``torch.int32``. With ``ids``, their dtype.

    Returns:
        ``(values, indices)``, of shape ``[S, k]``. The indices are positions in ``input``.

    Example:
        >>> segment_topk(torch.tensor([4, 9, 2, 5]), torch.tensor([0, 3, 4]), 2).indices
        tensor([[ 1,  0],
                [ 3, -1]])
    """
    if isinstance(k, Tensor) and torch.jit.is_tracing():
        return with_traced_size(segment_topk, "k", locals())
    if not may_need_gradient([input]):
        values, indices = torch.ops.selectops.segment_topk(
            input, offsets, k, largest, sorted, ids, index_dtype
        )
        return ValuesIndices(values, indices)

    _, positions = torch.ops.selectops.segment_topk(
        input, offsets, k, largest, sorted, None, index_dtype if ids is None else None
    )
    values = _values_at(input, 0, positions.flatten(), True, largest).view_as(positions)
    if ids is None:
        return ValuesIndices(values, positions)
    # With k = 0 the op checks the ids and computes nothing.
    _, checked = torch.ops.selectops.segment_topk(
        input, offsets, 0, largest, sorted, ids, index_dtype
    )
    indices = _ids_at(ids, 0, positions.flatten(), True).view_as(positions)
    return ValuesIndices(values, indices.type_as(checked))
