"""Turns a sweep's results into the planner's table, or checks the built planner against them.

A quarter of the points, and at least 300 of 1000 or more, are never used for fitting. Both modes
report on those. --check fails if the automatic choice is more than 5% behind the best forced
algorithm (geometric mean), or slower than torch.topk anywhere. Neither mode needs a GPU.
"""

import argparse
import hashlib
import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from benchmarks import algorithms
from benchmarks.harness import data, flags, report
from benchmarks.harness.flags import UsageError
from benchmarks.tuning import results, rules, search
from benchmarks.tuning.results import Record

TABLE_PATH = Path(__file__).resolve().parents[2] / "csrc" / "core" / "topk_table.h"
MAX_MEAN_RATIO = 1.05
_WORST_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, metavar="RESULTS", help="the file that `sweep` wrote")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--write",
        type=flags.writable_path,
        nargs="?",
        const=str(TABLE_PATH),
        metavar="FILE",
        help="save the table (default FILE: csrc/core/topk_table.h); rebuild to use it",
    )
    mode.add_argument("--check", action="store_true", help="judge the built planner instead")
    parser.add_argument(
        "--max-rules",
        type=flags.positive_int,
        default=search.MAX_RULES,
        help="default: %(default)s",
    )


def run(args: argparse.Namespace) -> int:
    sweep = results.read(args.results)
    names = {name for record in sweep.records for name in record.times_us}
    if unknown := names - {*rules.ALGORITHMS, algorithms.TORCH}:
        raise UsageError(
            f"{args.results} times {', '.join(sorted(unknown))} on {sweep.device}; "
            "the table is for the CUDA algorithms"
        )
    usable = [record for record in sweep.records if set(record.times_us) - {algorithms.TORCH}]
    fitted, held_out = split(usable)
    if not fitted or not held_out:
        raise UsageError(f"{args.results} has too few points ({len(usable)}); sweep for longer")
    print(f"{sweep.device}: {len(fitted)} points for fitting, {len(held_out)} held out")
    if args.check:
        return int(not _judge(held_out, _built_choice))

    open_to_choice = [record for record in fitted if not rules.is_long_reduction(record.point)]
    table = rules.as_table(found := search.fit_rules(open_to_choice, args.max_rules))
    print(f"\n{table}")

    def choice(record: Record) -> str:
        return rules.choose(found, record.point, {*record.times_us, *record.untimed})

    print(f"\nFitted points: {_mean_ratio(_choices(fitted, choice)):.3f} times the best")
    _judge(held_out, choice)
    if args.write is not None:
        header = rules.as_header(found, sweep.device, len(fitted), len(held_out))
        args.write.write_text(header, encoding="utf-8")
        print(f"\nWrote {args.write}. Rebuild, then run this again with --check.")
    return 0


def split(records: Sequence[Record]) -> tuple[list[Record], list[Record]]:
    """The points to fit, and those held out. A hash of the point decides, not its place."""

    def draw(record: Record) -> float:
        return int.from_bytes(hashlib.sha256(record.point.name.encode()).digest(), "big") / 2**256

    ordered = sorted(records, key=draw)
    count = max(sum(draw(record) < 0.25 for record in ordered), 300 if len(ordered) >= 1000 else 0)
    return ordered[count:], ordered[:count]


@dataclass(frozen=True)
class _Choice:
    record: Record
    algorithm: str

    @property
    def time(self) -> float:
        untimed = search.UNTIMED_RATIO * search.best_time(self.record)
        return self.record.times_us.get(self.algorithm, untimed)

    @property
    def ratio(self) -> float:
        return self.time / search.best_time(self.record)

    @property
    def loses_to_torch(self) -> bool:
        return self.time > self.record.times_us.get(algorithms.TORCH, math.inf)

    def cells(self) -> list[str]:
        times = self.record.times_us
        best = min((name for name in times if name != algorithms.TORCH), key=times.__getitem__)
        chosen, native = (
            f"{times[name]:.1f}" if name in times else self.record.untimed.get(name, "-")
            for name in (self.algorithm, algorithms.TORCH)
        )
        figures = chosen, f"{times[best]:.1f}", native, report.format_ratio(self.ratio)
        remark = "slower than torch" if self.loses_to_torch else ""
        return [self.record.point.name, self.algorithm, best, *figures, remark]


def _built_choice(record: Record) -> str:
    point = record.point
    x = torch.empty(point.rows, point.length, dtype=data.DTYPES[point.dtype], device="meta")
    return algorithms.automatic_choice(x, point.k)


def _choices(records: Sequence[Record], choose: Callable[[Record], str]) -> list[_Choice]:
    return [_Choice(record, choose(record)) for record in records]


def _mean_ratio(choices: Sequence[_Choice]) -> float:
    return statistics.geometric_mean(choice.ratio for choice in choices)


def _judge(records: Sequence[Record], choose: Callable[[Record], str]) -> bool:
    """Prints how good the choices are, and says whether they are good enough."""
    choices = sorted(_choices(records, choose), key=lambda choice: -choice.ratio)
    losers = [choice for choice in choices if choice.loses_to_torch]
    compared = sum(algorithms.TORCH in record.times_us for record in records)
    shown = choices[:_WORST_SHOWN]
    shown += [choice for choice in losers if choice not in shown][:_WORST_SHOWN]
    header = ["worst held out", "choice", "best", "choice us", "best us", "torch us", "ratio", ""]
    report.print_table(header, [choice.cells() for choice in shown], text_columns=3)
    mean = _mean_ratio(choices)
    print(
        f"\nHeld-out points: {mean:.3f} times the best (geometric mean; limit {MAX_MEAN_RATIO}), "
        f"slower than torch.topk on {len(losers)} of {compared}"
    )
    return mean <= MAX_MEAN_RATIO and not losers
