"""Patterns too large for the reference, made and compared on their device, a chunk at a time."""

import pytest
import torch

CHUNK = 2**25  # elements
PERIOD = 251


def counting_bytes(length, device):
    """They repeat with a prime period, so a shift by any power of two shows."""
    return torch.arange(PERIOD, dtype=torch.uint8, device=device).repeat(length // PERIOD + 1)


def _repeats(x, pattern, rise):
    """Chunks of `x` as [repeats, the pattern's length], each with what it should hold."""
    pattern = torch.as_tensor(pattern).to(x.device)
    rows, step = x.view(-1, len(pattern)), max(CHUNK // len(pattern), 1)
    for first in range(0, len(rows), step):
        chunk = rows[first : first + step]
        if rise:
            numbers = torch.arange(first, first + len(chunk), device=x.device)
            yield chunk, pattern + rise * numbers[:, None]
        else:
            yield chunk, pattern.to(x.dtype)


def fill_with_repeats(x, pattern, rise=0):
    """Repeats a pattern of integers, adding `rise` to it each time."""
    for chunk, wanted in _repeats(x, pattern, rise):
        chunk.copy_(wanted)
    return x


def _assert_no_chunk_differs(pairs):
    __tracebackhide__ = True
    differ = [(got != wanted).any() for got, wanted in pairs]
    wrong = torch.stack(differ).nonzero().flatten().tolist() if differ else []
    assert not wrong, f"{len(wrong)} of {len(differ)} chunks differ, beginning with {wrong[:5]}"


def assert_repeats(got, pattern, rise=0):
    """Requires what `fill_with_repeats` would write."""
    __tracebackhide__ = True
    _assert_no_chunk_differs(_repeats(got, pattern, rise))


def assert_equal(got, expected):
    __tracebackhide__ = True
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    step = max(CHUNK // expected.shape[1:].numel(), 1)
    _assert_no_chunk_differs(zip(got.split(step), expected.split(step), strict=True))


def fill_with_runs_of(keys, copies):
    """The r-th run has the key r - 8. Returns where each begins."""
    begins = torch.tensor([0, *copies]).cumsum(0).tolist()
    assert begins[-1] == len(keys)
    for run, count in enumerate(copies):
        keys[begins[run] : begins[run] + count] = run - 8
    return begins[:-1]


def far_apart(zeros, strides, *tensors):
    """Copies of int8 tensors of shape [3, 40], as views with these strides into one buffer."""
    buffer = zeros((2 * strides[0] + 39 * strides[1] + 100 * len(tensors),), torch.int8)
    return [
        buffer.as_strided((3, 40), strides, 100 * number).copy_(x.to(buffer.device))
        for number, x in enumerate(tensors)
    ]


each_far_stride = pytest.mark.parametrize(
    "strides", [(2**32 // 2 + 5, 1), (1, 2**32 // 38)], ids=["far_rows", "far_elements"]
)
