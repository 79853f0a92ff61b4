"""The cases on which a peer does our job, with their inputs, their checks, ours and torch's."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor

from benchmarks import compact, sets
from benchmarks.harness import data
from benchmarks.harness.case import OURS, TORCH, Candidate, Case, Role, Tensors
from benchmarks.harness.data import size_name
from benchmarks.harness.verify import WrongResultError, expect_values
from benchmarks.set_idioms import OPERATIONS
from benchmarks.sets import LOW_ENTROPY

Check = Callable[[Tensors], None]


@dataclass(frozen=True)
class TopK:
    rows: int
    length: int
    k: int
    keys: str = "normal"
    dtype: str = "float32"
    sorted: bool = True

    @property
    def name(self) -> str:
        order = "" if self.sorted else "/unsorted"
        return f"topk/{self.rows}x{self.length}/k{self.k}/{self.dtype}/{self.keys}{order}"

    def input_and_check(self, device: torch.device) -> tuple[Tensor, Check]:
        x = _SCORES[self.keys]((self.rows, self.length), data.DTYPES[self.dtype], device)
        return x, partial(expect_winners, x, x.topk(self.k).values, self.sorted)


@dataclass(frozen=True)
class Merge:
    length: int  # of each side

    @property
    def name(self) -> str:
        return f"merge/{size_name(self.length)}+{size_name(self.length)}"

    def inputs_and_check(self, device: torch.device) -> tuple[Tensors, Check]:
        draws = (data.uniform((self.length,), device, seed) for seed in (0, 1))
        inputs = tuple(x.sort().values for x in draws)
        both = torch.cat(inputs)[None]
        as_one_row = partial(expect_winners, both, both.sort().values, True)
        return inputs, lambda outputs: as_one_row(tuple(x[None] for x in outputs))


Problem = TopK | Merge | sets.Problem | compact.Problem

_SCORES: dict[str, Callable[[tuple[int, int], torch.dtype, torch.device], Tensor]] = {
    "normal": data.random_keys,
    "uniform": partial(data.random_keys, normal=False),
    "leading-bits": data.same_leading_bits,
    "ascending": data.ascending,
    "inf-90%": lambda *options: _mostly_infinite(0.9, *options),
    "inf-but-8": lambda *options: _mostly_infinite(1.0, *options),
}

_GRID = ((20000, 500), (1000, 10000), (100, 100000), (10, 1000000))
_UNSORTED_TOO = (  # the shapes that CUB serves, which does not sort
    TopK(1, 128256, 50),
    TopK(64, 256, 8),
    TopK(16384, 256, 8),
    TopK(16384, 128, 8, dtype="bfloat16"),
    TopK(1, 131072, 2048),
    TopK(1, 2**27, 1024),
    TopK(1, 2**24, 4096),
)
PROBLEMS: tuple[Problem, ...] = (
    *(TopK(16384, 4095, k, "uniform") for k in (1, 2, 3, 5)),
    *(TopK(*shape, k, "uniform") for shape in _GRID for k in (1, 8, 32, 256)),
    *(TopK(10, 1000000, 16, keys) for keys in ("leading-bits", "inf-but-8")),
    TopK(10, 1000000, 256, "leading-bits"),
    *(
        TopK(*shape, 256, keys)
        for shape in ((10, 1000000), (1000, 10000))
        for keys in ("inf-90%", "inf-but-8", "ascending")
    ),
    TopK(64, 128256, 50),
    TopK(256, 151936, 50, dtype="bfloat16"),
    TopK(64, 131072, 2048),
    TopK(4096, 32768, 2048),
    TopK(4096, 32768, 512, dtype="bfloat16"),
    TopK(4096, 65536, 64, dtype="bfloat16"),
    TopK(1024, 2**20, 100),
    *_UNSORTED_TOO,
    *(replace(problem, sorted=False) for problem in _UNSORTED_TOO),
    *(Merge(2**power) for power in (10, 12, 14, 20, 24, 27)),
    sets.split("union", 2**16),
    sets.split("intersection", 2**16, keys=LOW_ENTROPY),
    sets.split("union", 2**20),
    sets.split("difference", 2**20, keys=LOW_ENTROPY),
    *(sets.split(op, 2**24) for op in OPERATIONS),
    *(sets.split(op, 2**24, keys=LOW_ENTROPY) for op in OPERATIONS if op != "difference"),
    sets.split("union", 2**28),
    sets.split("union", 2**28, "int8", "int8"),
    sets.split("difference", 2**28, "int8", "int8", LOW_ENTROPY),
    *(compact.Problem("compact", 2**power) for power in (16, 24, 28)),
)


def own_case(problem: Problem, device: torch.device) -> Case:
    """Ours and torch's."""
    if isinstance(problem, sets.Problem):
        return replace(sets.make_case(problem, device), name=f"sets/{problem.name}")
    if isinstance(problem, compact.Problem):
        return compact.make_case(problem, device)
    if isinstance(problem, Merge):
        return Case(
            problem.name, 8 * problem.length, partial(_merge, problem, device), asdict(problem)
        )
    input_bytes = problem.rows * problem.length * data.DTYPES[problem.dtype].itemsize
    return Case(problem.name, input_bytes, partial(_topk, problem, device), asdict(problem))


def expect_winners(x: Tensor, best: Tensor, in_order: bool, outputs: Tensors) -> None:
    """Peers have no tie rule, so this asks for the values, at distinct places that hold them."""
    values, indices = outputs[0], outputs[1].long()
    expect_values(best, (values if in_order else values.sort(descending=True).values,))
    if indices.shape != values.shape or not ((indices >= 0) & (indices < x.shape[1])).all():
        raise WrongResultError("an index is out of range")
    if (x.gather(1, indices) != values).any():
        raise WrongResultError("an index does not point to its value")
    if (indices.sort().values.diff() == 0).any():
        raise WrongResultError("an index is repeated")


def _mostly_infinite(
    share: float, shape: tuple[int, int], dtype: torch.dtype, device: torch.device
) -> Tensor:
    lowered = data.uniform(shape, device, seed=1) < share
    lowered[:, :8] = False
    return data.random_keys(shape, dtype, device, normal=False).masked_fill_(lowered, -math.inf)


def _topk(problem: TopK, device: torch.device) -> list[Candidate]:
    x, check = problem.input_and_check(device)
    options: dict[str, Any] = {"k": problem.k, "sorted": problem.sorted}
    return [
        Candidate(OURS, partial(torch.ops.selectops.topk, **options), (x,), check),
        Candidate(TORCH, partial(torch.topk, **options), (x,), check, Role.BASELINE),
    ]


def _cat_and_sort(a: Tensor, b: Tensor) -> Tensors:
    return tuple(torch.cat([a, b]).sort(stable=True))


def _merge(problem: Merge, device: torch.device) -> list[Candidate]:
    inputs, check = problem.inputs_and_check(device)
    return [
        Candidate(OURS, torch.ops.selectops.merge_with_indices, inputs, check),
        Candidate(TORCH, _cat_and_sort, inputs, check, Role.BASELINE),
    ]
