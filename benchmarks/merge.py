"""The merge of two sorted rows against a serial merge and against concatenate-and-sort.

  parallel       selectops.merge on the device.
  serial (host)  the CPU op held to one thread: compiled, branch-free two-pointer loops, a few of
                 them interleaved. Its inputs are already in host memory: no transfer is timed.
  cat + sort     torch.cat, then a stable torch.sort. Speed-ups are over this.

--bench-values times a whole merge-split of keys with a record of three fields (uint8,
uint32 [1, 2] and float32 [1, 2, 3]) instead:

  fused             torch_selectops.merge_split, which moves the fields with the keys.
  indices + gather  selectops.merge_with_indices, then torch.cat and torch.gather for each field.
                    Speed-ups are over this.

Each result is verified bit for bit (torch.sort's as numbers) before it is timed. GB/s counts the
inputs and outputs once.
"""

import argparse
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial

import torch
from torch import Tensor

import torch_selectops
from benchmarks.harness import data, flags, report
from benchmarks.harness.case import Candidate, Case, Role, Tensors
from benchmarks.harness.data import size_name
from benchmarks.harness.flags import UsageError
from benchmarks.harness.runner import run_cases
from benchmarks.harness.timer import Effort, kernel_time, meter_name
from benchmarks.harness.verify import (
    expect_bits,
    expect_values,
    ranked_positions,
    take,
    take_records,
)

DEFAULT_SIZES = (2**10, 2**12, 2**14)
FULL_SIZES = (*(2**power for power in range(10, 27, 2)), 2**27)
DEFAULT_DTYPES = ("float16", "bfloat16", "float32", "int32", "int64")
TILES = tuple(2**power for power in range(5, 14))
RECORD = ((torch.uint8, ()), (torch.uint32, (1, 2)), (torch.float32, (1, 2, 3)))
RECORD_BYTES = sum(dtype.itemsize * math.prod(shape) for dtype, shape in RECORD)
SERIAL_MAX_RESULTS = 2**23  # beyond this it would take most of a GPU run's time
EFFORT = Effort(samples=11, sample_us=1000)


@dataclass(frozen=True)
class Problem:
    dtype: str
    rows: int
    a_length: int
    b_length: int
    values: bool

    @property
    def name(self) -> str:
        batch = f"{self.rows} x " if self.rows > 1 else ""
        return f"{self.dtype} {batch}({size_name(self.a_length)} + {size_name(self.b_length)})"

    @property
    def results(self) -> int:
        return self.rows * (self.a_length + self.b_length)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sizes = parser.add_mutually_exclusive_group()
    sizes.add_argument(
        "--sizes",
        type=flags.size,
        nargs="+",
        default=DEFAULT_SIZES,
        metavar="N",
        help="keys a side, such as 1000 or 2^20 (default: 2^10 2^12 2^14)",
    )
    sizes.add_argument("--full", action="store_true", help="2^10, 2^12, ..., 2^26 and 2^27 a side")
    parser.add_argument(
        "--size-offset", type=int, default=0, metavar="N", help="b has N more keys than a, or fewer"
    )
    parser.add_argument(
        "--rows", type=flags.size, default=1, metavar="N", help="independent merges in each call"
    )
    parser.add_argument(
        "--dtype",
        choices=data.DTYPES,
        nargs="+",
        default=DEFAULT_DTYPES,
        metavar="DTYPE",
        help=f"of the keys: any of {', '.join(data.DTYPES)} (default: {' '.join(DEFAULT_DTYPES)})",
    )
    parser.add_argument("--bench-values", action="store_true", help="merge-split with records")
    parser.add_argument(
        "--sweep-tiles",
        type=int,
        choices=TILES,
        nargs="*",
        metavar="TILE",
        help="also force each of these tiles, the results per CUDA block or CPU part "
        f"(without any: every power of two from {TILES[0]} to {TILES[-1]})",
    )
    flags.add_device(parser)
    flags.add_json(parser)


def run(args: argparse.Namespace) -> int:
    problems = _problems_from_flags(args)
    tiles = [] if args.sweep_tiles is None else sorted(set(args.sweep_tiles or TILES))
    device = flags.select_device(args.device)
    title = f"Merge-split with {RECORD_BYTES}-byte records" if args.bench_values else "Merge"
    report.print_title(f"{title}, of sorted random keys", device)
    meter = meter_name(device)
    # Largest first: later cases reuse its memory, and a size that cannot fit fails at once.
    cases = [make_case(problem, tiles, device) for problem in reversed(problems)]
    results = run_cases(cases, {meter: partial(kernel_time, EFFORT)})[::-1]
    report.print_details(results, meter)
    report.print_summary(results, meter, [row.name for row in results[0].rows])
    return report.finish("merge", results, device, args.json)


def _problems_from_flags(args: argparse.Namespace) -> list[Problem]:
    sizes = FULL_SIZES if args.full else sorted(set(args.sizes))
    if sizes[0] + args.size_offset < 1:
        raise UsageError(
            f"--size-offset must be at least {1 - sizes[0]} for size {sizes[0]}, "
            f"got {args.size_offset}"
        )
    return [
        Problem(dtype, args.rows, size, size + args.size_offset, args.bench_values)
        for dtype in dict.fromkeys(args.dtype)
        for size in sizes
    ]


def make_case(problem: Problem, tiles: Sequence[int], device: torch.device) -> Case:
    element_bytes = data.DTYPES[problem.dtype].itemsize + (RECORD_BYTES if problem.values else 0)
    candidates = partial(_record_candidates if problem.values else _key_candidates, problem, tiles)
    return Case(
        problem.name, problem.results * element_bytes, partial(candidates, device), asdict(problem)
    )


def _inputs(problem: Problem, device: torch.device) -> Tensors:
    """The keys of a and of b, then a's fields and b's fields if the problem has values."""
    sides = ((problem.rows, problem.a_length), (problem.rows, problem.b_length))
    try:
        keys = [
            data.sorted_keys(shape, data.DTYPES[problem.dtype], device, seed)
            for seed, shape in enumerate(sides)
        ]
        fields = [
            data.random_keys((*shape, *trailing), dtype, device, seed=seed)
            for seed, shape in enumerate(sides, start=len(sides))
            for dtype, trailing in (RECORD if problem.values else ())
        ]
    except (RuntimeError, TypeError) as error:  # the second is for a size beyond 64 bits
        reason = str(error).partition("\n")[0]
        raise UsageError(f"cannot allocate {problem.name} on {device}: {reason}") from error
    return (*keys, *fields)


def _joined(a: Tensor, b: Tensor) -> Tensor:
    return torch.cat([data.bits(a), data.bits(b)], 1).view(a.dtype)


def _reference(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """The merged keys and their positions, by a stable sort."""
    both = _joined(a, b)
    positions = ranked_positions(both, both.shape[1], 1, largest=False)
    return take(both, 1, positions), positions


def _key_candidates(
    problem: Problem, tiles: Sequence[int], device: torch.device
) -> list[Candidate]:
    a, b = inputs = _inputs(problem, device)
    merged, _ = _reference(a, b)
    exact = partial(expect_bits, (merged,))
    merge = torch.ops.selectops.merge
    sortable = data.torch_keys(a), data.torch_keys(b)

    name = "serial (host)"
    if problem.results > SERIAL_MAX_RESULTS:
        note = f"serial stops at {size_name(SERIAL_MAX_RESULTS)} results"
        serial = Candidate(name, merge, sortable, None, note=note, skip=True)
    else:
        on_host = partial(expect_bits, (merged.cpu(),))
        serial = Candidate(name, merge, (a.cpu(), b.cpu()), on_host, threads=1)
    return [
        Candidate("parallel", merge, inputs, exact),
        *(Candidate(f"tile {tile}", partial(merge, tile=tile), inputs, exact) for tile in tiles),
        Candidate(
            "cat + sort",
            lambda a, b: torch.cat([a, b], 1).sort(stable=True).values,
            sortable,
            partial(expect_values, data.torch_keys(merged)),
            Role.BASELINE,
            data.substitution_note(a, sortable[0]),
        ),
        serial,
    ]


def _record_candidates(
    problem: Problem, tiles: Sequence[int], device: torch.device
) -> list[Candidate]:
    inputs = _inputs(problem, device)
    exact = partial(expect_bits, _gathered(_reference, *inputs))
    gathered = partial(_gathered, torch.ops.selectops.merge_with_indices)
    return [
        Candidate("fused", _fused, inputs, exact),
        *(Candidate(f"tile {tile}", partial(_tiled, tile), inputs, exact) for tile in tiles),
        Candidate("indices + gather", gathered, inputs, exact, Role.BASELINE),
    ]


def _fused(a: Tensor, b: Tensor, *fields: Tensor) -> Tensors:
    low_keys, low, high_keys, high = torch_selectops.merge_split(a, b, *_by_side(fields))
    return (low_keys, *low, high_keys, *high)


def _tiled(tile: int, a: Tensor, b: Tensor, *fields: Tensor) -> Tensors:
    keys, values = torch.ops.selectops.merge_by_key(a, b, *_by_side(fields), tile=tile)
    return _split([keys, *values], a.shape[1])


def _gathered(
    merge: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]], a: Tensor, b: Tensor, *fields: Tensor
) -> Tensors:
    keys, positions = merge(a, b)
    pairs = zip(*_by_side(fields), strict=True)
    return _split([keys, *(take_records(_joined(*pair), positions) for pair in pairs)], a.shape[1])


def _by_side(fields: Tensors) -> tuple[list[Tensor], list[Tensor]]:
    return list(fields[: len(RECORD)]), list(fields[len(RECORD) :])


def _split(merged: Sequence[Tensor], low_length: int) -> Tensors:
    """Contiguous parts, as merge_split gives: views for one row, copies for a batch."""
    parts = slice(low_length), slice(low_length, None)
    return tuple(x[:, part].contiguous() for part in parts for x in merged)
