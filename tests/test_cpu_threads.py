"""The CPU kernels give the same bits however many threads share a batch or a row."""

from itertools import pairwise

import pytest
import torch
from support.checker import check, check_merges, check_sets, check_splits, check_variants
from support.data import noise, offsets_of, sample, sorted_pair
from support.plans import explain
from support.runs import elements_and_keys, lengths_for, mask_of, pooled_pair

import torch_selectops


@pytest.fixture(params=[2, 5], autouse=True)
def _threads(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield
    torch.set_num_threads(before)


@pytest.mark.parametrize(
    ("shape", "k", "dim"),
    [
        ((1, 200003), 1, 1),
        ((1, 200003), 700, 1),
        ((3, 70001), 20, 1),
        ((301, 700), 9, 1),
        ((30001, 7), 1, 0),
        ((70, 3001), 1, 0),
        ((9001, 33), 1, 0),
        ((70001, 3), 20, 0),
        ((301, 700), 9, 0),
        ((9001, 13), 5, 1),
        ((1, 70001), 70001, 1),
        ((1, 100003), 45000, 1),
    ],
    ids=str,
)
def test_threads_share_rows_and_parts_of_rows(shape, k, dim):
    assert explain(torch.empty(shape), k, dim=dim).fields["threads"] > 1
    for kind, dtype in (("random", torch.float32), ("specials", torch.float16)):
        check_variants("cpu", kind, shape, dtype, k, dim)
    x = sample("few_nans", shape, dim=dim)
    check("cpu", "min", x, dim)
    check("cpu", "argmax", x)


@pytest.mark.parametrize(
    "sizes",
    [[200003], [0, 150001, 3], [300] * 700, [9001] * 30 + [2] * 99, [0] * 40 + [300007]],
    ids=len,
)
def test_threads_share_segments(sizes):
    x = sample("few_distinct", (sum(sizes),), torch.int16)
    for k in (1, 30):
        check("cpu", "segment_topk", x, offsets_of(sizes), k)
    check("cpu", "segment_sort", x, offsets_of(sizes, 1), True)
    check("cpu", "segment_sort", sample("random", x.shape), offsets_of(sizes))


@pytest.mark.parametrize("seed", range(4))
def test_threads_write_every_segment_whatever_the_offsets(seed):
    x = sample("random", (300007,))
    generator = torch.Generator().manual_seed(seed)
    offsets = torch.randint(-50000, 350000, (61,), generator=generator)
    values, _ = torch_selectops.segment_topk(x, offsets, 2)
    edges = offsets.clamp(0, len(x)).tolist()
    padded = [torch.cat([x[a:b], torch.full((2,), -torch.inf)]) for a, b in pairwise(edges)]
    assert torch.equal(values, torch.stack([keys.topk(2).values for keys in padded]))


@pytest.mark.parametrize("shape", [(120001, 80002), (3, 70001, 9), (9001, 13, 8)], ids=str)
def test_threads_share_the_rows_and_parts_of_a_merge(shape):
    check_merges("cpu", *sorted_pair("random", shape), tiles=(None, 512))
    a, b = sorted_pair("specials", shape, torch.float16, descending=True)
    check_merges("cpu", a, b, True, limit=sum(shape[-2:]) - 3, tiles=(None,))


@pytest.mark.parametrize(
    ("shape", "run"),
    [((120001, 80002), 2), ((120001, 80002), 50000), ((3, 70001, 900), 3), ((9001, 13, 8), 2)],
    ids=str,
)
def test_threads_share_the_rows_and_parts_of_a_set_operation(shape, run):
    a, b = pooled_pair("random", shape, run=run)
    check_sets("cpu", a, b, forms=["_with_indices"])
    check_sets("cpu", b, a, forms=["_by_key"], uniques=[False], pad=False, **lengths_for(b, a))
    check("cpu", "isin_sorted", *elements_and_keys("random", shape))


@pytest.mark.parametrize("shape", [(300007,), (3, 100003), (20001, 13)], ids=str)
def test_threads_share_the_rows_and_parts_of_a_compaction(shape):
    check_splits("cpu", mask_of("half", shape))
    check("cpu", "partition", noise((*shape, 3)), mask_of("long_stretches", shape))
