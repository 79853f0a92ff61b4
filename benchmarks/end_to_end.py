"""Whole steps of a model, with the library's top-k and with torch's.

A router step scores tokens against experts, keeps the best k, weighs them by a softmax, and counts
each expert's load. In training it also takes the gradients of the tokens and of the router.

A sampling step takes logits to a token: top-k, a softmax, top-p and a random draw. With "head" it
starts one layer earlier, with the projection onto the vocabulary.

The two versions differ in the top-k call alone. "eager" is the wall-clock time of a Python loop;
"graph" is the time of a step in a replayed CUDA graph. The CPU gets smaller cases.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor

import torch_selectops
from benchmarks.harness import flags, report, table
from benchmarks.harness.case import OURS, TORCH, Candidate, Case, Role, Tensors
from benchmarks.harness.runner import run_cases
from benchmarks.harness.timer import Effort, Meter, eager_time, kernel_time
from benchmarks.harness.verify import expect_values, ranked_positions

Topk = Callable[[Tensor, int], Sequence[Tensor]]
Step = Callable[..., Tensors]  # called as step(topk, *inputs); no tie rule affects its first result

EFFORT = Effort(samples=7, sample_us=10_000)
TOP_K, TOP_P = 50, 0.9

# Tokens, width, experts and k, as in Mixtral 8x7B, Qwen3-30B-A3B and DeepSeek-V3.
GPU_ROUTERS = (
    (16384, 4096, 8, 2),
    (16384, 2048, 128, 8),
    (16384, 7168, 256, 8),
    (64, 7168, 256, 8),
)
CPU_ROUTERS = ((1024, 256, 128, 8),)
# Sequences, width and vocabulary, as in Llama 3 8B.
GPU_SAMPLERS = ((1, 4096, 128256), (64, 4096, 128256))
CPU_SAMPLERS = ((4, 32, 128256),)


def route(k: int, topk: Topk, tokens: Tensor, router: Tensor) -> Tensors:
    scores, experts = topk(torch.nn.functional.linear(tokens, router).float(), k)
    chosen = experts.flatten()
    loads = chosen.new_zeros(len(router)).scatter_add_(0, chosen, torch.ones_like(chosen))
    return scores.softmax(-1), experts, loads


def train_router(k: int, topk: Topk, tokens: Tensor, router: Tensor, upstream: Tensor) -> Tensors:
    """`upstream` stands for the gradient that the experts would give the weights."""
    leaves = [tokens.detach().requires_grad_(), router.detach().requires_grad_()]
    weights, *rest = route(k, topk, *leaves)
    # A model hands its backward pass to another thread once, not once for each router.
    with torch.autograd.set_multithreading_enabled(False):
        return weights.detach(), *rest, *torch.autograd.grad(weights, leaves, upstream)


def sample(topk: Topk, logits: Tensor) -> Tensors:
    best, tokens = topk(logits, TOP_K)
    chances = best.softmax(-1)
    chances = chances.masked_fill(chances.cumsum(-1) - chances >= TOP_P, 0)
    drawn = (chances / torch.empty_like(chances).exponential_()).argmax(-1, keepdim=True)
    return chances, tokens.gather(-1, drawn)


def project_and_sample(topk: Topk, states: Tensor, head: Tensor) -> Tensors:
    return sample(topk, torch.nn.functional.linear(states, head).float())


def _by_sorting(x: Tensor, k: int) -> Tensors:
    positions = ranked_positions(x.detach(), k, -1, largest=True)
    return x.gather(-1, positions), positions


def _case(
    name: str, step: Step, device: torch.device, *inputs: tuple[Sequence[int], torch.dtype, float]
) -> Case:
    """Each input is normally distributed, with a shape, a dtype and a standard deviation."""

    def candidates() -> list[Candidate]:
        generator = torch.Generator(device).manual_seed(0)
        tensors = tuple(
            torch.empty(shape, dtype=dtype, device=device).normal_(0, scale, generator=generator)
            for shape, dtype, scale in inputs
        )
        check = partial(expect_values, step(_by_sorting, *tensors)[0])
        return [
            Candidate(OURS, partial(step, torch_selectops.topk), tensors, check),
            Candidate(TORCH, partial(step, torch.topk), tensors, check, Role.BASELINE),
        ]

    size = sum(torch.Size(shape).numel() * dtype.itemsize for shape, dtype, _ in inputs)
    return Case(name, size, candidates)


def cases(device: torch.device) -> list[Case]:
    is_gpu = device.type == "cuda"
    dtype = torch.bfloat16 if is_gpu else torch.float32
    found = []
    for tokens, width, experts, k in GPU_ROUTERS if is_gpu else CPU_ROUTERS:
        size = f"{tokens} x {width}, {k} of {experts}"
        layer = ((tokens, width), dtype, 1.0), ((experts, width), dtype, width**-0.5)
        upstream = ((tokens, k), torch.float32, 1.0)
        found += [
            _case(f"router {size}", partial(route, k), device, *layer),
            _case(f"router training {size}", partial(train_router, k), device, *layer, upstream),
        ]
    for rows, width, vocabulary in GPU_SAMPLERS if is_gpu else CPU_SAMPLERS:
        size = f"{rows} x {vocabulary}"
        layer = ((rows, width), dtype, 1.0), ((vocabulary, width), dtype, 3 * width**-0.5)
        found += [
            _case(f"sampling {size}", sample, device, ((rows, vocabulary), torch.float32, 3.0)),
            _case(f"head and sampling {size}", project_and_sample, device, *layer),
        ]
    return found


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_filter(parser)
    flags.add_device(parser)
    flags.add_json(parser)


def run(args: argparse.Namespace) -> int:
    device = flags.select_device(args.device)
    chosen = table.chosen(cases(device), args)
    if args.list:
        return table.print_names(chosen)
    meters: dict[str, Meter] = {"eager": partial(eager_time, EFFORT)}
    if device.type == "cuda":
        meters["graph"] = partial(kernel_time, EFFORT)
    report.print_title("Whole steps, with and without the library", device)
    results = run_cases(chosen, meters)
    for meter in meters:
        report.print_summary(results, meter, [OURS, TORCH])
    return report.finish("end-to-end", results, device, args.json)
