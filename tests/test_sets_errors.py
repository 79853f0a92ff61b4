"""Set operations reject what the host can see, in the same words for real and for meta tensors."""

import pytest
import torch
from support.checker import SET_OPERATIONS, SET_OPS, ops, set_values

BY_KEY = [f"{operation}_by_key" for operation in SET_OPERATIONS]


def arguments(name, a, b):
    return a, b, *set_values(name, [], [])


def test_keys_need_one_dtype_equal_batches_and_a_dim(empty, rejects):
    for name in SET_OPS:
        args = arguments(name, empty(4), empty(4, dtype=torch.int32))
        rejects(name, *args, saying=["b has dtype", "int32", "float32"])
        for shape in ((4, 7), (1, 7), (7,), (1, 3, 7)):
            args = arguments(name, empty(3, 5), empty(*shape))
            rejects(name, *args, saying=["b has shape", list(shape), [3, 5]])
        for a, b in ((empty(), empty(3)), (empty(3), empty())):
            rejects(name, *arguments(name, a, b), saying=[[]])


def test_lengths_are_int32_or_int64_with_the_batchs_shape(empty, rejects):
    a, b = empty(3, 5), empty(3, 7)
    for name in SET_OPS:
        for option in ("a_lengths", "b_lengths"):
            for shape in ((4,), (1,), (3, 1), ()):
                lengths = {option: empty(*shape, dtype=torch.int64)}
                rejects(name, *arguments(name, a, b), **lengths, saying=[option, list(shape), [3]])
            lengths = {option: empty(3, dtype=torch.int16)}
            saying = [option, "int16", "int32", "int64"]
            rejects(name, *arguments(name, a, b), **lengths, saying=saying)


def test_int32_must_index_the_longer_side_however_short_the_result(empty, rejects):
    short, long = empty(2, dtype=torch.int8), empty(1, dtype=torch.int8).expand(2**31 + 1)
    for operation in SET_OPERATIONS:
        name = f"{operation}_with_indices"
        rejects(name, short, long, index_dtype=torch.int32, saying=["int32", 2**31 + 1])


def test_values_must_begin_with_their_keys_shape(empty, rejects):
    a, b = empty(3, 5), empty(3, 7)
    for name in BY_KEY:
        for shape in ((3, 6), (2, 5), (3,), (), (15,)):
            values = set_values(name, [a, empty(*shape)], [b, b])
            rejects(name, a, b, *values, saying=["a_values[1]", list(shape), [3, 5]])


def test_values_of_both_sides_come_in_matching_pairs(empty, rejects):
    a, b, u = empty(5), empty(7), empty(5, 2, 3)
    for name in ("set_union_by_key", "set_symmetric_difference_by_key"):
        rejects(name, a, b, [a] * 3, [b] * 2, saying=["a_values", "b_values", 3, 2])
        for shape in ((7, 3, 2), (7,), (5, 2, 3)):
            rejects(name, a, b, [u], [empty(*shape)], saying=["b_values[0]", list(shape)])
        v = empty(7, 2, 3, dtype=torch.int32)
        rejects(name, a, b, [u], [v], saying=["b_values[0]", "int32", "float32"])


def test_isin_sorted_needs_one_dtype_and_shared_or_matching_keys(empty, rejects):
    name, elements = "isin_sorted", empty(3, 5)
    rejects(name, elements, empty(4, dtype=torch.float16), saying=["keys", "float16", "float32"])
    for shape in ((), (1, 4), (2, 4), (1, 3, 4)):
        rejects(name, elements, empty(*shape), saying=["keys", list(shape)])
    rejects(name, empty(), empty(1, 4), saying=["keys", [1, 4]])
    for keys, shape in ((empty(4), (3,)), (empty(3, 4), ()), (empty(3, 4), (3, 1))):
        lengths = empty(*shape, dtype=torch.int32)
        rejects(name, elements, keys, lengths=lengths, saying=["lengths", list(shape)])
    rejects(name, elements, empty(3, 4), lengths=empty(3), saying=["lengths", "float32", "int64"])


def test_sparse_keys_and_values(rejects):
    x = torch.ones(4)
    rejects("set_union", x, x.to_sparse(), saying=["b has layout", "strided"])
    rejects("set_difference_by_key", x, x, [x.to_sparse()], saying=["a_values[0]", "strided"])
    rejects("isin_sorted", x.to_sparse(), x, saying=["elements", "strided"])


def test_tensors_on_different_devices(gpu, rejects):
    for here, there in ((gpu, "cpu"), ("cpu", gpu)):
        x, stray = torch.empty(4, device=here), torch.empty(4, device=there)
        length, devices = torch.tensor(2).to(there), ["cpu", "cuda"]
        for name in SET_OPS:
            rejects(name, *arguments(name, x, stray), saying=["b is on", *devices])
            rejects(name, *arguments(name, x, x), b_lengths=length, saying=["b_lengths", *devices])
        for name in BY_KEY:
            rejects(name, x, x, *set_values(name, [stray], [x]), saying=["a_values[0]", *devices])
        rejects("isin_sorted", x, stray, saying=["keys", *devices])
        rejects("isin_sorted", x, x, lengths=length, saying=["lengths", *devices])


def test_input_too_large_to_address(empty):
    side = empty(1, dtype=torch.int8).expand(2**62)
    for name in SET_OPERATIONS:
        with pytest.raises(RuntimeError, match=f"selectops::{name}"):
            getattr(ops, name)(side, side)
