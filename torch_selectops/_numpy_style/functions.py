"""Each function sorts its arguments and calls one set operation.

The ops match NaN with NaN, whereas NumPy matches it with nothing. Sorted NaNs come last, so a
length hides those of one side.
"""

import math
from typing import Literal, overload

import torch
from torch import Tensor

from torch_selectops._checks import fail
from torch_selectops._compact import compact, unique_sorted
from torch_selectops._gradients import is_recorded_or_transformed, joined
from torch_selectops._numpy_style.arrays import ArrayLike, promoted, tensors, weakly_typed
from torch_selectops._sets.keys import (
    set_difference,
    set_intersection,
    set_symmetric_difference,
    set_union,
)
from torch_selectops._sets.with_indices import set_intersection_with_indices
from torch_selectops._topk import topk, topk_values


def _flat(array: Tensor) -> Tensor:
    return array if array.dim() == 1 else array.reshape(-1)  # even a call that does nothing costs


def _cast(array: Tensor, dtype: torch.dtype) -> Tensor:
    return array if array.dtype == dtype else array.to(dtype)


def _suits_torch_sort(row: Tensor) -> bool:
    """It is the faster for long rows on a GPU, but misplaces some NaNs and lacks some dtypes."""
    return row.is_cuda and row.dtype in (torch.int16, torch.int32, torch.int64)


# A plain trace would keep the example's length as k.
@torch.jit.script_if_tracing
def _sort(row: Tensor) -> Tensor:
    if _suits_torch_sort(row):
        return row.sort()[0]
    return topk_values(row, row.size(0), largest=False)


@torch.jit.script_if_tracing
def _sort_with_order(row: Tensor) -> tuple[Tensor, Tensor]:
    if _suits_torch_sort(row):
        keys, order = row.sort(stable=True)
    else:
        keys, order = topk(row, row.size(0), largest=False)
    return keys, order


def _sorted(array: Tensor, dtype: torch.dtype, assume_sorted: bool) -> Tensor:
    """Sorts before the dtype widens."""
    return _cast(_flat(array) if assume_sorted else _sort(_flat(array)), dtype)


def _sorted_pair(a: Tensor, b: Tensor, assume_sorted: bool) -> tuple[Tensor, Tensor]:
    dtype = promoted(a.dtype, b.dtype)
    return _sorted(a, dtype, assume_sorted), _sorted(b, dtype, assume_sorted)


def _may_have_nans(keys: Tensor) -> bool:
    """Of sorted keys. Waits for the device to read the last one, which spares a pass over all."""
    if not keys.is_floating_point():
        return False
    if is_recorded_or_transformed() or keys.is_meta:
        return True
    return keys.numel() > 0 and math.isnan(keys[-1].item())


def _count_numbers(keys: Tensor) -> Tensor:
    return (keys == keys).sum()


def _without_nans(keys: Tensor) -> Tensor | None:
    """The length that hides the NaNs of sorted keys."""
    return _count_numbers(keys) if _may_have_nans(keys) else None


@overload
def intersect1d(
    ar1: ArrayLike,
    ar2: ArrayLike,
    assume_unique: bool = ...,
    return_indices: Literal[False] = ...,
    assume_sorted: bool = ...,
) -> Tensor: ...


@overload
def intersect1d(
    ar1: ArrayLike,
    ar2: ArrayLike,
    assume_unique: bool = ...,
    *,
    return_indices: Literal[True],
    assume_sorted: bool = ...,
) -> tuple[Tensor, Tensor, Tensor]: ...


@overload
def intersect1d(
    ar1: ArrayLike,
    ar2: ArrayLike,
    assume_unique: bool = ...,
    return_indices: bool = ...,
    assume_sorted: bool = ...,
) -> Tensor | tuple[Tensor, Tensor, Tensor]: ...


def intersect1d(
    ar1: ArrayLike,
    ar2: ArrayLike,
    assume_unique: bool = False,
    return_indices: bool = False,
    assume_sorted: bool = False,
) -> Tensor | tuple[Tensor, Tensor, Tensor]:
    """Returns the sorted, distinct values in both arguments, as ``numpy.intersect1d`` does.

    NaN matches nothing. The result has the dtype to which NumPy would promote the arguments. Its
    size depends on the data, so the call waits for the device.

    Args:
        ar1: A tensor of any shape, which is flattened; or a number, a nested list or a NumPy array,
            which goes to the device of the other argument.
        ar2: The same.
        assume_unique: Whether neither argument repeats a value.
        return_indices: Whether to return also where each value first stands in the flattened
            ``ar1``, and in the flattened ``ar2``.
        assume_sorted: Whether both rise already, once flattened, with any NaNs last. This skips
            the sort.

    Raises:
        RuntimeError: An argument is invalid.

    Example:
        >>> intersect1d(torch.tensor([9, 3, 5, 3]), [3, 9], return_indices=True)
        (tensor([3, 9]), tensor([1, 0]), tensor([0, 1]))
    """
    a, b = tensors("intersect1d", ar1=ar1, ar2=ar2)
    orders = None
    if return_indices and not assume_sorted:
        (a, a_order), (b, b_order) = _sort_with_order(_flat(a)), _sort_with_order(_flat(b))
        orders, assume_sorted = (a_order, b_order), True
    a, b = _sorted_pair(a, b, assume_sorted)
    if not return_indices:
        return set_intersection(a, b, False, not assume_unique, None, _without_nans(b)).keys
    keys, in_a, in_b, _ = set_intersection_with_indices(
        a, b, False, not assume_unique, None, _without_nans(b)
    )
    return (keys, in_a, in_b) if orders is None else (keys, orders[0][in_a], orders[1][in_b])


def union1d(ar1: ArrayLike, ar2: ArrayLike, assume_sorted: bool = False) -> Tensor:
    """Returns the sorted, distinct values in either argument, as ``numpy.union1d`` does.

    All NaNs become one. Arguments are as in :func:`intersect1d`.

    Example:
        >>> union1d(torch.tensor([9, 3, 3]), torch.tensor([4.5]))
        tensor([3.0000, 4.5000, 9.0000], dtype=torch.float64)
    """
    op = "union1d"
    ar1, ar2 = weakly_typed(op, ar1, ar2)
    a, b = tensors(op, ar1=ar1, ar2=ar2)
    return set_union(*_sorted_pair(a, b, assume_sorted), False, True).keys


def setxor1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, assume_sorted: bool = False
) -> Tensor:
    """Returns the sorted, distinct values in one argument only, as ``numpy.setxor1d`` does.

    Each argument that has NaNs gives one, or with ``assume_unique`` all of them. Arguments are as
    in :func:`intersect1d`.

    Example:
        >>> setxor1d(torch.tensor([9, 3, 3]), torch.tensor([4, 9]))
        tensor([3, 4])
    """
    op = "setxor1d"
    if assume_unique:
        ar1, ar2 = weakly_typed(op, ar1, ar2)
    a, b = _sorted_pair(*tensors(op, ar1=ar1, ar2=ar2), assume_sorted)
    numbers = _without_nans(b)
    keys = set_symmetric_difference(a, b, False, not assume_unique, None, numbers).keys
    if numbers is None:
        return keys
    places = torch.arange(b.size(0), device=b.device)
    nans = compact(b, places >= numbers if assume_unique else places == numbers).values
    return joined([keys, nans], 0)


def setdiff1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, assume_sorted: bool = False
) -> Tensor:
    """Returns the values of ``ar1`` that are not in ``ar2``, as ``numpy.setdiff1d`` does.

    They have the dtype of ``ar1``, and are sorted and distinct, with one NaN if ``ar1`` has any.
    With ``assume_unique`` they keep their order instead, and all their NaNs. Arguments are as in
    :func:`intersect1d`.

    Example:
        >>> setdiff1d(torch.tensor([9, 3, 5, 3]), [5])
        tensor([3, 9])
    """
    a, b = tensors("setdiff1d", ar1=ar1, ar2=ar2)
    if promoted(a.dtype, b.dtype) == a.dtype and (assume_sorted or not assume_unique):
        a, b = _sorted_pair(a, b, assume_sorted)
        return set_difference(a, b, False, not assume_unique, None, _without_nans(b)).keys
    a = _flat(a)
    if not assume_unique:
        a = unique_sorted(_sorted(a, a.dtype, assume_sorted)).keys
    return compact(a, _isin(a, b, True, assume_sorted)).values


def _found_if(eligible: Tensor, elements: Tensor, keys: Tensor, invert: bool) -> Tensor:
    found: Tensor = torch.ops.selectops.isin_sorted(elements, keys, False, invert)
    return found | ~eligible if invert else found & eligible


def _isin(elements: Tensor, tests: Tensor, invert: bool, assume_sorted: bool) -> Tensor:
    dtype = promoted(elements.dtype, tests.dtype)
    tests = tests.detach() if tests.requires_grad else tests
    if dtype.is_floating_point and not (elements.is_floating_point() or tests.is_floating_point()):
        # uint64 and a signed dtype. Their bits agree on the numbers that both have, and no others.
        dtype = torch.uint64 if tests.dtype == torch.uint64 else torch.int64
        signed = elements.long()
        keys = _sorted(tests, dtype, assume_sorted)
        return _found_if(signed >= 0, signed.to(dtype), keys, invert)

    both_float = elements.is_floating_point() and tests.is_floating_point()
    elements, keys = _cast(elements, dtype), _sorted(tests, dtype, assume_sorted)
    lengths = None
    if both_float and (not keys.is_cpu or _may_have_nans(keys)):  # a GPU is never waited for
        # Either side's NaNs may be set aside, so pass over the smaller.
        if not is_recorded_or_transformed() and elements.numel() < keys.numel():
            return _found_if(elements == elements, elements, keys, invert)
        lengths = _count_numbers(keys)
    found: Tensor = torch.ops.selectops.isin_sorted(elements, keys, False, invert, lengths)
    return found


def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    kind: str | None = None,
    assume_sorted: bool = False,
) -> Tensor:
    """Returns whether each element is among ``test_elements``, as ``numpy.isin`` does.

    NaN matches nothing. Values are compared in the dtype to which NumPy would promote them, and two
    integers always exactly. With tensors as arguments, the call never waits for the device.

    Args:
        element: A tensor, a number, a nested list or a NumPy array, as in :func:`intersect1d`.
        test_elements: The same. It is flattened.
        assume_unique: Accepted as in NumPy. It changes nothing.
        invert: Whether to return the opposite.
        kind: ``None``, ``"sort"`` or ``"table"``, accepted as in NumPy. It changes nothing.
        assume_sorted: Whether ``test_elements`` rises already, with any NaNs last. This skips the
            sort. ``element`` may still be in any order.

    Returns:
        A bool tensor with the shape of ``element``.

    Raises:
        RuntimeError: An argument is invalid.

    Example:
        >>> isin(torch.tensor([[9, 4], [5, 9]]), [9, 5])
        tensor([[ True, False],
                [ True,  True]])
    """
    if kind not in (None, "sort", "table"):
        fail("isin", f"kind is {kind!r}, but must be None, 'sort' or 'table'")
    elements, tests = tensors("isin", element=element, test_elements=test_elements)
    return _isin(elements, tests, invert, assume_sorted)
