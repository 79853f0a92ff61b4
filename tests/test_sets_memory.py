"""A set operation on contiguous input needs almost nothing beside its outputs."""

import itertools

import pytest
import torch
from support.checker import SET_OPS, check_sets, ops, set_values, tensors_in
from support.gpu import measure, needs_caching_allocator
from support.runs import pooled_pair
from support.workloads import MEGABYTE

pytestmark = needs_caching_allocator


def assert_frugal(name, *args, **options):
    _, extra = measure(getattr(ops, name), *args, **options)
    allowed = 0.02 * sum(x.nbytes for x in tensors_in(args)) + MEGABYTE
    assert extra <= allowed, f"{name} with {options} took {extra} bytes"


@pytest.mark.parametrize(
    "shape",
    [(2**24, 2**24), (2**24, 5), (2**19, 2**24), (2**21, 5, 3), (2**18, 1, 64), (4000, 4100, 9)],
    ids=str,
)
def test_extra_memory_is_under_two_percent_of_the_input_and_a_megabyte(gpu, shape):
    *batch, n, m = shape
    a, b = (torch.zeros(*batch, size, dtype=torch.int8, device=gpu) for size in (n, m))
    for name, unique in itertools.product(SET_OPS, (False, True)):
        assert_frugal(name, a, b, *set_values(name, [a], [b]), unique=unique)
    assert_frugal("isin_sorted", a, b)
    assert_frugal("isin_sorted", b, a)


def test_many_value_tensors_take_no_more(gpu):
    x = torch.zeros(2**21, dtype=torch.int8, device=gpu)
    assert_frugal("set_union_by_key", x, x, [x] * 33, [x] * 33)


def test_running_out_of_memory_is_reported_and_leaks_nothing(gpu):
    keys = torch.zeros(2**10, device=gpu)
    values, long_row = keys[:, None].expand(-1, 2**30), keys[:1].expand(2**40)
    before = torch.cuda.memory_allocated()
    for name, *args in (
        ("set_union_with_indices", long_row, keys),
        ("set_difference_by_key", keys, keys, [keys, values]),
        ("isin_sorted", long_row, keys),
    ):
        with pytest.raises(RuntimeError, match="CUDA out of memory"):
            getattr(ops, name)(*args)
    assert torch.cuda.memory_allocated() <= before
    check_sets(gpu, *pooled_pair("random", (3000, 2000)), forms=[""])
