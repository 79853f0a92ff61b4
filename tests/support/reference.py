"""The contract in NumPy: one function per op, for valid arguments on the CPU.

Keys are compared as numbers, never as bit patterns, so nothing here shares an idea with the
kernels' key order. NumPy's sort already puts NaN last and ties the two zeros.
"""

import builtins
import math
import operator

import numpy as np
import torch

from support.dtypes import bits, typed, worst


def _numbers(x):
    if x.dtype == torch.bool:
        return (bits(x).numpy() != 0).astype(np.uint8)
    return (x.float() if x.dtype in (torch.float16, torch.bfloat16) else x).numpy()


def _rows(x):
    return x.reshape(math.prod(x.shape[:-1]), x.shape[-1])


def _number_rows(x):
    return _numbers(_rows(bits(x.resolve_neg())).view(x.dtype))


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
    order = _stable_order(_number_rows(x), descending)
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


def take_padded(positions, *sides):
    """The records at `positions` in the concatenation of `sides`. Position -1 takes zeros."""
    dim = positions.dim() - 1
    words = [bits(x.resolve_conj().resolve_neg()) for x in sides]
    zeros = words[0].new_zeros((*words[0].shape[:dim], 1, *words[0].shape[dim + 1 :]))
    return typed(_pick(torch.cat([zeros, *words], dim), positions.long() + 1), sides[0].dtype)


def take_from_either(a, b, in_a, in_b):
    """The records of `a` where it has one, else those of `b`, else zeros."""
    from_b = (in_a < 0) & (in_b >= 0)
    return take_padded(torch.where(from_b, in_b + a.shape[in_a.dim() - 1], in_a), a, b)


def _within(x, lengths):
    """[rows, size] flags of the elements that count."""
    shape = math.prod(x.shape[:-1]), x.shape[-1]
    if lengths is None:
        return np.ones(shape, bool)
    return np.arange(shape[1]) < lengths.reshape(-1, 1).numpy()


def _differ(a, b):
    return (a != b) & ~(np.isnan(a) & np.isnan(b))


def _left_aligned(entries, counts, batch, width):
    """Deals a flat array out to rows, `counts` to each, and pads them with -1."""
    rows = np.full((len(counts), width), -1, np.int64)
    rows[np.arange(width) < counts[:, None]] = entries
    return torch.from_numpy(rows).reshape(*batch, width)


def _runs(a, b, descending, a_lengths, b_lengths):
    """Sorts the rows of both sides together, and lists the elements that count.

    Each has a row, a position in the concatenation, and the number of its run of equal keys.
    """
    keys = np.concatenate([_number_rows(a), _number_rows(b)], 1)
    counts = np.concatenate([_within(a, a_lengths), _within(b, b_lengths)], 1)
    order = _stable_order(keys, descending)
    listed = np.take_along_axis(counts, order, 1)
    row, position = np.repeat(np.arange(len(keys)), counts.sum(1)), order[listed]
    keys = keys[row, position]
    is_head = np.ones(len(row), bool)
    is_head[1:] = _differ(keys[1:], keys[:-1]) | (row[1:] != row[:-1])
    return row, position, is_head.cumsum() - 1


def pair_up(a, b, descending=False, unique=False, a_lengths=None, b_lengths=None):
    """The union of all rows as flat arrays: the row, and the position in each side or -1."""
    row, position, run = _runs(a, b, descending, a_lengths, b_lengths)
    n = a.shape[-1]
    is_a, sizes = position < n, np.bincount(run)
    a_copies = np.bincount(run[is_a], minlength=len(sizes))[run]
    place = np.arange(len(run)) - (sizes.cumsum() - sizes)[run]  # a's copies come first in a run
    copy = np.where(is_a, place, place - a_copies)
    is_paired = copy < np.where(is_a, sizes[run] - a_copies, a_copies)
    chosen = np.flatnonzero((is_a | ~is_paired) & (copy == 0 if unique else True))
    is_a, is_paired = is_a[chosen], is_paired[chosen]
    in_b = position[chosen + is_paired * a_copies[chosen]] - n
    return row[chosen], np.where(is_a, position[chosen], -1), np.where(is_paired | ~is_a, in_b, -1)


# Whether an operation keeps an element, by the sides that have it, and its capacity.
SET_OPERATIONS = {
    "set_union": (lambda in_a, in_b: in_a | in_b, lambda n, m: n + m),
    "set_intersection": (lambda in_a, in_b: in_a & in_b, builtins.min),
    "set_difference": (lambda in_a, in_b: ~in_b, lambda n, m: n),
    "set_symmetric_difference": (lambda in_a, in_b: in_a != in_b, lambda n, m: n + m),
}


def keeps_b(operation):
    """Whether results may come from `b` alone, so that the `_by_key` form takes `b_values`."""
    return operation.startswith(("set_union", "set_symmetric_difference"))


def choose_pairs(operation, a, b, pairs, index_dtype=None):
    """The results of an operation's `_with_indices` form, given those of `pair_up`."""
    keeps, capacity = SET_OPERATIONS[operation]
    row, *sides = pairs
    kept, batch = keeps(sides[0] >= 0, sides[1] >= 0), a.shape[:-1]
    counts = np.bincount(row[kept], minlength=math.prod(batch))
    width = capacity(a.shape[-1], b.shape[-1])
    positions = [_left_aligned(side[kept], counts, batch, width) for side in sides]
    indices = (side.to(index_dtype or torch.int64) for side in positions)
    return take_from_either(a, b, *positions), *indices, torch.from_numpy(counts).reshape(batch)


def _set_forms(operation):
    def with_indices(
        a, b, descending=False, unique=False, a_lengths=None, b_lengths=None, pad=True,
        index_dtype=None,
    ):  # fmt: skip
        pairs = pair_up(a, b, descending, unique, a_lengths, b_lengths)
        return choose_pairs(operation, a, b, pairs, index_dtype)

    def keys_only(*args, **options):
        keys, _, _, count = with_indices(*args, **options)
        return keys, count

    def with_both_values(a, b, a_values, b_values, *args, **options):
        keys, in_a, in_b, count = with_indices(a, b, *args, **options)
        pairs = zip(a_values, b_values, strict=True)
        return keys, [take_from_either(u, v, in_a, in_b) for u, v in pairs], count

    def with_a_values(a, b, a_values, *args, **options):
        keys, in_a, _, count = with_indices(a, b, *args, **options)
        return keys, [take_padded(in_a, u) for u in a_values], count

    return {
        operation: keys_only,
        f"{operation}_with_indices": with_indices,
        f"{operation}_by_key": with_both_values if keeps_b(operation) else with_a_values,
    }


for _operation in SET_OPERATIONS:
    globals().update(_set_forms(_operation))


def isin_sorted(elements, keys, descending=False, invert=False, lengths=None):
    queries = elements
    if keys.dim() == 1:
        queries = bits(elements.resolve_neg()).reshape(-1).view(elements.dtype)
    row, position, run = _runs(queries, keys, False, None, lengths)
    is_query = position < queries.shape[-1]
    has_key = np.bincount(run[~is_query], minlength=len(run)) > 0
    found = np.empty((math.prod(queries.shape[:-1]), queries.shape[-1]), bool)
    found[row[is_query], position[is_query]] = has_key[run[is_query]] != invert
    return torch.from_numpy(found).reshape(elements.shape)


def _passes(x, comparison, threshold):
    per_row = bits(threshold.resolve_neg()).expand(*x.shape[:-1], 1).view(threshold.dtype)
    return getattr(operator, comparison)(_number_rows(x), _number_rows(per_row))


def _compacted(x, flags, shape, index_dtype=None):
    """The values, indices and count of the elements with flags, which are [rows, size]."""
    counts = flags.sum(1, dtype=np.int64)
    positions = _left_aligned(flags.nonzero()[1], counts, shape[:-1], shape[-1])
    indices = positions.to(index_dtype or torch.int64)
    return take_padded(positions, x), indices, torch.from_numpy(counts).reshape(shape[:-1])


def _partitioned(x, parts, shape, index_dtype=None):
    """The values and indices by rising part, from 0 to 2, and the sizes of the first two parts."""
    positions = torch.from_numpy(_stable_order(parts.astype(np.uint8), False)).reshape(shape)
    counts = torch.from_numpy(np.stack([(parts == part).sum(1) for part in (0, 1)], 1))
    indices = positions.to(index_dtype or torch.int64)
    return take_padded(positions, x), indices, counts.reshape(*shape[:-1], 2)


def compact(x, mask, pad=True):
    values, _, count = _compacted(x, _number_rows(mask) != 0, mask.shape)
    return values, count


def compact_if(x, comparison, threshold, pad=True, index_dtype=None):
    return _compacted(x, _passes(x, comparison, threshold), x.shape, index_dtype)


def unique_sorted(x, lengths=None, pad=True, index_dtype=None):
    keys, is_head = _number_rows(x), _within(x, lengths)
    is_head[:, 1:] &= _differ(keys[:, 1:], keys[:, :-1])
    return _compacted(x, is_head, x.shape, index_dtype)


def partition(x, mask):
    values, _, counts = _partitioned(x, _number_rows(mask) == 0, mask.shape)
    return values, counts[..., 0].contiguous()


def partition_if(x, comparison, threshold, index_dtype=None):
    fails = ~_passes(x, comparison, threshold)
    values, indices, counts = _partitioned(x, fails, x.shape, index_dtype)
    return values, indices, counts[..., 0].contiguous()


def partition_three_way(x, low, high, index_dtype=None):
    parts = np.where(_passes(x, "lt", low), 0, np.where(_passes(x, "lt", high), 1, 2))
    return _partitioned(x, parts, x.shape, index_dtype)


def segment_sort(x, offsets, descending=False, index_dtype=None):
    edges = offsets.long().clamp(0, len(x)).numpy()
    starts = np.arange(len(x))  # An element outside every segment is a segment of its own.
    starts[edges[0] : edges[-1]] = np.repeat(edges[:-1], np.diff(edges))
    by_key = _stable_order(_number_rows(x), descending)[0]
    positions = torch.from_numpy(by_key[np.argsort(starts[by_key], kind="stable")])
    return take_padded(positions, x), positions.to(index_dtype or torch.int64)


def _half(op, which):
    return lambda *args, **options: op(*args, **options)[which]


max, min = _reduction(np.argmax), _reduction(np.argmin)  # both pick the first NaN
topk_values, amax, amin = _half(topk, 0), _half(max, 0), _half(min, 0)
argtopk, argmax, argmin = _half(topk, 1), _half(max, 1), _half(min, 1)
merge = _half(merge_with_indices, 0)
