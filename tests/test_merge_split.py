"""`merge_split` cuts a merge at the first input's length, and carries any pytree of values."""

from collections import namedtuple

import pytest
import torch
from support import reference
from support.checker import assert_same, moved, tensors_in
from support.data import sorted_pair, values_for
from support.dtypes import DTYPES, short_name
from support.layouts import stepped, transposed
from torch.utils._pytree import tree_structure

from torch_selectops import merge_split

Edge = namedtuple("Edge", ["flag", "ends", "weights"])
FIELDS = (torch.uint8,), (torch.uint32, 1, 2), (torch.float32, 1, 2, 3)

TREES = {
    "tensor": lambda x, y, z: z,
    "list": lambda x, y, z: [x, y, z],
    "tuple": lambda x, y, z: (x,),
    "dict": lambda x, y, z: {"flag": x, "ends": y},
    "named_tuple": Edge,
    "nested": lambda x, y, z: {"edge": (x, [y]), "more": {"weights": z, "nothing": []}},
    "empty": lambda x, y, z: {},
    "none": lambda x, y, z: None,
    "with_a_hole": lambda x, y, z: (x, None, z),
}


def expected_split(a, b, a_values, b_values, descending=False):
    keys, values = reference.merge_by_key(
        a, b, tensors_in(a_values), tensors_in(b_values), descending
    )
    parts = [x.split([a.shape[-1], b.shape[-1]], a.dim() - 1) for x in (keys, *values)]
    return list(zip(*parts, strict=True))


def check_split(device, a, b, a_values, b_values, descending=False):
    got = merge_split(*moved((a, b, a_values, b_values), device), descending)
    _, low_values, _, high_values = got
    assert tree_structure(low_values) == tree_structure(high_values) == tree_structure(a_values)
    assert all(x.device.type == device and x.is_contiguous() for x in tensors_in(got))
    assert_same(got, expected_split(a, b, a_values, b_values, descending))


def test_a_worked_example_with_named_fields(device):
    a, b = torch.tensor([1, 4, 4]), torch.tensor([2, 4])
    got = merge_split(*moved((a, b, torch.tensor([10, 11, 12]), torch.tensor([20, 21])), device))
    assert got._fields == ("low_keys", "low_values", "high_keys", "high_values")
    assert [part.tolist() for part in got] == [[1, 2, 4], [10, 20, 11], [4, 4], [12, 21]]


@pytest.mark.parametrize("tree", TREES.values(), ids=TREES)
def test_values_are_any_pytree(device, tree):
    for shape in ((70, 45), (2, 3, 9, 14)):
        a, b = sorted_pair("few_distinct", shape)
        check_split(device, a, b, *(tree(*side) for side in values_for(a, b, *FIELDS)))


@pytest.mark.parametrize("dtype", DTYPES, ids=short_name)
def test_every_dtype_in_both_directions(device, dtype):
    for descending in (False, True):
        a, b = sorted_pair("specials", (2, 40, 25), dtype, descending)
        check_split(device, a, b, *values_for(a, b, (dtype,)), descending)


@pytest.mark.parametrize(
    "shape", [(0, 0), (0, 5), (5, 0), (3, 0, 5), (0, 4, 5), (1, 3000), (3000, 1)], ids=str
)
def test_empty_and_very_unequal_sides(device, shape):
    a, b = sorted_pair("random", shape)
    check_split(device, a, b, *values_for(a, b, *FIELDS))


def test_strided_keys_and_values(device):
    a, b = sorted_pair("random", (3, 40, 25))
    a_values, b_values = values_for(a, b, *FIELDS)
    values = list(map(transposed, a_values)), list(map(stepped, b_values))
    check_split(device, stepped(a), transposed(b), *values)


def test_the_parts_feed_the_next_split(device):
    """Odd-even transposition over sorted blocks sorts the whole, stably."""
    keys = sorted_pair("few_distinct", (4, 25, 0))[0]
    blocks = moved(list(zip(keys, torch.arange(100).view(4, 25), strict=True)), device)
    for left in (0, 2, 1) * 2:
        (a, u), (b, v) = blocks[left : left + 2]
        parts = merge_split(a, b, u, v)
        blocks[left : left + 2] = parts[:2], parts[2:]
    got = [torch.cat(column) for column in zip(*blocks, strict=True)]
    assert_same(got, tuple(keys.flatten().sort(stable=True)))


def test_entries_of_dicts_pair_by_name():
    a, b = torch.tensor([2]), torch.tensor([1])
    got = merge_split(a, b, {"u": a + 10, "v": a + 20}, {"v": b + 20, "u": b + 10})
    assert (got.low_values, got.high_values) == ({"u": 11, "v": 21}, {"u": 12, "v": 22})


def test_check_sorted_names_the_first_bad_position(device):
    a, b = moved((torch.tensor([5, 3]), torch.tensor([9, 8, 7, 8, 9])), device)
    with pytest.raises(RuntimeError, match=r"merge_split: b .*\[3\]"):
        merge_split(a, b, a, b, descending=True, check_sorted=True)


def test_the_two_sides_need_the_same_tree():
    x = torch.zeros(3)
    for a_values, b_values in (
        ([x], [x, x]),
        ({"u": x}, {"v": x}),
        (x, [x]),
        ([x], [None]),
        (3, 3),
    ):
        with pytest.raises(RuntimeError, match=r"merge_split.*_values"):
            merge_split(x, x, a_values, b_values)


@pytest.mark.graphs
def test_it_compiles_to_one_graph(device):
    torch.compiler.reset()
    compiled = torch.compile(merge_split, fullgraph=True, dynamic=True, backend="aot_eager")
    for shape in ((4, 9, 14), (5, 40, 7)):
        a, b = sorted_pair("few_distinct", shape)
        values = [{"ids": ids} for (ids,) in values_for(a, b, (torch.int64, 2))]
        assert_same(compiled(*moved((a, b, *values), device)), expected_split(a, b, *values))
