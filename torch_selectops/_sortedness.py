"""What `check_sorted=True` does, for every op that takes sorted rows. All of it is scriptable."""

import torch
from torch import Tensor


def _comparable(keys: Tensor) -> Tensor:
    """The same order in a dtype that torch compares correctly on every device."""
    if keys.dtype == torch.bool:
        return keys.to(torch.uint8)  # every true byte becomes 1
    if keys.dtype in (torch.uint16, torch.uint32):
        return keys.long()
    if keys.dtype == torch.uint64:
        return keys.long() ^ (-1 << 63)
    return keys


def _exceeds(left: Tensor, right: Tensor) -> Tensor:
    if left.is_floating_point():
        return (left > right) | (left.isnan() & ~right.isnan())
    return left > right


def _out_of_order(keys: Tensor, descending: bool) -> Tensor:
    """Whether each key but the first of its row belongs before the one that it follows."""
    keys = _comparable(keys.detach())
    earlier, later = keys[..., :-1], keys[..., 1:]
    return _exceeds(later, earlier) if descending else _exceeds(earlier, later)


def _first_true(mask: Tensor) -> list[int]:
    flat = int(torch.ops.selectops.argmax(mask))
    position: list[int] = []
    for dim in range(mask.dim() - 1, -1, -1):
        position.insert(0, flat % mask.size(dim))
        flat = flat // mask.size(dim)
    return position


def require_sorted(op: str, name: str, keys: Tensor, descending: bool) -> None:
    """Raises at the first key that is out of order. Needs valid keys, and waits for their device."""
    if keys.is_meta:
        return
    wrong = _out_of_order(keys, descending)
    if bool(wrong.any()):
        position = _first_true(wrong)
        position[-1] += 1
        order = "descending" if descending else "ascending"
        relation = "greater" if descending else "less"
        raise RuntimeError(
            f"selectops::{op}: {name} is out of order at position {position}, where the key is "
            f"{relation} than the one before, but must be sorted in {order} order"
        )


def require_sorted_pair(op: str, a: Tensor, b: Tensor, descending: bool) -> None:
    require_sorted(op, "a", a, descending)
    require_sorted(op, "b", b, descending)
