"""Whether time and extra memory grow faster than the job, from a usual size to ten times it.

Every family is grown, in its rows' length and, where it has them, in their number. The cases and
their checks are those of the other suites. Time may grow ten times, or as much as that of a plain
copy of the input, which also leaves the caches; a quarter more is allowed for noise. Extra memory,
measured on a GPU only, may grow ten times, plus 1 MB. Growing too fast does not change the exit
status.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from benchmarks import compact, compare, merge, select_k, sets
from benchmarks.harness import data, flags, report, table
from benchmarks.harness.case import OURS, Candidate, Case, Role, Tensors
from benchmarks.harness.flags import UsageError
from benchmarks.harness.runner import Result
from benchmarks.harness.timer import meter_name
from benchmarks.harness.worker import run_protected

COPY = "copy"
FACTOR = 10
TIME_ALLOWANCE = 1.25
MEMORY_ALLOWANCE_BYTES = 1_000_000
ROW_LENGTH, FEW_ROWS, LARGE_K = 4096, 16, 2048
SMALLEST_SIZE = FEW_ROWS * LARGE_K


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--size",
        type=flags.size,
        metavar="N",
        help="elements at the usual size (default: 2^24 on a GPU, 2^20 on the CPU)",
    )
    flags.add_filter(parser)
    flags.add_device(parser)
    flags.add_json(parser)


def run(args: argparse.Namespace) -> int:
    device = flags.select_device(args.device)
    size = args.size or (2**24 if device.type == "cuda" else 2**20)
    if size % SMALLEST_SIZE:
        raise UsageError(f"--size must be a multiple of {SMALLEST_SIZE}, got {size}")
    usual, grown = (table.chosen(_cases(n, device), args) for n in (size, FACTOR * size))
    if args.list:
        return table.print_names(usual)
    report.print_title(
        f"Growth from {data.size_name(size)} elements to {FACTOR} times that", device
    )
    results = run_protected([*usual, *grown], table.meters(device), device)

    meter, pairs = meter_name(device), zip(results, results[len(usual) :], strict=False)
    lines = [_line(small, large, meter) for small, large in pairs]
    header = [
        f"{meter}, median us",
        "usual",
        "grown",
        "growth",
        "of a copy",
        "extra KB",
        "grown",
        "",
    ]
    report.print_table(header, lines, text_columns=1)
    verdicts = {line[0]: line[-1] for line in lines}
    print(f"\n{list(verdicts.values()).count('ok')} of {len(lines)} grow no faster than the job")
    return report.finish("growth", results, device, args.json, {"verdicts": verdicts})


def verdict(small: Result, large: Result, meter: str) -> str:
    if (growth := _time_growth(small, large, OURS, meter)) is None:
        return "NOT MEASURED"
    allowed = max(FACTOR, _time_growth(small, large, COPY, meter) or 0) * TIME_ALLOWANCE
    before, after = (result.rows[0].extra_bytes or 0 for result in (small, large))
    excesses = {
        "TIME": growth > allowed,
        "MEMORY": after > FACTOR * before + MEMORY_ALLOWANCE_BYTES,
    }
    named = " AND ".join(name for name, exceeded in excesses.items() if exceeded)
    return f"TOO MUCH {named}" if named else "ok"


def _time_growth(small: Result, large: Result, name: str, meter: str) -> float | None:
    before, after = small.median_us(name, meter), large.median_us(name, meter)
    return after / before if before and after else None


def _line(small: Result, large: Result, meter: str) -> list[str]:
    rows = small.rows[0], large.rows[0]
    return [
        small.name,
        *(report.median_cell(row, meter) for row in rows),
        *(report.format_ratio(_time_growth(small, large, name, meter)) for name in (OURS, COPY)),
        *(report.format_kilobytes(row.extra_bytes) for row in rows),
        verdict(small, large, meter),
    ]


def _cases(size: int, device: torch.device) -> list[Case]:
    def topk(rows: int, k: int) -> tuple[Case, str]:
        return select_k.make_case(select_k.Problem("", rows, size // rows, k), device), "auto"

    def maximum(rows: int, dim: int) -> tuple[Case, str]:
        return Case("", 4 * size, partial(_maximum, (rows, size // rows), dim, device)), "fused"

    def merged(rows: int, values: bool) -> tuple[Case, str]:
        side = size // rows // (8 if values else 2)
        case = merge.make_case(merge.Problem("float32", rows, side, side, values), [], device)
        return case, "fused" if values else "parallel"

    def combined(op: str, keys: str, rows: int = 1) -> tuple[Case, str]:
        side = size // rows // 2
        return sets.make_case(sets.Problem(op, side, side, keys=keys, rows=rows), device), OURS

    def selected(op: str, rows: int = 1) -> tuple[Case, str]:
        return compact.make_case(compact.Problem(op, size, rows=rows), device), OURS

    many = size // ROW_LENGTH
    borrowed = {
        "topk/more-rows": topk(many, 8),
        "topk/longer-rows": topk(FEW_ROWS, 256),
        "topk/longer-rows/large-k": topk(FEW_ROWS, LARGE_K),
        "max/more-rows": maximum(many, 1),
        "max/longer-row": maximum(1, 1),
        "max/longer-columns": maximum(many, 0),
        "merge/longer-row": merged(1, values=False),
        "merge/more-rows": merged(many, values=False),
        "merge/records": merged(1, values=True),
        "sets/union": combined("union", sets.UNIFORM),
        "sets/intersection/giant-runs": combined("intersection", sets.LOW_ENTROPY),
        "sets/difference/more-rows": combined("difference", "overlap", many),
        "sets/isin/more-rows": combined("isin", "overlap", many),
        **{f"compact/{op}": selected(op) for op in compact.JOBS},
        "compact/compact/more-rows": selected("compact", many),
    }
    return [
        Case(
            name,
            case.input_bytes,
            partial(_beside_a_copy, ours, case.candidates),
            {"elements": size},
        )
        for name, (case, ours) in borrowed.items()
    ]


def _maximum(shape: tuple[int, int], dim: int, device: torch.device) -> list[Candidate]:
    x = data.random_keys(shape, torch.float32, device)
    return compare.candidates_for("max", x, dim, x.argmax(dim, keepdim=True))


def _beside_a_copy(name: str, candidates: Callable[[], Sequence[Candidate]]) -> list[Candidate]:
    def copy(*inputs: Tensor) -> Tensors:
        return tuple(x.clone() for x in inputs)

    (ours,) = (replace(each, name=OURS, note="") for each in candidates() if each.name == name)
    return [ours, Candidate(COPY, copy, ours.inputs, None, Role.CONTEXT)]
