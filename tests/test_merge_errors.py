"""A merge rejects what the host can see, in the same words for real and for meta tensors."""

import pytest
import torch
from support.checker import MERGE_OPS, ops

each_op = pytest.mark.parametrize("name", MERGE_OPS)


def arguments(name, a, b):
    return (a, b, [], []) if name == "merge_by_key" else (a, b)


@each_op
def test_keys_of_different_dtypes(empty, rejects, name):
    for dtype, word in ((torch.int32, "int32"), (torch.complex64, "complex")):
        args = arguments(name, empty(4), empty(4, dtype=dtype))
        rejects(name, *args, saying=["b has dtype", word, "float32"])


@each_op
def test_batches_must_be_equal_and_do_not_broadcast(empty, rejects, name):
    for shape in ((4, 7), (1, 7), (7,), (1, 3, 7)):
        rejects(name, *arguments(name, empty(3, 5), empty(*shape)), saying=["b has", list(shape)])


@each_op
def test_keys_need_a_dim_to_merge_along(empty, rejects, name):
    for a, b in ((empty(), empty()), (empty(), empty(3)), (empty(3), empty())):
        rejects(name, *arguments(name, a, b), saying=[[]])


@each_op
def test_a_negative_limit(empty, rejects, name):
    for x in (empty(5), empty(0, 5)):
        rejects(name, *arguments(name, x, x), limit=-3, saying=["limit", -3])


@each_op
def test_a_tile_is_a_power_of_two_from_32_to_8192(empty, rejects, name):
    for tile in (-32, 0, 1, 16, 33, 96, 8191, 16384, 2**32 + 64):
        for x in (empty(5), empty(0)):
            rejects(name, *arguments(name, x, x), tile=tile, saying=["tile", tile, 32, 8192])


def test_int32_must_index_both_sides_together_whatever_the_limit(empty, rejects):
    side = empty(1, dtype=torch.int8).expand(2**30 + 1)
    options = {"limit": 4, "index_dtype": torch.int32}
    rejects("merge_with_indices", side, side, **options, saying=["int32", 2**31 + 2])


def test_value_lists_of_different_lengths(empty, rejects):
    x = empty(5)
    for a_count, b_count in ((3, 2), (0, 1)):
        saying = ["a_values", "b_values", a_count, b_count]
        rejects("merge_by_key", x, x, [x] * a_count, [x] * b_count, saying=saying)


def test_values_must_begin_with_their_keys_shape(empty, rejects):
    a, b = empty(3, 5), empty(3, 7)
    for shape in ((3, 6), (2, 5), (3,), (), (15,), (1, 5)):
        bad = empty(*shape)
        rejects("merge_by_key", a, b, [a, bad], [b, b], saying=["a_values[1]", list(shape)])
        rejects("merge_by_key", a, b, [a, a], [b, bad], saying=["b_values[1]", list(shape)])


def test_paired_values_need_one_dtype_and_one_trailing_shape(empty, rejects):
    a, b, u = empty(5), empty(7), empty(5, 2, 3)
    for shape in ((7, 3, 2), (7, 6), (7,), (7, 2, 3, 1)):
        rejects("merge_by_key", a, b, [u], [empty(*shape)], saying=["b_values[0]", list(shape)])
    v = empty(7, 2, 3, dtype=torch.int32)
    rejects("merge_by_key", a, b, [u], [v], saying=["b_values[0]", "int32", "float32"])
    u, v = empty(5, dtype=torch.float8_e4m3fn), empty(7, dtype=torch.float8_e5m2)
    rejects("merge_by_key", a, b, [u], [v], saying=["b_values[0]", "e4m3fn", "e5m2"])


def test_a_gradient_does_not_bypass_the_checks_of_values(device, rejects):
    a, b = (torch.zeros(size).to(device).requires_grad_() for size in (5, 7))
    rejects("merge_by_key", a, b, [b], [a], saying=["a_values[0]", [7]])
    rejects("merge_by_key", a, b, [a], [b.double()], saying=["b_values[0]", "float64"])
    rejects("merge_by_key", a, b, [a], [], saying=["a_values", "b_values"])


def test_sparse_keys_and_values(rejects):
    x = torch.ones(4)
    rejects("merge", x, x.to_sparse(), saying=["b has layout", "strided"])
    rejects("merge_by_key", x, x, [x.to_sparse()], [x], saying=["a_values[0]", "strided"])


def test_tensors_on_different_devices(gpu, rejects):
    for here, there in ((gpu, "cpu"), ("cpu", gpu)):
        x, stray = torch.empty(4, device=here), torch.empty(4, device=there)
        for name in MERGE_OPS:
            rejects(name, *arguments(name, x, stray), saying=["b is on", "cpu", "cuda"])
        rejects("merge_by_key", x, x, [stray], [x], saying=["a_values[0]", "cpu", "cuda"])
        rejects("merge_by_key", x, x, [x], [stray], saying=["b_values[0]", "cpu", "cuda"])


def test_a_result_too_large_to_address(empty):
    side = empty(1, dtype=torch.int8).expand(2**62)
    with pytest.raises(RuntimeError, match="selectops::merge"):
        ops.merge(side, side)
