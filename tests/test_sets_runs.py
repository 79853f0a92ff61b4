"""Runs of equal keys, and stretches of one side, at every place relative to a tile."""

import itertools
import random

import numpy as np
import pytest
import torch
from support import reference
from support.checker import check_sets, noting
from support.data import DEALS, dealt, from_steps, sample, top_step, values_for
from support.dtypes import ONE_PER_WIDTH, bits, short_name
from support.layouts import shifted, stepped
from support.runs import pair_of_runs, pooled_pair

LONGEST_TILE = 8192  # and so an edge of every tile that is a power of two
INDEXED, BY_KEY = ["_with_indices"], ["_by_key"]

each_width = pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)
each_unique = pytest.mark.parametrize("unique", [False, True], ids=["multiset", "unique"])


def singles(count):
    """Keys with one copy, on alternate sides."""
    return [(1 - number % 2, number % 2) for number in range(count)]


@pytest.mark.parametrize("length", [150, 4400], ids=["short_rows", "tiles"])
@each_unique
def test_short_runs_meet_every_edge_at_every_offset(device, length, unique):
    """A cycle of runs starts one place later in each row, so the tile's size does not matter."""
    cycle = list(itertools.product(range(5), repeat=2))
    period = sum(map(sum, cycle))
    rows = [singles(shift) + cycle * (length // period + 1) for shift in range(period)]
    a, b = pair_of_runs(rows, torch.int16, descending=unique)
    check_sets(device, a, b, forms=INDEXED, uniques=[unique], descending=unique)


@each_width
@pytest.mark.parametrize("run", [1, 3, 11, 40, 150, 700, 3000])
def test_random_runs_of_every_scale(device, dtype, run):
    """One-byte keys have room for shorter rows only."""
    length = 12001 if dtype.itemsize > 1 else min(250 * run, 12001)
    for descending in (False, True):
        a, b = pooled_pair("random", (2, length, length * 3 // 4), dtype, descending, run)
        forms = BY_KEY if descending else INDEXED
        check_sets(device, a, b, forms=forms, descending=descending)


@pytest.mark.parametrize(
    "copies",
    [
        lambda total: (total // 2, total - total // 2),
        lambda total: (total - total // 2, total // 2),
        lambda total: (total - 3, 3),
        lambda total: (2, total - 2),
        lambda total: (total - 2501, 2501),
        lambda total: (2500, total - 2500),
        lambda total: (total, 0),
        lambda total: (0, total),
    ],
    ids=["even", "odd", "3_in_b", "2_in_a", "more_a", "more_b", "only_a", "only_b"],
)
def test_a_long_run_begins_and_ends_near_tile_edges(device, copies):
    """Whatever the tile, it fills one or more and pokes a little into their neighbours."""
    rows = []
    for early, late in itertools.product((-2, -1, 0, 1, 2), (-1, 0, 1)):
        run = copies(LONGEST_TILE + early + late)
        rows.append([(1, 1)] * (LONGEST_TILE // 2 - 2) + singles(4 - early) + [run] + [(2, 1)] * 20)
    check_sets(device, *pair_of_runs(rows, torch.int32), forms=INDEXED, index_dtype=torch.int32)


@each_unique
def test_long_runs_begin_and_end_at_every_offset_in_a_thread(device, unique):
    rng = np.random.default_rng(0)
    lengths = [0, 1, 2, 255, 256, 257, 511, 513, 1023, 1026, 2049]
    rows = [rng.choice(lengths, (300, 2)) + rng.integers(0, 17, (300, 2)) // 9 * 7]
    check_sets(device, *pair_of_runs(rows), uniques=[unique])


@pytest.mark.parametrize("deal", DEALS)
def test_disjoint_and_interleaved_sides(device, deal):
    for copies, (n, m) in itertools.product((1, 3), ((4500, 4501), (300, 6000), (6000, 300))):
        a, b = dealt(torch.arange(n + m, dtype=torch.int32) // copies, n, deal)
        check_sets(device, a, b, forms=BY_KEY if copies == 1 else INDEXED)


# Tiles of one key in every proportion, then tiles of one side with and without repeated keys.
PLAIN_TILES = [(1700, 901), (3, 0), (700, 2100), (1500, 0), (0, 1501), (1100, 1100), (1, 2)]
PLAIN_TILES += [(13, 0)] * 100 + [(0, 11)] * 100 + [(1, 1)]


@pytest.mark.parametrize("offset", range(16))
def test_tiles_of_one_key_or_one_side_are_copied_from_any_address(device, offset):
    """The runs before them move the sources and the target by different amounts."""
    a, b = pair_of_runs([[(offset, 0), (0, offset // 3), *PLAIN_TILES]], torch.int8)
    u, v = values_for(a, b, (torch.uint8,), (torch.uint8, 3), (torch.int64,))
    values = [shifted(x, 5 * offset % 16) for x in u], [shifted(x, 15 - offset) for x in v]
    check_sets(device, shifted(a, offset), shifted(b, 3 * offset % 16), values, forms=BY_KEY)


@each_width
def test_tiles_of_one_key_or_one_side_in_every_form_and_layout(device, dtype):
    distinct = [(1, 0)] * 1500 + [(0, 1)] * 1500 if dtype.itemsize > 1 else []
    rows = [[(row, row), *PLAIN_TILES, *distinct] for row in range(2)]
    a, b = pair_of_runs(rows, dtype, descending=True)
    check_sets(device, a, b, descending=True)
    (u,), (v,) = values_for(a, b, (torch.int32,))
    check_sets(device, stepped(a), b, ([u], [v]), forms=BY_KEY, descending=True)
    check_sets(device, a, b, ([u, stepped(u)], [stepped(v), v]), forms=BY_KEY, descending=True)


@pytest.mark.parametrize(
    "dtype", [torch.bool, torch.float16, torch.float32, torch.float64], ids=short_name
)
def test_a_tile_of_one_key_keeps_each_copys_own_bits(device, dtype):
    def side(zeros, nans, seed):
        parts = (sample(kind, (size,), dtype, seed=seed) for kind, size in (zeros, nans))
        return torch.cat([bits(part) for part in parts]).view(dtype)

    for sizes in ((5001, 2000, 2100, 6000), (2000, 6001, 5000, 2101)):
        a, b = (
            reference.sort(side(("signed_zeros", sizes[at]), ("all_nans", sizes[at + 1]), at))
            for at in (0, 2)
        )
        check_sets(device, a, b)


@each_width
def test_rows_of_one_key(device, dtype):
    for step, (n, m) in itertools.product(
        (0, top_step(dtype)), ((9001, 9001), (9000, 4097), (4097, 9000), (33, 9000))
    ):
        a, b = (from_steps(np.full(size, step, np.uint64), dtype) for size in (n, m))
        check_sets(device, a, b, forms=INDEXED if step else BY_KEY)


@each_width
@pytest.mark.parametrize("short_side", [0, 1], ids=["short_a", "short_b"])
def test_a_short_side_has_more_fewer_or_as_many_copies_as_a_long_one(device, dtype, short_side):
    """The long side's ballast makes it worth searching."""
    few = list(itertools.product((0, 1, 2, 33), (0, 1, 2, 32, 33, 34))) * 3
    for runs in (
        [(2, 1), (0, 25000), *few, (1, 25001), (3, 2)],
        [(700, 0), (600, 300), (0, 110000), (300, 600), (1, 0)],
    ):
        a, b = pair_of_runs([[run[:: 1 - 2 * short_side] for run in runs]], dtype)
        with noting(f"runs begin {runs[:3]}"):
            check_sets(device, a, b, operations=["set_intersection", "set_difference"])


@pytest.mark.parametrize(("tile", "keys"), [(1024, 60), (6656, 400)])
@pytest.mark.parametrize("seed", range(2))
def test_runs_about_as_long_as_a_tile_follow_each_other(device, tile, keys, seed):
    """A cut moves to the start of a run that fills its tile. There are keys enough for the tile."""
    copies = [0, 1, 2, tile // 2, tile // 2 + 1, tile - 1, tile, tile + 1, 2 * tile - 1]
    choose = random.Random(seed).choice
    a, b = pair_of_runs([[(choose(copies), choose(copies)) for _ in range(keys)]], torch.int16)
    check_sets(device, a, b, forms=["_with_indices"], uniques=[bool(seed)])
