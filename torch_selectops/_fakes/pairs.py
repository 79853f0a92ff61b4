"""The checks of csrc/ops/checks/pairs.cpp, word for word, for sizes that may be symbolic."""

from collections.abc import Sequence

from torch import Tensor

from torch_selectops import _checks as checks
from torch_selectops._checks import fail, require_equal_sizes
from torch_selectops._fakes.rows import check_rows, check_starts_with


def check_key_pair(op: str, a: Tensor, b: Tensor) -> None:
    def message() -> str:
        allowed = f"the shape of a, {list(a.shape)}, in all but the last dim"
        return f"b has shape {list(b.shape)}, but must match {allowed}"

    check_rows(op, "a", a)
    check_rows(op, "b", b)
    checks.check_same_dtype(op, "b", b, "a", a)
    checks.check_same_device(op, "b", b, "a", a)
    require_equal_sizes(op, b.shape[:-1], a.shape[:-1], message)


def _check_values(op: str, side: str, index: int, values: Tensor, keys: Tensor, a: Tensor) -> str:
    """Returns the name of `values`."""
    name = f"{side}_values[{index}]"
    checks.check_plain(op, name, values)
    checks.check_same_device(op, name, values, "a", a)
    check_starts_with(op, name, values, side, keys)
    return name


def check_a_values(op: str, a: Tensor, a_values: Sequence[Tensor]) -> None:
    for index, values in enumerate(a_values):
        _check_values(op, "a", index, values, a, a)


def _check_value_pair(
    op: str, a: Tensor, b: Tensor, index: int, of_a: Tensor, of_b: Tensor
) -> None:
    a_name = _check_values(op, "a", index, of_a, a, a)
    b_name = _check_values(op, "b", index, of_b, b, a)
    trailing = of_a.shape[a.dim() :]

    def message() -> str:
        allowed = f"the trailing dims of {a_name}, {list(trailing)}"
        return f"{b_name} has shape {list(of_b.shape)}, but must have {allowed}"

    checks.check_same_dtype(op, b_name, of_b, a_name, of_a)
    require_equal_sizes(op, of_b.shape[b.dim() :], trailing, message)


def check_value_pairs(
    op: str, a: Tensor, b: Tensor, a_values: Sequence[Tensor], b_values: Sequence[Tensor]
) -> None:
    if len(a_values) != len(b_values):
        allowed = f"the length of a_values, {len(a_values)}"
        fail(op, f"b_values has length {len(b_values)}, but must have {allowed}")
    for index, (of_a, of_b) in enumerate(zip(a_values, b_values, strict=True)):
        _check_value_pair(op, a, b, index, of_a, of_b)
