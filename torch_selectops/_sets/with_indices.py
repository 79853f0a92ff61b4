"""Set operations on sorted rows that also say where each key was."""

import torch
from torch import Tensor

from torch_selectops._results import KeysOriginsCount
from torch_selectops._sets.forms import Options, with_indices


def set_union_with_indices(
    a: Tensor,
    b: Tensor,
    descending: bool = False,
    unique: bool = False,
    a_lengths: Tensor | None = None,
    b_lengths: Tensor | None = None,
    trim: bool = True,
    index_dtype: torch.dtype | None = None,
    check_sorted: bool = False,
) -> KeysOriginsCount:
    """Returns keys as :func:`set_union` does, which describes the arguments, and their origins.

    Args:
        index_dtype: ``torch.int64`` (the default) or ``torch.int32``.

    Returns:
        ``(keys, a_indices, b_indices, count)``. A pair has both of its positions. An unpaired key
        has -1 for the other side, and padding has -1 for both.

    Example:
        >>> union = set_union_with_indices(torch.tensor([5, 7]), torch.tensor([5, 9]))
        >>> union.a_indices, union.b_indices
        (tensor([ 0,  1, -1]), tensor([ 0, -1,  1]))
    """
    options = Options(descending, unique, a_lengths, b_lengths, trim, check_sorted)
    return with_indices("set_union", a, b, options, index_dtype)


def set_intersection_with_indices(
    a: Tensor,
    b: Tensor,
    descending: bool = False,
    unique: bool = False,
    a_lengths: Tensor | None = None,
    b_lengths: Tensor | None = None,
    trim: bool = True,
    index_dtype: torch.dtype | None = None,
    check_sorted: bool = False,
) -> KeysOriginsCount:
    """As :func:`set_union_with_indices`, for the keys of :func:`set_intersection`."""
    options = Options(descending, unique, a_lengths, b_lengths, trim, check_sorted)
    return with_indices("set_intersection", a, b, options, index_dtype)


def set_difference_with_indices(
    a: Tensor,
    b: Tensor,
    descending: bool = False,
    unique: bool = False,
    a_lengths: Tensor | None = None,
    b_lengths: Tensor | None = None,
    trim: bool = True,
    index_dtype: torch.dtype | None = None,
    check_sorted: bool = False,
) -> KeysOriginsCount:
    """As :func:`set_union_with_indices`, for the keys of :func:`set_difference`."""
    options = Options(descending, unique, a_lengths, b_lengths, trim, check_sorted)
    return with_indices("set_difference", a, b, options, index_dtype)


def set_symmetric_difference_with_indices(
    a: Tensor,
    b: Tensor,
    descending: bool = False,
    unique: bool = False,
    a_lengths: Tensor | None = None,
    b_lengths: Tensor | None = None,
    trim: bool = True,
    index_dtype: torch.dtype | None = None,
    check_sorted: bool = False,
) -> KeysOriginsCount:
    """As :func:`set_union_with_indices`, for the keys of :func:`set_symmetric_difference`."""
    options = Options(descending, unique, a_lengths, b_lengths, trim, check_sorted)
    return with_indices("set_symmetric_difference", a, b, options, index_dtype)
