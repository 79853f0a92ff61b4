"""The host time of an eager call, and the GPU memory that a call needs for itself.

Host time is measured on a [4, 64] tensor, in batches of 100 calls with no wait inside a batch.
Extra memory is the peak beyond the input and outputs. It is measured on the cases of `compare`,
which the flags below choose, and only on a GPU.
"""

import argparse
from collections.abc import Sequence
from functools import partial

import torch

import torch_selectops
from benchmarks import compare
from benchmarks.harness import data, flags, report
from benchmarks.harness.case import Candidate, Case, Role
from benchmarks.harness.runner import run_cases, verify
from benchmarks.harness.timer import Effort, host_time
from benchmarks.harness.verify import expect_bits, expect_values, ranked_positions

SHAPE = (4, 64)
K = 5
EFFORT = Effort(samples=200)

add_arguments = compare.add_arguments


def run(args: argparse.Namespace) -> int:
    device = flags.select_device(args.device)
    title, memory_cases = (
        compare.cases_from_flags(args, device) if device.type == "cuda" else ("", [])
    )
    report.print_title("Host time of an eager call", device)
    results = run_cases([_host_case(device)], {"host": partial(host_time, EFFORT)})
    report.print_details(results, "host")

    memory = _extra_memory(memory_cases)
    if memory:
        _print_memory(title, memory, memory_cases[0].input_bytes)
    else:
        print("\nOn the CPU the host does the work too, and extra memory is not measured.")
    return report.finish("overhead", results, device, args.json, {"extra_bytes": memory})


def _host_case(device: torch.device) -> Case:
    x = data.random_keys(SHAPE, torch.float32, device)
    indices = ranked_positions(x, K, -1, largest=True)
    values = x.gather(-1, indices)
    exact = partial(expect_bits, (values, indices))
    candidates = [
        Candidate(
            "torch.ops.selectops.topk", lambda t: torch.ops.selectops.topk(t, K), (x,), exact
        ),
        Candidate("torch_selectops.topk", lambda t: torch_selectops.topk(t, K), (x,), exact),
        Candidate(
            "torch.topk",
            lambda t: torch.topk(t, K),
            (x,),
            partial(expect_values, values),
            Role.BASELINE,
        ),
    ]
    name = f"{data.shape_name(SHAPE)} k={K}"
    return Case(name, x.nbytes, lambda: candidates, {"shape": list(SHAPE), "k": K})


def _extra_memory(cases: Sequence[Case]) -> dict[str, dict[str, int]]:
    return {
        case.name: {
            candidate.name: extra
            for candidate in case.candidates()
            if candidate.check is not None and (extra := verify(candidate).extra_bytes) is not None
        }
        for case in cases
    }


def _print_memory(title: str, memory: dict[str, dict[str, int]], input_bytes: int) -> None:
    print(f"\nPeak extra memory, {title}")
    lines = [
        [case, name, str(extra), f"{extra / input_bytes:.2%}", ""]
        for case, extras in memory.items()
        for name, extra in extras.items()
    ]
    report.print_table(["", "", "bytes", "of the input", ""], lines, text_columns=2)
