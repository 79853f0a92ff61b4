"""Records of any dtype and size, and arguments in any layout, in compaction and partition."""

import itertools

import pytest
import torch
from support import reference
from support.checker import MASK_OPS, assert_same, check, check_splits, moved, ops
from support.data import noise, sample
from support.dtypes import ONE_PER_WIDTH, VALUE_DTYPES, short_name
from support.layouts import LAYOUTS, embed, permuted, shifted
from support.regimes import COMPACTION_SHAPES, each_compaction_shape
from support.runs import mask_of, thresholds_in

each_layout = pytest.mark.parametrize("layout", LAYOUTS)


def check_masked(device, x, mask):
    for name in MASK_OPS:
        check(device, name, x, mask)


@each_layout
def test_every_argument_in_any_layout(device, layout):
    arrange = LAYOUTS[layout]
    shapes = *COMPACTION_SHAPES.values(), (2, 3, 4, 7)
    for shape, dtype in itertools.product(shapes, ONE_PER_WIDTH[::3]):
        x, mask = sample("random", shape, dtype), mask_of("half", shape)
        low, high = thresholds_in(x), thresholds_in(x, seed=1)
        check_masked(device, arrange(x), mask)
        check_masked(device, x, arrange(mask))
        check(device, "compact_if", arrange(x), "gt", low)
        check(device, "partition_if", x, "le", arrange(low))
        check(device, "partition_three_way", arrange(x), low, arrange(high))


@pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)
@pytest.mark.parametrize("shape", [(9, 48), (2, 4112)], ids=["short_rows", "tiles"])
def test_input_and_mask_at_every_pair_of_alignments(device, dtype, shape):
    """The rows are whole vectors long, so that only the offsets spoil their alignment."""
    x, mask = sample("random", shape, dtype), mask_of("half", shape)
    expected = {name: getattr(reference, name)(x, mask) for name in MASK_OPS}
    masks = [shifted(mask, offset) for offset in range(16)]
    for offset in range(16 // dtype.itemsize):
        view = shifted(x, offset)
        for mask_offset, mask_view in enumerate(masks):
            name = MASK_OPS[(offset + mask_offset // 2) % 2]
            check(device, name, view, mask_view, expected=expected[name])
        check_splits(device, mask, dtype, layout=lambda x, offset=offset: shifted(x, offset))


@each_compaction_shape
def test_records_of_any_dtype_and_trailing_shape(device, shape):
    mask = mask_of("half", shape)
    records = itertools.cycle(((1,), (3,), (0,), (2, 1, 2), (2, 0)))
    for dtype in VALUE_DTYPES:
        check_masked(device, noise(shape, dtype), mask)
        check_masked(device, noise((*shape, *next(records)), dtype), mask)


@pytest.mark.parametrize("size", [0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 100, 256])
def test_records_of_any_size_from_any_address(device, size):
    for shape in ((37, 29), (9001,)):
        x, mask = noise((*shape, size)), mask_of("half", shape)
        check(device, "compact", x, mask_of("sparse", shape), pad=False)
        for offset in (0, 1, 2, 4, 8) if size < 100 else (0, 4):
            check_masked(device, shifted(x, offset), mask)


@pytest.mark.parametrize(
    ("shape", "size"),
    [((4500,), 1024), ((2, 1100), 1001), ((1500,), 4096), ((7, 9), 5001), ((19,), 70000)],
    ids=str,
)
def test_very_wide_records(device, shape, size):
    check_masked(device, noise((*shape, size)), mask_of("half", shape))


@each_layout
def test_records_in_any_layout(device, layout):
    fields = (torch.int16, 8), (torch.complex128,), (torch.bool, 2, 3)
    for shape, (dtype, *record) in itertools.product(((5, 29), (2, 4501)), fields):
        x = LAYOUTS[layout](noise((*shape, *record), dtype))
        check_masked(device, x, mask_of("half", shape))


def test_a_gap_between_rows_or_records_may_spoil_their_alignment(device):
    for (rows, size), gap in itertools.product(((11, 7), (2, 4501)), (1, 2, 4, 8, 16)):
        x, mask = noise((rows, size, 32)), mask_of("half", (rows, size))
        check_masked(device, embed(x, (size * 32 + gap, 32, 1)), mask)
        check_masked(device, embed(x, (size * 48, 32 + gap, 1)), mask)


def test_batch_dims_in_any_order_keep_the_bits_of_the_elements(device):
    mask = mask_of("half", (2, 3, 21))
    for dtype, order in itertools.product(
        (torch.bool, torch.float16), itertools.permutations(range(3))
    ):
        x = sample("specials", mask.shape, dtype)
        check_masked(device, permuted(x, order), permuted(mask, order[::-1], padding=1))
        check(device, "partition_if", permuted(x, order), "ne", permuted(thresholds_in(x), order))


@each_compaction_shape
def test_a_mask_may_select_from_itself(device, shape):
    mask = mask_of("half", shape)
    placed = moved(mask, device)
    assert_same(ops.partition(placed, placed), reference.partition(mask, mask))


def test_conjugate_and_negative_views_give_their_values(device):
    z, mask = torch.view_as_complex(sample("random", (2, 40, 2))), mask_of("half", (2, 40))
    negated = z.conj().imag
    assert negated.is_neg()
    check_masked(device, z.conj(), mask)
    check_masked(device, negated, mask)
    check(device, "compact_if", negated, "lt", negated[:, :1])
