"""NumPy's rules for turning arguments into arrays, and for the dtype that two arrays share."""

from collections.abc import Sequence
from typing import Any, TypeAlias, TypeGuard

import torch
from torch import Tensor

from torch_selectops import _checks as checks
from torch_selectops._numbers import holds, tensor_like

ArrayLike: TypeAlias = Tensor | bool | int | float | Sequence[Any]

_FLOAT_OF_WIDTH = {2: torch.float16, 4: torch.float32, 8: torch.float64}
_SIGNED_OF_WIDTH = {2: torch.int16, 4: torch.int32, 8: torch.int64}


def promoted(first: torch.dtype, second: torch.dtype) -> torch.dtype:
    """The narrowest dtype that holds both, or else float64. torch's own rule loses integers."""
    if first == second or second == torch.bool:
        return first
    if first == torch.bool:
        return second
    if first.is_floating_point and second.is_floating_point:
        return torch.promote_types(first, second)
    if first.is_floating_point or second.is_floating_point:
        floating, integer = (first, second) if first.is_floating_point else (second, first)
        width = min(2 * integer.itemsize, 8)
        return floating if floating.itemsize >= width else _FLOAT_OF_WIDTH[width]
    if first.is_signed == second.is_signed:
        return first if first.itemsize > second.itemsize else second
    signed, unsigned = (first, second) if first.is_signed else (second, first)
    if signed.itemsize > unsigned.itemsize:
        return signed
    return _SIGNED_OF_WIDTH.get(2 * unsigned.itemsize, torch.float64)


def _leaves(value: Any) -> list[Any]:
    if isinstance(value, Sequence) and not isinstance(value, (str, bytes)):
        return [leaf for item in value for leaf in _leaves(item)]
    return [value]


def _dtype_of(leaf: Any) -> torch.dtype:
    if type(leaf) is int:
        return torch.int64 if leaf < 2**63 else torch.uint64
    return torch.float64 if type(leaf) is float else torch.as_tensor(leaf).dtype


def _from_python(value: Any, device: torch.device) -> Tensor:
    dtypes = {_dtype_of(leaf) for leaf in _leaves(value)}
    dtype = dtypes.pop() if dtypes else torch.float64
    for other in dtypes:
        dtype = promoted(dtype, other)
    if isinstance(value, (int, float)):
        return torch.full((), value, dtype=dtype, device=device)
    return torch.tensor(value, dtype=dtype, device=device)


def _tensor(op: str, name: str, value: Any, device: torch.device) -> Tensor:
    try:
        if hasattr(value, "__array__"):
            # This copy is writable, and has positive strides and the machine's byte order.
            array = value.__array__()
            return torch.as_tensor(array.astype(array.dtype.str[1:]), device=device)
        return _from_python(value, device)
    except (TypeError, ValueError, OverflowError, RuntimeError) as error:
        allowed = "a tensor, an array, or numbers of at most 64 bits in nested lists of even shape"
        raise RuntimeError(
            f"selectops::{op}: {name} is a {type(value).__name__} that cannot become a tensor "
            f"({error}), but must be {allowed}"
        ) from error


def _keys(op: str, name: str, value: ArrayLike, device: torch.device) -> Tensor:
    keys = value if isinstance(value, Tensor) else _tensor(op, name, value, device)
    checks.check_keys(op, name, keys)
    return keys


def tensors(op: str, **arguments: ArrayLike) -> tuple[Tensor, Tensor]:
    """The two arguments as valid keys. One that is no tensor goes to the other's device."""
    given = [value for value in arguments.values() if isinstance(value, Tensor)]
    device = given[0].device if given else torch.get_default_device()
    first, second = (_keys(op, name, value, device) for name, value in arguments.items())
    first_name, second_name = arguments
    checks.check_same_device(op, second_name, second, first_name, first)
    return first, second


def _is_number(value: ArrayLike) -> TypeGuard[int | float]:
    return type(value) in (int, float)


def _beside(op: str, number: int | float, name: str, array: ArrayLike) -> tuple[ArrayLike, Tensor]:
    keys = _keys(op, name, array, torch.get_default_device())
    fits = isinstance(number, int) and keys.dtype != torch.bool and holds(keys, number)
    is_weak = fits or keys.is_floating_point()
    return tensor_like(op, "a number", number, keys) if is_weak else number, keys


def weakly_typed(op: str, ar1: ArrayLike, ar2: ArrayLike) -> tuple[ArrayLike, ArrayLike]:
    """Where NumPy concatenates, a Python number takes the dtype of an array of its kind or above.

    NumPy would also wrap an integer that does not fit. Here that one keeps its own dtype.
    """
    if _is_number(ar1) and not _is_number(ar2):
        ar1, ar2 = _beside(op, ar1, "ar2", ar2)
    elif _is_number(ar2) and not _is_number(ar1):
        ar2, ar1 = _beside(op, ar2, "ar1", ar1)
    return ar1, ar2
