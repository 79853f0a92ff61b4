"""The CPU kernels against their targets, beside torch and NumPy, on one thread and on all cores.

Ours is the public function. Keys are float32 and normal unless the name says otherwise. NumPy
always runs on one thread and has no bfloat16; its top-k is argpartition, then a sort of the k. Each
result is verified before it is timed. A time is the median of 7 samples, or the better of two calls
beyond 30 ms. A missed target does not change the exit status.
"""

import argparse
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import torch
from torch import Tensor

import torch_selectops
from benchmarks import compact, set_idioms, sets
from benchmarks.harness import data, flags, report, table
from benchmarks.harness.case import NUMPY, OURS, TORCH, Candidate, Case, Role, Tensors
from benchmarks.harness.runner import Result, run_cases
from benchmarks.harness.timer import Effort, kernel_time, meter_name
from benchmarks.harness.verify import expect_bits, expect_values, ranked_positions, take

CPU = torch.device("cpu")
METER = meter_name(CPU)
EFFORT = Effort(samples=7, sample_us=5000, graph_limit_us=30_000)

SHAPES = (  # rows, length, k and dtype
    (2048, 4095, 5, "float32"),
    (64, 128256, 50, "float32"),
    (1, 1000000, 256, "float32"),
    (16384, 256, 8, "float32"),
    (64, 128256, 50, "bfloat16"),
)
PAIR_LENGTH = 2**20
COMPACT_SIZE = 2**24
WITHIN_A_TENTH = 1 / 1.1


@dataclass(frozen=True)
class Target:
    name: str
    input_bytes: int
    candidates: Callable[[], Sequence[Candidate]]
    least_ratios: Mapping[str, float]  # of each rival's time over ours


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threads", type=flags.positive_int, nargs="+", help="default: 1, and all cores"
    )
    flags.add_filter(parser)
    flags.add_json(parser)


def run(args: argparse.Namespace) -> int:
    counts = sorted(set(args.threads or (1, len(os.sched_getaffinity(0)))))
    cases = table.chosen([_case(target, n) for target in _targets() for n in counts], args)
    if args.list:
        return table.print_names(cases)
    report.print_title("The CPU kernels against their targets", CPU)
    results = run_cases(cases, {METER: partial(kernel_time, EFFORT)})
    _made_once.cache_clear()
    results.sort(key=lambda result: counts.index(result.parameters["threads"]))

    least = {target.name: target.least_ratios for target in _targets()}
    targets = {result.name: least[str(result.parameters["target"])] for result in results}
    met = {result.name: meets(result, targets[result.name]) for result in results}
    header = ["median us", OURS, TORCH, "over ours", "needs", NUMPY, "over ours", "needs", ""]
    lines = [_line(result, targets[result.name], met[result.name]) for result in results]
    report.print_table(header, lines, text_columns=1)
    print(f"\n{sum(met.values())} of {len(met)} targets met")
    return report.finish("cpu", results, CPU, args.json, {"least_ratios": targets, "met": met})


def meets(result: Result, least_ratios: Mapping[str, float]) -> bool:
    return all((result.ratio(name, OURS, METER) or 0) >= n for name, n in least_ratios.items())


def _line(result: Result, least_ratios: Mapping[str, float], met: bool) -> list[str]:
    line = [result.name, report.median_cell(result.row(OURS), METER)]
    for name in (TORCH, NUMPY):
        ratios = result.ratio(name, OURS, METER), least_ratios.get(name)
        line += [report.median_cell(result.row(name), METER), *map(report.format_ratio, ratios)]
    return [*line, f"{'met' if met else 'MISSED'} {report.notes(result)}"]


def _targets() -> list[Target]:
    def of_rows(
        op: str, keys: str, rows: int, length: int, k: int, dtype: str, least: dict[str, float]
    ) -> Target:
        name = f"{op}/{rows}x{length}{f'/k{k}' if op == 'topk' else ''}/{dtype}/{keys}"
        make = partial(_rows, keys, (rows, length), data.DTYPES[dtype])
        candidates = partial(_topk, make, k) if op == "topk" else partial(_argmax, make)
        return Target(name, rows * length * data.DTYPES[dtype].itemsize, candidates, least)

    pair = "+".join([data.size_name(PAIR_LENGTH)] * 2)
    floats = [shape for shape in SHAPES if shape[-1] == "float32"]
    near_numpy = {shape: {NUMPY: WITHIN_A_TENTH} for shape in floats}
    return [
        *(of_rows("topk", "normal", *shape, {TORCH: 5}) for shape in SHAPES),
        *(of_rows("argmax", "normal", *s, {TORCH: 5, **near_numpy.get(s, {})}) for s in SHAPES),
        *(
            of_rows("topk", keys, *shape, {TORCH: 1})
            for keys in ("ascending", "constant")
            for shape in floats
        ),
        Target(f"merge_with_indices/{pair}/float32", 8 * PAIR_LENGTH, _merge, {TORCH: 5}),
        *(
            Target(f"{op}/{pair}/int64", 16 * PAIR_LENGTH, partial(_set_1d, op), {NUMPY: 4})
            for op in ("intersect1d", "union1d")
        ),
        Target(
            f"compact/{data.size_name(COMPACT_SIZE)}/50%", 5 * COMPACT_SIZE, _compact, {TORCH: 3}
        ),
    ]


def _case(target: Target, threads: int) -> Case:
    return Case(
        f"{threads} thread{'s' * (threads > 1)}/{target.name}",
        target.input_bytes,
        lambda: [replace(each, threads=threads) for each in _made_once(target.candidates)],
        {"target": target.name, "threads": threads},
    )


@lru_cache(maxsize=1)
def _made_once(candidates: Callable[[], Sequence[Candidate]]) -> Sequence[Candidate]:
    """Every thread count shares the input and the reference's sort."""
    return candidates()


def _numpy(function: Callable[..., Sequence[Any]], *inputs: Tensor) -> Tensors:
    """Calls function(numpy, *arrays). Neither conversion copies."""
    import numpy

    return tuple(map(torch.from_numpy, function(numpy, *(x.numpy() for x in inputs))))


def _rows(keys: str, shape: tuple[int, int], dtype: torch.dtype) -> Tensor:
    if keys == "ascending":
        return data.ascending(shape, dtype, CPU)
    return (
        torch.ones(shape, dtype=dtype)
        if keys == "constant"
        else data.random_keys(shape, dtype, CPU)
    )


def _topk(make: Callable[[], Tensor], k: int) -> list[Candidate]:
    def by_numpy(np: Any, x: Any) -> Sequence[Any]:
        best = np.argpartition(x, -k)[:, -k:]
        values = np.take_along_axis(x, best, 1)
        order = np.argsort(-values)
        return [np.take_along_axis(part, order, 1) for part in (values, best)]

    x = make()
    positions = ranked_positions(x, k, 1, largest=True)
    values = take(x, 1, positions)
    exact, equal = partial(expect_bits, (values, positions)), partial(expect_values, values)
    candidates = [
        Candidate(OURS, partial(torch_selectops.topk, k=k), (x,), exact),
        Candidate(TORCH, partial(torch.topk, k=k), (x,), equal, Role.BASELINE),
        Candidate(NUMPY, partial(_numpy, by_numpy), (x,), equal),
    ]
    return candidates[:-1] if x.dtype == torch.bfloat16 else candidates


def _argmax(make: Callable[[], Tensor]) -> list[Candidate]:
    x = make()
    exact = partial(expect_bits, (x.argmax(1),))  # all three take the first of equals
    candidates = [
        Candidate(OURS, partial(torch_selectops.argmax, dim=1), (x,), exact),
        Candidate(TORCH, partial(torch.argmax, dim=1), (x,), exact, Role.BASELINE),
        Candidate(NUMPY, partial(_numpy, lambda _, x: [x.argmax(1)]), (x,), exact),
    ]
    return candidates[:-1] if x.dtype == torch.bfloat16 else candidates


def _merge() -> list[Candidate]:
    def by_torch(a: Tensor, b: Tensor) -> Tensors:
        return tuple(torch.cat([a, b]).sort(stable=True))

    def by_numpy(np: Any, a: Any, b: Any) -> Sequence[Any]:
        both = np.concatenate([a, b])
        order = both.argsort(kind="stable")
        return both[order], order

    inputs = tuple(data.sorted_keys((PAIR_LENGTH,), torch.float32, CPU, seed) for seed in (0, 1))
    exact = partial(expect_bits, by_torch(*inputs))
    return [
        Candidate(OURS, torch_selectops.merge_with_indices, inputs, exact),
        Candidate(TORCH, by_torch, inputs, exact, Role.BASELINE),
        Candidate(NUMPY, partial(_numpy, by_numpy), inputs, exact),
    ]


def _set_1d(op: str) -> list[Candidate]:
    union = op == "union1d"

    def by_torch(a: Tensor, b: Tensor) -> Tensor:
        keys: Tensor = (torch.cat([a, b]).sort().values if union else a).unique_consecutive()
        return keys if union else keys[set_idioms.is_member(keys, b)]

    problem = sets.Problem(op, PAIR_LENGTH, PAIR_LENGTH, "int64", keys="overlap")
    inputs = sets.make_inputs(problem, CPU)[:2]
    exact = partial(expect_bits, (by_torch(*inputs),))
    return [
        Candidate(OURS, partial(getattr(torch_selectops, op), assume_sorted=True), inputs, exact),
        Candidate(TORCH, by_torch, inputs, exact, Role.BASELINE),
        Candidate(NUMPY, partial(_numpy, lambda np, *ab: [getattr(np, op)(*ab)]), inputs, exact),
    ]


def _compact() -> list[Candidate]:
    x, mask = inputs = compact.flagged_records(compact.Problem("compact", COMPACT_SIZE), CPU)
    exact = partial(expect_bits, (x[mask],))
    return [
        Candidate(OURS, lambda x, mask: torch_selectops.compact(x, mask)[0], inputs, exact),
        Candidate(TORCH, lambda x, mask: x[mask], inputs, exact, Role.BASELINE),
        Candidate(NUMPY, partial(_numpy, lambda _, x, mask: [x[mask]]), inputs, exact),
    ]
