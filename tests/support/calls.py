"""One typical call of each op, for the tests of what all ops have in common."""

from typing import Any, NamedTuple

import pytest
import torch

from support import reference
from support.data import offsets_of, ragged_lengths, random_ids, sample, sorted_pair, values_for
from support.layouts import transposed


class Call(NamedTuple):
    name: str
    args: tuple[Any, ...]

    def expected(self):
        return getattr(reference, self.name)(*self.args)


def _calls():
    x = sample("random", (4, 30, 5)).permute(2, 0, 1)
    flat, offsets = sample("random", (40,)), offsets_of([0, 2, 9, 29])
    lengths, ids = ragged_lengths(x.shape, 3), random_ids((30,), torch.int32)
    a, b = sorted_pair("few_distinct", (3, 9, 14))
    falling = sorted_pair("random", (11, 6), descending=True)
    a_values, b_values = values_for(a, b, (torch.uint8,), (torch.int64, 2))
    a_values.append(transposed(sample("random", (3, 9, 2, 3))))
    b_values.append(sample("random", (3, 14, 2, 3), seed=1))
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
        "merge": Call("merge", (transposed(a), b)),
        "merge_limited": Call("merge", (*falling, True, 7)),
        "merge_with_indices": Call("merge_with_indices", (a, transposed(b))),
        "merge_with_indices_int32": Call("merge_with_indices", (*falling, True, 99, torch.int32)),
        "merge_by_key": Call("merge_by_key", (a, b, a_values, b_values)),
        "merge_by_key_limited": Call("merge_by_key", (a, b, a_values[:1], b_values[:1], False, 5)),
    }


CALLS = _calls()
OP_NAMES = sorted({call.name for call in CALLS.values()})

each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


needs_torchscript = pytest.mark.skipif(
    not hasattr(torch.jit, "script"), reason="this torch has no TorchScript"
)
