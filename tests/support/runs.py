"""Seeded sorted keys that repeat and overlap, and the masks and thresholds that split rows."""

import numpy as np
import torch

from support import reference
from support.data import from_bits, from_steps, ragged_lengths, sample, top_step
from support.dtypes import bits


def pooled_pair(kind, shape, dtype=torch.float32, descending=False, run=1, seed=0):
    """Sorted rows drawn from one pool of keys, so that they overlap however wide the dtype is.

    `shape` is the batch, then the two lengths. The longer side has about `run` copies of a key.
    """
    *batch, n, m = shape
    rng, size = np.random.default_rng(seed), max(n, m) // run + 1
    pool = bits(reference.sort(sample(kind, (size,), dtype, seed=seed), descending)).numpy()
    picks = (
        np.sort(rng.integers(size, size=(*batch, length), dtype=np.int32)) for length in (n, m)
    )
    return tuple(torch.from_numpy(pool[side]).view(dtype) for side in picks)


def pair_of_runs(rows, dtype=torch.float32, descending=False):
    """Two tensors of sorted rows. A row is given as each key's (copies in a, copies in b).

    Every row of a side is cut to the shortest. Runs join if the dtype has too few keys.
    """
    keys, top = max(len(row) for row in rows), top_step(dtype)
    steps = np.arange(keys, dtype=np.uint64)
    steps = steps + np.uint64((top - keys) // 2) if keys <= top else steps * top // keys
    sides = []
    for side in (0, 1):
        listed = [np.repeat(steps[: len(row)], np.asarray(row)[:, side]) for row in rows]
        length = min(map(len, listed))
        sides.append(from_steps([row[:length] for row in listed], dtype, not descending))
    return tuple(sides)


def lengths_for(a, b, dtype=torch.int64, seed=0):
    """Ragged lengths for both sides of a set operation, as its options."""
    a_lengths, b_lengths = (
        ragged_lengths(x.shape, x.shape[-1] // 2, -1, dtype, seed) for x in (a, b)
    )
    return {"a_lengths": a_lengths, "b_lengths": b_lengths.roll(1 + seed % 3)}


def garbage_lengths(shape, size, dtype=torch.int64, seed=0):
    """Lengths or offsets in no order: in range, just outside, and so far out that they wrap."""
    limits = torch.iinfo(dtype)
    choices = [limits.max, -1, size // 2, size + 1, limits.min, size, 0, size // 3, 2 * size]
    if dtype == torch.int64:
        choices += [2**32 + 1, 2**31, 2 - 2**32]
    count = torch.Size(shape).numel()
    order = np.random.default_rng(seed).permutation(max(count, len(choices)))[:count]
    return torch.tensor(choices, dtype=dtype)[order % len(choices)].reshape(shape)


def _in_stretches(length):
    return lambda rng, at: (at + rng.integers(length, size=(*at.shape[:-1], 1))) // length % 2 == 0


_MASKS = {
    "half": lambda rng, at: rng.random(at.shape) < 0.5,
    "sparse": lambda rng, at: rng.random(at.shape) < 0.02,
    "dense": lambda rng, at: rng.random(at.shape) < 0.98,
    "none": lambda rng, at: at < 0,
    "all": lambda rng, at: at >= 0,
    "ends": lambda rng, at: (at == 0) | (at == at.shape[-1] - 1),
    "alternating": _in_stretches(1),
    "short_stretches": _in_stretches(37),
    "long_stretches": _in_stretches(9001),
}
MASKS = tuple(_MASKS)


def mask_of(kind, shape, seed=0):
    """One of the `MASKS`. Its true elements are any bytes but zero."""
    rng = np.random.default_rng(seed)
    flags = _MASKS[kind](rng, np.broadcast_to(np.arange(shape[-1]), shape))
    return from_bits(flags * rng.integers(1, 256, shape, np.uint8), torch.bool)


def thresholds_in(x, seed=0):
    """One of each row's own elements, as [..., 1]. An empty row gets zero."""
    *batch, size = x.shape
    places = np.random.default_rng(seed).integers(size and 1, size, (*batch, 1), endpoint=True)
    return reference.take_padded(torch.from_numpy(places - 1), x)


def elements_and_keys(kind, shape, dtype=torch.float32, descending=False, seed=0):
    """The arguments of `isin_sorted`: as `pooled_pair`, with the first side shuffled."""
    elements, keys = pooled_pair(kind, shape, dtype, descending, seed=seed)
    order = torch.from_numpy(np.random.default_rng(seed).permutation(elements.shape[-1]))
    return bits(elements)[..., order].contiguous().view(dtype), keys


def keys_split_by(mask, dtype):
    """Random keys, a bound that just the selected ones are below, and one that halves the rest."""
    middle = top_step(dtype) // 2 + 2  # clear of the two zeros
    rng = np.random.default_rng([0, 1])  # No mask was drawn from this stream.
    steps = rng.integers(middle - 2, size=mask.shape, dtype=np.uint64)
    steps = steps + (bits(mask).numpy() == 0) * np.uint64(middle)
    bounds = from_steps([middle, middle + middle // 2], dtype)
    return from_steps(steps, dtype), *bounds


def keys_headed_by(mask, dtype):
    """Sorted keys whose runs begin at the selected elements, as far as the dtype has keys."""
    steps, top = (bits(mask).numpy() != 0).cumsum(-1, np.uint64), top_step(dtype)
    most = int(steps.max(initial=0))
    return from_steps(steps if most <= top else steps * top // most, dtype)
