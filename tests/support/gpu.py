"""Jobs and conditions for the tests of streams, CUDA graphs and memory."""

import os
from contextlib import contextmanager

import pytest
import torch

from support import reference
from support.checker import (
    assert_result,
    describe_call,
    describe_plan,
    moved,
    noting,
    ops,
    tensors_in,
)
from support.dtypes import bits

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


def forced_on(device, forced):
    return {key: value for key, value in forced.items() if key == "tile" or device != "cpu"}


class Job:
    """One call, with its arguments on a device and its expected result.

    `forced` is a CUDA algorithm or a tile: options that do not change the result.
    """

    def __init__(self, device, name, args, options, forced, expected=None):
        self.name = name
        self.expected = getattr(reference, name)(*args, **options) if expected is None else expected
        self.args, self.options = moved((args, options), device)
        self.options.update(forced_on(device, forced))

    @property
    def tensors(self):
        return tensors_in((self.args, self.options))

    def run(self):
        return getattr(ops, self.name)(*self.args, **self.options)

    def load(self, other):
        """Takes over the data, and so the answer, of a job of the same shapes."""
        for target, source in zip(self.tensors, other.tensors, strict=True):
            bits(target).copy_(bits(source))
        self.expected = other.expected

    def verify(self, outputs):
        __tracebackhide__ = True
        call = self.name, self.args, self.options
        with noting(lambda: f"{describe_call(*call)}\n  {describe_plan(*call)}"):
            assert_result(outputs, self.expected, self.options)


@contextmanager
def memory_limited_to(room):
    """Torch's allocator may reserve only this many more bytes."""
    torch.cuda.empty_cache()
    total = torch.cuda.mem_get_info()[1]
    torch.cuda.set_per_process_memory_fraction(
        min((torch.cuda.memory_reserved() + room) / total, 1.0)
    )
    try:
        yield
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
