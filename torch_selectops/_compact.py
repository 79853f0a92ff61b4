"""Stable compaction and partition of rows."""

import torch
from torch import Tensor

from torch_selectops._gradients import gather_kept, gather_records, may_need_gradient
from torch_selectops._numbers import tensor_like
from torch_selectops._results import (
    KeysFirstsCount,
    ValuesCount,
    ValuesIndicesCount,
    ValuesIndicesCounts,
)
from torch_selectops._sortedness import require_sorted
from torch_selectops._trimming import needs_padding, trimmed


def _false(mask: Tensor) -> Tensor:
    """The threshold with which the ops that return positions read a mask."""
    return torch.zeros((), dtype=torch.bool, device=mask.device)


def _finish(
    op: str, input: Tensor, results: list[Tensor], count: Tensor, trim: bool, padded: bool
) -> tuple[Tensor, Tensor]:
    """`results` are the values and positions from a compaction of `input`."""
    values, positions = trimmed(op, results, count) if trim else results
    if may_need_gradient([input]):
        values = gather_kept(input, positions, padded).type_as(values)  # autocast may widen them
    return values, positions


def compact(input: Tensor, mask: Tensor, trim: bool = True) -> ValuesCount:
    """Returns the elements of each row where ``mask`` is true, in their original order.

    This is ``input[mask]`` for a batch of rows. Gradients flow to the elements that are kept.

    Args:
        input: A tensor of any dtype, with the shape of ``mask`` followed by any trailing dims.
            Whole records move.
        mask: A bool tensor of shape ``[..., n]``.
        trim: Whether to cut each row to the largest count, which waits for the device. Otherwise
            it keeps its length. Under vmap, on the meta device and in a CUDA graph this must be
            false.

    Returns:
        ``(values, count)``. ``count`` is int64 of shape ``[...]``. Values past it are zero.

    Raises:
        RuntimeError: An argument is invalid.

    Example:
        >>> compact(torch.tensor([4, 5, 6]), torch.tensor([True, False, True]))
        ValuesCount(values=tensor([4, 6]), count=tensor(2))
    """
    pad = needs_padding(mask, trim)
    values, count = torch.ops.selectops.compact(input, mask, pad)
    if may_need_gradient([input]):
        _, positions, _ = torch.ops.selectops.compact_if(mask, "ne", _false(mask), pad)
        values, _ = _finish("compact", input, [values, positions], count, trim, pad)
    elif trim:
        values = trimmed("compact", [values], count)[0]
    return ValuesCount(values, count)


def compact_if(
    input: Tensor,
    comparison: str,
    threshold: Tensor | int | float | bool,
    trim: bool = True,
    index_dtype: torch.dtype | None = None,
) -> ValuesIndicesCount:
    """As :func:`compact`, for the elements that pass a comparison, and with their positions.

    Args:
        input: A floating-point, integer or bool tensor of shape ``[..., n]``.
        comparison: ``"lt"``, ``"le"``, ``"gt"``, ``"ge"``, ``"eq"`` or ``"ne"``, with the meaning
            of ``torch.lt(input, threshold)`` and the rest: a NaN passes ``"ne"`` alone.
        threshold: A tensor with the dtype of ``input`` that broadcasts to ``[..., 1]``, or a
            number. A floating-point dtype rounds the number, and any other must hold it exactly.
        trim: As in :func:`compact`.
        index_dtype: ``torch.int64`` (the default) or ``torch.int32``.

    Returns:
        ``(values, indices, count)``. Past a row's count, values are zero and indices are -1.

    Example:
        >>> compact_if(torch.tensor([4, 9, 2, 7]), "gt", 5)
        ValuesIndicesCount(values=tensor([9, 7]), indices=tensor([1, 3]), count=tensor(2))
    """
    pad = needs_padding(input, trim)
    values, indices, count = torch.ops.selectops.compact_if(
        input,
        comparison,
        tensor_like("compact_if", "threshold", threshold, input),
        pad,
        index_dtype,
    )
    values, indices = _finish("compact_if", input, [values, indices], count, trim, pad)
    return ValuesIndicesCount(values, indices, count)


def unique_sorted(
    input: Tensor,
    lengths: Tensor | None = None,
    trim: bool = True,
    index_dtype: torch.dtype | None = None,
    check_sorted: bool = False,
) -> KeysFirstsCount:
    """Returns the first copy of each key in sorted rows. All NaNs are equal, as are both zeros.

    Gradients flow to those first copies.

    Args:
        input: Floating-point, integer or bool keys of shape ``[..., n]``.
        lengths: How many leading keys of each row count: int32 or int64, of shape ``[...]``.
        trim: As in :func:`compact`.
        index_dtype: ``torch.int64`` (the default) or ``torch.int32``.
        check_sorted: Whether to verify that those keys rise. This waits for the device.

    Returns:
        ``(keys, first_indices, count)``. Past a row's count, keys are zero and indices are -1.

    Raises:
        RuntimeError: An argument is invalid, or ``check_sorted`` finds a key out of order.

    Example:
        >>> unique_sorted(torch.tensor([3, 3, 8]))
        KeysFirstsCount(keys=tensor([3, 8]), first_indices=tensor([0, 2]), count=tensor(2))
    """
    pad = needs_padding(input, trim)
    keys, indices, count = torch.ops.selectops.unique_sorted(input, lengths, pad, index_dtype)
    if check_sorted:
        require_sorted("unique_sorted", "input", input, False, lengths)
    keys, indices = _finish("unique_sorted", input, [keys, indices], count, trim, pad)
    return KeysFirstsCount(keys, indices, count)


def partition(input: Tensor, mask: Tensor) -> ValuesCount:
    """As :func:`compact`, but the other elements follow, also in their original order.

    Returns:
        ``(values, count)``: a tensor with the shape of ``input``, and the size of the first part.

    Example:
        >>> partition(torch.tensor([4, 5, 6]), torch.tensor([True, False, True]))
        ValuesCount(values=tensor([4, 6, 5]), count=tensor(2))
    """
    values, count = torch.ops.selectops.partition(input, mask)
    if may_need_gradient([input]):
        _, positions, _ = torch.ops.selectops.partition_if(mask, "ne", _false(mask))
        values = gather_records(input, positions)
    return ValuesCount(values, count)


def partition_if(
    input: Tensor,
    comparison: str,
    threshold: Tensor | int | float | bool,
    index_dtype: torch.dtype | None = None,
) -> ValuesIndicesCount:
    """As :func:`compact_if`, but the other elements follow, also in their original order.

    Example:
        >>> partition_if(torch.tensor([4, 9, 2, 7]), "gt", 5).values
        tensor([9, 7, 4, 2])
    """
    values, indices, count = torch.ops.selectops.partition_if(
        input, comparison, tensor_like("partition_if", "threshold", threshold, input), index_dtype
    )
    if may_need_gradient([input]):
        values = gather_records(input, indices).type_as(values)
    return ValuesIndicesCount(values, indices, count)


def partition_three_way(
    input: Tensor,
    low: Tensor | int | float | bool,
    high: Tensor | int | float | bool,
    index_dtype: torch.dtype | None = None,
) -> ValuesIndicesCounts:
    """Puts the elements below ``low`` first, then those below ``high``, then the rest.

    Each part keeps its original order. The thresholds are as in :func:`compact_if`.

    Returns:
        ``(values, indices, counts)``. ``counts`` has the sizes of the first two parts, in a tensor
        of shape ``[..., 2]``.

    Example:
        >>> partition_three_way(torch.tensor([9, 4, 1, 5]), 3, 6).values
        tensor([1, 4, 5, 9])
    """
    values, indices, counts = torch.ops.selectops.partition_three_way(
        input,
        tensor_like("partition_three_way", "low", low, input),
        tensor_like("partition_three_way", "high", high, input),
        index_dtype,
    )
    if may_need_gradient([input]):
        values = gather_records(input, indices).type_as(values)
    return ValuesIndicesCounts(values, indices, counts)
