"""Runs a suite that is a table of cases, each timing ours beside torch and perhaps NumPy."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import torch

from benchmarks.harness import flags, report
from benchmarks.harness.case import NUMPY, TORCH, Case
from benchmarks.harness.flags import UsageError
from benchmarks.harness.timer import Effort, Meter, kernel_time, meter_name
from benchmarks.harness.worker import run_protected

GPU_EFFORT = Effort(samples=9, sample_us=1000)
CPU_EFFORT = Effort(samples=5, sample_us=1000, graph_limit_us=50_000)


@dataclass(frozen=True)
class TableSuite:
    name: str
    title: str
    quick_cases: Callable[[torch.device], Sequence[Case]]
    all_cases: Callable[[torch.device], Sequence[Case]]

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--full", action="store_true", help="every case, not the quick ones")
        flags.add_filter(parser)
        flags.add_device(parser)
        flags.add_json(parser)

    def run(self, args: argparse.Namespace) -> int:
        device = flags.select_device(args.device)
        table = self.all_cases if args.full or args.name else self.quick_cases
        cases = chosen(table(device), args)
        if args.list:
            return print_names(cases)
        report.print_title(self.title, device)
        results = run_protected(cases, meters(device), device)
        rivals = [name for name in (TORCH, NUMPY) if any(result.row(name) for result in results)]
        report.print_throughput(results, meter_name(device), rivals)
        return report.finish(self.name, results, device, args.json)


def meters(device: torch.device) -> dict[str, Meter]:
    effort = GPU_EFFORT if device.type == "cuda" else CPU_EFFORT
    return {meter_name(device): partial(kernel_time, effort)}


def chosen(cases: Sequence[Case], args: argparse.Namespace) -> list[Case]:
    kept = [case for case in cases if flags.matches(case.name, args.name)]
    if not kept:
        raise UsageError("no case passes the filter; `--name / --list` names them all")
    return kept


def print_names(cases: Sequence[Case]) -> int:
    print("\n".join(dict.fromkeys(case.name for case in cases)))
    return 0
