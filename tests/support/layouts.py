"""Views with given contents and awkward strides. Every gap holds a key that would win."""

import torch

from support import reference
from support.data import noise, sample
from support.dtypes import DTYPES, bits

_GUARD = 32  # elements after the last one


def embed(x, strides, offset=0):
    """A view equal to `x`, with these strides, into a buffer of the dtype's limits, or noise."""
    span = sum(max(size - 1, 0) * stride for size, stride in zip(x.shape, strides, strict=True))
    size = (offset + span + 1 + _GUARD,)
    buffer = sample("limits", size, x.dtype) if x.dtype in DTYPES else noise(size, x.dtype)
    view = buffer.as_strided(x.shape, strides, offset)
    bits(view).copy_(bits(x))
    return view


def dense_strides(shape, order=None, step=1, padding=0):
    """Strides for dims laid out in `order`, outermost first, each `padding` elements too long."""
    strides = [0] * len(shape)
    for dim in reversed(range(len(shape)) if order is None else order):
        strides[dim] = step
        step *= max(shape[dim], 1) + padding
    return strides


def shifted(x, offset=1):
    return embed(x, dense_strides(x.shape), offset)


def permuted(x, order, padding=0):
    return embed(x, dense_strides(x.shape, order, padding=padding))


def transposed(x):
    return permuted(x, range(x.dim())[::-1])


def stepped(x):
    return embed(x, dense_strides(x.shape, step=3), offset=2)


def padded(x):
    return embed(x, dense_strides(x.shape, padding=3))


def _expanded(dim):
    def expand(x):
        return x.narrow(dim, 0, min(1, x.shape[dim])).expand(x.shape)

    return expand


def overlapping(x):
    """Sliding windows: every dim has stride 1."""
    return x.as_strided(x.shape, [1] * x.dim())


# Each takes a contiguous tensor. The last three keep its shape but repeat some of its elements.
LAYOUTS = {
    "shifted": shifted,
    "transposed": transposed,
    "stepped": stepped,
    "padded": padded,
    "expanded_first": _expanded(0),
    "expanded_last": _expanded(-1),
    "overlapping": overlapping,
}


def sorted_view(layout, x):
    """Windows that slide over rows are sorted only if all the rows together are."""
    if layout == "overlapping":
        x = reference.sort(x.flatten()).view(x.shape)
    return LAYOUTS[layout](x)


def storage_bytes(x):
    return torch.empty(0, dtype=torch.uint8, device=x.device).set_(x.untyped_storage())


def to_device(x, device):
    """A copy of the whole storage, with the same strides, offset and lazy signs. Runs no kernel."""
    storage = storage_bytes(x).to(device, copy=True).untyped_storage()
    view = torch.empty(0, dtype=x.dtype, device=device)
    view.set_(storage, x.storage_offset(), x.shape, x.stride())
    view = view.conj() if x.is_conj() else view
    return torch._neg_view(view) if x.is_neg() else view
