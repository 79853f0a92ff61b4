"""The checks that a result must pass before it is timed, and the reference they compare with."""

import math

import torch
from torch import Tensor

from benchmarks.harness.case import Tensors
from benchmarks.harness.data import bits, torch_keys

_ELEMENTS_PER_SORT = 1 << 25  # bounds the reference's memory


class WrongResultError(Exception):
    """A candidate's output differs from the reference."""


def ranked_positions(x: Tensor, k: int, dim: int, largest: bool) -> Tensor:
    """The positions of the k best: a stable sort cut at k, using none of the library's code."""
    moved = torch_keys(x).movedim(dim, -1)
    rows = moved.reshape(-1, moved.shape[-1])
    best = []
    for chunk in rows.split(max(1, _ELEMENTS_PER_SORT // rows.shape[1])):
        keys = chunk
        if keys.is_floating_point():
            # A radix sort may tell the zeros, or the NaNs, apart by their bits.
            keys = (keys + 0.0).masked_fill_(keys.isnan(), math.nan)
        best.append(keys.sort(stable=True, descending=largest).indices[:, :k].clone())
    return torch.cat(best).view(*moved.shape[:-1], k).movedim(-1, dim)


def minimum_positions(x: Tensor, dim: int) -> Tensor:
    """Like `ranked_positions` for the one smallest, except that the first NaN wins."""
    if x.is_floating_point():
        return ranked_positions(-x, 1, dim, largest=True)
    return ranked_positions(x, 1, dim, largest=False)


def take(x: Tensor, dim: int, positions: Tensor) -> Tensor:
    """A gather that works for every dtype and keeps every bit."""
    return bits(x).gather(dim, positions).view(x.dtype)


def take_records(x: Tensor, positions: Tensor) -> Tensor:
    """`take` along the last dim of `positions`. Any further dims of `x` move as one record."""
    trailing = x.shape[positions.dim() :]
    spread = positions.view(*positions.shape, *(1 for _ in trailing))
    return take(x, positions.dim() - 1, spread.expand(*positions.shape, *trailing))


def expect_bits(expected: Tensors, outputs: Tensors) -> None:
    if len(outputs) != len(expected):
        raise WrongResultError(f"{len(outputs)} outputs, expected {len(expected)}")
    for number, (want, got) in enumerate(zip(expected, outputs, strict=True)):
        _expect_layout(number, want, got)
        _expect_none(number, bits(want) != bits(got))


def expect_up_to_count(expected: Tensors, outputs: Tensors) -> None:
    """For outputs of a fixed capacity. The last of each tuple is the count of each row.

    The other expected tensors hold what each row keeps, one row after another.
    """
    *padded, count = outputs
    expect_bits(expected[-1:], (count,))
    if count.dim() == 0:
        expect_bits(expected[:-1], tuple(x[: int(count)] for x in padded))
        return
    kept = torch.arange(padded[0].shape[count.dim()], device=count.device) < count[..., None]
    expect_bits(expected[:-1], tuple(x[kept] for x in padded))


def expect_values(expected: Tensor, outputs: Tensors) -> None:
    """For torch's ops, which have no tie rule: the first output must be equal as numbers."""
    got = outputs[0]
    _expect_layout(0, expected, got)
    _expect_none(0, (expected != got) & ~(expected.isnan() & got.isnan()))


def _expect_layout(number: int, want: Tensor, got: Tensor) -> None:
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        raise WrongResultError(
            f"output {number} is {got.dtype} {list(got.shape)}, "
            f"expected {want.dtype} {list(want.shape)}"
        )


def _expect_none(number: int, differs: Tensor) -> None:
    if differs.any():
        places = differs.nonzero()
        raise WrongResultError(
            f"output {number} differs in {len(places)} of {differs.numel()} places, "
            f"first at {places[0].tolist()}"
        )
