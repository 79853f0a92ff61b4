"""Seeded inputs, and views of them for dtypes that torch's own ops lack."""

import math

import torch
from torch import Tensor

_SIGNED = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}
_WIDE_UNSIGNED = (torch.uint16, torch.uint32, torch.uint64)
_FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


DTYPES = {
    dtype_name(dtype): dtype
    for dtype in (*_FLOATS, *_SIGNED.values(), torch.uint8, *_WIDE_UNSIGNED, torch.bool)
}


def shape_name(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape))


def size_name(size: int) -> str:
    return f"2^{size.bit_length() - 1}" if size >= 1024 and size.bit_count() == 1 else str(size)


def bits(x: Tensor) -> Tensor:
    """The same memory as signed integers, which every torch op accepts."""
    return x.view(_SIGNED[x.element_size()])


def torch_keys(x: Tensor) -> Tensor:
    """Keys of the same width and order as `x`, in a dtype that torch.topk and torch.sort take."""
    if x.dtype in _WIDE_UNSIGNED:
        return bits(x) ^ torch.iinfo(bits(x).dtype).min
    return x.view(torch.uint8) if x.dtype == torch.bool else x


def substitution_note(x: Tensor, keys: Tensor) -> str:
    """What to tell the reader when torch was timed on `keys` in place of `x`."""
    return "" if keys.dtype == x.dtype else f"torch on {dtype_name(keys.dtype)} of the same order"


def generator(device: torch.device, seed: int = 0) -> torch.Generator:
    return torch.Generator(device).manual_seed(seed)


def random_keys(
    shape: tuple[int, ...],
    dtype: torch.dtype,
    device: torch.device,
    *,
    normal: bool = True,
    seed: int = 0,
) -> Tensor:
    """Floats are normal, or uniform in [-1, 1). Integers are uniform over their whole range."""
    x = torch.empty(shape, dtype=dtype, device=device)
    source = generator(device, seed)
    if dtype.is_floating_point:
        return x.normal_(generator=source) if normal else x.uniform_(-1, 1, generator=source)
    if dtype == torch.bool:
        return x.random_(generator=source)
    bits(x).random_(torch.iinfo(bits(x).dtype).min, None, generator=source)
    return x


def uniform(shape: tuple[int, ...], device: torch.device, seed: int = 0) -> Tensor:
    """float32 in [0, 1)."""
    return torch.rand(shape, device=device, generator=generator(device, seed))


def ascending(shape: tuple[int, ...], dtype: torch.dtype, device: torch.device) -> Tensor:
    """Each key beats all before it: a threshold's worst case."""
    return torch.arange(shape[-1], device=device).to(dtype).expand(shape).contiguous()


def sorted_keys(
    shape: tuple[int, ...], dtype: torch.dtype, device: torch.device, seed: int
) -> Tensor:
    """Random keys that rise along the last dim."""
    x = random_keys(shape, dtype, device, seed=seed)
    return bits(x).gather(-1, torch_keys(x).argsort()).view(dtype)


def same_leading_bits(shape: tuple[int, ...], dtype: torch.dtype, device: torch.device) -> Tensor:
    """Keys that differ in their last 8 bits only (4 of 16): a radix select's worst case."""
    width = dtype.itemsize
    leading = (
        int(bits(torch.ones(1, dtype=dtype))) if dtype.is_floating_point else 2 ** (8 * width - 2)
    )
    x = torch.empty(shape, dtype=_SIGNED[width], device=device)
    x.random_(2 ** min(8, 2 * width), generator=generator(device))
    return x.add_(leading).view(dtype)


def mostly_lowest(
    shape: tuple[int, ...], dtype: torch.dtype, device: torch.device, kept: int
) -> Tensor:
    """Rows of -inf, or of the type's minimum, but for `kept` random keys at random positions."""
    x = random_keys(shape, dtype, device, normal=False)
    draw = uniform(shape, device, seed=1)
    lowered = torch.ones(shape, dtype=torch.bool, device=device)
    lowered.scatter_(-1, draw.topk(kept, sorted=False).indices, False)
    if dtype.is_floating_point:
        return x.masked_fill_(lowered, -math.inf)
    bits(x).masked_fill_(lowered, torch.iinfo(dtype).min)
    return x
