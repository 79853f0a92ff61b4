"""A merge of contiguous input needs almost nothing beside its outputs."""

import pytest
import torch
from support.checker import check_merges, ops
from support.data import sorted_pair
from support.gpu import measure, needs_caching_allocator
from support.workloads import MEGABYTE

import torch_selectops

pytestmark = needs_caching_allocator


@pytest.mark.parametrize("layer", [ops, torch_selectops], ids=["op", "function"])
@pytest.mark.parametrize("shape", [(2**21, 2**21), (2**22, 5), (2**19, 5, 3)], ids=str)
@pytest.mark.parametrize("limit", [None, 4])
def test_extra_memory_is_under_one_percent_of_the_input_and_a_megabyte(gpu, layer, shape, limit):
    *batch, n, m = shape
    a, b = (torch.zeros(*batch, size, dtype=torch.int8, device=gpu) for size in (n, m))
    u, v = (torch.zeros(*x.shape, 3, dtype=torch.int8, device=gpu) for x in (a, b))
    key_bytes = a.nbytes + b.nbytes
    for name, values, input_bytes in (
        ("merge", (), key_bytes),
        ("merge_with_indices", (), key_bytes),
        ("merge_by_key", ([u], [v]), key_bytes + u.nbytes + v.nbytes),
    ):
        _, extra = measure(getattr(layer, name), a, b, *values, limit=limit)
        assert extra <= 0.01 * input_bytes + MEGABYTE, name


def test_running_out_of_memory_is_reported_and_leaks_nothing(gpu):
    keys = torch.zeros(2**10, device=gpu)
    values = keys[:, None].expand(-1, 2**30)  # terabytes of output
    long_row = keys[:1].expand(2**40)
    before = torch.cuda.memory_allocated()
    with pytest.raises(RuntimeError, match="CUDA out of memory"):
        ops.merge(long_row, keys)
    with pytest.raises(RuntimeError, match="CUDA out of memory"):
        ops.merge_by_key(keys, keys, [keys, values], [keys, values])
    assert torch.cuda.memory_allocated() <= before
    check_merges(gpu, *sorted_pair("random", (300, 200)), tiles=(None,))
