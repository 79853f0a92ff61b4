"""Seeded random calls of every op agree with the reference, and on a GPU with the CPU."""

import pytest
from support.checker import noting, ops
from support.gpu import Job
from support.plans import is_refusal
from support.random_calls import random_call

CALLS_PER_TEST = 250
STRESS_CALLS = 20000


def run(job):
    try:
        return job.run()
    except RuntimeError as error:
        if not is_refusal(error):
            raise
    del job.options["algorithm"]
    return job.run()


def check_calls(device, first_seed, answer):
    """The calls are queued back to back, and so reuse each other's scratch."""
    jobs, results = {}, {}
    for seed in range(first_seed, first_seed + CALLS_PER_TEST):
        with noting(f"random_call({seed})"):
            call = random_call(seed)
            jobs[seed] = Job(device, *call, expected=answer(call))
    for seed, job in jobs.items():
        with noting(f"random_call({seed})"):
            results[seed] = run(job)
    for seed, job in jobs.items():
        with noting(f"random_call({seed})"):
            job.verify(results[seed])


@pytest.mark.parametrize("number", range(4))
def test_random_calls_match_the_reference(device, number):
    check_calls(device, STRESS_CALLS + number * CALLS_PER_TEST, lambda call: None)


@pytest.mark.stress
@pytest.mark.parametrize("first_seed", range(0, STRESS_CALLS, CALLS_PER_TEST))
def test_random_calls_match_the_cpu_bit_for_bit(gpu, first_seed):
    def on_the_cpu(call):
        return getattr(ops, call.name)(*call.args, **call.options)

    check_calls(gpu, first_seed, on_the_cpu)
