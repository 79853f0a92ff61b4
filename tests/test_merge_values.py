"""Values of any dtype, record size, alignment and number follow their keys, byte for byte."""

import itertools

import pytest
import torch
from support.checker import check
from support.data import sample, sorted_pair, values_for
from support.dtypes import ONE_PER_WIDTH, VALUE_DTYPES, short_name
from support.layouts import embed, shifted

RECORD_BYTES = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 48, 1000)

# Several tiles to a row, and several rows to a tile.
each_shape = pytest.mark.parametrize("shape", [(2, 70, 45), (11, 4, 3)], ids=["long", "short"])


@each_shape
@pytest.mark.parametrize("dtype", VALUE_DTYPES, ids=short_name)
def test_values_of_any_dtype_and_trailing_shape(device, shape, dtype):
    a, b = sorted_pair("few_distinct", shape)
    records = ((), (1,), (3,), (2, 1, 4), (0,), (2, 0))
    values = values_for(a, b, *((dtype, *record) for record in records))
    check(device, "merge_by_key", a, b, *values, tiles=(None, 512))


@each_shape
@pytest.mark.parametrize("size", RECORD_BYTES)
def test_records_of_any_size_from_any_address(device, shape, size):
    a, b = sorted_pair("random", shape)
    (u,), (v,) = values_for(a, b, (torch.uint8, size))
    check(device, "merge_by_key", a, b, [u], [v])
    for offsets in ((1, 0), (0, 2), (4, 16), (16, 8)):
        values = [shifted(u, offsets[0])], [shifted(v, offsets[1])]
        check(device, "merge_by_key", a, b, *values, tiles=(None,))


@each_shape
@pytest.mark.parametrize("gap", [1, 2, 4, 8, 16])
def test_a_gap_between_rows_or_records_may_spoil_their_alignment(device, shape, gap):
    a, b = sorted_pair("random", shape)
    (u,), (v,) = values_for(a, b, (torch.uint8, 32))

    def spaced(x, between_rows, between_records):
        stride = 32 + between_records
        return embed(x, (x.shape[1] * (32 + 16 * between_records) + between_rows, stride, 1))

    a_values = [spaced(u, gap, 0), spaced(u, 0, gap), u, u]
    b_values = [v, v, spaced(v, gap, 0), spaced(v, 0, gap)]
    check(device, "merge_by_key", a, b, a_values, b_values, tiles=(None, 512))


@pytest.mark.parametrize(("shape", "offset"), [((19, 15), 0), ((3, 2, 1), 0), ((3, 2), 1)], ids=str)
def test_records_of_70000_bytes(device, shape, offset):
    a, b = sorted_pair("random", shape)
    (u,), (v,) = values_for(a, b, (torch.uint8, 70000))
    check(device, "merge_by_key", a, b, [u], [shifted(v, offset)], tiles=(None, 8192))


@pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)
def test_a_record_of_three_fields_fills_the_largest_tile(device, dtype):
    a, b = sorted_pair("random", (9001, 8000), dtype, descending=True)
    values = values_for(a, b, (torch.uint8,), (torch.uint32, 1, 2), (torch.float32, 1, 2, 3))
    check(device, "merge_by_key", a, b, *values, True, 16999, tiles=(None, 8192))


def test_a_tile_of_wide_records_holds_over_a_million_words(device):
    a, b = sorted_pair("random", (4500, 3800))
    check(device, "merge_by_key", a, b, *values_for(a, b, (torch.uint8, 131)), tiles=(None, 8192))


@each_shape
@pytest.mark.parametrize("count", [0, 1, 3, 9, 32, 33, 70])
def test_any_number_of_value_tensors(device, shape, count):
    a, b = sorted_pair("few_distinct", shape)
    fields = [(torch.uint8, size) for size in (4, 1, 16, 6, 24, 3, 8)]
    values = values_for(a, b, *itertools.islice(itertools.cycle(fields), count))
    check(device, "merge_by_key", a, b, *values, tiles=(None, 512))


def test_empty_records_do_not_shift_the_others_between_launches(device):
    a, b = sorted_pair("random", (40, 25))
    values = values_for(a, b, *((torch.int16, number % 3) for number in range(55)))
    check(device, "merge_by_key", a, b, *values, limit=50, tiles=(None,))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=short_name)
def test_conjugate_and_negative_views_give_their_values(device, dtype):
    a, b = sorted_pair("random", (2, 40, 25))
    u, v = (torch.view_as_complex(sample("random", (*x.shape, 3, 2), dtype)) for x in (a, b))
    a_values = [u.conj(), u, u.conj(), u.conj().imag]
    b_values = [v, v.conj(), v.conj(), v.imag]
    check(device, "merge_by_key", a, b, a_values, b_values, tiles=(None,))
