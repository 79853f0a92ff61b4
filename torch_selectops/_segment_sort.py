"""A stable sort within each segment of a 1-D tensor."""

import torch
from torch import Tensor

from torch_selectops._gradients import gather, may_need_gradient
from torch_selectops._results import ValuesIndices


def segment_sort(
    input: Tensor, offsets: Tensor, descending: bool = False, index_dtype: torch.dtype | None = None
) -> ValuesIndices:
    """Sorts each segment of a 1-D tensor. Elements outside every segment stay where they are.

    NaN is the greatest value, and among equals the lower position comes first, in either direction.
    Gradients flow to where each element came from.

    Args:
        input: A 1-D floating-point, integer or bool tensor.
        offsets: ``S + 1`` rising int32 or int64 offsets, clamped to ``[0, len(input)]``. Segment
            ``s`` is ``input[offsets[s]:offsets[s + 1]]``.
        descending: Whether the greatest comes first, rather than the least.
        index_dtype: ``torch.int64`` (the default) or ``torch.int32``.

    Returns:
        ``(values, indices)``, with the shape of ``input``. The indices are positions in it.

    Raises:
        RuntimeError: An argument is invalid.

    Example:
        >>> segment_sort(torch.tensor([4, 2, 9, 5]), torch.tensor([0, 2, 4]))
        ValuesIndices(values=tensor([2, 4, 5, 9]), indices=tensor([1, 0, 3, 2]))
    """
    values, indices = torch.ops.selectops.segment_sort(input, offsets, descending, index_dtype)
    if may_need_gradient([input]):
        values = gather(input, 0, indices)
    return ValuesIndices(values, indices)
