"""Every candidate buffer has an exact overflow path."""

import numpy as np
import pytest
import torch
from support.checker import check
from support.data import from_steps, planted, top_step
from support.dtypes import ONE_PER_WIDTH, short_name
from support.plans import cuda_plan

BIN_CAPACITY = 128

each_width = pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)


def by_lane(lanes, width):
    """Fills the first of `lanes` threads that load `width` neighbours each, then the second."""
    return lambda size: np.argsort(np.arange(size) // width % lanes, kind="stable")


def placements(dtype):
    """Orders in which winners take up a row. Crowding them into few groups weakens the bound."""
    per_load = 16 // dtype.itemsize
    return [
        np.arange,
        lambda size: np.arange(size)[::-1],
        np.random.default_rng(0).permutation,
        by_lane(32, 1),
        by_lane(32, per_load),
        by_lane(128, per_load),
        by_lane(1024, 1),
    ]


def check_crowded_rows(device, dtype, length, k, counts, algorithm):
    counts = [count for count in counts if 0 <= count <= length]
    orders = [place(length) for place in placements(dtype)]
    places = [order[:count] for order in orders for count in counts]
    for largest, by_value, flat in ((True, True, False), (False, False, True)):
        x = planted(length, places, dtype, largest, flat)
        check(device, "topk", x, k, largest=largest, sorted=by_value, algorithm=algorithm)


def counts_near(capacity, k):
    """Up to k lesser keys survive beside the planted ones, so the edge is somewhere in here."""
    below = range(capacity - k, capacity - 1, max(1, k // 16) if k <= 128 else k // 2)
    return [*below, capacity - 1, capacity, capacity + 1, 2 * capacity, 10 * capacity]


def test_2048_of_16385_values_between_1_and_1_24(device):
    x = torch.from_numpy(np.random.default_rng(0).uniform(1.0, 1.24, (33, 16385))).float()
    check(device, "topk", x, 2048)


@each_width
@pytest.mark.parametrize("k", [8, 24, 32, 100, 128])
def test_warp_survives_more_candidates_than_its_buffer_holds(device, dtype, k):
    for length in (500, 1024):
        capacity = cuda_plan((64, length), dtype, k, algorithm="warp").fields["capacity"]
        check_crowded_rows(device, dtype, length, k, [*counts_near(capacity, k), length], "warp")


@each_width
@pytest.mark.parametrize("algorithm", ["block", "split"])
@pytest.mark.parametrize("k", [5, 16, 17, 200, 1024])
def test_block_and_split_survive_more_candidates_than_their_buffer_holds(
    device, dtype, algorithm, k
):
    length = 8200 if k <= 17 else 24600
    capacity = cuda_plan((64, length), dtype, k, algorithm=algorithm).fields["capacity"]
    assert k <= capacity
    check_crowded_rows(device, dtype, length, k, counts_near(capacity, k), algorithm)


@pytest.mark.parametrize("dtype", [*ONE_PER_WIDTH, torch.float64], ids=short_name)
@pytest.mark.parametrize("algorithm", ["block", "split"])
@pytest.mark.parametrize("spread", [1, 16], ids=["equal", "tight"])
def test_a_crowded_bin_is_still_sorted(device, dtype, algorithm, spread):
    """One far outlier stretches the bins, so that a whole cluster falls into one."""
    rng, top, length = np.random.default_rng(0), top_step(dtype), 17001
    crowds = (BIN_CAPACITY - 1, BIN_CAPACITY, BIN_CAPACITY + 1, 10 * BIN_CAPACITY)
    steps = rng.integers(0, top // 8, (len(crowds), length), np.uint64)
    for row, crowd in zip(steps, crowds, strict=True):
        outlier, *cluster = rng.permutation(length)[: crowd + 1]
        row[cluster] = rng.integers(top // 4, top // 4 + spread, crowd, np.uint64)
        row[outlier] = top
    for k in (BIN_CAPACITY, BIN_CAPACITY + 2, 1000):
        for largest, by_value in ((True, True), (False, True), (True, False)):
            x = from_steps(steps, dtype, largest)
            check(device, "topk", x, k, largest=largest, sorted=by_value, algorithm=algorithm)


@pytest.mark.parametrize("dtype", [torch.int16, torch.float32, torch.uint64], ids=short_name)
@pytest.mark.parametrize("algorithm", ["block", "split", "radix"])
def test_keys_that_differ_in_one_digit_alone_are_told_apart(device, dtype, algorithm):
    """Each row varies in its own few bits, so every round of narrowing gets to decide once."""
    rng = np.random.default_rng(0)
    shifts = np.arange(0, 8 * dtype.itemsize - 4, 5, dtype=np.uint64)[:, None]
    steps = rng.integers(0, 16, (len(shifts), 17001), np.uint64) << shifts
    for largest in (True, False):
        x = from_steps(steps, dtype, largest)
        check(device, "topk", x, 1500, largest=largest, algorithm=algorithm)


@pytest.mark.parametrize("dtype", [torch.float32, torch.int64], ids=short_name)
@pytest.mark.parametrize("algorithm", ["block", "split"])
def test_nested_clusters_need_several_rounds_of_narrowing(device, dtype, algorithm):
    """Most keys are near the bottom of every range that holds the k-th."""
    rng, length = np.random.default_rng(0), 17001
    steps = np.sort(rng.integers(0, 200, (2, length), np.uint64))
    outliers = np.uint64(1) << np.arange(8, 8 * dtype.itemsize - 1, dtype=np.uint64)
    steps[:, -len(outliers) :] = outliers
    steps[1] = steps[1, ::-1]
    for k in (70, 600):
        check(device, "topk", from_steps(steps, dtype), k, algorithm=algorithm)
