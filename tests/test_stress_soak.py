"""Mixed calls from several host threads on eight streams, beside a kernel that holds the card."""

import functools
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from support.families import FAMILIES, LARGE_FAMILIES

THREADS, STREAMS_PER_THREAD = 4, 2
FREE_MULTIPROCESSORS = 4
GROUPS = len(LARGE_FAMILIES)

# It ends by itself after some milliseconds, so that a call that waits for the whole card is not
# taken for one that hangs.
HOG = """
extern "C" __global__ void hog() {
  for (int i = 0; i < 5000; ++i) __nanosleep(1000);
}
"""


@functools.cache
def hog():
    """Each block takes all the shared memory of a multiprocessor, and so shuts others out."""
    card, kernel = torch.cuda.get_device_properties(), torch.cuda._compile_kernel(HOG, "hog")
    blocks = max(card.multi_processor_count - FREE_MULTIPROCESSORS, 1)
    room = card.shared_memory_per_block_optin
    kernel.set_shared_memory_config(room)
    return functools.partial(kernel, grid=(blocks, 1, 1), block=(1024, 1, 1), shared_mem=room)


def soak(jobs, rounds):
    for job in jobs:  # Loading a kernel waits for the GPU, and would keep the calls apart.
        job.verify(job.run())
    torch.cuda.synchronize()

    def work(thread):
        streams, results = [torch.cuda.Stream() for _ in range(STREAMS_PER_THREAD)], []
        for turn in range(rounds * len(jobs)):
            for number, stream in enumerate(streams):
                job = jobs[(turn + thread + number * THREADS) % len(jobs)]
                with torch.cuda.stream(stream):
                    results.append((job, job.run()))
        for stream in streams:
            stream.synchronize()
        return results

    busy = torch.cuda.Stream()
    hog()(stream=busy)
    with ThreadPoolExecutor(THREADS) as pool:
        futures = [pool.submit(work, thread) for thread in range(THREADS)]
        while not all(future.done() for future in futures):
            hog()(stream=busy)
            busy.synchronize()
    for future in futures:
        for job, outputs in future.result():
            job.verify(outputs)


def small_jobs(device, group):
    families = list(FAMILIES.values())[group::GROUPS]
    kinds = ("random", "few_distinct")
    return [family(device, kind, seed) for family in families for seed, kind in enumerate(kinds)]


def test_a_few_small_calls(gpu):
    soak(small_jobs(gpu, 0), rounds=1)


@pytest.mark.stress
@pytest.mark.parametrize("group", range(GROUPS))
def test_many_small_calls(gpu, group):
    soak(small_jobs(gpu, group), rounds=5)


@pytest.mark.stress
@pytest.mark.parametrize(("group", "name"), list(enumerate(LARGE_FAMILIES)))
def test_calls_with_more_blocks_than_fit_among_small_ones(gpu, group, name):
    soak([LARGE_FAMILIES[name](gpu), *small_jobs(gpu, group)[::2]], rounds=2)
