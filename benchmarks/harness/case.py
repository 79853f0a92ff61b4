"""A case is one job on one input. Its candidates are the ways of doing that job."""

import enum
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from torch import Tensor

Tensors = tuple[Tensor, ...]
Function = Callable[..., Tensor | Sequence[Tensor]]

# Candidates' names in the suites that time one way of ours against other libraries.
OURS, TORCH, NUMPY = "selectops", "torch", "NumPy"


class Role(enum.Enum):
    CONTENDER = "contender"  # does the whole job, so it can win
    BASELINE = "baseline"  # the contender that speed-ups are relative to
    CONTEXT = "context"  # a part of the job, or a yardstick


@dataclass(frozen=True)
class Candidate:
    name: str  # of several with one name, the fastest is reported
    run: Function  # called as run(*inputs), and on copies of them
    inputs: Tensors
    check: Callable[[Tensors], None] | None  # raises WrongResultError; a yardstick has none
    role: Role = Role.CONTENDER
    note: str = ""
    skip: bool = False  # listed, but never launched
    threads: int | None = None  # torch's CPU threads while it runs, if not the usual number
    waits: bool = False  # for the GPU, so no graph can hold it
    output_bytes: int | None = None  # what the result makes it move, if not its outputs' size

    def outputs(self) -> Tensors:
        result = self.run(*self.inputs)
        return (result,) if isinstance(result, Tensor) else tuple(result)


@dataclass(frozen=True)
class Case:
    name: str
    input_bytes: int  # what any method must read
    candidates: Callable[[], Sequence[Candidate]]  # allocates, so a table of cases costs nothing
    parameters: Mapping[str, object] = field(default_factory=dict)  # saved with each row
    items: int = 0  # in the input, where a rate in items means something
