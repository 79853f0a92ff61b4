"""Ours beside other GPU libraries that do the same job, and beside torch.

  thrust, cub           set operations by key, merge and select, from the CUDA Toolkit
  new-thrust, new-cub   the same from a newer CCCL: pip install nvidia-cuda-cccl
  cub-topk              that CCCL's top-k, which is unsorted and so has cases of its own
  raft                  select_k, automatic and radix: pip install libraft-cu13
  flashinfer            top_k, default and deterministic: pip install flashinfer-python

Give the packages an environment of their own: they upgrade CUDA packages that torch pins.

Each peer runs in a process of its own, on the same seeded inputs, while the others are idle. Each
answer is verified before it is timed, with ties in top-k and merge allowed in any order. A peer
that is missing, wrong, failed or crashed is shown so. Only a fault of ours or of torch's changes
the exit status.

Adapters are compiled on first use, which takes minutes, into --cache. That folder can be filled
with --build-for on one machine and moved to another that lacks the packages. FlashInfer keeps a
cache of its own.
"""

import argparse
import contextlib
import itertools
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from benchmarks.harness import flags, report, table
from benchmarks.harness.case import OURS, TORCH, Case, Role
from benchmarks.harness.flags import UsageError
from benchmarks.harness.progress import progress
from benchmarks.harness.runner import FAULTS, WHOLE_CASE, Result, Row, Status
from benchmarks.harness.timer import meter_name
from benchmarks.harness.worker import Worker
from benchmarks.peers.build import MissingPeerError
from benchmarks.peers.libraries import PEERS, Peer, Site
from benchmarks.peers.problems import PROBLEMS, Problem, own_case

PEER_CASE_LIMIT_S = 8.0  # a case takes about a second at most, and a peer may hang on several


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--peer", choices=PEERS, nargs="+", default=PEERS, metavar="PEER", help="default: all"
    )
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path("build", "peers"),
        metavar="FOLDER",
        help="of the compiled adapters (default: build/peers)",
    )
    parser.add_argument(
        "--build-for",
        metavar="ARCH",
        help="such as 9.0: compile the adapters and stop; needs no GPU",
    )
    flags.add_filter(parser)
    flags.add_device(parser)
    flags.add_json(parser)


def run(args: argparse.Namespace) -> int:
    peers = {key: PEERS[key] for key in args.peer}
    if args.build_for:
        return _build(peers, args.cache.absolute(), args.build_for)
    device = flags.select_device(args.device)
    served = [p for p in PROBLEMS if any(peer.serves(p) for peer in peers.values())]
    cases = table.chosen([own_case(problem, device) for problem in served], args)
    if args.list:
        return table.print_names(cases)
    if device.type != "cuda":
        raise UsageError("the peers run on a GPU; without one, use --list or --build-for")
    site = Site(args.cache.absolute(), "sm_{}{}".format(*torch.cuda.get_device_capability(device)))
    problems = [p for p in served if flags.matches(own_case(p, device).name, args.name)]
    report.print_title("Beside the peers", device)
    results = measure(problems, list(peers.values()), site, device)
    print_results(results, meter_name(device))
    report.finish("peers", results, device, args.json)
    own = (row for result in results for row in result.rows if not _is_peer(row))
    return int(any(row.status in FAULTS for row in own))


def measure(
    problems: Sequence[Problem], peers: Sequence[Peer], site: Site, device: torch.device
) -> list[Result]:
    cases, meters = [own_case(problem, device) for problem in problems], table.meters(device)
    rows: dict[str, list[Row]] = {case.name: [] for case in cases}
    with contextlib.ExitStack() as stack:

        def start(prepare: Callable[[], None] | None = None) -> Worker:
            limit_s = None if prepare is None else PEER_CASE_LIMIT_S
            return stack.enter_context(contextlib.closing(Worker(device, prepare, limit_s)))

        turns = [("", start(), cases)]
        for peer in peers:
            theirs = [
                replace(case, candidates=partial(site.candidates, peer, problem, device))
                for problem, case in zip(problems, cases, strict=True)
                if peer.serves(problem)
            ]
            try:
                label = f"{peer.name} {site.version(peer)}"
            except MissingPeerError as error:
                for case in theirs:
                    rows[case.name].append(
                        Row(peer.name, Role.CONTENDER, str(error), Status.MISSING)
                    )
            else:
                if theirs:
                    turns.append((label, start(partial(site.prepare, peer)), theirs))
        print("Starting the peers, and compiling those that are new", file=sys.stderr, flush=True)
        for _, worker, _ in turns:
            worker.wait_until_ready()  # before any timing, which a compiler would disturb
        for label, worker, own in turns:
            for case in progress(own, partial(_step_name, label)):
                rows[case.name] += (_labelled(label, row) for row in worker.run(case, meters).rows)
            worker.close()  # returns its GPU memory
    return [Result.of(case, rows[case.name]) for case in cases]


def print_results(results: Sequence[Result], meter: str) -> None:
    """A table for each family, then what to install for each missing peer."""
    for _, group in itertools.groupby(results, lambda result: result.name.partition("/")[0]):
        family = list(group)
        names = sorted({row.name for result in family for row in result.rows if _is_peer(row)})
        lines = []
        for result in family:
            cells = [report.median_cell(result.row(name), meter) for name in (OURS, TORCH, *names)]
            lead = _lead(result, meter)
            remark = "a peer is ahead" if lead is not None and lead < 1 else ""
            lines.append([result.name, *cells, report.format_ratio(lead), remark])
        header = [f"{meter}, median us", OURS, TORCH, *names, "best peer over ours", ""]
        report.print_table(header, lines, text_columns=1)
    report.explain_wall_clock(results)
    rows = (row for result in results for row in result.rows if row.status is Status.MISSING)
    for name, note in dict.fromkeys((row.name, row.note) for row in rows):
        print(f"{name} is missing: {note}")


def _lead(result: Result, meter: str) -> float | None:
    ratios = (result.ratio(row.name, OURS, meter) for row in result.rows if _is_peer(row))
    return min(filter(None, ratios), default=None)


def _is_peer(row: Row) -> bool:
    return row.name not in (OURS, TORCH, WHOLE_CASE)


def _step_name(label: str, case: Case) -> str:
    return f"{label or OURS}: {case.name}"


def _labelled(label: str, row: Row) -> Row:
    if not label:
        return row
    name = label if row.name in ("", WHOLE_CASE) else f"{label}, {row.name}"
    return replace(row, name=name, extra_bytes=None)  # torch does not see a peer's own memory


def _build(peers: Mapping[str, Peer], cache: Path, architecture: str) -> int:
    if not re.fullmatch(r"[0-9]+\.[0-9]", architecture):
        raise UsageError(
            f"--build-for takes a compute capability such as 9.0, got {architecture!r}"
        )
    failed = False
    for key, peer in peers.items():
        if peer.adapter is None:
            continue
        try:
            outcome = str(peer.adapter.build(cache, f"sm_{architecture.replace('.', '')}"))
        except MissingPeerError as error:
            outcome = f"missing: {error}"
        except (RuntimeError, OSError) as error:
            outcome, failed = f"failed: {error}", True
        print(f"{key}: {outcome}", flush=True)
    return int(failed)
