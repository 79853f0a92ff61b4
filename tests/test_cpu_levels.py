"""Every instruction set level gives the reference's bits.

A process has one level. So the tests of the vector loops run here at the level in use, and again in
a child process for each other level that the machine has.
"""

import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from support.checker import check, check_variants
from support.data import ENCODING_KINDS, from_bits, offsets_of, planted, random_ids, sample
from support.dtypes import DTYPES, FLOATS, ONE_PER_WIDTH, short_name
from support.plans import explain

import torch_selectops

VARIABLE = "SELECTOPS_CPU_LEVEL"
LEVEL, LEVELS = (torch_selectops.build_info()[key] for key in ("cpu_level", "cpu_levels"))
CPU_INFO = Path("/proc/cpuinfo")

# Integers and floats have loops of their own.
each_loop = pytest.mark.parametrize(
    "dtype",
    dict.fromkeys((*ONE_PER_WIDTH, torch.uint16, torch.int32, torch.float64)),
    ids=short_name,
)
each_dtype = pytest.mark.parametrize("dtype", DTYPES, ids=short_name)

# The shape, k and dim that take each walk, whatever the dtype.
WALKS = [
    ("best_of_rows", (6, 4200), 1, 1),
    ("best_of_rows", (6, 300), 1, 1),
    ("best_of_columns", (140, 71), 1, 0),
    ("best_of_columns", (3, 1100), 1, 0),
    ("best_of_copy", (71, 7), 1, 1),
    ("short_rows", (71, 19), 5, 1),
    ("rows", (3, 4200), 3, 1),
    ("rows", (3, 4200), 300, 1),
    ("copied_rows", (2100, 19), 3, 0),
    ("sort", (2, 700), 700, 1),
]


def python_at(level, *args):
    return subprocess.run(
        [sys.executable, *args],
        env={**os.environ, VARIABLE: level},
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize("level", [level for level in LEVELS if level != LEVEL])
def test_another_level_passes_in_a_child(level):
    child = python_at(level, "-m", "pytest", "-qx", "-pno:cacheprovider", f"{__file__}::TestLoops")
    assert child.returncode == 0, child.stdout + child.stderr


@pytest.mark.skipif(not CPU_INFO.exists(), reason="needs /proc/cpuinfo")
def test_the_levels_are_those_of_the_processor():
    flags = set(CPU_INFO.read_text().split()) if platform.machine() == "x86_64" else set()
    avx2 = {"avx2", "bmi1", "bmi2"}
    avx512 = avx2 | {"avx512f", "avx512bw", "avx512vl", "avx512dq"}
    needs = {"portable": set(), "avx2": avx2, "avx512": avx512}
    assert [level for level, needed in needs.items() if needed <= flags] == LEVELS


@pytest.mark.parametrize("level", ["sse9", *({"avx512"} - set(LEVELS))])
def test_a_level_that_cannot_be_had_gets_a_warning_and_the_best(level):
    code = """if True:
        import torch, torch_selectops as ops
        print(ops.build_info()["cpu_level"], int(ops.argmax(torch.arange(999.0))))"""
    child = python_at(level, "-c", code)
    assert child.stdout.split() == [LEVELS[-1], "998"], child.stderr
    assert f'{VARIABLE} is "{level}"' in child.stderr
    assert f"one of: {', '.join(LEVELS)}." in child.stderr


def check_reductions(x, dim):
    for name in ("max", "min", "amax", "amin"):
        check("cpu", name, x, dim)
    check("cpu", "topk", x, 1, dim, False)


class TestLoops:
    def test_the_level_is_the_one_asked_for_or_the_best(self):
        assert (os.environ.get(VARIABLE) or LEVELS[-1]) == LEVEL

    @each_dtype
    @pytest.mark.parametrize(("walk", "shape", "k", "dim"), WALKS, ids=str)
    def test_every_walk_reads_every_encoding(self, dtype, walk, shape, k, dim):
        assert f"walk={walk} " in explain(torch.empty(shape, dtype=dtype), k, dim=dim).text
        for kind in ("random", *(ENCODING_KINDS if dtype in FLOATS else ("limits",))):
            x = sample(kind, shape, dtype, dim)
            if k == 1:
                check_reductions(x, dim)
            else:
                check("cpu", "topk", x, k, dim)
                check("cpu", "topk_values", x, k, dim, False)

    @pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=short_name)
    def test_every_16_bit_float_meets_its_neighbour(self, dtype):
        patterns = np.arange(2**16)
        pairs = from_bits(np.stack([patterns, np.roll(patterns, 1)], 1), dtype)
        check_reductions(pairs, 1)
        check("cpu", "topk", pairs, 2, 1, False)

    @pytest.mark.parametrize("dtype", FLOATS, ids=short_name)
    def test_long_rows_of_one_sign(self, dtype):
        x = sample("uniform", (5, 4200), dtype).abs()
        check_reductions(x, 1)
        check_reductions(-x, 1)

    @each_loop
    def test_a_winner_is_found_in_every_lane_and_tail(self, dtype):
        edges = [n + step for n in (16, 32, 64, 128, 256, 512) for step in (-1, 0, 1)]
        for size in (1, 2, 3, 7, 8, 9, *edges, 1024 + 65, 4096 + 65):
            places = sorted({*range(min(size, 66)), *range(max(size - 66, 0), size), size // 2})
            x = planted(size, [[place] for place in places], dtype, flat=True)
            check("cpu", "argmax", x, 1, expected=torch.tensor(places))
            check("cpu", "argmax", x.T.contiguous(), 0, expected=torch.tensor(places))
            check("cpu", "argmax", x[-3:], 1, expected=torch.tensor(places[-3:]))
            if size > 1:
                check("cpu", "topk", x, 2)

    @each_loop
    def test_every_count_that_is_ordered_by_counting(self, dtype):
        sizes = list(range(200))
        for kind in ("random", "few_distinct", "ascending", "descending"):
            x = sample(kind, (sum(sizes),), dtype)
            check("cpu", "segment_sort", x, offsets_of(sizes))
            for k in (1, 7, 200):
                check("cpu", "segment_topk", x, offsets_of(sizes), k)

    @each_loop
    @pytest.mark.parametrize(
        "kind", ["constant", "ascending", "few_distinct", "all_worst", "winners_every_32"]
    )
    def test_rows_that_defeat_the_bound(self, dtype, kind):
        for shape, k, dim in (((2, 9001), 9, 1), ((1, 70001), 600, 1), ((4500, 5), 4, 0)):
            check_variants("cpu", kind, shape, dtype, k, dim)

    @each_loop
    def test_short_rows_of_every_length(self, dtype):
        for size in range(1, 67):
            x = sample("few_distinct" if size % 2 else "random", (67, size), dtype)
            check("cpu", "topk", x, size // 2 + 1, sorted=size % 3 > 0)
        x = sample("random", (40, 5, 3), dtype)
        for k in (1, 2):
            check("cpu", "topk", x, k, 1, ids=random_ids(x.shape))

    @each_loop
    def test_columns_outlast_their_step_counters(self, dtype):
        size, rows = 2**14 + 130, 64 // dtype.itemsize + 1
        edges = [0, 126, 127, 128, 254, 2**14 - 1, 2**14, size - 1]
        places = [edges[row % len(edges)] for row in range(rows)]
        x = planted(size, [[place] for place in places], dtype).T.contiguous()
        check("cpu", "argmax", x, 0, expected=torch.tensor(places))

    @each_loop
    def test_sorts_that_leave_the_cache_or_leave_ties(self, dtype):
        for kind, size in (("random", 270001), ("cluster_with_outlier", 9001), ("specials", 9001)):
            x = sample(kind, (size,), dtype)
            check("cpu", "topk", x, size, largest=False, algorithm=None)
            check("cpu", "topk_values", x, size - 9, algorithm=None)
