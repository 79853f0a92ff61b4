"""Verifies every candidate of a case, then times those that passed."""

import enum
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import torch

from benchmarks.harness.case import Candidate, Case, Role, Tensors
from benchmarks.harness.flags import UsageError
from benchmarks.harness.progress import progress
from benchmarks.harness.timer import Meter, Timing, copies_needed, wall_time
from benchmarks.harness.verify import WrongResultError


class Status(enum.Enum):
    OK = "ok"
    WRONG = "wrong"
    SKIPPED = "skipped"
    OUT_OF_MEMORY = "out of memory"
    FAILED = "failed"  # raised an exception
    CRASHED = "crashed"  # ended its process, or hung
    MISSING = "missing"  # a peer that is not installed


FAULTS = (Status.WRONG, Status.FAILED, Status.CRASHED)
WHOLE_CASE = "(whole case)"  # names the row of a case that gave none of its own


@dataclass
class Row:
    """What became of one candidate."""

    name: str
    role: Role
    note: str = ""
    status: Status = Status.OK
    output_bytes: int = 0
    timings: dict[str, Timing] = field(default_factory=dict)  # by meter
    extra_bytes: int | None = None  # peak GPU memory beyond the inputs and outputs
    wall_clock: bool = False  # timed by wall_time in place of the meters


@dataclass(frozen=True)
class Result:
    name: str
    parameters: Mapping[str, object]
    input_bytes: int
    rows: Sequence[Row]
    items: int = 0

    @staticmethod
    def of(case: Case, rows: Sequence[Row]) -> "Result":
        return Result(case.name, case.parameters, case.input_bytes, rows, case.items)

    def row(self, name: str) -> Row | None:
        return next((row for row in self.rows if row.name == name), None)

    def median_us(self, name: str, meter: str) -> float | None:
        timed = (row for row in self._timed(meter) if row.name == name)
        return next((row.timings[meter].median_us for row in timed), None)

    def gb_per_s(self, row: Row, meter: str) -> float:
        """Counts the input once, however often the candidate reads it."""
        return (self.input_bytes + row.output_bytes) / row.timings[meter].median_us / 1e3

    def items_per_s(self, row: Row, meter: str) -> float:
        return self.items / row.timings[meter].median_us * 1e6

    def ratio(self, slower: str, faster: str, meter: str) -> float | None:
        over, under = self.median_us(slower, meter), self.median_us(faster, meter)
        return over / under if over and under else None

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
    return [run_case(case, meters) for case in progress(cases, lambda case: case.name)]


def verify(candidate: Candidate) -> Row:
    """Runs the candidate once, which also warms it up."""
    row = Row(candidate.name, candidate.role, candidate.note)
    if candidate.skip:
        row.status = Status.SKIPPED
        return row
    with _recording_failure(row), _using_threads(candidate.threads):
        outputs, row.extra_bytes = _outputs_and_extra_bytes(candidate)
        row.output_bytes = sum(output.nbytes for output in outputs)
        if candidate.output_bytes is not None:
            row.output_bytes = candidate.output_bytes
        if candidate.check is not None:
            candidate.check(outputs)
    return row


def measure(
    row: Row, candidate: Candidate, copies: Sequence[Tensors], meters: Mapping[str, Meter]
) -> None:
    if row.status is Status.OK:
        row.wall_clock = candidate.waits and copies[0][0].is_cuda
        if row.wall_clock:
            meters = dict.fromkeys(meters, wall_time)
        with _recording_failure(row), _using_threads(candidate.threads):
            row.timings = {name: meter(candidate.run, copies) for name, meter in meters.items()}


def run_case(case: Case, meters: Mapping[str, Meter]) -> Result:
    """A failure goes into the rows, so that the cases after it still run."""
    rows: list[Row] = []
    whole = Row(WHOLE_CASE, Role.CONTEXT)
    with _recording_failure(whole):
        candidates = case.candidates()
        for candidate in candidates:
            rows.append(verify(candidate))
        _measure_all(rows, candidates, case.input_bytes, meters)
    rows = _fastest_of_each_name(rows)
    return Result.of(case, rows if whole.status is Status.OK else [*rows, whole])


def describe(error: Exception) -> str:
    first_line = str(error).partition("\n")[0]
    return f"{type(error).__name__}: {first_line}"


def _fastest_of_each_name(rows: Sequence[Row]) -> list[Row]:
    def rank(row: Row) -> tuple[bool, float]:
        """A fault comes first, so that none is hidden."""
        times = (timing.median_us for timing in row.timings.values())
        return row.status not in FAULTS, next(times, math.inf)

    names = dict.fromkeys(row.name for row in rows)
    return [min((row for row in rows if row.name == name), key=rank) for name in names]


def _measure_all(
    rows: Sequence[Row],
    candidates: Sequence[Candidate],
    input_bytes: int,
    meters: Mapping[str, Meter],
) -> None:
    copies: list[Tensors] = []
    for row, candidate in zip(rows, candidates, strict=True):
        inputs = candidate.inputs
        if not copies or list(map(id, copies[0])) != list(map(id, inputs)):
            copies = [inputs]
            for _ in range(copies_needed(input_bytes, inputs[0].device) - 1):
                copies.append(tuple(tensor.clone() for tensor in inputs))
        measure(row, candidate, copies, meters)


def _outputs_and_extra_bytes(candidate: Candidate) -> tuple[Tensors, int | None]:
    """Counts requested bytes, since the allocator may hand out a much larger cached block."""
    if not candidate.inputs[0].is_cuda:
        return candidate.outputs(), None
    torch.cuda.reset_peak_memory_stats()
    outputs = candidate.outputs()
    stats = torch.cuda.memory_stats()
    torch.cuda.synchronize()  # so that a device fault is blamed on this candidate
    return outputs, int(stats["requested_bytes.all.peak"] - stats["requested_bytes.all.current"])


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
    except UsageError:
        raise
    except Exception as error:
        if "out of memory" in str(error):
            row.status = Status.OUT_OF_MEMORY
        else:
            row.status, row.note = Status.FAILED, describe(error)
