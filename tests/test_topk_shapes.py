"""Top-k takes any dim, any layout and every degenerate size."""

from functools import partial

import pytest
import torch
from support.checker import EVERY, TOPK_OPS, VARIANTS, check, check_variants, ops
from support.data import ragged_lengths, random_ids, sample
from support.dtypes import DTYPES, ONE_PER_WIDTH, short_name
from support.layouts import LAYOUTS, embed, permuted, shifted
from support.plans import CUDA_ALGORITHMS
from support.regimes import each_regime

each_width = pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)


@pytest.mark.parametrize("first", range(7))
def test_every_length_up_to_70_takes_every_k_in_range_and_no_other(device, first):
    for length in range(first, 71, 7):
        dtype = DTYPES[length % len(DTYPES)]
        x = sample("any_bits", (3, length), dtype, seed=length)
        for k in range(length + 1):
            algorithm = EVERY if k in (0, 1, length // 2, length) else None
            check(device, "topk", x, k, largest=k % 2 == 0, sorted=k % 3 > 0, algorithm=algorithm)
        for k in (-1, length + 1):
            with pytest.raises(RuntimeError, match=rf"\bk\b.*{k}"):
                ops.topk(x.to(device), k)


@pytest.mark.parametrize("dim", range(-4, 4))
@pytest.mark.parametrize("k", [1, 3])
def test_any_dim(device, dim, k):
    check_variants(device, "random", (4, 37, 3, 10), torch.float32, k, dim)


@pytest.mark.parametrize("shape", [(1, 9, 1), (1, 1, 1), (9, 1, 1, 2)], ids=str)
def test_dims_of_size_one(device, shape):
    for dim, size in enumerate(shape):
        check_variants(device, "random", shape, torch.float16, min(size, 2), dim)


@pytest.mark.parametrize("name", TOPK_OPS)
@pytest.mark.parametrize(
    ("shape", "k", "dim"),
    [
        ((0,), 0, 0),
        ((0, 5), 3, 1),
        ((5, 0), 0, 1),
        ((5, 0), 2, 0),
        ((2, 0, 4), 4, 2),
        ((3, 5), 0, 0),
    ],
    ids=str,
)
def test_empty_inputs_and_k_zero_give_empty_outputs(device, name, shape, k, dim):
    check_variants(device, "random", shape, torch.float32, k, dim, name=name)


@pytest.mark.parametrize("name", TOPK_OPS)
@pytest.mark.parametrize("k", [0, 1])
def test_a_scalar_gives_scalars(device, name, k):
    for dim in (0, -1):
        check(device, name, torch.tensor(-0.0), k, dim=dim)
        check(device, name, torch.arange(5, dtype=torch.int8)[3], k, dim=dim, largest=False)


@each_regime
@each_width
def test_any_layout_gives_the_result_of_a_contiguous_copy(device, regime, dtype):
    for number, layout in enumerate(LAYOUTS.values()):
        variants = VARIANTS[number % 2 :: 2]
        check_variants(
            device,
            "random",
            regime.shape,
            dtype,
            regime.k,
            layout=layout,
            variants=variants,
            **regime.options,
        )


@each_regime
@each_width
def test_every_storage_offset_within_16_bytes(device, regime, dtype):
    for offset in range(16 // dtype.itemsize):
        check_variants(
            device,
            "winners_at_both_ends",
            regime.shape,
            dtype,
            regime.k,
            layout=partial(shifted, offset=offset),
            variants=[VARIANTS[offset % 2]],
            **regime.options,
        )


@each_width
def test_rows_shorter_than_one_load_at_every_alignment(device, dtype):
    """A row stride of 33 elements puts the 16 rows at 16 different alignments."""
    for length in (1, 2, 3, 7, 15, 16, 17, 31):
        x = embed(sample("random", (16, length), dtype), (33, 1))
        for k in sorted({1, min(length, 4)}):
            check(device, "topk", x, k, largest=length % 2 == 0)


@pytest.mark.parametrize("k", [1, 10, 100, 1000])
def test_the_first_1000_columns_of_a_wider_buffer(device, k):
    x = embed(sample("random", (8, 1000)), (1024, 1))
    check(device, "topk", x, k)
    check(device, "topk", x, k, largest=False)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bool], ids=short_name)
@pytest.mark.parametrize(
    "order",
    [(3, 0, 4, 1, 2), (5, 2, 0, 4, 1, 3), (6, 4, 2, 0, 5, 3, 1), (7, 5, 3, 1, 6, 4, 2, 0)],
    ids=lambda order: f"{len(order)}_dims",
)
def test_many_permuted_dims_that_cannot_be_merged(device, dtype, order):
    shape = (3, 2, 5, 2, 3, 2, 2, 2)[: len(order)]
    x = permuted(sample("any_bits", shape, dtype), order, padding=1)
    ids = permuted(random_ids(shape), order[::-1])
    for dim in (0, 2, -1):
        check(device, "topk", x, 1, dim=dim)
        lengths = permuted(ragged_lengths(shape, 2, dim), range(len(shape) - 1)[::-1])
        check(device, "topk", x, 2, dim=dim, largest=False, lengths=lengths, ids=ids)


@pytest.mark.huge
@pytest.mark.parametrize("algorithm", CUDA_ALGORITHMS)
def test_each_algorithm_takes_more_than_65535_rows(device, algorithm):
    k = 1 if algorithm == "reduce" else 2
    check(device, "topk", sample("random", (65537, 4), torch.int8), k, algorithm=algorithm)


def test_a_lazily_negated_view_is_read_as_its_values(device):
    x = sample("random", (3, 20))
    negated = torch.complex(x, x).to(device).conj().imag
    assert negated.is_neg()
    assert torch.equal(ops.topk(negated, 4)[0].cpu(), (-x).topk(4).values)
