"""Scratch is bounded, may hold anything on entry, and its lack is an ordinary error."""

import gc

import pytest
import torch
from support.checker import algorithms_to_run, check, describe_plan, noting, ops, tensors_in
from support.data import offsets_of, sample
from support.families import each_family_or_large, each_large_family
from support.gpu import measure, memory_limited_to, needs_caching_allocator
from support.plans import is_refusal
from support.workloads import CORE_WORKLOADS, MEGABYTE, memory_allowance

pytestmark = needs_caching_allocator


def poison_the_cache(device, byte, megabytes):
    """Leaves the current stream's free blocks, small and large, full of `byte`."""
    sizes = [MEGABYTE] * 4 + [megabytes * MEGABYTE]
    blocks = [torch.empty(size, dtype=torch.uint8, device=device) for size in sizes]
    for block in blocks:
        block.fill_(byte)


@each_family_or_large
def test_scratch_and_outputs_may_hold_anything_on_entry(gpu, family):
    job = family(gpu, "few_distinct")
    megabytes = 20 + 3 * sum(x.nbytes for x in tensors_in(job.expected)) // MEGABYTE
    torch.cuda.synchronize()
    torch.cuda.empty_cache()
    # Blocks are cached per stream, so a new stream gets only the poisoned ones.
    with torch.cuda.stream(torch.cuda.Stream()):
        for byte in (0xFF, 0x00, 0x7F, 0x01):
            poison_the_cache(gpu, byte, megabytes)
            with noting(f"memory filled with {byte:#x}"):
                job.verify(job.run())


@pytest.mark.parametrize(
    ("shape", "k", "dim", "dtype"),
    [
        ((2000, 16), 1, 1, torch.int8),
        ((300, 1000), 100, 1, torch.float16),
        ((4, 2**16), 4096, 1, torch.int8),
        ((2**14, 16), 16, 0, torch.float32),
        ((1, 2**18), 2**18, 1, torch.float64),
    ],
    ids=str,
)
def test_every_algorithm_keeps_to_the_memory_bound(gpu, shape, k, dim, dtype):
    x = sample("random", shape, dtype).to(gpu)
    for algorithm, may_refuse in algorithms_to_run(gpu):
        options = {"dim": dim, "index_dtype": torch.int32, "algorithm": algorithm}
        try:
            output_bytes, extra = measure(ops.topk, x, k, **options)
        except RuntimeError as error:
            if may_refuse and is_refusal(error):
                continue
            raise
        plan = describe_plan("topk", (x, k), options)
        assert extra <= memory_allowance(x.nbytes, output_bytes), plan


@pytest.mark.parametrize(("segments", "k"), [(4096, 8), (16, 9000)])
def test_segments_keep_to_the_memory_bound(gpu, segments, k):
    x = sample("random", (2**18,), torch.int8).to(gpu)
    offsets = offsets_of([len(x) // segments] * segments).to(gpu)
    output_bytes, extra = measure(ops.segment_topk, x, offsets, k)
    assert extra <= memory_allowance(x.nbytes, output_bytes)


@pytest.mark.huge
@pytest.mark.parametrize("workload", CORE_WORKLOADS, ids=str)
def test_core_workloads_need_little_extra_memory(gpu, workload):
    shape, k, dim, dtype = workload
    x = torch.zeros(shape, dtype=dtype, device=gpu)
    calls = [(ops.topk, k, dim), (ops.max, dim)] if k == 1 else [(ops.topk, k, dim)]
    for op, *args in calls:
        _, extra = measure(op, x, *args)
        assert extra <= 0.15 * x.nbytes + MEGABYTE, describe_plan("topk", (x, k, dim), {})


def test_running_out_of_memory_is_reported_and_survived(gpu):
    rows = torch.empty(1, 64, device=gpu).expand(2**34, 64)  # terabytes of output
    with pytest.raises(RuntimeError, match="CUDA out of memory"):
        ops.topk(rows, 64)
    check(gpu, "topk", sample("random", (3, 5000)), 10)


def test_no_room_for_scratch_is_reported_and_leaks_nothing(gpu):
    k = 2**22
    x = torch.empty(k, dtype=torch.int64, device=gpu)
    before = torch.cuda.memory_allocated()
    room = 2 * x.nbytes + 4 * MEGABYTE  # the outputs alone fit
    with (
        torch.cuda.stream(torch.cuda.Stream()),  # which has no free blocks left over from `x`
        memory_limited_to(room),
        pytest.raises(RuntimeError, match="CUDA out of memory"),
    ):
        ops.topk(x, k, algorithm="radix")
    assert torch.cuda.memory_allocated() <= before
    check(gpu, "topk", sample("random", (3, 5000)), 10)


@pytest.mark.stress
@each_large_family
def test_calls_carry_on_after_any_of_their_allocations_fails(gpu, family):
    job, failures, outputs = family(gpu), 0, None
    gc.collect()
    torch.cuda.synchronize()
    before = torch.cuda.memory_allocated()
    # A new stream has no free blocks left over from the inputs.
    with torch.cuda.stream(torch.cuda.Stream()):
        for room in range(MEGABYTE, 2000 * MEGABYTE, 2 * MEGABYTE):
            try:
                with memory_limited_to(room):
                    outputs = job.run()
                break
            except RuntimeError as error:
                assert "CUDA out of memory" in str(error)
            failures += 1
            assert torch.cuda.memory_allocated() <= before
        job.verify(outputs)
    assert failures > 0
