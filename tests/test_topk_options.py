"""`lengths`, `ids`, `index_dtype`, `sorted=False`, and the halves of the two-launch path."""

from math import inf, nan

import pytest
import torch
from support.checker import TOPK_OPS, check, check_variants
from support.data import ragged_lengths, random_ids, sample
from support.dtypes import DTYPES, INDEX_DTYPES, ONE_PER_WIDTH, short_name
from support.layouts import LAYOUTS, stepped
from support.regimes import each_regime

each_index_dtype = pytest.mark.parametrize("index_dtype", INDEX_DTYPES, ids=short_name)


@each_regime
@pytest.mark.parametrize("name", ["topk_values", "argtopk"])
def test_each_half_gives_its_part_of_the_fused_result(device, regime, name):
    for dtype in ONE_PER_WIDTH:
        check_variants(
            device, "specials", regime.shape, dtype, regime.k, name=name, **regime.options
        )


@each_regime
def test_int32_indices(device, regime):
    for name in ("topk", "argtopk"):
        options = {"name": name, "index_dtype": torch.int32, **regime.options}
        check_variants(device, "random", regime.shape, torch.float16, regime.k, **options)


def test_unsorted_results_come_by_rising_position(device):
    x = torch.tensor([3.0, 9, 1, 7, 9, 7])
    expected = torch.tensor([9.0, 7, 9]), torch.tensor([1, 3, 4])
    check(device, "topk", x, 3, sorted=False, expected=expected)


@each_regime
@each_index_dtype
def test_ids_replace_positions_and_ties_still_go_by_position(device, regime, index_dtype):
    options = {"ids": random_ids(regime.shape, index_dtype), **regime.options}
    check_variants(device, "few_distinct", regime.shape, torch.float32, regime.k, **options)


@pytest.mark.parametrize("ids_shape", [(), (1,), (40,), (6, 1), (3, 1, 40), (1, 6, 40)], ids=str)
def test_ids_broadcast_to_the_input(device, ids_shape):
    x, ids = sample("random", (3, 6, 40)), random_ids(ids_shape, torch.int32)
    for dim, k in ((0, 1), (1, 4), (2, 1), (2, 20)):
        check(device, "topk", x, k, dim=dim, ids=ids)
    check(device, "argtopk", x, 2, ids=ids, index_dtype=torch.int32)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_ids_and_lengths_may_have_layouts_of_their_own(device, layout):
    shape, arrange = (4, 6, 40), LAYOUTS[layout]
    x, ids = sample("random", shape), arrange(random_ids(shape))
    for dim, k in ((0, 1), (1, 3), (2, 1), (2, 20)):
        lengths = arrange(ragged_lengths(shape, k, dim, torch.int32))
        check(device, "topk", x, k, dim=dim, lengths=lengths, ids=ids)


def test_unused_slots_come_last_with_index_minus_one(device):
    x = torch.tensor([[1.0, 2, 9], [nan, -inf, 9], [9, 9, 9], [9, 9, 9]])
    lengths = torch.tensor([2, 2, 0, -1])
    values = torch.tensor([[2, 1, -inf, -inf], [nan, -inf, -inf, -inf], [-inf] * 4, [-inf] * 4])
    indices = torch.tensor([[1, 0, -1, -1], [0, 1, -1, -1], [-1] * 4, [-1] * 4])
    check(device, "topk", x, 4, lengths=lengths, expected=(values, indices))


def test_padding_follows_a_nan_among_the_smallest(device):
    x, length = torch.tensor([nan, inf, 0]), torch.tensor(2)
    expected = torch.tensor([inf, nan, inf]), torch.tensor([1, 0, -1])
    check(device, "topk", x, 3, largest=False, lengths=length, expected=expected)


@pytest.mark.parametrize("dtype", DTYPES, ids=short_name)
def test_padding_is_the_worst_value_of_the_dtype(device, dtype):
    x = sample("limits", (9, 12), dtype)
    for k in (1, 5):
        for largest in (True, False):
            check(device, "topk", x, k, largest=largest, lengths=ragged_lengths(x.shape, k))


@pytest.mark.parametrize(
    ("length", "k"), [(0, 1), (0, 5), (1, 2), (5, 16), (20, 128), (100, 700), (3000, 9000)]
)
def test_k_may_exceed_the_size_when_there_are_lengths(device, length, k):
    x, ids = sample("random", (5, length)), random_ids((length,))
    lengths = ragged_lengths(x.shape, k)
    for name in TOPK_OPS:
        check(device, name, x, k, lengths=lengths)
    check(device, "topk", x, k, largest=False, sorted=False, lengths=lengths, ids=ids)
    check(device, "topk", x.T.contiguous(), k, dim=0, lengths=lengths)


@each_regime
@each_index_dtype
def test_lengths_out_of_range_are_clamped(device, regime, index_dtype):
    x = sample("random", regime.shape, dim=regime.dim)
    limits, size = torch.iinfo(index_dtype), regime.shape[regime.dim]
    garbage = [-1, size + 1, limits.min, limits.max, limits.max // 2 + 4, limits.min // 2 + 3]
    lengths = ragged_lengths(regime.shape, regime.k, regime.dim, index_dtype)
    for first in range(0, len(garbage), lengths.numel()):
        chunk = garbage[first : first + lengths.numel()]
        lengths.view(-1)[: len(chunk)] = torch.tensor(chunk)
        check(device, "topk", x, regime.k, lengths=stepped(lengths), **regime.options)


@pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)
@pytest.mark.parametrize("k", [1, 7, 40])
def test_every_causal_length_hides_the_better_keys_behind_it(device, dtype, k):
    x = sample("ascending", (141, 140), dtype)
    check(device, "topk", x, k, lengths=torch.arange(141))


@pytest.mark.parametrize("algorithm", ["block", "split", "radix"])
@pytest.mark.parametrize("k", [4, 200])
def test_short_and_long_rows_share_a_batch(device, algorithm, k):
    lengths = torch.tensor([0, 1, k - 1, k, k + 1, 2 * k, 1023, 1025, 4097, 16384, 17001])
    for kind in ("random", "ascending", "all_worst"):
        x = sample(kind, (len(lengths), 17001))
        check(device, "topk", x, k, lengths=lengths, algorithm=algorithm)
