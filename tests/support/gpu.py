"""Problems and conditions for the tests of streams, CUDA graphs and memory."""

import os
from typing import NamedTuple

import pytest
import torch

from support import reference
from support.checker import assert_same, describe_call, describe_plan, moved, noting, ops
from support.data import offsets_of, ragged_lengths, sample
from support.regimes import REGIMES

# Without the cache, compute-sanitizer sees the true bounds of every tensor.
needs_caching_allocator = pytest.mark.skipif(
    os.environ.get("PYTORCH_NO_CUDA_MEMORY_CACHING", "0") != "0",
    reason="torch's caching allocator is turned off",
)


class Job:
    """One call, with its arguments on a device and its expected result."""

    def __init__(self, device, name, *args, algorithm=None, **options):
        self.name = name
        self.expected = getattr(reference, name)(*args, **options)
        self.args, self.options = moved((args, options), device)
        if algorithm is not None and device != "cpu":
            self.options["algorithm"] = algorithm

    @property
    def tensors(self):
        return [x for x in (*self.args, *self.options.values()) if isinstance(x, torch.Tensor)]

    def run(self):
        return getattr(ops, self.name)(*self.args, **self.options)

    def load(self, other):
        """Takes over the data, and so the answer, of a job of the same shapes."""
        for target, source in zip(self.tensors, other.tensors, strict=True):
            target.copy_(source)
        self.expected = other.expected

    def verify(self, outputs):
        __tracebackhide__ = True
        call = self.name, self.args, self.options
        with noting(lambda: f"{describe_call(*call)}\n  {describe_plan(*call)}"):
            assert_same(outputs, self.expected)


# A family makes jobs of one shape. With `short`, rows or segments hold almost nothing.


class TopkFamily(NamedTuple):
    regime: object

    def __call__(self, device, kind="random", seed=0, short=False):
        _, shape, k, dim = self.regime
        lengths = ragged_lengths(shape, k, dim, seed=seed)
        lengths = lengths.clamp(max=2) if short else lengths
        x = sample(kind, shape, dim=dim, seed=seed)
        return Job(device, "topk", x, k, lengths=lengths, **self.regime.options)


class ReductionFamily(NamedTuple):
    name: str
    shape: tuple[int, ...]
    dim: int | None

    def __call__(self, device, kind="random", seed=0, short=False):
        return Job(device, self.name, sample(kind, self.shape, seed=seed), self.dim)


class SegmentFamily(NamedTuple):
    k: int

    def __call__(self, device, kind="random", seed=0, short=False):
        sizes = torch.tensor([0, 5, 100, 700, 12000, 1500]).roll(seed)
        x = sample(kind, (int(sizes.sum()),), seed=seed)
        sizes = sizes.clamp(max=2) if short else sizes
        return Job(device, "segment_topk", x, offsets_of(sizes.tolist()), self.k)


FAMILIES = {
    **{name: TopkFamily(regime) for name, regime in REGIMES.items()},
    "max_rows": ReductionFamily("max", (9, 2051), 1),
    "argmin_flattened": ReductionFamily("argmin", (3, 50001), None),
    "segments_small_k": SegmentFamily(8),
    "segments_large_k": SegmentFamily(9000),
}

each_family = pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
