"""What the set functions add to their ops: every option passed on, and `check_sorted`."""

from math import nan

import pytest
import torch
from support import reference
from support.calls import cut_to_count, needs_torchscript
from support.checker import SET_OPS, assert_same, moved, set_values
from support.data import values_for
from support.dtypes import DTYPES, short_name
from support.runs import lengths_for, pooled_pair

import torch_selectops as so

each_op = pytest.mark.parametrize("name", SET_OPS)


def call_checked(name, a, b, **options):
    return getattr(so, name)(a, b, *set_values(name, [a], [b]), check_sorted=True, **options)


@each_op
@pytest.mark.parametrize("shape", [(12, 9), (1, 12, 9), (2, 3, 12, 9), (2, 0, 5), (0, 0)], ids=str)
def test_every_option_reaches_the_op(device, name, shape):
    for descending, unique in ((False, True), (True, False)):
        a, b = pooled_pair("specials", shape, torch.bfloat16, descending, run=2)
        args = a, b, *set_values(name, *values_for(a, b, (torch.int16, 3), (torch.bool,)))
        options = {"descending": descending, "unique": unique, **lengths_for(a, b)}
        if name.endswith("_with_indices"):
            options["index_dtype"] = torch.int32
        expected = getattr(reference, name)(*args, **options)
        args, options = moved((args, options), device)
        assert_same(getattr(so, name)(*args, **options, trim=False, check_sorted=True), expected)
        assert_same(getattr(so, name)(*args, **options), cut_to_count(expected))


@each_op
@pytest.mark.parametrize("side", ["a", "b"])
def test_check_sorted_names_the_first_bad_position_within_the_lengths(device, name, side):
    good = torch.arange(20.0, device=device).repeat(3, 1)
    bad = good.clone()
    bad[0, 5] = bad[1, 12] = bad[2, 3] = -1
    a, b = (bad, good) if side == "a" else (good, bad)
    for lengths, position in (([20, 20, 20], "0, 5"), ([5, 13, 4], "1, 12"), ([-1, 0, 99], "2, 3")):
        with pytest.raises(RuntimeError, match=rf"{name}: {side} is out of order.*\[{position}\]"):
            call_checked(name, a, b, **{f"{side}_lengths": torch.tensor(lengths, device=device)})
    options = {f"{side}_lengths": torch.tensor([5, 12, 3], device=device)}
    assert_same(
        call_checked(name, a, b, **options)[0], call_checked(name, good, good, **options)[0]
    )


@pytest.mark.parametrize("dtype", DTYPES, ids=short_name)
def test_check_sorted_accepts_a_padded_result_with_its_count(device, dtype):
    a, b = pooled_pair("specials", (3, 30, 20), dtype, run=2)
    keys, count = so.set_intersection(*moved((a, b), device), trim=False)
    got = call_checked("set_union", keys, moved(b, device), a_lengths=count, trim=False)
    assert_same(got, reference.set_union(keys.cpu(), b, a_lengths=count.cpu()))


def test_check_sorted_follows_descending(device):
    falling = torch.tensor([nan, 3, 0], device=device)
    assert call_checked("set_union", falling, falling, descending=True).count == 3
    with pytest.raises(RuntimeError, match=r"position \[1\].*ascending"):
        call_checked("set_union", falling, falling)
    with pytest.raises(RuntimeError, match=r"position \[1\].*descending"):
        call_checked("set_union", falling.flip(0), falling, descending=True)


def test_isin_sorted_checks_its_keys_alone(device):
    elements, keys = moved((torch.tensor([7, 9, 2]), torch.tensor([9, 2, 7])), device)
    with pytest.raises(RuntimeError, match=r"isin_sorted: keys is out of order at position \[2\]"):
        so.isin_sorted(elements, keys, descending=True, check_sorted=True)
    found = so.isin_sorted(elements, keys, True, False, torch.tensor(2, device=device), True)
    assert found.tolist() == [False, True, True]


def checked_union(a: torch.Tensor, lengths: torch.Tensor):
    return so.set_union(a, a, a_lengths=lengths, b_lengths=lengths, check_sorted=True).keys


@pytest.mark.graphs
@pytest.mark.parametrize("how", [pytest.param("script", marks=needs_torchscript), "compile"])
def test_check_sorted_stays_in_a_script_or_a_compiled_graph(device, how):
    if how == "script":
        function = torch.jit.script(checked_union)
    else:
        function = torch.compile(checked_union, fullgraph=True, backend="aot_eager")
    a, length = moved((torch.tensor([1, 2, 0]), torch.tensor(2)), device)
    assert function(a, length).tolist() == [1, 2]
    with pytest.raises((RuntimeError, torch.jit.Error), match=r"out of order at position \[2\]"):
        function(a, length + 1)


def join_twice(a: torch.Tensor, b: torch.Tensor):
    a_values, b_values = [a * 10], [b * 100]
    first = so.set_union_by_key(a, b, a_values, b_values)
    return first.values[0], so.set_difference_by_key(a, b, a_values).values[0], b_values[0]


@pytest.mark.graphs
@needs_torchscript
def test_a_script_keeps_the_lists_that_it_passes(device):
    a, b = moved((torch.tensor([5, 7]), torch.tensor([5, 9])), device)
    scripted = torch.jit.script(join_twice)
    for _ in range(3):  # The third call runs the optimised graph.
        assert [x.tolist() for x in scripted(a, b)] == [[50, 70, 900], [70], [500, 900]]
