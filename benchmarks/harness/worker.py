"""Runs cases in a child process, so that a device fault, a crash or a hang costs one case.

The cases and meters are pickled: build them from module-level functions and `functools.partial`.
"""

import contextlib
import multiprocessing
import signal
from collections.abc import Callable, Mapping, Sequence
from multiprocessing.connection import Connection
from typing import Any

import torch

from benchmarks.harness.case import Case, Role
from benchmarks.harness.progress import progress
from benchmarks.harness.runner import WHOLE_CASE, Result, Row, Status, describe, run_case, run_cases
from benchmarks.harness.timer import Effort, Meter, kernel_time

START_LIMIT_S = 3600.0  # a peer may compile itself on first use
CASE_LIMIT_S = 30.0
MOST_RESTARTS = 5  # each takes seconds, and so many mean a fault that is in every case


class Worker:
    """Starts at once, so that several can import torch at the same time.

    `prepare` runs in the child before any case, and may take much longer than one.
    """

    def __init__(
        self,
        device: torch.device,
        prepare: Callable[[], None] | None = None,
        case_limit_s: float | None = None,
    ) -> None:
        self._device, self._prepare, self._case_limit_s = device, prepare, case_limit_s
        self._ready, self._restarts = False, 0
        self._refusal: tuple[Status, str] | None = None
        self._start()

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()

    def wait_until_ready(self) -> None:
        if self._ready or self._refusal:
            return
        try:
            self._ready, reason = self._exchange(None, START_LIMIT_S)
        except ChildProcessError as error:
            self._refusal = Status.CRASHED, f"on starting, {error}"
        else:
            self._refusal = None if self._ready else (Status.FAILED, reason)

    def run(self, case: Case, meters: Mapping[str, Meter]) -> Result:
        self.wait_until_ready()
        if self._refusal:
            return untimed(case, *self._refusal)
        result: Result
        try:
            usable, result = self._exchange((case, meters), self._case_limit_s or CASE_LIMIT_S)
        except ChildProcessError as error:
            usable, result = False, untimed(case, Status.CRASHED, str(error))
        if not usable:
            self._restart()
        return result

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(
            target=_serve, args=(theirs, self._device, self._prepare), daemon=True
        )
        self._process.start()
        theirs.close()

    def _restart(self) -> None:
        self.close()
        self._ready = False
        self._restarts += 1
        if self._restarts > MOST_RESTARTS:
            self._refusal = Status.SKIPPED, f"after {self._restarts} crashes"
        else:
            self._start()

    def _exchange(self, request: object, limit_s: float) -> tuple[bool, Any]:
        try:
            if request is not None:
                self._pipe.send(request)
            if not self._pipe.poll(limit_s):
                raise ChildProcessError(f"no answer in {limit_s:g} s")
            usable, answer = self._pipe.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            raise ChildProcessError(f"its process ended with {self._process.exitcode}") from None
        return usable, answer


def untimed(case: Case, status: Status, note: str) -> Result:
    return Result.of(case, [Row(WHOLE_CASE, Role.CONTEXT, note, status)])


def run_protected(
    cases: Sequence[Case], meters: Mapping[str, Meter], device: torch.device
) -> list[Result]:
    """`run_cases`, in a child process on a GPU, where one fault would fail every later case."""
    if device.type != "cuda":
        return run_cases(cases, meters)
    with contextlib.closing(Worker(device)) as worker:
        return [worker.run(case, meters) for case in progress(cases, lambda case: case.name)]


def _serve(pipe: Connection, device: torch.device, prepare: Callable[[], None] | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends this process
    try:
        _check_device(device)
        if prepare is not None:
            prepare()
    except Exception as error:
        pipe.send((False, describe(error)))
        return
    pipe.send((True, ""))
    with contextlib.suppress(EOFError):
        while True:
            result = run_case(*pipe.recv())
            suspect = any(row.status is Status.FAILED for row in result.rows)
            pipe.send((not suspect or _is_usable(device), result))


def _check_device(device: torch.device) -> None:
    """Raises after a device fault, and after a capture that was broken off."""
    if device.type == "cuda":
        torch.cuda.set_device(device)
        kernel_time(Effort(samples=1), torch.neg, [(torch.ones(1, device=device),)])


def _is_usable(device: torch.device) -> bool:
    try:
        _check_device(device)
    except RuntimeError:
        return False
    return True
