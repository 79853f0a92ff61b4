"""Python numbers as tensors. A kernel writes them: a copy from the host would wait for the GPU."""

from numbers import Integral, Real

import torch
from torch import Tensor

from torch_selectops._checks import check_keys, fail, short_name


def holds(like: Tensor, number: int) -> bool:
    """Whether the integer or bool dtype of `like` has this number."""
    if like.dtype == torch.bool:
        return number >= 0 and number <= 1
    is_signed = like.dtype in [torch.int8, torch.int16, torch.int32, torch.int64]
    bits = 8 * like.element_size() - int(is_signed)
    if torch.jit.is_scripting() and bits >= 63:  # its integers have no more
        return is_signed or number >= 0
    limit = 1 << bits
    return number < limit and number >= (-limit if is_signed else 0)


def _is_inexact(like: Tensor) -> bool:
    return like.is_floating_point() or like.is_complex()


def _unheld(op: str, name: str, number: str, like: Tensor) -> str:
    dtype = "the dtype of self"
    if not torch.jit.is_scripting():  # where a dtype prints as a number
        dtype += f", {short_name(like.dtype)},"
    return f"selectops::{op}: {name} is {number}, but must be a number that {dtype} can hold"


def _rounded(like: Tensor, number: float) -> Tensor:
    is_compiling = False
    if not torch.jit.is_scripting():
        is_compiling = torch.compiler.is_compiling()
    if is_compiling or (abs(number) > 65504.0 and abs(number) < float("inf")):
        # `full` refuses a number that overflows, and would be compiled anew for each number.
        return (torch.ones((), dtype=torch.float64, device=like.device) * number).to(like.dtype)
    return torch.full((), number, dtype=like.dtype, device=like.device)


def _from_int(op: str, name: str, number: int, like: Tensor) -> Tensor:
    if not _is_inexact(like):
        if not holds(like, number):
            raise RuntimeError(_unheld(op, name, str(number), like))
    elif number > 0x7FFFFFFFFFFFFFFF or number < -0x7FFFFFFFFFFFFFFF:  # a script's `abs` overflows
        return _rounded(like, float(number))
    elif number > 65504 or number < -65504:  # by way of a double it would be rounded twice
        return torch.full((), number, dtype=torch.int64, device=like.device).to(like.dtype)
    return torch.full((), number, dtype=like.dtype, device=like.device)


def _from_float(op: str, name: str, number: float, like: Tensor) -> Tensor:
    if _is_inexact(like):
        return _rounded(like, number)
    if number % 1.0 != 0.0 or float(int(number)) != number:  # a script's `int` may overflow
        raise RuntimeError(_unheld(op, name, str(number), like))
    return _from_int(op, name, int(number), like)


def _builtin(op: str, name: str, value: object) -> int | float:
    """Also unwraps NumPy's scalars."""
    if isinstance(value, (int, float, torch.SymInt, torch.SymFloat)):
        return value  # type: ignore[return-value]
    if getattr(value, "shape", None) == () and hasattr(value, "item"):
        value = value.item()  # NumPy's bool is no `Real`, and nor is a 0-dim array
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    fail(op, f"{name} is {value!r}, but must be a tensor or a real number")


def _check_like(op: str, like: object) -> None:
    """The op would refuse it too, but only once the number has its dtype."""
    if not isinstance(like, Tensor):
        fail(op, f"self is a {type(like).__name__}, but must be a tensor")
    check_keys(op, "self", like)


def tensor_like(op: str, name: str, value: Tensor | int | float | bool, like: Tensor) -> Tensor:
    """A number becomes a 0-dim tensor with the dtype and device of `like`.

    A floating-point dtype rounds it as `torch.lt` does. Any other must hold it exactly.
    """
    if isinstance(value, Tensor):
        return value
    if not torch.jit.is_scripting():
        _check_like(op, like)
    if isinstance(value, bool):
        return _from_int(op, name, int(value), like)
    if torch.jit.is_scripting():
        if isinstance(value, int):
            return _from_int(op, name, value, like)
        return _from_float(op, name, value, like)
    else:
        number = _builtin(op, name, value)
        if isinstance(number, (int, torch.SymInt)):
            return _from_int(op, name, number, like)
        return _from_float(op, name, number, like)
