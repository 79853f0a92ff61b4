"""What is left to check when the data is invalid and the result unspecified."""

import torch
from torch.utils._pytree import tree_map_only

from support.checker import SET_OPS, describe_call, moved, noting, on_meta, ops, tensors_in
from support.dtypes import bits


def _ranges(name, args, outputs):
    """The least and the greatest number allowed in each output that points into something."""
    n = args[0].shape[-1]
    if name in SET_OPS:
        indices = {1: (-1, n - 1), 2: (-1, args[1].shape[-1] - 1)} if "indices" in name else {}
        return {**indices, -1: (0, outputs[0].shape[-1])}
    if name == "merge_with_indices":
        return {1: (0, n + args[1].shape[-1] - 1)}
    return {
        "isin_sorted": {0: (0, 1)},
        "unique_sorted": {1: (-1, n - 1), 2: (0, n)},
        "segment_sort": {1: (0, n - 1)},
        "segment_topk": {1: (-1, n - 1)},
    }.get(name, {})


def check_in_bounds(device, name, *args, **options):
    """Requires the right shapes, and indices and counts that are safe to use.

    The Python functions gather by those indices. Every output is read, so `pad` must be true.
    """
    __tracebackhide__ = True
    op = getattr(ops, name)
    meta_args, meta_options = tree_map_only(torch.Tensor, on_meta, (args, options))
    expected = [(x.dtype, x.shape) for x in tensors_in(op(*meta_args, **meta_options))]
    placed_args, placed_options = moved((args, options), device)
    with noting(lambda: f"{describe_call(name, args, options)} on {device}"):
        outputs = [x.cpu() for x in tensors_in(op(*placed_args, **placed_options))]
        assert [(x.dtype, x.shape) for x in outputs] == expected
        for number, (least, greatest) in _ranges(name, args, outputs).items():
            low, high = map(int, bits(outputs[number]).aminmax())
            assert least <= low <= high <= greatest, f"output {number} spans {low} to {high}"
