"""Compaction, partition, unique, segmented sort and segmented top-k, beside torch's idioms.

A case is named operation/size/detail. The size counts float32 elements, so a case with larger
records has fewer of them. The percentage is of records selected; for three-way partition it is
the first part, and the other two share the rest; for unique it is of keys that start a run.
Segments have equal lengths, or power-law lengths with that mean.

The default is a quick selection. --full, or --name, draws on sizes of 2^16 to 2^28, 5 to 95%, and
records of 4 bytes to 1 KB. Ours is the op, with pad=False where it has that. Ours and torch's must
agree bit for bit before they are timed. Items are records, and noise is the interquartile range
over the median. GB/s counts the input as read once and the results as written once.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial

import torch
from torch import Tensor

from benchmarks.harness import data
from benchmarks.harness.case import OURS, TORCH, Candidate, Case, Function, Role, Tensors
from benchmarks.harness.data import size_name
from benchmarks.harness.table import TableSuite
from benchmarks.harness.verify import expect_bits, expect_up_to_count, expect_values

SIZES = (2**16, 2**20, 2**24, 2**28)
PERCENTAGES = (5, 25, 50, 75, 95)
RECORD_BYTES = (16, 128, 1024)
SEGMENT_LENGTHS = (16, 256, 4096, 65536)
BY_FLAG = ("compact", "partition")
SELECTIONS = (*BY_FLAG, "compact_if", "partition_if", "partition_three_way", "unique_sorted")
SEGMENTED = ("segment_sort", "segment_topk")
K = 8

ops = torch.ops.selectops


@dataclass(frozen=True)
class Problem:
    op: str
    size: int
    percent: int = 50
    record_bytes: int = 4  # only by flag
    rows: int = 1  # only for compact
    segment_length: int = 256
    power_law: bool = True

    @property
    def name(self) -> str:
        size = size_name(self.size // self.rows)
        start = f"{self.op}/{size if self.rows == 1 else f'{self.rows}x{size}'}"
        if self.op in SEGMENTED:
            return f"{start}/{'power-law' if self.power_law else 'equal'}-{self.segment_length}"
        return f"{start}/{self.percent}%/{self.record_bytes}B"

    @property
    def records(self) -> int:
        return self.size * 4 // self.record_bytes


@dataclass(frozen=True)
class Job:
    inputs: Tensors
    ours: Function
    native: Callable[..., Tensors]  # also gives the expected result
    padded: bool = False  # ours has a fixed capacity and a count, and torch's the exact size
    native_waits: bool = True
    shortcut: Function | None = None  # timed for `native`; it has no tie rule, so only values count


def _problems(sizes: tuple[int, ...], percentages: tuple[int, ...]) -> list[Problem]:
    crossed = list(itertools.product(sizes, percentages))
    return [
        *(Problem(op, *point) for op in SELECTIONS for point in crossed),
        *(
            Problem(op, *point, width)
            for op, width, point in itertools.product(BY_FLAG, RECORD_BYTES, crossed)
        ),
        *(Problem("compact", size, rows=size // n) for size in sizes for n in (128, 4096)),
        *(
            Problem(op, size, segment_length=length, power_law=power_law)
            for op, size, length, power_law in itertools.product(
                SEGMENTED, sizes, SEGMENT_LENGTHS, (True, False)
            )
        ),
    ]


def all_problems() -> list[Problem]:
    return _problems(SIZES, PERCENTAGES)


def quick_problems(device: torch.device) -> list[Problem]:
    usual, others = (2**24, (2**16, 2**28)) if device.type == "cuda" else (2**20, (2**16,))
    return [*(Problem("compact", size) for size in others), *_problems((usual,), (5, 50, 95))]


def make_case(problem: Problem, device: torch.device) -> Case:
    input_bytes = 4 * problem.size + (problem.records if problem.op in BY_FLAG else 0)
    candidates = partial(_candidates, problem, device)
    return Case(problem.name, input_bytes, candidates, asdict(problem), problem.records)


def _candidates(problem: Problem, device: torch.device) -> list[Candidate]:
    job = JOBS[problem.op](problem, device)
    expected = job.native(*job.inputs)
    exact, moved = partial(expect_bits, expected), sum(x.nbytes for x in expected)
    check = exact
    if job.padded:
        if problem.rows == 1:
            expected = (*expected, torch.tensor(len(expected[0]), device=device))
        check = partial(expect_up_to_count, expected)
    native = partial(
        Candidate, TORCH, inputs=job.inputs, role=Role.BASELINE, waits=job.native_waits
    )
    return [
        Candidate(OURS, job.ours, job.inputs, check, output_bytes=moved),
        native(job.shortcut, check=partial(expect_values, expected[0]))
        if job.shortcut
        else native(job.native, check=exact),
    ]


def flagged_records(problem: Problem, device: torch.device) -> Tensors:
    shape = (
        (problem.records,) if problem.rows == 1 else (problem.rows, problem.size // problem.rows)
    )
    record = () if problem.record_bytes == 4 else (problem.record_bytes // 4,)
    mask = data.uniform(shape, device, seed=1) < problem.percent / 100
    return data.uniform((*shape, *record), device), mask


def _with_thresholds(problem: Problem, device: torch.device, *shares: float) -> Tensors:
    return data.uniform((problem.size,), device), *(torch.tensor(x, device=device) for x in shares)


def _grouped(x: Tensor, *masks: Tensor) -> tuple[Tensor, Tensor]:
    order = torch.cat([mask.nonzero() for mask in masks]).squeeze(1)
    return x[order], order


def _compact(problem: Problem, device: torch.device) -> Job:
    def native(x: Tensor, mask: Tensor) -> Tensors:
        return (x[mask],) if problem.rows == 1 else (x[mask], mask.sum(-1))

    return Job(flagged_records(problem, device), partial(ops.compact, pad=False), native, True)


def _partition(problem: Problem, device: torch.device) -> Job:
    def native(x: Tensor, mask: Tensor) -> Tensors:
        return _grouped(x, mask, ~mask)[0], mask.sum()

    return Job(flagged_records(problem, device), ops.partition, native)


def _compact_if(problem: Problem, device: torch.device) -> Job:
    def native(x: Tensor, limit: Tensor) -> Tensors:
        (indices,) = torch.where(x < limit)
        return x[indices], indices

    inputs = _with_thresholds(problem, device, problem.percent / 100)
    return Job(inputs, lambda x, limit: ops.compact_if(x, "lt", limit, pad=False), native, True)


def _partition_if(problem: Problem, device: torch.device) -> Job:
    def native(x: Tensor, limit: Tensor) -> Tensors:
        mask = x < limit
        return *_grouped(x, mask, ~mask), mask.sum()

    inputs = _with_thresholds(problem, device, problem.percent / 100)
    return Job(inputs, lambda x, limit: ops.partition_if(x, "lt", limit), native)


def _partition_three_way(problem: Problem, device: torch.device) -> Job:
    def native(x: Tensor, low: Tensor, high: Tensor) -> Tensors:
        first, last = x < low, x >= high
        middle = ~(first | last)
        return *_grouped(x, first, middle, last), torch.stack([first.sum(), middle.sum()])

    share = problem.percent / 100
    inputs = _with_thresholds(problem, device, share, (1 + share) / 2)
    return Job(inputs, ops.partition_three_way, native)


def _unique_sorted(problem: Problem, device: torch.device) -> Job:
    def native(x: Tensor) -> Tensors:
        keys, counts = x.unique_consecutive(return_counts=True)
        return keys, counts.cumsum(0) - counts

    starts_run = data.uniform((problem.size,), device) < problem.percent / 100
    keys = starts_run.cumsum(0, dtype=torch.int32)
    return Job((keys,), partial(ops.unique_sorted, pad=False), native, True)


def _segments(problem: Problem, device: torch.device) -> Tensors:
    count = max(1, problem.size // problem.segment_length)
    weights = torch.ones(count, dtype=torch.float64, device=device)
    if problem.power_law:
        weights = data.uniform((count,), device, seed=1).double().clamp(min=1e-5) ** -0.8
    ends = (weights.cumsum(0) / weights.sum() * problem.size).round().long()
    x = data.random_keys((problem.size,), torch.float32, device)
    # Without -0.0, which torch's radix sort may tell from 0.0.
    return x + 0.0, torch.cat([ends.new_zeros(1), ends])


def _sorted_segments(problem: Problem, x: Tensor, offsets: Tensor) -> Tensors:
    if not problem.power_law:
        values, order = x.view(len(offsets) - 1, -1).sort(descending=True, stable=True)
        return values.flatten(), (order + offsets[:-1, None]).flatten()
    order = x.argsort(descending=True, stable=True)
    order = order[torch.bucketize(order, offsets, right=True, out_int32=True).argsort(stable=True)]
    return x[order], order


def _segment_sort(problem: Problem, device: torch.device) -> Job:
    ours, native = partial(ops.segment_sort, descending=True), partial(_sorted_segments, problem)
    return Job(_segments(problem, device), ours, native, native_waits=False)


def _segment_topk(problem: Problem, device: torch.device) -> Job:
    def by_sorting(x: Tensor, offsets: Tensor) -> Tensors:
        values, order = _sorted_segments(problem, x, offsets)
        slots = offsets[:-1, None] + torch.arange(K, device=device)
        unused, slots = slots >= offsets[1:, None], slots.clamp(max=len(x) - 1)
        return values[slots].masked_fill_(unused, -math.inf), order[slots].masked_fill_(unused, -1)

    def by_rows(x: Tensor, offsets: Tensor) -> Tensors:
        values, indices = x.view(len(offsets) - 1, -1).topk(K)
        return values, indices + offsets[:-1, None]

    ours, shortcut = partial(ops.segment_topk, k=K), None if problem.power_law else by_rows
    return Job(_segments(problem, device), ours, by_sorting, native_waits=False, shortcut=shortcut)


JOBS: dict[str, Callable[[Problem, torch.device], Job]] = {
    "compact": _compact,
    "partition": _partition,
    "compact_if": _compact_if,
    "partition_if": _partition_if,
    "partition_three_way": _partition_three_way,
    "unique_sorted": _unique_sorted,
    "segment_sort": _segment_sort,
    "segment_topk": _segment_topk,
}

SUITE = TableSuite(
    "compact",
    "Compaction, partition and segments",
    lambda device: [make_case(problem, device) for problem in quick_problems(device)],
    lambda device: [make_case(problem, device) for problem in all_problems()],
)
add_arguments, run = SUITE.add_arguments, SUITE.run
