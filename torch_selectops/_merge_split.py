"""A merge that is cut again at the length of `a`, with values in any pytree."""

from typing import Any

from torch import Tensor
from torch.utils import _pytree as pytree

from torch_selectops._checks import fail
from torch_selectops._merge import merge_by_key
from torch_selectops._results import LowHigh
from torch_selectops._sortedness import require_sorted_pair
from torch_selectops._trimming import contiguous

_OP = "merge_split"


def _paired_leaves(a_values: Any, b_values: Any) -> tuple[list[Any], list[Any], pytree.TreeSpec]:
    """The leaves of both, in the order of `a_values`, and its structure."""
    a_leaves, structure = pytree.tree_flatten(a_values)
    try:
        b_leaves = structure.flatten_up_to(b_values)  # pairs the entries of dicts by key
    except ValueError:
        b_leaves = None
    if b_leaves is None or not all(map(_is_pair, a_leaves, b_leaves)):
        fail(
            _OP,
            f"b_values is {_outline(b_values)} and a_values is {_outline(a_values)}, but they must "
            "have the same structure, with a tensor in both or None in both at each leaf",
        )
    return a_leaves, b_leaves, structure


def _is_pair(of_a: object, of_b: object) -> bool:
    if of_a is None:
        return of_b is None
    return isinstance(of_a, Tensor) and isinstance(of_b, Tensor)


def _outline(tree: Any) -> str:
    return repr(pytree.tree_map(lambda leaf: None if leaf is None else type(leaf).__name__, tree))


def _present(leaves: list[Any]) -> list[Tensor]:
    return [leaf for leaf in leaves if leaf is not None]


def _rebuild(tensors: list[Tensor], leaves: list[Any], structure: pytree.TreeSpec) -> Any:
    """The tree that `leaves` came from, with `tensors` in place of its own."""
    remaining = iter(tensors)
    return structure.unflatten([None if leaf is None else next(remaining) for leaf in leaves])


def _cut(merged: Tensor, dim: int, n: int, m: int) -> tuple[Tensor, Tensor]:
    # Autograd would forbid writing in place to the results of `split`.
    return contiguous(merged.narrow(dim, 0, n)), contiguous(merged.narrow(dim, n, m))


def _split(
    a: Tensor,
    b: Tensor,
    a_values: list[Tensor],
    b_values: list[Tensor],
    descending: bool,
    check_sorted: bool,
) -> LowHigh:
    keys, values = merge_by_key(a, b, a_values, b_values, descending)
    if check_sorted:
        require_sorted_pair(_OP, a, b, descending)
    dim, n, m = a.dim() - 1, a.size(-1), b.size(-1)
    low_keys, high_keys = _cut(keys, dim, n, m)
    parts = [_cut(merged, dim, n, m) for merged in values]
    return LowHigh(low_keys, [low for low, _ in parts], high_keys, [high for _, high in parts])


def merge_split(
    a: Tensor,
    b: Tensor,
    a_values: Any,
    b_values: Any,
    descending: bool = False,
    check_sorted: bool = False,
) -> LowHigh:
    """Merges as :func:`merge_by_key` does, and cuts the result into parts as long as the inputs.

    Args:
        a: Sorted keys of shape ``[..., n]``.
        b: Sorted keys of shape ``[..., m]``.
        a_values: Any pytree of tensors, such as one tensor, a dict, a named tuple or ``None``. Each
            has the shape of ``a`` followed by any trailing dims.
        b_values: The same for ``b``, with the structure of ``a_values``.
        descending: Whether the rows fall, rather than rise.
        check_sorted: Whether to verify that every row is sorted. This waits for the device.

    Returns:
        ``(low_keys, low_values, high_keys, high_values)``: the first ``n`` results, which are the
        greatest when ``descending``, then the other ``m``. All are contiguous. For a single row the
        two parts of a tensor are disjoint views of one new buffer; for a batch they are copied out.

    Raises:
        RuntimeError: An argument is invalid, or ``check_sorted`` finds a key out of order.

    Example:
        >>> a, b = torch.tensor([1, 6]), torch.tensor([2])
        >>> merge_split(a, b, {"id": a * 10}, {"id": b * 10}).low_values
        {'id': tensor([10, 20])}
    """
    if isinstance(a_values, Tensor) and isinstance(b_values, Tensor):  # spares a pytree's cost
        low_keys, low, high_keys, high = _split(
            a, b, [a_values], [b_values], descending, check_sorted
        )
        return LowHigh(low_keys, low[0], high_keys, high[0])

    a_leaves, b_leaves, structure = _paired_leaves(a_values, b_values)
    low_keys, low, high_keys, high = _split(
        a, b, _present(a_leaves), _present(b_leaves), descending, check_sorted
    )
    return LowHigh(
        low_keys, _rebuild(low, a_leaves, structure), high_keys, _rebuild(high, a_leaves, structure)
    )
