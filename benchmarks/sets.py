"""The four set operations by key, and isin_sorted, beside plain torch and, on the CPU, NumPy.

A case is named operation/total/share of a/keys/values/data, or gives both sizes. The data is:

  entropy1.000  uniform keys: almost no overlap if they are wide, and giant runs if narrow.
  entropy0.201  the AND of five uniform draws: giant runs.
  distinct      no key repeats within a side, and about half of the shorter side is in the other.
  overlap       draws from twice the longer side's length: short runs and partial overlap.

The default is a quick selection. --full, or --name, draws on totals of 2^16 to 2^28 with 25, 50 or
75% in a, four key and two value types and both entropies, and on skewed pairs and batches. Ours is
the op with pad=False. torch and NumPy find the pairs with searchsorted, and merge by a stable sort
or by more searches, whichever is faster. Each result is verified bit for bit before it is timed.
Items are input keys, and noise is the interquartile range over the median. GB/s counts every key as
read once, with the values of the results, and the results as written once.
"""

import itertools
from dataclasses import asdict, dataclass
from functools import partial

import torch
from torch import Tensor

from benchmarks import set_idioms
from benchmarks.harness import data
from benchmarks.harness.case import NUMPY, OURS, TORCH, Candidate, Case, Role, Tensors
from benchmarks.harness.data import size_name
from benchmarks.harness.table import TableSuite
from benchmarks.harness.verify import expect_bits, expect_up_to_count
from benchmarks.set_idioms import ONE_SIDED, OPERATIONS, Idiom

UNIFORM, LOW_ENTROPY = "entropy1.000", "entropy0.201"
TOTALS = (2**16, 2**20, 2**24, 2**28)
PERCENTAGES_IN_A = (25, 50, 75)
KEY_DTYPES = ("int8", "int16", "int32", "int64")
VALUE_DTYPES = ("int8", "int64")
SKEWED_SIZES = ((2**10, 2**20), (2**20, 2**10), (2**10, 2**26), (2**26, 2**10), (2**18, 2**24))
BATCHES = ((4096, 16), (1024, 128), (4096, 128), (1024, 1024))  # rows, and keys a side


@dataclass(frozen=True)
class Problem:
    op: str  # one of OPERATIONS, or isin, which looks the elements of a up in b
    a_length: int
    b_length: int
    key_dtype: str = "int32"
    value_dtype: str = "int64"
    keys: str = UNIFORM
    rows: int = 1

    @property
    def name(self) -> str:
        sizes = f"{size_name(self.a_length)}+{size_name(self.b_length)}"
        percent, remainder = divmod(100 * self.a_length, self.a_length + self.b_length)
        if self.rows > 1:
            sizes = f"{self.rows}x({sizes})"
        elif remainder == 0:
            sizes = f"{size_name(self.items)}/{percent}%"
        values = "" if self.op == "isin" else f"/{self.value_dtype}"
        return f"{self.op}/{sizes}/{self.key_dtype}{values}/{self.keys}"

    @property
    def items(self) -> int:
        return self.rows * (self.a_length + self.b_length)


def split(
    op: str,
    total: int,
    key_dtype: str = "int32",
    value_dtype: str = "int64",
    keys: str = UNIFORM,
    percent_in_a: int = 50,
) -> Problem:
    in_a = total * percent_in_a // 100
    return Problem(op, in_a, total - in_a, key_dtype, value_dtype, keys)


def _each_op(a_length: int, b_length: int, keys: str, rows: int = 1) -> list[Problem]:
    return [Problem(op, a_length, b_length, "int64", keys=keys, rows=rows) for op in OPERATIONS]


def _lookups(elements: int, keys: int, rows: int = 1) -> Problem:
    return Problem("isin", elements, keys, "int64", keys="overlap", rows=rows)


def all_problems() -> list[Problem]:
    grid = itertools.product(
        TOTALS, PERCENTAGES_IN_A, KEY_DTYPES, VALUE_DTYPES, (UNIFORM, LOW_ENTROPY), OPERATIONS
    )
    problems = [
        split(op, total, key, value, keys, percent) for total, percent, key, value, keys, op in grid
    ]
    for total, keys in itertools.product(TOTALS, ("distinct", "overlap")):
        problems += _each_op(total // 2, total // 2, keys)
    for sizes in SKEWED_SIZES:
        problems += _each_op(*sizes, "distinct")
    for rows, length in BATCHES:
        problems += _each_op(length, length, "overlap", rows)
    lookups = ((2700, 200, 128), (2**16, 2**20), (2**20, 2**10), (2**20, 2**24), (2**24, 2**24))
    return problems + [_lookups(*sizes) for sizes in lookups]


def quick_problems(device: torch.device) -> list[Problem]:
    gpu = device.type == "cuda"
    usual = 2**24 if gpu else 2**20
    problems = [
        split(op, total, "int32", "int64", keys)
        for total in TOTALS[: TOTALS.index(usual) + 1]
        for keys in (UNIFORM, LOW_ENTROPY)
        for op in OPERATIONS
    ]
    largest = TOTALS[-1] if gpu else usual
    problems += [
        *(split("union", usual, percent_in_a=percent) for percent in (25, 75)),
        *(split("union", usual, key, "int8") for key in KEY_DTYPES),
        split("union", largest),
        split("union", largest, "int8", "int8"),
        split("difference", largest, "int8", "int8", LOW_ENTROPY),
        *_each_op(usual // 2, usual // 2, "distinct"),
        *_each_op(2**10, 2**26 if gpu else 2**20, "distinct"),
        *_each_op(128, 128, "overlap", rows=4096 if gpu else 1024),
        _lookups(2700, 200, rows=128),
        _lookups(usual // 16, usual),
    ]
    return list(dict.fromkeys(problems))


def make_case(problem: Problem, device: torch.device) -> Case:
    candidates = _lookup_candidates if problem.op == "isin" else _candidates
    key_bytes = problem.items * data.DTYPES[problem.key_dtype].itemsize
    return Case(
        problem.name,
        key_bytes,
        partial(candidates, problem, device),
        asdict(problem),
        problem.items,
    )


def make_inputs(problem: Problem, device: torch.device) -> Tensors:
    """The keys of a and of b, then the values of each."""
    if problem.keys == "distinct":
        keys = _distinct_keys(problem, device)
    else:
        keys = tuple(side.sort().values for side in _drawn_keys(problem, device))
    dtype = data.DTYPES[problem.value_dtype]
    return *keys, *(data.random_keys(x.shape, dtype, device, seed=i) for i, x in enumerate(keys))


def _drawn_keys(problem: Problem, device: torch.device) -> Tensors:
    dtype, seeds = data.DTYPES[problem.key_dtype], itertools.count(2)

    def draw(length: int) -> Tensor:
        shape = (length,) if problem.rows == 1 else (problem.rows, length)
        if problem.keys == "overlap":
            span = 2 * max(problem.a_length, problem.b_length)
            source = data.generator(device, next(seeds))
            return torch.randint(span, shape, dtype=dtype, device=device, generator=source)
        x = data.random_keys(shape, dtype, device, seed=next(seeds))
        for _ in range(4 if problem.keys == LOW_ENTROPY else 0):
            x &= data.random_keys(shape, dtype, device, seed=next(seeds))
        return x

    return draw(problem.a_length), draw(problem.b_length)


def _distinct_keys(problem: Problem, device: torch.device) -> Tensors:
    """The longer side is even numbers. The shorter takes some, and adds 1 to about half."""
    short, long = sorted((problem.a_length, problem.b_length))
    source = data.generator(device, seed=2)
    evens = 2 * torch.randint(1, 4, (long,), device=device, generator=source).cumsum(0)
    picked = torch.randperm(long, device=device, generator=source)[:short].sort().values
    mixed = evens[picked] + torch.randint(2, (short,), device=device, generator=source)
    sides = (mixed, evens) if problem.a_length == short else (evens, mixed)
    return tuple(side.to(data.DTYPES[problem.key_dtype]) for side in sides)


def _by_key(op: str, a: Tensor, b: Tensor, u: Tensor, v: Tensor) -> Tensors:
    values = [[u]] if op in ONE_SIDED else [[u], [v]]
    keys, (kept,), count = getattr(torch.ops.selectops, f"set_{op}_by_key")(
        a, b, *values, pad=False
    )
    return keys, kept, count


def _candidates(problem: Problem, device: torch.device) -> list[Candidate]:
    op, distinct = problem.op, problem.keys == "distinct"
    inputs = make_inputs(problem, device)
    keys, values, _ = expected = set_idioms.by_sorting(op, *inputs)
    candidate = partial(Candidate, inputs=inputs, output_bytes=keys.nbytes + 2 * values.nbytes)
    exact = partial(expect_bits, (keys, values))
    native = partial(candidate, TORCH, role=Role.BASELINE, waits=True)
    idioms = [Idiom(op, distinct, sort) for sort in ((True,) if op in ONE_SIDED else (True, False))]
    candidates = [
        candidate(OURS, partial(_by_key, op), check=partial(expect_up_to_count, expected))
    ]
    if problem.rows == 1:
        candidates += [native(idiom.in_torch, check=exact) for idiom in idioms]
    else:
        in_batch = partial(set_idioms.by_sorting, op)
        candidates.append(native(in_batch, check=partial(expect_bits, expected)))
    if device.type == "cpu":
        candidates += [candidate(NUMPY, idiom.in_numpy, check=exact) for idiom in idioms]
    return candidates


def _lookup_candidates(problem: Problem, device: torch.device) -> list[Candidate]:
    elements, keys = _drawn_keys(problem, device)
    keys = keys.sort().values
    after, before = (torch.searchsorted(keys, elements, right=side) for side in (True, False))
    inputs, exact = (elements, keys), partial(expect_bits, (after > before,))
    candidates = [
        Candidate(OURS, lambda *inputs: torch.ops.selectops.isin_sorted(*inputs), inputs, exact),
        Candidate(TORCH, set_idioms.is_member, inputs, exact, Role.BASELINE),
    ]
    if device.type == "cpu":
        candidates.append(Candidate(NUMPY, set_idioms.is_member_by_numpy, inputs, exact))
    return candidates


SUITE = TableSuite(
    "sets",
    "Set operations by key, and membership",
    lambda device: [make_case(problem, device) for problem in quick_problems(device)],
    lambda device: [make_case(problem, device) for problem in all_problems()],
)
add_arguments, run = SUITE.add_arguments, SUITE.run
