"""Stable merges of rows that are already sorted."""

import torch
from torch import Tensor

from torch_selectops._gradients import gather_records, joined, may_need_gradient
from torch_selectops._library import expendable
from torch_selectops._results import KeysIndices, KeysValues
from torch_selectops._sortedness import require_sorted_pair
from torch_selectops._tracing import with_traced_size


def _gather_from_both(of_a: Tensor, of_b: Tensor, positions: Tensor) -> Tensor:
    return gather_records(joined([of_a, of_b], positions.dim() - 1), positions)


def merge(
    a: Tensor,
    b: Tensor,
    descending: bool = False,
    limit: int | None = None,
    check_sorted: bool = False,
    tile: int | None = None,
) -> Tensor:
    """Merges the sorted rows of ``a`` and ``b`` along the last dim.

    The result is a stable sort of ``cat([a, b], -1)``: NaN is the greatest value, -0.0 equals 0.0,
    and on ties ``a`` comes first. Gradients flow to where each key came from. Unsorted rows give an
    unspecified result of the right shape.

    Args:
        a: Floating-point, integer or bool keys of shape ``[..., n]``, with any strides.
        b: Keys of shape ``[..., m]``, with the leading dims, dtype and device of ``a``.
        descending: Whether the rows fall, rather than rise.
        limit: How many of the first results to keep, at most. Only those are computed.
        check_sorted: Whether to verify that every row is sorted, past ``limit`` too. This waits
            for the device.
        tile: The results per CUDA block or CPU task, to force it: a power of two from 32 to 8192.
            The result does not depend on it.

    Returns:
        A new contiguous tensor of shape ``[..., min(limit, n + m)]``.

    Raises:
        RuntimeError: An argument is invalid, or ``check_sorted`` finds a key out of order.

    Example:
        >>> merge(torch.tensor([1, 4, 6]), torch.tensor([2, 4]))
        tensor([1, 2, 4, 4, 6])
    """
    if isinstance(limit, Tensor) and torch.jit.is_tracing():
        return with_traced_size(merge, "limit", locals())
    if may_need_gradient([a, b]):
        _, positions = torch.ops.selectops.merge_with_indices(a, b, descending, limit, None, tile)
        keys = _gather_from_both(a, b, positions)
    elif limit is None and tile is None:  # each argument passed costs host time
        keys = torch.ops.selectops.merge(a, b, descending)
    else:
        keys = torch.ops.selectops.merge(a, b, descending, limit, tile)
    if check_sorted:
        require_sorted_pair("merge", a, b, descending)
    return keys


def merge_with_indices(
    a: Tensor,
    b: Tensor,
    descending: bool = False,
    limit: int | None = None,
    index_dtype: torch.dtype | None = None,
    check_sorted: bool = False,
    tile: int | None = None,
) -> KeysIndices:
    """Returns the keys of :func:`merge`, which describes the other arguments, and their origins.

    Args:
        index_dtype: ``torch.int64`` (the default) or ``torch.int32``.

    Returns:
        ``(keys, indices)``. The indices point into ``cat([a, b], -1)``.

    Example:
        >>> merge_with_indices(torch.tensor([1, 4, 6]), torch.tensor([2, 4]), limit=4)
        KeysIndices(keys=tensor([1, 2, 4, 4]), indices=tensor([0, 3, 1, 4]))
    """
    if isinstance(limit, Tensor) and torch.jit.is_tracing():
        return with_traced_size(merge_with_indices, "limit", locals())
    keys, indices = torch.ops.selectops.merge_with_indices(
        a, b, descending, limit, index_dtype, tile
    )
    if check_sorted:
        require_sorted_pair("merge_with_indices", a, b, descending)
    if may_need_gradient([a, b]):
        keys = _gather_from_both(a, b, indices)
    return KeysIndices(keys, indices)


def merge_by_key(
    a: Tensor,
    b: Tensor,
    a_values: list[Tensor],
    b_values: list[Tensor],
    descending: bool = False,
    limit: int | None = None,
    check_sorted: bool = False,
    tile: int | None = None,
) -> KeysValues:
    """Merges keys as :func:`merge` does, which describes the other arguments, and their values too.

    Gradients flow to the keys and to the values.

    Args:
        a_values: Tensors of any dtype, each with the shape of ``a`` followed by any trailing dims.
        b_values: As many tensors for ``b``, each with the dtype and trailing dims of its partner.

    Returns:
        ``(keys, values)``, where ``values`` has a new contiguous tensor for each pair.

    Example:
        >>> a, b = torch.tensor([1, 4]), torch.tensor([2])
        >>> merge_by_key(a, b, [torch.tensor([10.0, 40.0])], [torch.tensor([20.0])])
        KeysValues(keys=tensor([1, 2, 4]), values=[tensor([10., 20., 40.])])
    """
    if isinstance(limit, Tensor) and torch.jit.is_tracing():
        return with_traced_size(merge_by_key, "limit", locals())
    keys, values = torch.ops.selectops.merge_by_key(
        a, b, expendable(a_values), expendable(b_values), descending, limit, tile
    )
    if check_sorted:
        require_sorted_pair("merge_by_key", a, b, descending)
    inputs = list(a_values) + list(b_values)
    inputs.extend([a, b])
    if not may_need_gradient(inputs):
        return KeysValues(keys, values)

    _, positions = torch.ops.selectops.merge_with_indices(a, b, descending, limit, None, tile)
    if may_need_gradient([a, b]):
        keys = _gather_from_both(a, b, positions)
    results: list[Tensor] = []
    for i, merged in enumerate(values):
        if may_need_gradient([a_values[i], b_values[i]]):
            merged = _gather_from_both(a_values[i], b_values[i], positions)
        results.append(merged)
    return KeysValues(keys, results)
