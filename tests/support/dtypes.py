"""The key types, and access to their bits."""

import math

import torch

FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)
SIGNED = (torch.int8, torch.int16, torch.int32, torch.int64)
UNSIGNED = (torch.uint8, torch.uint16, torch.uint32, torch.uint64)
DTYPES = (*FLOATS, *SIGNED, *UNSIGNED, torch.bool)
VALUE_DTYPES = (
    *DTYPES,
    *(torch.complex32, torch.complex64, torch.complex128),
    *(torch.float8_e4m3fn, torch.float8_e5m2),
)
INDEX_DTYPES = (torch.int32, torch.int64)

# Kernels are instantiated on the key's width, so these four reach every instantiation.
ONE_PER_WIDTH = (torch.int8, torch.bfloat16, torch.float32, torch.int64)

_SIGNED_OF_WIDTH = {dtype.itemsize: dtype for dtype in SIGNED}


def short_name(value):
    """A test id for a dtype."""
    return str(value).removeprefix("torch.")


def bits(x):
    """The same memory as signed integers, so that moves and comparisons are bit-exact.

    No integer is as wide as complex128, which gets a last dim of two.
    """
    x = torch.view_as_real(x) if x.dtype == torch.complex128 else x
    return x.view(_SIGNED_OF_WIDTH[x.dtype.itemsize])


def typed(words, dtype):
    """The inverse of `bits`."""
    if dtype == torch.complex128:
        return torch.view_as_complex(words.view(torch.float64))
    return words.view(dtype)


def worst(dtype, largest):
    """The value that pads unused slots."""
    if dtype.is_floating_point:
        return -math.inf if largest else math.inf
    if dtype == torch.bool:
        return not largest
    return torch.iinfo(dtype).min if largest else torch.iinfo(dtype).max
