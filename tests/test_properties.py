"""Random combinations of dtype, shape, layout, data and options agree with the reference."""

import math

import pytest
import torch
from hypothesis import given, note
from hypothesis import strategies as st
from support.checker import REDUCTIONS, TOPK_OPS, assert_same, check, moved, ops
from support.data import KINDS, offsets_of, ragged_lengths, random_ids, sample
from support.dtypes import DTYPES, INDEX_DTYPES, bits
from support.layouts import dense_strides, embed

# Each share draws its own examples, from its own dtypes, and is short enough to balance workers.
each_share = pytest.mark.parametrize("share", range(4))

seeds = st.integers(0, 2**16)
index_dtypes = st.sampled_from(INDEX_DTYPES)
row_lengths = st.integers(1, 40) | st.integers(41, 1100) | st.integers(1101, 9000)


@st.composite
def keys(draw, share, shape, dim=-1):
    kind, dtype = draw(st.sampled_from(KINDS)), draw(st.sampled_from(DTYPES[share::4]))
    largest, seed = draw(st.booleans()), draw(seeds)
    note(f"sample({kind!r}, {shape}, {dtype}, {dim}, {largest}, {seed})")
    strides = dense_strides(
        shape,
        draw(st.permutations(range(len(shape)))),
        step=draw(st.sampled_from([1, 1, 2])),
        padding=draw(st.integers(0, 1)),
    )
    return embed(sample(kind, shape, dtype, dim, largest, seed), strides, draw(st.integers(0, 15)))


@st.composite
def batches(draw, share):
    """A tensor and the dim to select along."""
    shape = draw(st.lists(st.integers(1, 4), max_size=2))
    dim = draw(st.integers(0, len(shape)))
    shape.insert(dim, draw(row_lengths))
    return draw(keys(share, shape, dim)), dim


def k_up_to(limit):
    return st.integers(1, min(limit, 20)) | st.integers(0, limit)


@each_share
@given(data=st.data())
def test_topk_matches_the_reference(device, share, data):
    draw = data.draw
    name, (x, dim) = draw(st.sampled_from(TOPK_OPS)), draw(batches(share))
    ragged = draw(st.booleans())
    k = draw(k_up_to(x.shape[dim] + 5 * ragged))
    options = {"dim": dim, "largest": draw(st.booleans()), "sorted": draw(st.booleans())}
    if ragged:
        options["lengths"] = ragged_lengths(x.shape, k, dim, draw(index_dtypes), draw(seeds))
    if name != "topk_values":
        options["index_dtype"] = draw(index_dtypes)
        if draw(st.booleans()):
            shape = [size if draw(st.booleans()) else 1 for size in x.shape]
            options["ids"] = random_ids(shape, options["index_dtype"])
    check(device, name, x, k, **options)


@each_share
@given(data=st.data())
def test_reductions_match_the_reference(device, share, data):
    name, (x, dim) = data.draw(st.sampled_from(REDUCTIONS)), data.draw(batches(share))
    if name not in ("max", "min") and data.draw(st.booleans()):
        dim = None
    check(device, name, x, dim, data.draw(st.booleans()))


@each_share
@given(data=st.data())
def test_segment_topk_matches_the_reference(device, share, data):
    draw = data.draw
    sizes = draw(st.lists(st.just(0) | row_lengths, min_size=1, max_size=8))
    start = draw(st.integers(-3, 3))
    x = draw(keys(share, [sum(sizes)]))
    offsets = offsets_of(sizes, start, draw(index_dtypes))
    k = draw(k_up_to(max(sizes) + 2))
    check(device, "segment_topk", x, offsets, k, draw(st.booleans()), draw(st.booleans()))


@given(row=st.lists(st.floats(width=32), min_size=1, max_size=50), data=st.data())
def test_topk_of_any_floats_is_a_stable_sort_cut_at_k(device, row, data):
    k, largest = data.draw(st.integers(0, len(row))), data.draw(st.booleans())

    def key(position):
        return (True, 0) if math.isnan(row[position]) else (False, row[position])

    x, order = torch.tensor(row), torch.tensor(sorted(range(len(row)), key=key, reverse=largest))
    check(device, "topk", x, k, largest=largest, expected=(x[order[:k]], order[:k]))


@given(data=st.data())
def test_the_top_k_of_two_halves_top_k_is_the_top_k_of_the_whole(device, data):
    length = data.draw(st.integers(2, 3000))
    x = data.draw(keys(data.draw(st.integers(0, 3)), [2, length]))
    cut = data.draw(st.integers(1, length - 1))
    k = data.draw(k_up_to(min(cut, length - cut)))
    placed, ids = moved((x, torch.arange(length)), device)
    parts = (slice(cut), slice(cut, None))
    values, indices = zip(*(ops.topk(placed[:, p], k, ids=ids[p]) for p in parts), strict=True)
    joined = torch.cat([bits(part) for part in values], 1).view(x.dtype)
    assert_same(ops.topk(joined, k, ids=torch.cat(indices, 1)), ops.topk(placed, k))
