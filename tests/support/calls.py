"""One typical call of each op, for the tests of what all ops have in common."""

from typing import Any, NamedTuple

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map

import torch_selectops
from support import reference
from support.checker import (
    REDUCTIONS,
    SET_OPERATIONS,
    SET_OPS,
    assert_same,
    moved,
    needing_gradients,
    noting,
    ops,
    set_values,
    tensors_in,
)
from support.data import offsets_of, ragged_lengths, random_ids, sample, sorted_pair, values_for
from support.layouts import transposed
from support.runs import elements_and_keys, lengths_for, mask_of, pooled_pair, thresholds_in


def cut_to_count(outputs):
    """What `trim=True` makes of an op's padded outputs."""
    *arrays, count = outputs
    width = int(count.max()) if count.numel() else 0
    return *tree_map(lambda x: x.narrow(count.dim(), 0, width), arrays), count


class Recorder(TorchDispatchMode):
    """Notes each dispatcher op that runs inside it, and its positional arguments."""

    def __init__(self):
        super().__init__()
        self.ops, self.args = [], []

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        self.ops.append(op)
        self.args.append(args)
        return op(*args, **(kwargs or {}))


def note_replays(monkeypatch):
    """A list that gains an entry whenever a CUDA graph is replayed."""
    replays, replay = [], torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda graph: replays.append(replay(graph)))
    return replays


class Call(NamedTuple):
    """The op's arguments, with `pad` true if it has one. Its function reads that as `trim`."""

    name: str
    args: tuple[Any, ...]

    @property
    def function(self):
        return getattr(torch_selectops, self.name)

    @property
    def _parameters(self):
        return getattr(ops, self.name).default._schema.arguments

    @property
    def trims(self):
        return any(parameter.name == "pad" for parameter in self._parameters)

    @property
    def untrimmed_args(self):
        """Those with which the function returns what the op does."""
        if not self.trims:
            return self.args
        args = [*self.args, *(each.default_value for each in self._parameters[len(self.args) :])]
        return tuple(
            False if parameter.name == "pad" else arg
            for parameter, arg in zip(self._parameters, args, strict=True)
        )

    def expected(self):
        """Of the op."""
        return getattr(reference, self.name)(*self.args)

    def expected_of_function(self):
        return cut_to_count(self.expected()) if self.trims else self.expected()


def _set_calls():
    """Each op appears once. Each form has plain, ragged and one-row calls among them."""
    a, b = pooled_pair("random", (3, 9, 14), run=2)
    row = pooled_pair("random", (11, 6), descending=True, run=2)
    settings = [
        ((transposed(a), b), ()),
        ((a, b), (False, True, *lengths_for(a, b, torch.int32).values())),
        (row, (True, False, None, None, True)),
    ]
    calls = {}
    for number, operation in enumerate(SET_OPERATIONS):
        for shift, form in enumerate(("", "_with_indices", "_by_key")):
            name, (keys, options) = operation + form, settings[(number + shift) % 3]
            values = values_for(*keys, (torch.int64, 2))
            for seed, (side, x) in enumerate(zip(values, keys, strict=True)):
                side.append(transposed(sample("random", (*x.shape, 3), seed=seed)))
            if form == "_with_indices" and keys is row:
                options = (*options, torch.int32)
            calls[name] = Call(name, (*keys, *set_values(name, *values), *options))
    elements, keys = elements_and_keys("random", (3, 9, 14))
    lengths = ragged_lengths(keys.shape, 3)
    return calls | {
        "isin_sorted": Call("isin_sorted", (transposed(elements), keys[0])),
        "isin_sorted_ragged": Call("isin_sorted", (elements, keys, False, True, lengths)),
    }


def _compaction_calls():
    x, records = transposed(sample("random", (3, 14))), sample("random", (3, 14, 2))
    mask, threshold = mask_of("half", x.shape), thresholds_in(x)
    keys, _ = pooled_pair("random", (3, 14, 0), run=3)
    offsets = offsets_of([0, 2, 7], start=2)
    return {
        "compact": Call("compact", (transposed(records), mask)),
        "compact_one_row": Call("compact", (x[0], mask[0])),
        "compact_if": Call("compact_if", (x, "gt", threshold, True, torch.int32)),
        "partition": Call("partition", (records, transposed(mask))),
        "partition_if": Call("partition_if", (x, "le", x[0, 0].clone())),
        "partition_three_way": Call("partition_three_way", (x, threshold - 1, threshold[0])),
        "unique_sorted": Call("unique_sorted", (keys, ragged_lengths(keys.shape, 3))),
        "segment_sort": Call("segment_sort", (x[1], offsets, True, torch.int32)),
    }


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


CALLS = _calls() | _set_calls() | _compaction_calls()
OP_NAMES = sorted({call.name for call in CALLS.values()})

each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


def inputs_of_size(rows, n, m, seed=0):
    """The tensors that `every_op` takes. No two sizes need be related."""
    a, b = pooled_pair("random", (rows, n, m), run=2, seed=seed)
    x, flat = sample("few_distinct", (rows, n), seed=seed), sample("random", (n + m,), seed=seed)
    lengths, offsets = ragged_lengths(x.shape, 3, seed=seed), offsets_of([1, 0, *[m // 3] * rows])
    other = sample("random", (rows, m), seed=seed + 1)
    tensors = x, a, b, other, x > x.median(), thresholds_in(x, seed), lengths, flat, offsets
    return tuple(tensor.clone(memory_format=torch.contiguous_format) for tensor in tensors)


def every_op(lib, k, flag, x, a, b, other, mask, threshold, lengths, flat, offsets):
    """All the ops in one function, which is much quicker to compile than one function for each.

    `lib` is the ops, the functions or the reference, and `flag` is its `pad` or `trim`.
    """
    options = False, False, lengths, None, flag
    results = {
        "topk": lib.topk(x, k),
        "argtopk": lib.argtopk(x.T, k, 0, False),
        "topk_values": lib.topk_values(x, k, -1, True, True, lengths),
        "segment_topk": lib.segment_topk(flat, offsets, k),
        "merge": lib.merge(a, b, False, k),
        "merge_with_indices": lib.merge_with_indices(a, b, False, 4 * k),
        "merge_by_key": lib.merge_by_key(a, b, [x], [other], False, k),
        "isin_sorted": lib.isin_sorted(b, a, False, False, lengths),
        "compact": lib.compact(a, mask, flag),
        "compact_if": lib.compact_if(x, "ge", threshold, flag),
        "partition": lib.partition(a, mask),
        "partition_if": lib.partition_if(x, "lt", threshold),
        "partition_three_way": lib.partition_three_way(a, threshold, threshold),
        "unique_sorted": lib.unique_sorted(a, lengths, flag),
        "segment_sort": lib.segment_sort(flat, offsets),
    }
    for name in REDUCTIONS:
        results[name] = getattr(lib, name)(x.T, 0)
    for name in SET_OPS:
        results[name] = getattr(lib, name)(a, b, *set_values(name, [x], [other]), *options)
    return results


def expected_of_every_op(k, inputs, trim=False):
    results = every_op(reference, k, True, *inputs)
    trims = {call.name for call in CALLS.values() if trim and call.trims}
    return {name: cut_to_count(out) if name in trims else out for name, out in results.items()}


def assert_all_same(got, expected):
    __tracebackhide__ = True
    assert sorted(got) == OP_NAMES
    for name in OP_NAMES:
        with noting(f"op: {name}"):
            assert_same(got[name], expected[name])


def gradients_of(results, inputs):
    """Every slot has a weight of its own. They are small integers, so any order of sums agrees."""
    outputs = [out for out in tensors_in(results) if out.is_floating_point()]
    weights = [(torch.arange(out.numel()) % 17 + 1).to(out).view(out.shape) for out in outputs]
    wanted = [x for x in tensors_in(inputs) if x.requires_grad]
    return torch.autograd.grad(outputs, wanted, weights, materialize_grads=True)


# The library and its `pad` or `trim`, which `every_op` takes.
LAYERS = {
    "ops": (ops, True),
    "untrimmed": (torch_selectops, False),
    "trimmed": (torch_selectops, True),
}


class EveryOp(torch.nn.Module):
    """`every_op` on one of the `LAYERS`. Without a `k`, it computes one from a shape."""

    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def forward(self, inputs, k=None):
        lib, flag = LAYERS[self.layer]
        return every_op(lib, inputs[0].size(1) // 4 if k is None else k, flag, *inputs)

    def check(self, program, inputs, device, *k, learns=False):
        """Requires the reference's results of a program made from this, and eager's gradients."""
        __tracebackhide__ = True
        placed = moved(tuple(x.clone() for x in inputs), device)
        got = program(needing_gradients(placed) if learns else placed, *k)
        size = k[0] if k else inputs[0].size(1) // 4
        assert_all_same(got, expected_of_every_op(size, inputs, self.layer == "trimmed"))
        if learns:
            eager = self(placed, *k)
            pair = ([results[name] for name in OP_NAMES] for results in (got, eager))
            torch.testing.assert_close(*(gradients_of(x, placed) for x in pair), rtol=0, atol=0)


needs_torchscript = pytest.mark.skipif(
    not hasattr(torch.jit, "script"), reason="this torch has no TorchScript"
)
