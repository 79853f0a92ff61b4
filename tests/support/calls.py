"""One typical call of each op, for the tests of what all ops have in common."""

from typing import Any, NamedTuple

import pytest
import torch

from support import reference
from support.data import offsets_of, ragged_lengths, random_ids, sample


class Call(NamedTuple):
    name: str
    args: tuple[Any, ...]

    def expected(self):
        return getattr(reference, self.name)(*self.args)


def _calls():
    x = sample("random", (4, 30, 5)).permute(2, 0, 1)
    flat, offsets = sample("random", (40,)), offsets_of([0, 2, 9, 29])
    lengths, ids = ragged_lengths(x.shape, 3), random_ids((30,), torch.int32)
    return {
        "topk": Call("topk", (x, 3)),
        "topk_unsorted": Call("topk", (x, 2, 1, False, False, None, None, torch.int32)),
        "topk_ragged_ids": Call("topk", (x, 3, -1, True, True, lengths, ids)),
        "topk_past_the_size": Call("topk", (x, 33, -1, False, True, lengths)),
        "topk_none": Call("topk", (x, 0)),
        "topk_scalar": Call("topk", (flat[0], 1)),
        "topk_values": Call("topk_values", (x, 3, 0)),
        "topk_values_ragged": Call("topk_values", (x, 3, 2, False, True, lengths)),
        "argtopk": Call("argtopk", (x, 3)),
        "argtopk_ids": Call("argtopk", (x, 3, -1, True, True, None, ids)),
        "segment_topk": Call("segment_topk", (flat, offsets, 4)),
        "segment_topk_ids": Call(
            "segment_topk", (flat, offsets, 4, False, False, random_ids((40,), torch.int32))
        ),
        "max": Call("max", (x, 1)),
        "min": Call("min", (x, -1, True, torch.int32)),
        "amax": Call("amax", (x,)),
        "amin": Call("amin", (x, 0, True)),
        "argmax": Call("argmax", (x, None, True)),
        "argmin": Call("argmin", (x, 2, False, torch.int32)),
    }


CALLS = _calls()
OP_NAMES = sorted({call.name for call in CALLS.values()})

each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


needs_torchscript = pytest.mark.skipif(
    not hasattr(torch.jit, "script"), reason="this torch has no TorchScript"
)
