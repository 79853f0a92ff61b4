"""Verifies every candidate of a case, then times those that passed."""

import enum
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import torch

from benchmarks.harness.case import Candidate, Case, Role, Tensors
from benchmarks.harness.progress import progress
from benchmarks.harness.timer import Meter, Timing, copies_needed
from benchmarks.harness.verify import WrongResultError


class Status(enum.Enum):
    OK = "ok"
    WRONG = "wrong"
    SKIPPED = "skipped"
    OUT_OF_MEMORY = "out of memory"


@dataclass
class Row:
    """What became of one candidate."""

    name: str
    role: Role
    note: str = ""
    status: Status = Status.OK
    output_bytes: int = 0
    timings: dict[str, Timing] = field(default_factory=dict)  # by meter


@dataclass(frozen=True)
class Result:
    name: str
    parameters: Mapping[str, object]
    input_bytes: int
    rows: Sequence[Row]

    def median_us(self, name: str, meter: str) -> float | None:
        timed = (row for row in self._timed(meter) if row.name == name)
        return next((row.timings[meter].median_us for row in timed), None)

    def gb_per_s(self, row: Row, meter: str) -> float:
        """Counts the input once, however often the candidate reads it."""
        return (self.input_bytes + row.output_bytes) / row.timings[meter].median_us / 1e3

    def speedup(self, row: Row, meter: str) -> float | None:
        for baseline in self._timed(meter):
            if baseline.role is Role.BASELINE and meter in row.timings:
                return baseline.timings[meter].median_us / row.timings[meter].median_us
        return None

    def winner(self, meter: str) -> str | None:
        contenders = [row for row in self._timed(meter) if row.role is not Role.CONTEXT]
        if not contenders:
            return None
        return min(contenders, key=lambda row: row.timings[meter].median_us).name

    def _timed(self, meter: str) -> list[Row]:
        return [row for row in self.rows if meter in row.timings]


def run_cases(cases: Sequence[Case], meters: Mapping[str, Meter]) -> list[Result]:
    return [_run_case(case, meters) for case in progress(cases, lambda case: case.name)]


def verify(candidate: Candidate) -> Row:
    """Runs the candidate once, which also warms it up."""
    row = Row(candidate.name, candidate.role, candidate.note)
    if candidate.skip:
        row.status = Status.SKIPPED
        return row
    with _recording_failure(row), _using_threads(candidate.threads):
        outputs = candidate.outputs()
        row.output_bytes = sum(output.nbytes for output in outputs)
        if candidate.check is not None:
            candidate.check(outputs)
    return row


def measure(
    row: Row, candidate: Candidate, copies: Sequence[Tensors], meters: Mapping[str, Meter]
) -> None:
    if row.status is Status.OK:
        with _recording_failure(row), _using_threads(candidate.threads):
            row.timings = {name: meter(candidate.run, copies) for name, meter in meters.items()}


def _run_case(case: Case, meters: Mapping[str, Meter]) -> Result:
    candidates = case.candidates()
    rows = [verify(candidate) for candidate in candidates]
    copies: list[Tensors] = []
    for row, candidate in zip(rows, candidates, strict=True):
        inputs = candidate.inputs
        if not copies or list(map(id, copies[0])) != list(map(id, inputs)):
            copies = [inputs]
            for _ in range(copies_needed(case.input_bytes, inputs[0].device) - 1):
                copies.append(tuple(tensor.clone() for tensor in inputs))
        measure(row, candidate, copies, meters)
    return Result(case.name, case.parameters, case.input_bytes, rows)


@contextmanager
def _using_threads(count: int | None) -> Iterator[None]:
    usual = torch.get_num_threads()
    if count is None or count == usual:
        yield
        return
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


@contextmanager
def _recording_failure(row: Row) -> Iterator[None]:
    try:
        yield
    except WrongResultError as error:
        row.status, row.note = Status.WRONG, str(error)
    except RuntimeError as error:
        if "out of memory" not in str(error):
            raise
        row.status = Status.OUT_OF_MEMORY
