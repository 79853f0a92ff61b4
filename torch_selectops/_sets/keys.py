"""Set operations on sorted rows that return keys alone, and the membership test."""

import torch
from torch import Tensor

from torch_selectops._results import KeysCount
from torch_selectops._sets.forms import Options, keys_alone
from torch_selectops._sortedness import require_sorted


def set_union(
    a: Tensor,
    b: Tensor,
    descending: bool = False,
    unique: bool = False,
    a_lengths: Tensor | None = None,
    b_lengths: Tensor | None = None,
    trim: bool = True,
    check_sorted: bool = False,
) -> KeysCount:
    """Returns all the keys of ``a`` and the unpaired keys of ``b``, in order, along the last dim.

    Both have sorted rows: NaN is the greatest value and equals itself, and -0.0 equals 0.0. The
    r-th copy of a key in ``a`` pairs with the r-th copy in ``b``, and a pair has the bits of ``a``.
    Gradients flow to where each key came from. Unsorted rows give an unspecified result.

    Args:
        a: Floating-point, integer or bool keys of shape ``[..., n]``, with any strides.
        b: Keys of shape ``[..., m]``, with the leading dims, dtype and device of ``a``.
        descending: Whether the rows fall, rather than rise.
        unique: Whether only the first copy of a key counts on each side, as in NumPy.
        a_lengths: How many leading keys of each row of ``a`` count: int32 or int64, of shape
            ``[...]``, and clamped to ``[0, n]``. An earlier call's ``count`` fits here.
        b_lengths: The same for ``b``.
        trim: Whether to cut the last dim to the largest count, which waits for the device.
            Otherwise it is the capacity, ``n + m``. Under vmap, on the meta device and in a CUDA
            graph this must be false.
        check_sorted: Whether to verify that the keys that count are sorted. This waits too.

    Returns:
        ``(keys, count)``. ``count`` is int64 of shape ``[...]``. Keys past a row's count are zero.

    Raises:
        RuntimeError: An argument is invalid, or ``check_sorted`` finds a key out of order.

    Example:
        >>> set_union(torch.tensor([5, 5, 7]), torch.tensor([5, 9])).keys
        tensor([5, 5, 7, 9])
    """
    options = Options(descending, unique, a_lengths, b_lengths, trim, check_sorted)
    return keys_alone("set_union", a, b, options)


def set_intersection(
    a: Tensor,
    b: Tensor,
    descending: bool = False,
    unique: bool = False,
    a_lengths: Tensor | None = None,
    b_lengths: Tensor | None = None,
    trim: bool = True,
    check_sorted: bool = False,
) -> KeysCount:
    """Returns the keys of ``a`` that pair with one of ``b``. Arguments are as in :func:`set_union`.

    The capacity is ``min(n, m)``.

    Example:
        >>> set_intersection(torch.tensor([5, 5, 7]), torch.tensor([5, 9])).keys
        tensor([5])
    """
    options = Options(descending, unique, a_lengths, b_lengths, trim, check_sorted)
    return keys_alone("set_intersection", a, b, options)


def set_difference(
    a: Tensor,
    b: Tensor,
    descending: bool = False,
    unique: bool = False,
    a_lengths: Tensor | None = None,
    b_lengths: Tensor | None = None,
    trim: bool = True,
    check_sorted: bool = False,
) -> KeysCount:
    """Returns the unpaired keys of ``a``. Arguments are as in :func:`set_union`.

    The capacity is ``n``.

    Example:
        >>> set_difference(torch.tensor([5, 5, 7]), torch.tensor([5, 9])).keys
        tensor([5, 7])
    """
    options = Options(descending, unique, a_lengths, b_lengths, trim, check_sorted)
    return keys_alone("set_difference", a, b, options)


def set_symmetric_difference(
    a: Tensor,
    b: Tensor,
    descending: bool = False,
    unique: bool = False,
    a_lengths: Tensor | None = None,
    b_lengths: Tensor | None = None,
    trim: bool = True,
    check_sorted: bool = False,
) -> KeysCount:
    """Returns the unpaired keys of both sides. Arguments are as in :func:`set_union`.

    The capacity is ``n + m``.

    Example:
        >>> set_symmetric_difference(torch.tensor([5, 5, 7]), torch.tensor([5, 9])).keys
        tensor([5, 7, 9])
    """
    options = Options(descending, unique, a_lengths, b_lengths, trim, check_sorted)
    return keys_alone("set_symmetric_difference", a, b, options)


def isin_sorted(
    elements: Tensor,
    keys: Tensor,
    descending: bool = False,
    invert: bool = False,
    lengths: Tensor | None = None,
    check_sorted: bool = False,
) -> Tensor:
    """Returns whether each element is among the sorted ``keys``. NaN matches NaN.

    Args:
        elements: A floating-point, integer or bool tensor, in any order and with any strides.
        keys: Sorted keys with the dtype of ``elements``: one row for all of them, or a row for each
            of their rows.
        descending: Whether the keys fall, rather than rise.
        invert: Whether to return the opposite.
        lengths: How many leading keys of each row count: int32 or int64, with the shape of ``keys``
            without its last dim.
        check_sorted: Whether to verify that those keys are sorted. This waits for the device.

    Returns:
        A new contiguous bool tensor with the shape of ``elements``.

    Raises:
        RuntimeError: An argument is invalid, or ``check_sorted`` finds a key out of order.

    Example:
        >>> isin_sorted(torch.tensor([9, 4, 5]), torch.tensor([5, 9]))
        tensor([ True, False,  True])
    """
    found: Tensor = torch.ops.selectops.isin_sorted(elements, keys, descending, invert, lengths)
    if check_sorted:
        require_sorted("isin_sorted", "keys", keys, descending, lengths)
    return found
