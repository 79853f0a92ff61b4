"""The contract in NumPy: one function per op, for valid arguments on the CPU.

Keys are compared as numbers, never as bit patterns, so nothing here shares an idea with the
kernels' key order. NumPy's sort already puts NaN last and ties the two zeros.
"""

import builtins
import math

import numpy as np
import torch

from support.dtypes import bits, typed, worst


def _numbers(x):
    if x.dtype == torch.bool:
        return (bits(x).numpy() != 0).astype(np.uint8)
    return (x.float() if x.dtype in (torch.float16, torch.bfloat16) else x).numpy()


def _rows(x):
    return x.reshape(math.prod(x.shape[:-1]), x.shape[-1])


def _take(rows, positions, fill):
    """Gathers bits along the last dim. Position -1 takes `fill`."""
    filler = bits(torch.tensor(fill, dtype=rows.dtype))
    if rows.shape[-1] == 0:
        return filler.expand(positions.shape).clone().view(rows.dtype)
    taken = bits(rows).gather(-1, positions.clamp(min=0))
    return taken.where(positions >= 0, filler).view(rows.dtype)


def _greater(a, b):
    return (a > b) | (np.isnan(a) & ~np.isnan(b))


def _best_by_position(keys, k, largest):
    """The positions of each row's k best keys, rising. Needs 0 < k <= the length."""
    place = keys.shape[1] - k if largest else k - 1
    kth = np.partition(keys, place, axis=1)[:, place, None]
    above, below = _greater(keys, kth), _greater(kth, keys)
    better, tied = (above if largest else below), ~(above | below)
    room = k - better.sum(1, keepdims=True)
    chosen = better | (tied & (tied.cumsum(1, dtype=np.int32) <= room))
    return (np.flatnonzero(chosen) % keys.shape[1]).reshape(-1, k)


def _stable_order(keys, descending):
    if not descending:
        return np.argsort(keys, axis=1, kind="stable")
    return keys.shape[1] - 1 - np.argsort(keys[:, ::-1], axis=1, kind="stable")[:, ::-1]


def _last_key(dtype, largest):
    """A key that nothing ranks behind."""
    if dtype.kind == "f":
        return dtype.type(-np.inf if largest else np.nan)
    return dtype.type(np.iinfo(dtype).min if largest else np.iinfo(dtype).max)


def _winning_positions(keys, k, largest, by_value, lengths=None):
    """[rows, k] positions, with -1 in unused slots."""
    rows, size = keys.shape
    positions = np.full((rows, k), -1, np.int64)
    found = builtins.min(k, size)
    if rows == 0 or found == 0:
        return positions
    if lengths is not None:
        # Keys past the length become the last key, and lose their ties by position.
        keys = np.where(np.arange(size) < lengths, keys, _last_key(keys.dtype, largest))
    best = _best_by_position(keys, found, largest)
    if by_value:
        order = _stable_order(np.take_along_axis(keys, best, 1), largest)
        best = np.take_along_axis(best, order, 1)
    positions[:, :found] = best if lengths is None else np.where(best < lengths, best, -1)
    return positions


def _winners(rows, positions, largest, ids, index_dtype):
    values = _take(rows, positions, worst(rows.dtype, largest))
    if ids is None:
        return values, positions.to(index_dtype or torch.int64)
    return values, _take(ids, positions, -1)


def topk(x, k, dim=-1, largest=True, sorted=True, lengths=None, ids=None, index_dtype=None):
    if x.dim() == 0:
        return bits(x).clone().view(x.dtype), torch.tensor(0, dtype=index_dtype)
    moved = bits(x).movedim(dim, -1)
    rows = _rows(moved).view(x.dtype)
    if ids is not None:
        ids = _rows(ids.expand(x.shape).movedim(dim, -1))
    if lengths is not None:
        lengths = lengths.long().reshape(-1, 1).numpy()
    positions = torch.from_numpy(_winning_positions(_numbers(rows), k, largest, sorted, lengths))
    return tuple(
        bits(out).reshape(*moved.shape[:-1], k).movedim(-1, dim).contiguous().view(out.dtype)
        for out in _winners(rows, positions, largest, ids, index_dtype)
    )


def segment_topk(x, offsets, k, largest=True, sorted=True, ids=None, index_dtype=None):
    keys, edges = _numbers(x), offsets.long().clamp(0, len(x)).tolist()
    positions = np.empty((len(edges) - 1, k), np.int64)
    for segment, row in enumerate(positions):
        begin, end = edges[segment : segment + 2]
        local = _winning_positions(keys[None, begin:end], k, largest, sorted)[0]
        row[:] = np.where(local < 0, -1, begin + local)
    flat = _winners(x, torch.from_numpy(positions).flatten(), largest, ids, index_dtype)
    return tuple(out.reshape(positions.shape) for out in flat)


def _reduction(first_best):
    def reduce(x, dim=None, keepdim=False, index_dtype=None):
        if dim is None or x.dim() == 0:
            shape = [1] * x.dim() if keepdim else []
            rows = bits(x).reshape(1, -1).view(x.dtype)
        else:
            shape = list(x.shape)
            shape[dim] = 1
            if not keepdim:
                del shape[dim]
            rows = _rows(bits(x).movedim(dim, -1)).view(x.dtype)
        positions = torch.from_numpy(first_best(_numbers(rows), axis=1, keepdims=True))
        return tuple(
            out.reshape(shape) for out in _winners(rows, positions, True, None, index_dtype)
        )

    return reduce


def _sorting_positions(x, descending):
    order = _stable_order(_numbers(_rows(bits(x)).view(x.dtype)), descending)
    return torch.from_numpy(order).reshape(x.shape)


def _pick(words, positions):
    """Whole records, along the last dim of `positions`."""
    dim = positions.dim() - 1
    record = words.shape[dim + 1 :]
    index = positions.reshape(*positions.shape, *[1] * len(record))
    return words.gather(dim, index.expand(*positions.shape, *record))


def _joined(a, b, dim):
    return torch.cat([bits(x.resolve_conj().resolve_neg()) for x in (a, b)], dim)


def take_from_both(a, b, positions):
    """The records at `positions` in the concatenation of two key or value tensors."""
    return typed(_pick(_joined(a, b, positions.dim() - 1), positions), a.dtype)


def sort(x, descending=False):
    return _pick(bits(x), _sorting_positions(x, descending)).view(x.dtype)


def merge_with_indices(a, b, descending=False, limit=None, index_dtype=None):
    positions = _sorting_positions(_joined(a, b, -1).view(a.dtype), descending)[..., :limit]
    return take_from_both(a, b, positions), positions.to(index_dtype or torch.int64).contiguous()


def merge_by_key(a, b, a_values, b_values, descending=False, limit=None):
    keys, positions = merge_with_indices(a, b, descending, limit)
    pairs = zip(a_values, b_values, strict=True)
    return keys, [take_from_both(u, v, positions) for u, v in pairs]


def _half(op, which):
    return lambda *args, **options: op(*args, **options)[which]


max, min = _reduction(np.argmax), _reduction(np.argmin)  # both pick the first NaN
topk_values, amax, amin = _half(topk, 0), _half(max, 0), _half(min, 0)
argtopk, argmax, argmin = _half(topk, 1), _half(max, 1), _half(min, 1)
merge = _half(merge_with_indices, 0)
