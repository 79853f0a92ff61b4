"""Times every top-k algorithm and torch.topk over many shapes, for `fit`.

Points come in a seeded, shuffled order, so a run that is cut short leaves a fair sample. Each is
appended to RESULTS at once; the same command resumes. At each point all algorithms must first agree
bit for bit and have torch's values. A hopeless algorithm is recorded as skipped, not launched.
torch.topk has no uint64: those keys are below 2^63, and it reads the same bytes as int64.
"""

import argparse
import time
from collections.abc import Mapping, Sequence
from functools import partial

import torch
from torch import Tensor

from benchmarks import algorithms
from benchmarks.harness import data, flags, report
from benchmarks.harness.case import Candidate, Role, Tensors
from benchmarks.harness.flags import UsageError
from benchmarks.harness.progress import progress
from benchmarks.harness.runner import Row, Status, measure, verify
from benchmarks.harness.timer import Effort, copies_needed, kernel_time
from benchmarks.harness.verify import WrongResultError, expect_bits, expect_values
from benchmarks.tuning import results
from benchmarks.tuning.points import MAX_INPUT_BYTES, SETS, Point, shuffled_points

METER = "kernel"
EFFORT = Effort(samples=3, sample_us=300, graph_limit_us=300)
MAX_COPIES = 16
CPU_MAX_BYTES = 1 << 26
_ALIGNMENT = 256  # elements; a slice of a pool is aligned like a tensor of its own


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=flags.writable_path, metavar="RESULTS", help="JSON lines")
    parser.add_argument(
        "--sample", type=flags.positive_int, metavar="N", help="only the first N points"
    )
    parser.add_argument(
        "--budget", type=flags.positive_number, metavar="SECONDS", help="stop after this long"
    )
    parser.add_argument("--sets", choices=SETS, nargs="+", default=list(SETS), help="default: all")
    parser.add_argument(
        "--max-bytes",
        type=flags.positive_number,
        metavar="BYTES",
        help="only smaller inputs (default: 16e9, at most a fifth of free GPU memory)",
    )
    flags.add_device(parser)


def run(args: argparse.Namespace) -> int:
    start = time.monotonic()
    device = flags.select_device(args.device)
    points = shuffled_points(args.sets, args.max_bytes or _default_max_bytes(device))[: args.sample]
    if not points:
        raise UsageError(f"no point has an input under {args.max_bytes:g} bytes")
    known = {record.point for record in results.resume(args.results, report.environment(device))}
    pending = [point for point in points if point not in known]
    report.print_title(f"Sweep of {len(points)} points, {len(pending)} to go", device)

    pools = _make_pools(pending, device)
    measured = wrong = 0
    for point in progress(pending, lambda point: point.name):
        rows = _measure_point(point, pools[point.dtype])
        if report.complain(point.name, rows):
            wrong += 1
        else:
            results.append(args.results, _record(point, rows))
            measured += 1
        if args.budget is not None and time.monotonic() - start >= args.budget:
            break
    print(
        f"{measured} points measured in {time.monotonic() - start:.0f} s, {wrong} wrong, "
        f"{len(pending) - measured} left; {args.results} holds {len(known) + measured}"
    )
    return int(wrong > 0)


def _default_max_bytes(device: torch.device) -> int:
    if device.type != "cuda":
        return CPU_MAX_BYTES
    # Three pools, and room for the outputs and scratch.
    return min(MAX_INPUT_BYTES, torch.cuda.mem_get_info(device)[0] // 5)


def _slices(point: Point, device: torch.device) -> range:
    """Where each rotating copy of the point's input starts in its pool."""
    stride = -(-point.elements // _ALIGNMENT) * _ALIGNMENT
    return range(0, stride * copies_needed(point.input_bytes, device, MAX_COPIES), stride)


def _make_pools(points: Sequence[Point], device: torch.device) -> Mapping[str, Tensor]:
    sizes: dict[str, int] = {}
    for point in points:
        sizes[point.dtype] = max(sizes.get(point.dtype, 0), _slices(point, device).stop)
    pools = {}
    for name, size in sizes.items():
        try:
            pools[name] = data.random_keys((size,), data.DTYPES[name], device)
        except RuntimeError as error:
            raise UsageError(f"no room for the {name} inputs; lower --max-bytes") from error
    if "uint64" in pools:
        data.bits(pools["uint64"]).bitwise_and_(2**63 - 1)
    return pools


def _for_torch(x: Tensor) -> Tensor:
    return data.bits(x) if x.dtype == torch.uint64 else x


class _Agreement:
    """Takes the first algorithm's result as the reference for the rest: a sort costs too much."""

    def __init__(self) -> None:
        self.name = ""
        self.outputs: Tensors = ()

    def check(self, name: str, outputs: Tensors) -> None:
        try:
            if not self.outputs:
                self.name, self.outputs = name, outputs
            elif name == algorithms.TORCH:
                expect_values(_for_torch(self.outputs[0]), outputs)
            else:
                expect_bits(self.outputs, outputs)
        except WrongResultError as error:
            raise WrongResultError(f"disagrees with {self.name}: {error}") from None


def _measure_point(point: Point, pool: Tensor) -> list[Row]:
    copies = [
        (pool[start : start + point.elements].view(point.rows, point.length),)
        for start in _slices(point, pool.device)
    ]
    agreement = _Agreement()
    candidates = [
        Candidate(
            name,
            partial(torch.ops.selectops.topk, k=point.k, algorithm=name),
            copies[0],
            partial(agreement.check, name),
            skip=algorithms.is_hopeless(name, point.rows, point.length),
        )
        for name in algorithms.serving(copies[0][0], point.k)
    ]
    candidates.append(
        Candidate(
            algorithms.TORCH,
            lambda x: _for_torch(x).topk(point.k),
            copies[0],
            partial(agreement.check, algorithms.TORCH),
            Role.BASELINE,
        )
    )
    rows = [verify(candidate) for candidate in candidates]
    agreement.outputs = ()  # returns its memory to the cache that the timed calls draw on
    if all(row.status is not Status.WRONG for row in rows):
        for row, candidate in zip(rows, candidates, strict=True):
            measure(row, candidate, copies, {METER: partial(kernel_time, EFFORT)})
    return rows


def _record(point: Point, rows: Sequence[Row]) -> results.Record:
    return results.Record(
        point,
        {row.name: round(row.timings[METER].median_us, 3) for row in rows if row.timings},
        {row.name: row.status.value for row in rows if not row.timings},
    )
