"""The checks of csrc/ops/checks/checks.cpp, word for word, for sizes that may be symbolic."""

from collections.abc import Callable, Sequence
from typing import NoReturn

import torch
from torch import Tensor

KEY_DTYPES = (
    *(torch.float16, torch.bfloat16, torch.float32, torch.float64),
    *(torch.int8, torch.int16, torch.int32, torch.int64),
    *(torch.uint8, torch.uint16, torch.uint32, torch.uint64),
    torch.bool,
)
INDEX_DTYPES = (torch.int32, torch.int64)
LONGEST_INT32_ROW = 2**31


def short_name(value: torch.dtype | torch.layout) -> str:
    return str(value).removeprefix("torch.")


def fail(op: str, message: str, error: type[Exception] = RuntimeError) -> NoReturn:
    raise error(f"selectops::{op}: {message}")


def require(
    op: str, condition: bool, message: Callable[[], str], error: type[Exception] = RuntimeError
) -> None:
    """A condition on sizes. One that depends on data is deferred to run time."""
    torch._check_with(error, condition, lambda: f"selectops::{op}: {message()}")


def require_equal_sizes(
    op: str, sizes: Sequence[int], wanted: Sequence[int], message: Callable[[], str]
) -> None:
    require(op, len(sizes) == len(wanted), message)
    for size, other in zip(sizes, wanted, strict=True):
        require(op, size == other, message)


def check_strided(op: str, name: str, tensor: Tensor) -> None:
    if tensor.layout != torch.strided:
        fail(op, f"{name} has layout {short_name(tensor.layout)}, but must be strided")


def check_plain(op: str, name: str, tensor: Tensor) -> None:
    check_strided(op, name, tensor)
    if tensor.is_quantized:
        fail(op, f"{name} is quantized, but must be a plain tensor")


def check_same_dtype(op: str, name: str, tensor: Tensor, other_name: str, other: Tensor) -> None:
    if tensor.dtype != other.dtype:
        allowed = f"the dtype of {other_name}, {short_name(other.dtype)}"
        fail(op, f"{name} has dtype {short_name(tensor.dtype)}, but must have {allowed}")


def check_same_device(op: str, name: str, tensor: Tensor, other_name: str, other: Tensor) -> None:
    if tensor.device != other.device:
        allowed = f"{other_name}'s device, {other.device}"
        fail(op, f"{name} is on device {tensor.device}, but must be on {allowed}")


def check_keys(op: str, name: str, keys: Tensor) -> None:
    check_strided(op, name, keys)
    if keys.dtype not in KEY_DTYPES:
        allowed = ", ".join(map(short_name, KEY_DTYPES))
        fail(op, f"{name} has dtype {short_name(keys.dtype)}, but must have one of {allowed}")


def check_index_tensor(
    op: str, name: str, tensor: Tensor, owner: Tensor, owner_name: str = "self"
) -> None:
    check_strided(op, name, tensor)
    if tensor.dtype not in INDEX_DTYPES:
        fail(op, f"{name} has dtype {short_name(tensor.dtype)}, but must be int32 or int64")
    check_same_device(op, name, tensor, owner_name, owner)


def check_offsets(op: str, offsets: Tensor, self: Tensor) -> None:
    def message() -> str:
        return f"offsets has shape {list(offsets.shape)}, but must be 1-D with at least 1 element"

    check_index_tensor(op, "offsets", offsets, self)
    require(op, offsets.dim() == 1, message)
    require(op, offsets.size(0) >= 1, message)


def check_is_1d(op: str, self: Tensor) -> None:
    if self.dim() != 1:
        fail(op, f"self has shape {list(self.shape)}, but must be 1-D")


def check_shape(op: str, name: str, tensor: Tensor, shape: Sequence[int], meaning: str) -> None:
    def message() -> str:
        actual = list(tensor.shape)
        return f"{name} has shape {actual}, but must have shape {list(shape)}, {meaning}"

    require_equal_sizes(op, tensor.shape, shape, message)


def check_broadcasts_to(
    op: str, name: str, tensor: Tensor, shape: Sequence[int], meaning: str
) -> None:
    def message() -> str:
        actual = list(tensor.shape)
        return f"{name} has shape {actual}, but must broadcast to {meaning}, {list(shape)}"

    require(op, tensor.dim() <= len(shape), message)
    for size, wanted in zip(reversed(tensor.shape), reversed(shape), strict=False):
        require(op, (size == 1) | (size == wanted), message)


def check_dim(op: str, dim: int, self: Tensor) -> int:
    """Returns `dim` counted from the front. A 0-dim tensor has the dims -1 and 0."""
    dims = max(self.dim(), 1)
    if not -dims <= dim < dims:
        allowed = f"[{-dims}, {dims - 1}] for self of shape {list(self.shape)}"
        fail(op, f"dim is {dim}, but must be in {allowed}", IndexError)
    return dim % dims


def check_index_dtype(op: str, wanted: torch.dtype | None, length: int) -> torch.dtype:
    """Returns the dtype of positions in a row of `length` elements."""
    if wanted is None:
        return torch.int64
    if wanted not in INDEX_DTYPES:
        fail(op, f"index_dtype is {short_name(wanted)}, but must be int32 or int64")
    if wanted == torch.int32:
        require(
            op,
            length <= LONGEST_INT32_ROW,
            lambda: (
                f"index_dtype is int32, but must be int64 for a row of {length} elements "
                f"(int32 serves up to {LONGEST_INT32_ROW})"
            ),
        )
    return wanted


def is_addressable(shape: Sequence[int]) -> bool:
    """Symbolic sizes are left to the op itself, so as not to guard on them."""
    slots = 1
    for size in shape:
        slots *= max(size, 1) if isinstance(size, int) else 1
    return slots < 2**60


def check_output_size(op: str, shape: Sequence[int]) -> None:
    if not is_addressable(shape):
        fail(
            op, f"the output would have shape {list(shape)}, but must have fewer than 2^60 elements"
        )


def check_algorithm(op: str, name: str | None, names: Sequence[str]) -> None:
    if name is not None and name not in names:
        fail(op, f"algorithm is '{name}', but on this device must be one of {', '.join(names)}")
