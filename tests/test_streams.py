"""Ops run on the current stream, share no state, never wait, and can be captured."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from threading import Barrier

import pytest
import torch
from support.calls import each_call
from support.checker import assert_same, moved, needing_gradients, noting
from support.dtypes import bits
from support.families import each_family, each_family_or_large
from support.gpu import needs_caching_allocator

KINDS = ("random", "ascending", "few_distinct", "winners_every_32")
SLOW_CYCLES = 10_000_000  # several milliseconds


def captured(run):
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.stream(torch.cuda.Stream()):
        graph.capture_begin()
        try:
            outputs = run()
        finally:
            graph.capture_end()
    return graph, outputs


@contextmanager
def waits_forbidden():
    torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode("default")


@needs_caching_allocator
@each_family_or_large
def test_a_graph_captured_on_short_rows_replays_on_long_hostile_ones(gpu, family):
    job = family(gpu, short=True)
    graph, outputs = captured(job.run)
    graph.replay()
    job.verify(outputs)
    for seed, kind in enumerate((*KINDS, "constant", "specials")):
        job.load(family("cpu", kind, seed))
        graph.replay()
        with noting(f"replay on {kind}, seed {seed}"):
            job.verify(outputs)


@each_family
def test_several_streams_at_once(gpu, family):
    jobs = [family(gpu, kind, seed) for seed, kind in enumerate(KINDS)]
    streams = [torch.cuda.Stream() for _ in jobs]
    torch.cuda.synchronize()
    results = []
    for stream in streams:  # Queued behind a delay, the calls really do overlap.
        with torch.cuda.stream(stream):
            torch.cuda._sleep(SLOW_CYCLES // 4)
    for _ in range(3):
        for job, stream in zip(jobs, streams, strict=True):
            with torch.cuda.stream(stream):
                results.append((job, job.run()))
    torch.cuda.synchronize()
    for job, outputs in results:
        job.verify(outputs)


@each_family
def test_several_host_threads_at_once(device, family):
    jobs = [family(device, kind, seed) for seed, kind in enumerate(KINDS)]
    start = Barrier(len(jobs), timeout=60)

    def work(job):
        start.wait()
        with torch.cuda.stream(torch.cuda.Stream()) if device == "cuda" else nullcontext():
            for outputs in [job.run() for _ in range(3)]:
                job.verify(outputs)

    if device == "cuda":
        torch.cuda.synchronize()
    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(work, jobs))


@each_family
def test_a_side_stream_waits_for_its_slow_producer(gpu, family):
    job, fresh = family(gpu, "constant", short=True), family(gpu, seed=1)
    job.verify(job.run())  # Loading a kernel for the first time would hide the race.
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(SLOW_CYCLES)
        job.load(fresh)
        job.verify(job.run())


@each_family
def test_calls_in_a_row_see_the_writes_between_them(gpu, family):
    """A kernel that is launched early must still wait for its input, and for reused scratch."""
    job, sources = family(gpu), [family(gpu, kind, seed) for seed, kind in enumerate(KINDS)]
    torch.cuda._sleep(SLOW_CYCLES // 4)
    results = []
    for source in sources:
        for target, data in zip(job.tensors, source.tensors, strict=True):
            torch.mul(bits(data), 1, out=bits(target))
        results.append(job.run())
    for source, outputs in zip(sources, results, strict=True):
        source.verify(outputs)


@each_family
def test_calls_finish_beside_kernels_that_fill_the_card(gpu, family):
    job, ballast = family(gpu), torch.empty(2**22, device=gpu)
    torch.cuda.synchronize()
    busy, results = torch.cuda.Stream(), []
    for _ in range(4):
        with torch.cuda.stream(busy):
            ballast.fill_(1)
        results.append(job.run())
    torch.cuda.synchronize()
    for outputs in results:
        job.verify(outputs)


@needs_caching_allocator
@each_call
@pytest.mark.parametrize("requires_grad", [False, True], ids=["plain", "with_gradient"])
@pytest.mark.filterwarnings("ignore:Synchronization debug mode", "ignore:The CUDA Graph is empty")
def test_no_function_waits_for_the_gpu(gpu, call, requires_grad):
    """Torch reports its own waits, and a capture fails on any that the library makes itself."""
    args = moved(call.untrimmed_args, gpu)
    args = needing_gradients(args) if requires_grad else args
    with waits_forbidden():
        eager = call.function(*args)
    assert_same(eager, call.expected())
    graph, outputs = captured(lambda: call.function(*args))
    graph.replay()
    assert_same(outputs, call.expected())


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two CUDA devices")
@each_family
def test_input_on_a_gpu_that_is_not_current(gpu, family):
    job = family(f"{gpu}:1")
    with torch.cuda.device(0):
        outputs = job.run()
        assert torch.cuda.current_device() == 0
    job.verify(outputs)
    first = outputs if isinstance(outputs, torch.Tensor) else outputs[0]
    assert first.device == job.tensors[0].device
