"""The set operations by key in plain torch and NumPy, with the multiset rule.

Each takes the keys of `a` and `b`, then the values of each, and returns results of the exact size.
"""

from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any

import torch
from torch import Tensor

from benchmarks.harness.case import Tensors

Array = Any  # of torch or of NumPy, which spell everything below alike

OPERATIONS = ("union", "intersection", "difference", "symmetric_difference")
ONE_SIDED = ("intersection", "difference")  # these keep nothing of b


def by_sorting(op: str, a: Tensor, b: Tensor, u: Tensor, v: Tensor) -> Tensors:
    """Takes a batch. Returns the rows' keys and values end to end, then each row's count."""
    keep_a = _has_partner(a, b) == (op == "intersection")
    if op in ONE_SIDED:
        return a[keep_a], u[keep_a], keep_a.sum(-1)
    if op == "union":
        keep_a.fill_(True)
    keys, order = torch.cat([a, b], -1).sort(stable=True)
    keep = torch.cat([keep_a, ~_has_partner(b, a)], -1).gather(-1, order)
    return keys[keep], torch.cat([u, v], -1).gather(-1, order)[keep], keep.sum(-1)


@dataclass(frozen=True)
class Idiom:
    """Finds the pairs of one row by searching. Which way merges faster depends on the case."""

    op: str
    distinct: bool  # no key repeats within a side, which saves a search
    merge_by_sorting: bool

    def in_torch(self, *inputs: Tensor) -> Tensors:
        return self._run(torch, *inputs)

    def in_numpy(self, *inputs: Tensor) -> Tensors:
        """Also takes a batch, row by row, and returns the rows' results end to end."""
        import numpy as np

        rows = zip(*(np.atleast_2d(x.numpy()) for x in inputs), strict=True)
        results = zip(*(self._run(np, *row) for row in rows), strict=True)
        return tuple(torch.from_numpy(np.concatenate(x) if len(x) > 1 else x[0]) for x in results)

    def _run(self, xp: ModuleType, a: Array, b: Array, u: Array, v: Array) -> tuple[Array, Array]:
        paired = partial(_finds_partner, xp, self.distinct)
        if self.op in ONE_SIDED:
            return _kept(xp, paired(a, b) == (self.op == "intersection"), a, u)
        only_b, v = _kept(xp, ~paired(b, a), b, v)
        if self.op == "symmetric_difference":
            a, u = _kept(xp, ~paired(a, b), a, u)
        return (_sorted if self.merge_by_sorting else _interleaved)(xp, a, only_b, u, v)


def is_member(elements: Tensor, keys: Tensor) -> Tensor:
    places = torch.searchsorted(keys, elements).clamp_(max=keys.shape[-1] - 1)
    return keys.gather(-1, places) == elements


def is_member_by_numpy(elements: Tensor, keys: Tensor) -> Tensor:
    import numpy as np

    rows = zip(np.atleast_2d(elements.numpy()), np.atleast_2d(keys.numpy()), strict=True)
    return torch.from_numpy(np.stack([np.isin(*row) for row in rows])).view(elements.shape)


def _has_partner(own: Tensor, other: Tensor) -> Tensor:
    earlier_copies: Tensor = _positions(torch, own) - torch.searchsorted(own, own)
    copies = torch.searchsorted(other, own, side="right") - torch.searchsorted(other, own)
    return earlier_copies < copies


def _finds_partner(xp: ModuleType, distinct: bool, own: Array, other: Array) -> Array:
    partner = xp.searchsorted(other, own)
    if not distinct:
        partner += _positions(xp, own) - xp.searchsorted(own, own)
    return (partner < len(other)) & (other[partner.clip(max=len(other) - 1)] == own)


def _kept(xp: ModuleType, keep: Array, keys: Array, values: Array) -> tuple[Array, Array]:
    (places,) = xp.where(keep)  # one wait for the GPU, where two masks would take two
    return keys[places], values[places]


def _positions(xp: ModuleType, x: Array) -> Array:
    return xp.arange(x.shape[-1], device=x.device)


def _sorted(xp: ModuleType, a: Array, b: Array, u: Array, v: Array) -> tuple[Array, Array]:
    keys = xp.concatenate([a, b])
    order = xp.argsort(keys, stable=True)
    return keys[order], xp.concatenate([u, v])[order]


def _interleaved(xp: ModuleType, a: Array, b: Array, u: Array, v: Array) -> tuple[Array, Array]:
    a_places = xp.searchsorted(b, a) + _positions(xp, a)
    b_places = xp.searchsorted(a, b, side="right") + _positions(xp, b)

    def merged(of_a: Array, of_b: Array) -> Array:
        both = xp.empty(len(of_a) + len(of_b), dtype=of_a.dtype, device=of_a.device)
        both[a_places], both[b_places] = of_a, of_b
        return both

    return merged(a, b), merged(u, v)
