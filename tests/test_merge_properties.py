"""Random combinations of dtype, shape, layout, data and options agree with the reference."""

import math

import pytest
import torch
from hypothesis import given, note
from hypothesis import strategies as st
from support.checker import MERGE_OPS, check
from support.data import KINDS, sorted_pair, values_for
from support.dtypes import DTYPES, INDEX_DTYPES, VALUE_DTYPES
from support.layouts import dense_strides, embed

lengths = st.integers(0, 20) | st.integers(21, 300) | st.integers(301, 3000)
tiles = st.sampled_from([2**power for power in range(5, 14)])
fields = st.builds(
    lambda dtype, record: (dtype, *record),
    st.sampled_from(VALUE_DTYPES),
    st.lists(st.integers(1, 3), max_size=2),
)


def laid_out(draw, x):
    order = draw(st.none() | st.permutations(range(x.dim())))
    step, padding = draw(st.sampled_from([(1, 0), (1, 1), (2, 0)]))
    return embed(x, dense_strides(x.shape, order, step, padding), draw(st.integers(0, 15)))


@pytest.mark.parametrize("name", MERGE_OPS)
@given(data=st.data())
def test_merges_match_the_reference(device, name, data):
    draw = data.draw
    kind, dtype = draw(st.sampled_from(KINDS)), draw(st.sampled_from(DTYPES))
    shape = (*draw(st.lists(st.integers(1, 3), max_size=2)), draw(lengths), draw(lengths))
    descending, seed = draw(st.booleans()), draw(st.integers(0, 2**16))
    note(f"sorted_pair({kind!r}, {shape}, {dtype}, {descending}, {seed})")
    a, b = sorted_pair(kind, shape, dtype, descending, seed)
    args = [laid_out(draw, a), laid_out(draw, b)]
    options = {"descending": descending, "limit": draw(st.none() | lengths)}
    if name == "merge_with_indices":
        options["index_dtype"] = draw(st.sampled_from(INDEX_DTYPES))
    if name == "merge_by_key":
        sides = values_for(a, b, *draw(st.lists(fields, max_size=3)))
        args += [[laid_out(draw, x) for x in side] for side in sides]
    check(device, name, *args, **options, tiles=(None, draw(tiles)))


rows_of_floats = st.lists(st.floats(width=32), max_size=40)


@given(a=rows_of_floats, b=rows_of_floats, descending=st.booleans())
def test_a_merge_of_any_floats_is_pythons_stable_sort(device, a, b, descending):
    def rank(number):
        return (True, 0) if math.isnan(number) else (False, number)

    both = sorted(a, key=rank, reverse=descending) + sorted(b, key=rank, reverse=descending)
    order = sorted(range(len(both)), key=lambda at: rank(both[at]), reverse=descending)
    x, order = torch.tensor(both), torch.tensor(order, dtype=torch.int64)
    sides = x.split([len(a), len(b)])
    check(device, "merge_with_indices", *sides, descending, expected=(x[order], order), tiles=[32])
