"""Seeded keys of every dtype, friendly and hostile, built on the CPU.

Most kinds are drawn as *steps*: places on the ladder of a dtype's numbers, from 0 (its minimum,
or -inf) to `top_step` (its maximum, or +inf). A kind is written for `largest=True`, and the
ladder is turned over for the other direction, so "winners first" means that in both.
"""

import math

import numpy as np
import torch

from support import reference
from support.dtypes import SIGNED, bits


def _sign_bit(dtype):
    return 1 << (8 * dtype.itemsize - 1)


def _infinity_bits(dtype):
    return int(bits(torch.tensor(math.inf, dtype=dtype)))


def top_step(dtype):
    return 2 * _infinity_bits(dtype) if dtype.is_floating_point else 2 * _sign_bit(dtype) - 1


def from_bits(patterns, dtype):
    """Keys with the given bit patterns, which are non-negative integers."""
    width = dtype.itemsize
    patterns = np.asarray(patterns, np.uint64).astype(f"u{width}", order="C")
    return torch.from_numpy(patterns.view(f"i{width}")).view(dtype)


def from_steps(steps, dtype, largest=True):
    """Keys that rank as `steps` do. The upper half of bool's ladder is 128 different true bytes."""
    steps, sign = np.asarray(steps, np.uint64), np.uint64(_sign_bit(dtype))
    if not largest:
        steps = np.uint64(top_step(dtype)) - steps
    if dtype.is_floating_point:
        zero = np.uint64(_infinity_bits(dtype))
        return from_bits(np.where(steps >= zero, steps - zero, (zero - steps) | sign), dtype)
    if dtype == torch.bool:
        return from_bits(np.where(steps >= sign, steps - np.uint64(127), 0), dtype)
    return from_bits(steps ^ sign if dtype in SIGNED else steps, dtype)


def special_bits(dtype):
    """Zeros, denormals, limits, infinities and NaNs of both signs; for integers, the edges."""
    sign = _sign_bit(dtype)
    magnitudes = [0, 1, 2, sign - 2, sign - 1]
    if dtype.is_floating_point:
        infinity = _infinity_bits(dtype)
        least_normal = infinity & -infinity
        magnitudes += [least_normal - 1, least_normal, infinity - 1, infinity, infinity + 1]
        magnitudes += [infinity | least_normal // 2]
    return magnitudes + [sign | magnitude for magnitude in magnitudes]


def _between(rng, shape, low, high):
    return rng.integers(low, high, shape, np.uint64, endpoint=True)


def _pick(rng, shape, choices):
    return np.array(choices, np.uint64)[rng.integers(len(choices), size=shape)]


def _ascending(rng, shape, top):
    size = shape[-1]
    places = np.arange(size, dtype=np.uint64)
    steps = places * np.uint64(top // size) if top >= size > 0 else places * top // max(size, 1)
    return np.broadcast_to(steps, shape)


def _cluster(rng, shape, top):
    """Neighbours on the ladder: up to 1024 values that differ in their low bits alone."""
    return _between(rng, shape, top // 4 * 3, top // 4 * 3 + min(1023, top // 32))


def _cluster_with_outlier(rng, shape, top):
    steps = _cluster(rng, shape, top) - np.uint64(top // 2)
    steps[..., shape[-1] // 2 :][..., :1] = top
    return steps


def _mostly(limit, share):
    def draw(rng, shape, top):
        others = _between(rng, shape, 0, top)
        return np.where(rng.random(shape) < share, np.uint64(top * limit), others)

    return draw


def _winners_where(is_winner):
    def draw(rng, shape, top):
        lift = is_winner(np.arange(shape[-1]), shape[-1]) * np.uint64(top // 2 + 1)
        return _between(rng, shape, 0, top // 2 - 1) + lift

    return draw


_STEP_KINDS = {
    "uniform": lambda rng, shape, top: _between(rng, shape, 1, top - 1),
    "constant": lambda rng, shape, top: np.full(shape, top // 4 * 3, np.uint64),
    "ascending": _ascending,
    "descending": lambda rng, shape, top: _ascending(rng, shape, top)[..., ::-1],
    "few_distinct": lambda rng, shape, top: _pick(rng, shape, [top // 5, top // 3, top // 4 * 3]),
    "shared_leading_bits": _cluster,
    "cluster_with_outlier": _cluster_with_outlier,
    "all_worst": lambda rng, shape, top: np.zeros(shape, np.uint64),
    "mostly_worst": _mostly(0, 0.99),
    "mostly_best": _mostly(1, 0.9),
    "limits": lambda rng, shape, top: _pick(rng, shape, [0, top]),
    "winners_first": _winners_where(lambda at, size: at <= size // 8),
    "winners_last": _winners_where(lambda at, size: at >= size - 1 - size // 8),
    "winners_at_both_ends": _winners_where(lambda at, size: (at < 3) | (at >= size - 3)),
    "winners_every_32": _winners_where(lambda at, size: at % 32 == 5),
    "winners_every_128": _winners_where(lambda at, size: at % 128 == 5),
    "winners_every_1024": _winners_where(lambda at, size: at % 1024 < 8),
}


def _any_bits(rng, shape, dtype):
    return _between(rng, shape, 0, 2 * _sign_bit(dtype) - 1)


def _nans(rng, shape, dtype):
    """NaNs of both signs and many payloads. Other dtypes get their greatest few patterns."""
    sign = _sign_bit(dtype)
    first = _infinity_bits(dtype) + 1 if dtype.is_floating_point else sign - 4
    return _between(rng, shape, first, sign - 1) | _pick(rng, shape, [0, sign])


def _few_nans(rng, shape, dtype):
    numbers = _between(rng, shape, 0, _sign_bit(dtype) // 2) | _pick(
        rng, shape, [0, _sign_bit(dtype)]
    )
    return np.where(rng.random(shape) * shape[-1] < 2, _nans(rng, shape, dtype), numbers)


def _tiny(magnitude):
    def draw(rng, shape, dtype):
        return _between(rng, shape, 0, magnitude) | _pick(rng, shape, [0, _sign_bit(dtype)])

    return draw


_BIT_KINDS = {
    "any_bits": _any_bits,
    "specials": lambda rng, shape, dtype: _pick(rng, shape, special_bits(dtype)),
    "all_nans": _nans,
    "few_nans": _few_nans,
    "signed_zeros": _tiny(0),
    "denormals": _tiny(100),
}

# Kinds that test how bits are read as numbers, and kinds that test the selection itself.
ENCODING_KINDS = (*_BIT_KINDS, "limits")
ORDER_KINDS = ("random", *(kind for kind in _STEP_KINDS if kind != "limits"))
KINDS = (*ORDER_KINDS, *ENCODING_KINDS)


def sample(kind, shape, dtype=torch.float32, dim=-1, largest=True, seed=0):
    """A contiguous tensor whose rows along `dim` are of one of the `KINDS`."""
    rng = np.random.default_rng(seed)
    row_major = list(shape)
    row_major.append(row_major.pop(dim))
    if kind == "random" and dtype.is_floating_point:
        rows = torch.from_numpy(rng.standard_normal(row_major)).to(dtype)
    elif kind in _BIT_KINDS:
        rows = from_bits(_BIT_KINDS[kind](rng, row_major, dtype), dtype)
    else:
        draw = _STEP_KINDS["uniform" if kind == "random" else kind]
        rows = from_steps(draw(rng, row_major, top_step(dtype)), dtype, largest)
    return bits(rows).movedim(-1, dim).contiguous().view(dtype)


def planted(size, places, dtype, largest=True, flat=False, seed=0):
    """One row per entry of `places`, with winners at those positions among lesser keys.

    The winners are neighbours on the ladder, as distinct as the dtype allows, and shuffled.
    The other keys are random, or all equal if `flat`.
    """
    rng, top = np.random.default_rng(seed), top_step(dtype)
    steps = _between(rng, (len(places), size), top // 4, top // 4 if flat else top // 2 - 1)
    for row, positions in zip(steps, places, strict=True):
        rises = rng.permutation(len(positions)) % (top // 4)
        row[np.asarray(positions, np.int64)] = np.uint64(top // 8 * 5) + rises.astype(np.uint64)
    return from_steps(steps, dtype, largest)


def ragged_lengths(shape, k, dim=-1, dtype=torch.int64, seed=0):
    """Lengths for a tensor of `shape`: first those at the edges, then random ones."""
    batch = list(shape)
    size = batch.pop(dim)
    lengths = np.random.default_rng(seed).integers(0, size, math.prod(batch), endpoint=True)
    edges = [size - size // 5, k - 1, size, 0, k + 1, k, 1, size - 1][: len(lengths)]
    lengths[: len(edges)] = np.clip(edges, 0, size)
    return torch.from_numpy(lengths).to(dtype).reshape(batch)


def random_ids(shape, dtype=torch.int64, seed=0):
    """Ids over the dtype's whole range, so that truncation or a stray position shows."""
    limits = torch.iinfo(dtype)
    ids = np.random.default_rng(seed).integers(limits.min, limits.max, shape)
    return torch.as_tensor(ids).to(dtype)


def offsets_of(sizes, start=0, dtype=torch.int64):
    return torch.tensor([start, *sizes]).cumsum(0).to(dtype)


def sorted_pair(kind, shape, dtype=torch.float32, descending=False, seed=0):
    """Two tensors of sorted rows. `shape` is the batch, then the two lengths."""
    *batch, n, m = shape
    return tuple(
        reference.sort(sample(kind, (*batch, size), dtype, seed=2 * seed + side), descending)
        for side, size in enumerate((n, m))
    )


# Each ranks the places of a merged row: the lowest n go to the first input.
_DEALS = {
    "shuffled": lambda rng, at, n: rng.random(at.shape),
    "a_first": lambda rng, at, n: at,
    "b_first": lambda rng, at, n: -at,
    "alternating": lambda rng, at, n: at % 2,
    "in_blocks": lambda rng, at, n: at // 37 % 2,
    "a_inside_b": lambda rng, at, n: abs(at - at.shape[-1] // 2),
    "b_inside_a": lambda rng, at, n: -abs(at - at.shape[-1] // 2),
}
DEALS = tuple(_DEALS)


def dealt(merged, n, deal="shuffled", seed=0):
    """Two tensors that share the keys of each sorted row, n to the first, in one of the `DEALS`."""
    *batch, size = merged.shape
    places = np.broadcast_to(np.arange(size), merged.shape)
    ranks = _DEALS[deal](np.random.default_rng(seed), places, n)
    to_a = np.zeros(merged.shape, bool)
    np.put_along_axis(to_a, np.argpartition(ranks, max(n - 1, 0))[..., :n], True, -1)
    words = bits(merged).numpy()
    return tuple(
        torch.from_numpy(words[mask]).reshape(*batch, length).view(merged.dtype)
        for mask, length in ((to_a, n), (~to_a, size - n))
    )


def noise(shape, dtype=torch.uint8, seed=0):
    """Random bytes as a tensor of any dtype."""
    count = math.prod(shape)
    words = np.random.default_rng(seed).bit_generator.random_raw(count * dtype.itemsize // 8 + 2)
    raw = torch.from_numpy(words).view(torch.uint8)
    return raw[: max(count, 1) * dtype.itemsize].view(dtype)[:count].reshape(shape)


def values_for(a, b, *fields, seed=0):
    """Lists of value tensors for `a` and for `b`. A field is a dtype, then its trailing sizes."""
    return tuple(
        [
            noise((*keys.shape, *record), dtype, (seed, side, number))
            for number, (dtype, *record) in enumerate(fields)
        ]
        for side, keys in enumerate((a, b))
    )
