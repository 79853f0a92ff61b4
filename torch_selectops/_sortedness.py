"""What `check_sorted=True` does, for every op that takes sorted rows."""

import torch
from torch import Tensor

from torch_selectops._library import register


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


def _raise_if_unsorted(
    op: str, name: str, keys: Tensor, descending: bool, lengths: Tensor | None = None
) -> None:
    wrong = _out_of_order(keys, descending)
    if lengths is not None:
        places = torch.arange(wrong.size(-1), device=keys.device) + 1
        wrong = wrong & (places < lengths.unsqueeze(-1))
    if bool(wrong.any()):
        position = _first_true(wrong)
        position[-1] += 1
        order = "descending" if descending else "ascending"
        relation = "greater" if descending else "less"
        raise RuntimeError(
            f"selectops::{op}: {name} is out of order at position {position}, where the key is "
            f"{relation} than the one before, but must be sorted in {order} order"
        )


# The check branches on data, so a compiled graph can hold it only as an opaque op. That op has no
# results, and its declared side effect is all that keeps it in the graph.
_library = torch.library.Library("selectops", "FRAGMENT")
_library.define(
    "_require_sorted(str op, str name, Tensor keys, bool descending, Tensor? lengths=None) -> ()"
)
_library.impl("_require_sorted", _raise_if_unsorted, "CompositeExplicitAutograd")
register("_require_sorted", lambda *arguments: None)
torch.fx.node.has_side_effect(torch.ops.selectops._require_sorted)
torch.fx.node.has_side_effect(torch.ops.selectops._require_sorted.default)


@torch.jit.script_if_tracing
def _traced_check(
    op: str, name: str, keys: Tensor, descending: bool, lengths: Tensor | None
) -> Tensor:
    """A trace drops an op that has no results, but keeps a call of a script."""
    _raise_if_unsorted(op, name, keys, descending, lengths)
    return keys.new_empty(0)


def require_sorted(
    op: str, name: str, keys: Tensor, descending: bool, lengths: Tensor | None = None
) -> None:
    """Raises at the first key that is out of order. Needs valid keys, and waits for the device."""
    if torch.jit.is_scripting():  # a saved script must load where there is no Python
        _raise_if_unsorted(op, name, keys, descending, lengths)
    elif torch.jit.is_tracing():
        _traced_check(op, name, keys, descending, lengths)
    else:
        torch.ops.selectops._require_sorted(op, name, keys, descending, lengths)


def require_sorted_pair(
    op: str,
    a: Tensor,
    b: Tensor,
    descending: bool,
    a_lengths: Tensor | None = None,
    b_lengths: Tensor | None = None,
) -> None:
    require_sorted(op, "a", a, descending, a_lengths)
    require_sorted(op, "b", b, descending, b_lengths)
