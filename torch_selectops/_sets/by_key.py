"""Set operations on sorted rows that carry values along with the keys."""

from torch import Tensor

from torch_selectops._results import KeysValuesCount
from torch_selectops._sets.forms import Options, by_key


def set_union_by_key(
    a: Tensor,
    b: Tensor,
    a_values: list[Tensor],
    b_values: list[Tensor],
    descending: bool = False,
    unique: bool = False,
    a_lengths: Tensor | None = None,
    b_lengths: Tensor | None = None,
    trim: bool = True,
    check_sorted: bool = False,
) -> KeysValuesCount:
    """Returns keys as :func:`set_union` does, which describes the arguments, and their values.

    A pair has the values of ``a``. Gradients flow to the keys and to the values.

    Args:
        a_values: Tensors of any dtype, each with the shape of ``a`` followed by any trailing dims.
        b_values: As many tensors for ``b``, each with the dtype and trailing dims of its partner.

    Returns:
        ``(keys, values, count)``, where ``values`` has a tensor for each of ``a_values``. Values
        past a row's count are zero.

    Example:
        >>> a, b = torch.tensor([5, 7]), torch.tensor([5, 9])
        >>> set_union_by_key(a, b, [a * 10], [b * 100]).values
        [tensor([ 50,  70, 900])]
    """
    options = Options(descending, unique, a_lengths, b_lengths, trim, check_sorted)
    return by_key("set_union", a, b, a_values, b_values, options)


def set_intersection_by_key(
    a: Tensor,
    b: Tensor,
    a_values: list[Tensor],
    descending: bool = False,
    unique: bool = False,
    a_lengths: Tensor | None = None,
    b_lengths: Tensor | None = None,
    trim: bool = True,
    check_sorted: bool = False,
) -> KeysValuesCount:
    """As :func:`set_union_by_key`, for :func:`set_intersection`, which needs no ``b_values``."""
    options = Options(descending, unique, a_lengths, b_lengths, trim, check_sorted)
    return by_key("set_intersection", a, b, a_values, [], options)


def set_difference_by_key(
    a: Tensor,
    b: Tensor,
    a_values: list[Tensor],
    descending: bool = False,
    unique: bool = False,
    a_lengths: Tensor | None = None,
    b_lengths: Tensor | None = None,
    trim: bool = True,
    check_sorted: bool = False,
) -> KeysValuesCount:
    """As :func:`set_union_by_key`, for :func:`set_difference`, which needs no ``b_values``."""
    options = Options(descending, unique, a_lengths, b_lengths, trim, check_sorted)
    return by_key("set_difference", a, b, a_values, [], options)


def set_symmetric_difference_by_key(
    a: Tensor,
    b: Tensor,
    a_values: list[Tensor],
    b_values: list[Tensor],
    descending: bool = False,
    unique: bool = False,
    a_lengths: Tensor | None = None,
    b_lengths: Tensor | None = None,
    trim: bool = True,
    check_sorted: bool = False,
) -> KeysValuesCount:
    """As :func:`set_union_by_key`, for the keys of :func:`set_symmetric_difference`."""
    options = Options(descending, unique, a_lengths, b_lengths, trim, check_sorted)
    return by_key("set_symmetric_difference", a, b, a_values, b_values, options)
