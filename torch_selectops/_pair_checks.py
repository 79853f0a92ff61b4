"""The checks of csrc/ops/checks/pairs.cpp, word for word, for sizes that may be symbolic."""

from collections.abc import Sequence

from torch import Tensor

from torch_selectops import _checks as checks
from torch_selectops._checks import fail, require_equal_sizes, short_name


def _check_same_dtype(op: str, name: str, tensor: Tensor, other_name: str, other: Tensor) -> None:
    if tensor.dtype != other.dtype:
        allowed = f"the dtype of {other_name}, {short_name(other.dtype)}"
        fail(op, f"{name} has dtype {short_name(tensor.dtype)}, but must have {allowed}")


def check_key_pair(op: str, a: Tensor, b: Tensor) -> None:
    def message() -> str:
        allowed = f"the shape of a, {list(a.shape)}, in all but the last dim"
        return f"b has shape {list(b.shape)}, but must match {allowed}"

    for name, keys in (("a", a), ("b", b)):
        checks.check_keys(op, name, keys)
        if keys.dim() == 0:
            fail(op, f"{name} has shape [], but must have at least 1 dim")
    _check_same_dtype(op, "b", b, "a", a)
    checks.check_same_device(op, "b", b, "a", a)
    require_equal_sizes(op, b.shape[:-1], a.shape[:-1], message)


def _check_values(op: str, side: str, index: int, values: Tensor, keys: Tensor, a: Tensor) -> str:
    """Returns the name of `values`."""
    name = f"{side}_values[{index}]"

    def message() -> str:
        allowed = f"the shape of {side}, {list(keys.shape)}"
        return f"{name} has shape {list(values.shape)}, but must start with {allowed}"

    checks.check_strided(op, name, values)
    if values.is_quantized:
        fail(op, f"{name} is quantized, but must be a plain tensor")
    checks.check_same_device(op, name, values, "a", a)
    require_equal_sizes(op, values.shape[: keys.dim()], keys.shape, message)
    return name


def _check_value_pair(
    op: str, a: Tensor, b: Tensor, index: int, of_a: Tensor, of_b: Tensor
) -> None:
    a_name = _check_values(op, "a", index, of_a, a, a)
    b_name = _check_values(op, "b", index, of_b, b, a)
    trailing = of_a.shape[a.dim() :]

    def message() -> str:
        allowed = f"the trailing dims of {a_name}, {list(trailing)}"
        return f"{b_name} has shape {list(of_b.shape)}, but must have {allowed}"

    _check_same_dtype(op, b_name, of_b, a_name, of_a)
    require_equal_sizes(op, of_b.shape[b.dim() :], trailing, message)


def check_value_pairs(
    op: str, a: Tensor, b: Tensor, a_values: Sequence[Tensor], b_values: Sequence[Tensor]
) -> None:
    if len(a_values) != len(b_values):
        allowed = f"the length of a_values, {len(a_values)}"
        fail(op, f"b_values has length {len(b_values)}, but must have {allowed}")
    for index, (of_a, of_b) in enumerate(zip(a_values, b_values, strict=True)):
        _check_value_pair(op, a, b, index, of_a, of_b)
