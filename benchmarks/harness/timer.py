"""Four ways to time a call that has already run once. All times are microseconds per call.

eager_time   what a Python loop sees, by torch.utils.benchmark: the slower of host and device.
kernel_time  the device's share alone, by CUDA-graph replay. On the CPU, a plain loop.
host_time    the host's share alone: what it takes to enqueue the work.
wall_time    from an idle GPU to an idle GPU, for a call that waits for it and cannot be captured.

Successive calls take successive copies of the input, so that it comes from memory and not from L2.
"""

import functools
import itertools
import logging
import math
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch

from benchmarks.harness.case import Function, Tensors

_ROTATION_BYTES = 200_000_000  # four times an H100's L2
_MAX_CALLS_PER_GRAPH = 32
_LAUNCH_MATTERS_BELOW_US = 2000
_CALLS_PER_HOST_SAMPLE = 100  # a few hundred launches at most; the queue holds about a thousand
_FEWEST_WALL_SAMPLES, _MOST_WALL_SAMPLES = 3, 15
_WALL_BUDGET_US = 30_000


@dataclass(frozen=True)
class Timing:
    median_us: float
    iqr_us: float
    samples: int

    @staticmethod
    def of(times: Sequence[float]) -> "Timing":
        if len(times) == 1:
            return Timing(times[0], 0.0, 1)
        low, median, high = statistics.quantiles(times, n=4, method="inclusive")
        return Timing(median, high - low, len(times))


@dataclass(frozen=True)
class Effort:
    samples: int
    sample_us: float = 0.0  # a short call is repeated to fill about this much of a sample
    graph_limit_us: float = math.inf  # kernel_time gives a longer call one sample and no graph


Meter = Callable[[Function, Sequence[Tensors]], Timing]


def copies_needed(input_bytes: int, device: torch.device, most: int = 32) -> int:
    """With `most` copies of an input that is small enough, all of them do stay in L2."""
    if device.type != "cuda":
        return 1
    return min(most, math.ceil(_ROTATION_BYTES / max(input_bytes, 1)))


def eager_time(effort: Effort, run: Function, copies: Sequence[Tensors]) -> Timing:
    # The import is slow, and without a GPU it warns about building extensions, which we do not.
    logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)
    from torch.utils.benchmark.utils.timer import Timer

    call = _rotating(run, copies)
    (probe,) = _intervals(call, 1, _on_gpu(copies))
    number = max(1, round(effort.sample_us / probe))
    timer = Timer("call()", globals={"call": call}, num_threads=torch.get_num_threads())
    return Timing.of([timer.timeit(number).median * 1e6 for _ in range(effort.samples)])


def kernel_time(effort: Effort, run: Function, copies: Sequence[Tensors]) -> Timing:
    call, gpu = _rotating(run, copies), _on_gpu(copies)
    (probe,) = _intervals(call, 1, gpu)
    if probe > effort.graph_limit_us:
        # A repeat exposes a one-off stall. Of two, the second is launched while the first runs.
        repeats = 2 if probe < _LAUNCH_MATTERS_BELOW_US else 1
        probe = min(probe, *_intervals(call, repeats, gpu))
        if probe > effort.graph_limit_us:
            return Timing.of([probe])

    calls = max(len(copies), min(_MAX_CALLS_PER_GRAPH, math.ceil(effort.sample_us / probe)))

    def batch() -> None:
        for _ in range(calls):
            call()

    replay = _capture(batch).replay if gpu else batch
    _upload, *replays = _intervals(replay, 1 + effort.samples, gpu)
    return Timing.of([total / calls for total in replays])


def host_time(effort: Effort, run: Function, copies: Sequence[Tensors]) -> Timing:
    inputs, times = copies[0], []
    for _ in range(effort.samples):
        start = time.perf_counter()
        for _ in range(_CALLS_PER_HOST_SAMPLE):
            run(*inputs)
        times.append((time.perf_counter() - start) * 1e6 / _CALLS_PER_HOST_SAMPLE)
        if _on_gpu(copies):
            torch.cuda.synchronize()
    return Timing.of(times)


def wall_time(run: Function, copies: Sequence[Tensors]) -> Timing:
    call, times = _rotating(run, copies), list[float]()
    torch.cuda.synchronize()
    while len(times) < (
        _FEWEST_WALL_SAMPLES if sum(times) > _WALL_BUDGET_US else _MOST_WALL_SAMPLES
    ):
        start = time.perf_counter()
        call()
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) * 1e6)
    return Timing.of(times)


def meter_name(device: torch.device) -> str:
    """What `kernel_time` measures there."""
    return "kernel" if device.type == "cuda" else "call"


def _on_gpu(copies: Sequence[Tensors]) -> bool:
    return copies[0][0].is_cuda


def _rotating(run: Function, copies: Sequence[Tensors]) -> Callable[[], object]:
    turns = itertools.cycle(copies)
    return lambda: run(*next(turns))


def _intervals(action: Callable[[], object], count: int, gpu: bool) -> list[float]:
    """The time of each of `count` actions, issued back to back with one wait at the end."""
    if not gpu:
        clock = [time.perf_counter()]
        for _ in range(count):
            action()
            clock.append(time.perf_counter())
        return [(stop - start) * 1e6 for start, stop in itertools.pairwise(clock)]
    events = [torch.cuda.Event(enable_timing=True) for _ in range(count + 1)]
    events[0].record()
    for event in events[1:]:
        action()
        event.record()
    events[-1].synchronize()
    return [start.elapsed_time(stop) * 1e3 for start, stop in itertools.pairwise(events)]


def _capture(action: Callable[[], object]) -> torch.cuda.CUDAGraph:
    """Unlike torch.cuda.graph, this keeps the allocator's cache, which is slow to refill."""
    try:
        return _capture_once(action)
    except RuntimeError as error:
        if "out of memory" not in str(error):
            raise
    torch.cuda.empty_cache()  # the allocator cannot do this for itself during a capture
    return _capture_once(action)


def _capture_once(action: Callable[[], object]) -> torch.cuda.CUDAGraph:
    stream, pool_owner = _capture_context()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.stream(stream):
        graph.capture_begin(pool=pool_owner.pool())
        try:
            action()
        finally:
            graph.capture_end()
    return graph


@functools.cache
def _capture_context() -> tuple[torch.cuda.Stream, torch.cuda.CUDAGraph]:
    """A side stream, and a graph that is never freed: a memory pool ends with its last graph."""
    stream, pool_owner = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.ones(1, device="cuda")  # loads the kernel before the capture
    with torch.cuda.stream(stream):
        pool_owner.capture_begin()
        torch.ones(1, device="cuda")
        pool_owner.capture_end()
    return stream, pool_owner
