"""Every top-k algorithm beside the automatic choice and torch.topk, in every regime.

The default is a quick selection. --full crosses every problem and k with float32, bfloat16, float64
and uint64, with and without ids, and both index types. --dtype, --ids and --index-dtype set their
axis in either mode; --name and --k pick from all problems, not only the quick ones.
A dash marks an algorithm that cannot serve the case, and `skipped` one that is hopeless for it.
torch.topk is followed by the gather or the cast that ids or int32 indices need.
"""

import argparse
import itertools
from dataclasses import asdict, dataclass, replace
from functools import lru_cache, partial

import torch
from torch import Tensor

import torch_selectops
from benchmarks import algorithms
from benchmarks.harness import data, flags, report
from benchmarks.harness.case import Candidate, Case, Role, Tensors
from benchmarks.harness.flags import UsageError
from benchmarks.harness.runner import run_cases
from benchmarks.harness.timer import Effort, kernel_time, meter_name
from benchmarks.harness.verify import expect_bits, expect_values, ranked_positions, take

DTYPES = ("float32", "bfloat16", "float64", "uint64")
INDEX_DTYPES = ("int64", "int32")
EFFORT = Effort(samples=5, sample_us=500)


@dataclass(frozen=True)
class Problem:
    group: str
    rows: int
    length: int
    k: int
    keys: str = "normal"  # normal, uniform, leading-bits, or one of LOWEST
    dtype: str = "float32"
    ids: bool = False
    index_dtype: str = "int64"
    largest: bool = True

    @property
    def name(self) -> str:
        indices = f"{self.index_dtype}-ids" if self.ids else self.index_dtype
        return f"{self.group}/{self.rows}x{self.length}/k{self.k}/{self.dtype}/{indices}"


GRID_SHAPES = ((20000, 500), (1000, 10000), (100, 100000), (10, 1000000))
GRID_KS = tuple(2**power for power in range(9))
HOSTILE_SHAPES = ((1000, 10000), (10, 1000000))
FEW_KS = (1, 16, 256)
# The share of each row that is the worst infinity. None leaves k/2 other values.
LOWEST = {"inf-10%": 0.1, "inf-90%": 0.9, "inf-99.9%": 0.999, "inf-but-half-k": None}
HOSTILE = ("leading-bits", *LOWEST)

SMALL_WORKLOADS = (
    Problem("llm-sampling", 1, 128256, 50),
    Problem("llm-sampling", 64, 128256, 50),
    Problem("expert-routing", 16384, 8, 2, dtype="bfloat16", index_dtype="int32"),
    Problem("expert-routing", 16384, 128, 8, dtype="bfloat16", index_dtype="int32"),
    Problem("expert-routing", 16384, 256, 8, index_dtype="int32"),
    Problem("sparse-attention", 1, 131072, 2048, index_dtype="int32"),
    Problem("sparse-attention", 64, 131072, 2048, index_dtype="int32"),
    Problem("knn", 128, 65536, 100, ids=True, largest=False),
    Problem("sparse-autoencoder", 256, 32768, 64, dtype="bfloat16"),
)
LARGE_WORKLOADS = (
    Problem("llm-sampling", 256, 151936, 50, dtype="bfloat16"),
    Problem("sparse-attention", 4096, 32768, 2048, index_dtype="int32"),
    Problem("knn", 256, 1048576, 100, largest=False),
    Problem("sparse-autoencoder", 4096, 65536, 64, dtype="bfloat16"),
)

ALL_PROBLEMS = (
    *(Problem("uniform", *shape, k, "uniform") for shape in GRID_SHAPES for k in GRID_KS),
    *(
        Problem(keys, *shape, k, keys)
        for keys, shape, k in itertools.product(HOSTILE, HOSTILE_SHAPES, FEW_KS)
    ),
    *SMALL_WORKLOADS,
    *LARGE_WORKLOADS,
)
QUICK_PROBLEMS = (
    *(Problem("uniform", *shape, k, "uniform") for shape in GRID_SHAPES for k in FEW_KS),
    *(Problem("uniform", 1000, 10000, 16, "uniform", dtype) for dtype in DTYPES[1:]),
    *(Problem(keys, 10, 1000000, 256, keys) for keys in HOSTILE),
    *SMALL_WORKLOADS,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--full", action="store_true", help="run the whole cross product")
    flags.add_filter(parser)
    parser.add_argument("--dtype", choices=DTYPES, nargs="+", help="of the keys")
    parser.add_argument("--ids", choices=("no", "yes"), nargs="+", help="whether ids are given")
    parser.add_argument("--index-dtype", choices=INDEX_DTYPES, nargs="+", help="of indices or ids")
    parser.add_argument("--k", type=flags.positive_int, nargs="+", help="keep cases with these k")
    flags.add_device(parser)
    flags.add_json(parser)


def run(args: argparse.Namespace) -> int:
    problems = _problems_from_flags(args)
    if args.list:
        print("\n".join(problem.name for problem in problems))
        return 0
    device = flags.select_device(args.device)
    report.print_title("Top-k along the last dim, sorted", device)
    meter = meter_name(device)
    cases = [make_case(problem, device) for problem in problems]
    results = run_cases(cases, {meter: partial(kernel_time, EFFORT)})
    _keys_and_ranking.cache_clear()
    names = ["auto", *torch_selectops.algorithms(device), algorithms.TORCH]
    report.print_summary(results, meter, names)
    return report.finish("select-k", results, device, args.json)


def _problems_from_flags(args: argparse.Namespace) -> list[Problem]:
    ids_flag = args.ids and [answer == "yes" for answer in args.ids]
    table = ALL_PROBLEMS if args.full or args.name or args.k else QUICK_PROBLEMS
    crossed = (
        replace(problem, dtype=dtype, ids=ids, index_dtype=index_dtype)
        for problem in table
        for dtype in args.dtype or (DTYPES if args.full else [problem.dtype])
        for ids in ids_flag or ((False, True) if args.full else [problem.ids])
        for index_dtype in args.index_dtype
        or (INDEX_DTYPES if args.full else [problem.index_dtype])
    )
    problems = [
        problem
        for problem in dict.fromkeys(crossed)
        if (not args.k or problem.k in args.k) and flags.matches(problem.name, args.name)
    ]
    if not problems:
        raise UsageError("no case passes the filters; --full --list names them all")
    return problems


def make_case(problem: Problem, device: torch.device) -> Case:
    input_bytes = problem.rows * problem.length * data.DTYPES[problem.dtype].itemsize
    return Case(problem.name, input_bytes, partial(_candidates, problem, device), asdict(problem))


def _candidates(problem: Problem, device: torch.device) -> list[Candidate]:
    k, largest, index_dtype = problem.k, problem.largest, data.DTYPES[problem.index_dtype]
    x, positions = _keys_and_ranking(replace(problem, ids=False, index_dtype="int64"), device)
    keys = data.torch_keys(x)
    ids = (data.random_keys(x.shape, index_dtype, device),) if problem.ids else ()
    indices = ids[0].gather(1, positions) if ids else positions.to(index_dtype)
    exact = partial(expect_bits, (take(x, 1, positions), indices))

    def ours(algorithm: str | None, x: Tensor, ids: Tensor | None = None) -> Tensors:
        options = {"ids": ids, "index_dtype": index_dtype, "algorithm": algorithm}
        return tuple(torch.ops.selectops.topk(x, k, -1, largest, **options))

    def native(keys: Tensor, ids: Tensor | None = None) -> Tensors:
        values, found = keys.topk(k, largest=largest)
        return values, found.to(index_dtype) if ids is None else ids.gather(1, found)

    choice = f"auto is {algorithms.automatic_choice(x, k)}"
    return [
        Candidate("auto", partial(ours, None), (x, *ids), exact, note=choice),
        *(
            Candidate(
                name,
                partial(ours, name),
                (x, *ids),
                exact,
                skip=algorithms.is_hopeless(name, problem.rows, problem.length),
            )
            for name in algorithms.serving(x, k)
        ),
        Candidate(
            algorithms.TORCH,
            native,
            (keys, *ids),
            partial(expect_values, keys.gather(1, positions)),
            Role.BASELINE,
            data.substitution_note(x, keys),
        ),
    ]


@lru_cache(maxsize=1)
def _keys_and_ranking(problem: Problem, device: torch.device) -> tuple[Tensor, Tensor]:
    """Neighbouring cases that differ only in their indices share the sort."""
    shape, dtype = (problem.rows, problem.length), data.DTYPES[problem.dtype]
    if problem.keys == "leading-bits":
        x = data.same_leading_bits(shape, dtype, device)
    elif problem.keys in LOWEST:
        share = LOWEST[problem.keys]
        kept = problem.k // 2 if share is None else round((1 - share) * problem.length)
        x = data.mostly_lowest(shape, dtype, device, kept)
    else:
        x = data.random_keys(shape, dtype, device, normal=problem.keys == "normal")
    return x, ranked_positions(x, problem.k, 1, problem.largest)
