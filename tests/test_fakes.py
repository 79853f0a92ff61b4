"""Fake and meta tensors get the shapes, strides, dtypes and errors of real ones."""

import pytest
import torch
from support.calls import each_call
from support.checker import moved, ops
from torch.utils._pytree import tree_leaves, tree_map_only

import torch_selectops


def meta(*shape, dtype=torch.float32):
    return torch.empty(shape, dtype=dtype, device="meta")


def metadata(outputs):
    return [(out.shape, out.stride(), out.dtype) for out in tree_leaves(outputs)]


@each_call
@pytest.mark.parametrize("layer", [ops, torch_selectops], ids=["op", "function"])
def test_meta_outputs_have_the_real_shapes_strides_and_dtypes(device, layer, call):
    function, args = getattr(layer, call.name), call.args if layer is ops else call.untrimmed_args
    on_meta = function(*tree_map_only(torch.Tensor, lambda x: x.to("meta"), args))
    assert all(out.is_meta for out in tree_leaves(on_meta))
    assert metadata(on_meta) == metadata(function(*moved(args, device)))


@pytest.mark.parametrize(
    ("error", "word", "name", "args"),
    [
        (RuntimeError, "k", "topk", (meta(3, 5), 6)),
        (RuntimeError, "k", "topk_values", (meta(3, 5), -1)),
        (IndexError, "dim", "argtopk", (meta(3, 5), 1, 2)),
        (
            RuntimeError,
            "lengths",
            "topk",
            (meta(3, 5), 1, 1, True, True, meta(4, dtype=torch.int64)),
        ),
        (RuntimeError, "offsets", "segment_topk", (meta(5), meta(0, dtype=torch.int64), 1)),
        (IndexError, "dim", "max", (meta(3, 0), 1)),
        (IndexError, "dim", "amin", (meta(3, 5), -3)),
        (RuntimeError, "index_dtype", "argmax", (meta(3), 0, False, torch.int16)),
    ],
)
def test_meta_tensors_get_the_errors_of_real_ones(error, word, name, args):
    with pytest.raises(error, match=rf"\b{word}\b"):
        getattr(ops, name)(*args)


@pytest.mark.graphs
@each_call
def test_opcheck_passes(device, call):
    report = torch.library.opcheck(getattr(ops, call.name).default, moved(call.args, device))
    assert set(report.values()) == {"SUCCESS"}
