"""What the host can see is rejected, with the op, the argument, its value and what is allowed."""

import pytest
import torch
from support.checker import (
    COMPACTION_OPS,
    MASK_OPS,
    MERGE_OPS,
    REDUCTIONS,
    SET_OPS,
    THRESHOLD_OPS,
    TOPK_OPS,
    ops,
    set_values,
)

import torch_selectops

OPS_WITH_KEYS = (
    *(*TOPK_OPS, "segment_topk", *REDUCTIONS, *MERGE_OPS, *SET_OPS, "isin_sorted"),
    *(name for name in (*COMPACTION_OPS, "segment_sort") if name not in MASK_OPS),
)
OPS_WITH_INDICES = [
    name for name in OPS_WITH_KEYS if "index_dtype" in str(getattr(ops, name).default._schema)
]

each_topk = pytest.mark.parametrize("name", TOPK_OPS)
each_indexed_topk = pytest.mark.parametrize("name", ["topk", "argtopk"])


def empty(device, *shape, dtype=torch.float32):
    return torch.empty(shape, dtype=dtype, device=device)


def integers(device, *shape, dtype=torch.int64):
    return torch.zeros(shape, dtype=dtype).to(device)


def arguments(name, x):
    """The required arguments of an op, along the last dim."""
    if name == "segment_topk":
        return x, integers(x.device, 2), 1
    if name in MERGE_OPS:
        return (x, x[:0], [], []) if name == "merge_by_key" else (x, x[:0])
    if name in (*SET_OPS, "isin_sorted"):
        return x, x[:0], *set_values(name, [], [])
    if name in THRESHOLD_OPS:
        return x, "lt", x[:1]
    others = {
        "segment_sort": (x, integers(x.device, 2)),
        "partition_three_way": (x, x[:1], x[:1]),
        "unique_sorted": (x,),
    }
    return others.get(name, (x, 1 if name in TOPK_OPS else -1))


@each_topk
def test_k_out_of_range(device, rejects, name):
    x = empty(device, 3, 17)
    for k in (-1, 18, 2**40):
        rejects(name, x, k, saying=["k", k, 17])
    rejects(name, x, -2, lengths=integers(device, 3), saying=["k", -2])
    rejects(name, empty(device), 2, saying=["k", 2])
    rejects(name, empty(device, 3, 0), 1, saying=["k", 1])


def test_negative_k_for_segments(device, rejects):
    rejects("segment_topk", empty(device, 9), integers(device, 2), -3, saying=["k", -3])


@pytest.mark.parametrize("name", [*TOPK_OPS, *REDUCTIONS])
def test_a_dim_out_of_range_is_an_index_error(device, rejects, name):
    k = [1] if name in TOPK_OPS else []
    for x, dim in ((empty(device, 5, 5, 5), 3), (empty(device, 5, 5, 5), -4), (empty(device), 1)):
        rejects(name, x, *k, dim=dim, error=IndexError, saying=["dim", dim])


@pytest.mark.parametrize("name", REDUCTIONS)
def test_reducing_an_empty_dim_is_an_index_error(device, rejects, name):
    for shape in ((3, 0), (0, 0)):
        rejects(name, empty(device, *shape), 1, error=IndexError, saying=["dim"])
    if name not in ("max", "min"):
        rejects(name, empty(device, 3, 0), error=IndexError, saying=[])


@pytest.mark.parametrize("name", OPS_WITH_KEYS)
def test_keys_with_no_order_or_no_kernel(device, rejects, name):
    for dtype, word in ((torch.complex64, "complex"), (torch.float8_e4m3fn, "float8")):
        rejects(name, *arguments(name, empty(device, 8, dtype=dtype)), saying=["dtype", word])


@pytest.mark.parametrize("name", OPS_WITH_INDICES)
def test_index_dtype_is_int32_or_int64_and_holds_every_position(device, rejects, name):
    args = arguments(name, empty(device, 8))
    rejects(name, *args, index_dtype=torch.int16, saying=["index_dtype", "int16", "int32", "int64"])
    long_row = empty(device, 1, dtype=torch.int8).expand(2**31 + 1)
    rejects(name, *arguments(name, long_row), index_dtype=torch.int32, saying=["int32", 2**31 + 1])


@pytest.mark.parametrize("name", ["argmax", "argmin"])
def test_int32_cannot_index_a_long_flattened_tensor(device, rejects, name):
    x = empty(device, 1, 1, dtype=torch.int8).expand(2**16, 2**16)
    rejects(name, x, index_dtype=torch.int32, saying=["int32", 2**32])


@each_topk
def test_bad_lengths(device, rejects, name):
    x = empty(device, 3, 17)
    for shape in ((4,), (1,), (3, 1), ()):
        rejects(name, x, 2, lengths=integers(device, *shape), saying=["lengths", list(shape), [3]])
    short = integers(device, 3, dtype=torch.int16)
    rejects(name, x, 2, lengths=short, saying=["lengths", "int16", "int32", "int64"])
    rejects(name, empty(device), 1, lengths=integers(device), saying=["lengths"])


@each_indexed_topk
def test_bad_ids(device, rejects, name):
    x = empty(device, 3, 17)
    for shape in ((16,), (3,), (2, 17), (1, 3, 17)):
        rejects(name, x, 2, ids=integers(device, *shape), saying=["ids", list(shape), [3, 17]])
    rejects(name, x, 2, ids=x, saying=["ids", "float32", "int32", "int64"])
    ids = integers(device, 17, dtype=torch.int32)
    rejects(name, x, 2, ids=ids, index_dtype=torch.int64, saying=["ids", "index_dtype", "int32"])
    rejects(name, empty(device), 1, ids=integers(device), saying=["ids"])


def test_bad_segments(device, rejects):
    name, x, offsets = "segment_topk", empty(device, 9), integers(device, 3)
    rejects(name, empty(device, 3, 3), offsets, 2, saying=[[3, 3]])
    for shape in ((0,), (2, 2), ()):
        rejects(name, x, integers(device, *shape), 2, saying=["offsets", list(shape)])
    rejects(name, x, empty(device, 3), 2, saying=["offsets", "float32", "int32", "int64"])
    for shape in ((8,), (1,)):
        rejects(name, x, offsets, 2, ids=integers(device, *shape), saying=["ids", list(shape), [9]])
    ids = integers(device, 9)
    rejects(name, x, offsets, 2, ids=ids, index_dtype=torch.int32, saying=["ids", "index_dtype"])


@each_topk
def test_an_unknown_algorithm_lists_the_known_ones(device, rejects, name):
    known = torch_selectops.algorithms(device)
    for k in (0, 2):
        rejects(name, empty(device, 9), k, algorithm="bogo", saying=["algorithm", "bogo", *known])


@each_topk
@pytest.mark.parametrize(
    ("algorithm", "length", "k"),
    [("reduce", 9, 2), ("thread", 99, 17), ("warp", 1025, 2), ("block", 10**5, 10**5)],
)
def test_an_algorithm_refuses_what_it_cannot_serve(gpu, rejects, name, algorithm, length, k):
    rejects(name, empty(gpu, length), k, algorithm=algorithm, saying=[algorithm, "cannot serve"])


def test_tensors_on_different_devices(gpu, rejects):
    for here, there in ((gpu, "cpu"), ("cpu", gpu)):
        x, stray = empty(here, 3, 3), integers(there, 3)
        rejects("topk", x, 1, lengths=stray, saying=["lengths", "cpu", "cuda"])
        rejects("topk", x, 1, ids=stray, saying=["ids", "cpu", "cuda"])
        rejects("segment_topk", x[0], stray, 1, saying=["offsets", "cpu", "cuda"])
