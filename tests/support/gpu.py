"""Problems and conditions for the tests of streams, CUDA graphs and memory."""

import os
from typing import NamedTuple

import pytest
import torch

from support import reference
from support.checker import (
    assert_same,
    describe_call,
    describe_plan,
    moved,
    noting,
    ops,
    tensors_in,
)
from support.data import offsets_of, ragged_lengths, sample, sorted_pair, values_for
from support.regimes import REGIMES

# Without the cache, compute-sanitizer sees the true bounds of every tensor.
needs_caching_allocator = pytest.mark.skipif(
    os.environ.get("PYTORCH_NO_CUDA_MEMORY_CACHING", "0") != "0",
    reason="torch's caching allocator is turned off",
)


def measure(op, *args, **options):
    """The bytes of a call's outputs, and the most that it asks for beside them."""
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_stats()["requested_bytes.all.current"]
    outputs = op(*args, **options)
    peak = torch.cuda.memory_stats()["requested_bytes.all.peak"]
    output_bytes = sum(out.nbytes for out in tensors_in(outputs))
    return output_bytes, peak - before - output_bytes


class Job:
    """One call, with its arguments on a device and its expected result."""

    def __init__(self, device, name, *args, algorithm=None, tile=None, **options):
        self.name = name
        self.expected = getattr(reference, name)(*args, **options)
        self.args, self.options = moved((args, options), device)
        if algorithm is not None and device != "cpu":
            self.options["algorithm"] = algorithm
        if tile is not None:
            self.options["tile"] = tile

    @property
    def tensors(self):
        return tensors_in((self.args, self.options))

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


# A family makes jobs of one shape. With `short`, rows or segments hold almost nothing,
# and a merge only joins its inputs end to end.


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


class MergeFamily(NamedTuple):
    name: str
    shape: tuple[int, ...]
    payloads: int = 0
    tile: int | None = None

    def __call__(self, device, kind="random", seed=0, short=False):
        args = sorted_pair("constant" if short else kind, self.shape, seed=seed)
        if self.payloads:
            args += values_for(*args, *[(torch.int32, 3)] * self.payloads, seed=seed)
        return Job(device, self.name, *args, tile=self.tile)


FAMILIES = {
    **{name: TopkFamily(regime) for name, regime in REGIMES.items()},
    "max_rows": ReductionFamily("max", (9, 2051), 1),
    "argmin_flattened": ReductionFamily("argmin", (3, 50001), None),
    "segments_small_k": SegmentFamily(8),
    "segments_large_k": SegmentFamily(9000),
    "merge_one_row": MergeFamily("merge", (9001, 5003)),
    "merge_short_rows": MergeFamily("merge_with_indices", (301, 9, 6), tile=256),
    "merge_payloads": MergeFamily("merge_by_key", (3, 700, 451), payloads=2),
    "merge_many_payloads": MergeFamily("merge_by_key", (70, 45), payloads=33),
}

each_family = pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
