"""The CUDA plans of the set operations and compaction keep within what their kernels assume."""

import ctypes
import itertools
import math
import os
import shlex
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.regimes import COMPACTION_SHAPES, SET_SHAPES

ROOT = Path(__file__).parent.parent
THREADS = 256
SIZES = [0, 1, 7, 33, 511, 513, 2047, 2048, 2049, 4097, 8193, 10**5, 2**24 + 1, 2**33]
ROWS = [1, 3, 1000, 70000]


@pytest.fixture(scope="module")
def planners(tmp_path_factory):
    library = tmp_path_factory.mktemp("planners") / "plans.so"
    sources = ["tests/native/plans.cpp", "csrc/core/set_plan.cpp", "csrc/core/compact_plan.cpp"]
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    options = ["-std=c++17", "-shared", "-fPIC", "-Icsrc", "-o", library]
    subprocess.run([*compiler, *options, *sources], cwd=ROOT, check=True)
    return ctypes.CDLL(str(library))


def planned(function, arguments, methods, fields):
    out = (ctypes.c_int64 * 16)()
    function((ctypes.c_int64 * len(arguments))(*arguments), out)
    return SimpleNamespace(
        method=methods[out[0]], **dict(zip(fields.split(), out[1:], strict=False))
    )


def set_plan(planners, *arguments):
    fields = "tile tiles rows_per_block runs items slots blocks shared_bytes scratch_bytes"
    return planned(planners.plan_sets, arguments, ["rows", "tiles", "probes"], fields)


def compaction_plan(planners, *arguments):
    fields = "log_lanes rounds tiles blocks chunks warps tiles_per_warp"
    methods = ["rows", "row", "counted", "look_back"]
    return planned(planners.plan_compaction, arguments, methods, fields)


def test_the_shapes_that_tests_share_reach_every_method(planners):
    methods = [set_plan(planners, *shape, 4, 0, False).method for shape in SET_SHAPES.values()]
    assert methods == ["rows", "rows", "tiles", "probes", "probes"]
    shapes = [*COMPACTION_SHAPES.values(), (1, 4_500_001)]
    methods = [compaction_plan(planners, *shape, 4, 1, False).method for shape in shapes]
    assert methods == ["rows", "row", "counted", "look_back"]


@pytest.mark.parametrize("is_union", [True, False])
@pytest.mark.parametrize(("width", "record"), [(1, 0), (4, 0), (8, 0), (1, 1), (4, 8), (2, 5000)])
def test_a_set_plan_covers_its_rows_within_a_blocks_means(planners, width, record, is_union):
    for rows, n, m in itertools.product(ROWS, SIZES, SIZES):
        plan = set_plan(planners, rows, n, m, width, record, is_union)
        capacity = n + m if is_union else min(n, m)
        if plan.method == "rows":
            assert plan.runs * plan.items >= n + m
            assert plan.runs * plan.rows_per_block <= THREADS
            assert plan.rows_per_block * (n + m) <= plan.tile
            assert plan.rows_per_block * capacity <= plan.slots
            assert plan.blocks == math.ceil(rows / plan.rows_per_block)
        elif plan.method == "tiles":
            assert plan.tiles == math.ceil((n + m) / plan.tile)
            assert plan.tile < min(plan.slots, plan.items * THREADS)
        else:
            assert plan.tiles * plan.tile >= capacity
        assert plan.items <= 32  # a step of a walk is a bit
        assert plan.shared_bytes <= 63 * 1024  # on the oldest card
        values = record * (n + m if is_union else n)
        assert plan.scratch_bytes < 0.02 * rows * ((n + m) * width + values) + 10**6


@pytest.mark.parametrize(
    ("record", "parts", "is_masked"),
    [(0, 1, True), (4, 2, True), (3000, 1, True), (1, 1, False), (8, 3, False)],
)
def test_a_compaction_plan_covers_its_rows_within_a_blocks_means(
    planners, record, parts, is_masked
):
    for rows, length in itertools.product(ROWS, SIZES):
        plan = compaction_plan(planners, rows, length, record, parts, is_masked)
        if plan.method == "rows":
            assert length <= plan.rounds << plan.log_lanes
            assert plan.rounds <= 16
            assert plan.blocks == math.ceil(rows / (THREADS >> plan.log_lanes))
            continue
        assert plan.rounds <= 32  # a round is a bit
        assert plan.tiles == math.ceil(length / (plan.rounds * THREADS))
        if plan.method == "counted":
            assert plan.chunks == math.ceil(plan.tiles / (plan.warps * plan.tiles_per_warp)) <= 256
            assert plan.warps <= 32
        assert plan.method != "look_back" or parts == 1
