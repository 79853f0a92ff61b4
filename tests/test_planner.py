"""The GPU planner, through `explain` on meta tensors: no GPU and no memory are needed."""

import math
import re

import numpy as np
import pytest
import torch
from support.dtypes import DTYPES, ONE_PER_WIDTH, short_name
from support.plans import CUDA_ALGORITHMS, cuda_plan, is_refusal, largest_block_k
from support.workloads import CORE_WORKLOADS, MEGABYTE, memory_allowance

each_width = pytest.mark.parametrize("dtype", ONE_PER_WIDTH, ids=short_name)


def problems():
    """(rows, length, k) on a grid and at random, for inputs of up to 2^33 elements."""
    ks = (1, 2, 16, 17, 128, 129, 257, 2049, 4096, 8192, 8193, 2**17)
    for rows in (1, 7, 132, 4096, 65537, 2**24, 2**32 + 1):
        for length in (1, 8, 129, 1024, 1025, 32768, 10**6, 2**24, 2**31, 2**33):
            if rows * length <= 2**33:
                yield from (
                    (rows, length, k) for k in (*ks, length // 2 + 1, length) if k <= length
                )
    rng = np.random.default_rng(0)
    for _ in range(400):
        length = int(2 ** rng.uniform(0, 33))
        yield int((2**33 / length) ** rng.random()), length, int(length ** rng.random())


def plans(dtype, algorithm):
    """(description, memory allowance, plan) for each problem that `algorithm` serves."""
    for number, (rows, length, k) in enumerate(problems()):
        options = {"sorted": number % 3 > 0, "algorithm": algorithm}
        if number % 4 == 0:
            options["lengths"] = torch.empty(rows, dtype=torch.int64, device="meta")
        index_dtype = torch.int32 if number % 2 and length < 2**31 else torch.int64
        inputs, outputs = length * dtype.itemsize, k * (dtype.itemsize + index_dtype.itemsize)
        for shape, dim in (((rows, length), 1), ((length, rows), 0)):
            try:
                plan = cuda_plan(shape, dtype, k, dim=dim, index_dtype=index_dtype, **options)
            except RuntimeError as error:
                if algorithm in (None, "radix") or not is_refusal(error):
                    raise
                continue
            problem = f"{shape}, k={k}, dim={dim}, {index_dtype}, {options}: {plan.text}"
            yield problem, memory_allowance(rows * inputs, rows * outputs), plan


@each_width
@pytest.mark.parametrize("algorithm", [None, *CUDA_ALGORITHMS])
def test_every_plan_is_well_formed_and_keeps_to_the_memory_bound(dtype, algorithm):
    served = list(plans(dtype, algorithm))
    assert len(served) > 50
    for problem, allowance, plan in served:
        assert re.fullmatch(r"\w+:( \w+=\S+)* scratch_bytes=\d+", plan.text), problem
        assert plan.algorithm in ([algorithm] if algorithm else CUDA_ALGORITHMS), problem
        assert plan.fields["scratch_bytes"] <= allowance, problem


@pytest.mark.parametrize("workload", CORE_WORKLOADS, ids=str)
def test_core_workloads_need_little_scratch(workload):
    plan = cuda_plan(workload.shape, workload.dtype, workload.k, dim=workload.dim)
    input_bytes = math.prod(workload.shape) * workload.dtype.itemsize
    assert plan.fields["scratch_bytes"] <= 0.15 * input_bytes + MEGABYTE, plan.text


@pytest.mark.parametrize("dtype", DTYPES, ids=short_name)
def test_each_algorithm_serves_the_edge_of_its_domain(dtype):
    limit = largest_block_k(dtype)
    edges = {
        "reduce": (2**33, 1),
        "thread": (5000, 16),
        "warp": (1024, 128),
        "block": (10**6, limit),
        "split": (2**31 - 1, limit),
        "radix": (2**33, 2**33),
    }
    for algorithm, (length, k) in edges.items():
        assert cuda_plan((1, length), dtype, k, algorithm=algorithm).algorithm == algorithm


@pytest.mark.parametrize(
    ("algorithm", "length", "k"),
    [
        ("reduce", 100, 2),
        ("thread", 100, 17),
        ("warp", 1025, 8),
        ("warp", 1024, 129),
        ("block", 10**6, 10**5),
        ("split", 10**6, 10**5),
        ("split", 2**31, 8),
    ],
)
def test_each_algorithm_refuses_what_lies_past_its_domain(algorithm, length, k):
    with pytest.raises(RuntimeError, match=f"{algorithm}.*cannot serve"):
        cuda_plan((4, length), torch.float32, k, algorithm=algorithm)


@each_width
@pytest.mark.parametrize("algorithm", ["block", "split"])
def test_the_candidate_buffer_has_room_to_spare(dtype, algorithm):
    for k in (1, 16, 17, 100, 257, 2049, largest_block_k(dtype)):
        plan = cuda_plan((4, 10**6), dtype, k, algorithm=algorithm)
        assert plan.fields["capacity"] >= max(64, k + 1), plan.text


def test_the_automatic_choice_uses_every_algorithm():
    assert {plan.algorithm for _, _, plan in plans(torch.float32, None)} == set(CUDA_ALGORITHMS)
