"""Fused top-k, max and min against two launches and against torch.

Each result is verified, then timed per eager call and, on a GPU, per kernel. Speed-ups are over
torch. The winner is the fastest way to get both values and indices; torch.sum shows what one read
of the input costs.
"""

import argparse
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import torch
from torch import Tensor

from benchmarks.harness import data, flags, report
from benchmarks.harness.case import Candidate, Case, Role
from benchmarks.harness.flags import UsageError
from benchmarks.harness.loader import load_tensor
from benchmarks.harness.runner import run_cases
from benchmarks.harness.timer import Effort, Meter, eager_time, kernel_time
from benchmarks.harness.verify import (
    expect_bits,
    expect_values,
    minimum_positions,
    ranked_positions,
    take,
)

DEFAULT_SHAPE = (32, 512, 4095)
DEFAULT_KS = (1, 2, 3, 5)

# The fused op, which torch has under the same name, then its two halves.
HALVES = {"topk": ("topk_values", "argtopk"), "max": ("amax", "argmax"), "min": ("amin", "argmin")}

GPU_METERS: dict[str, Meter] = {
    "eager": partial(eager_time, Effort(samples=9, sample_us=10_000)),
    "kernel": partial(kernel_time, Effort(samples=15, sample_us=3000)),
}
CPU_METERS: dict[str, Meter] = {"eager": partial(eager_time, Effort(samples=5, sample_us=2000))}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--shape",
        type=flags.shape,
        default=DEFAULT_SHAPE,
        help=f"of a random input (default: {data.shape_name(DEFAULT_SHAPE)})",
    )
    source.add_argument(
        "--input", type=Path, metavar="FILE", help="your own .pt, .npy or .safetensors tensor"
    )
    parser.add_argument("--tensor", metavar="NAME", help="which one, if FILE holds several")
    parser.add_argument("--dim", type=int, default=-1, help="default: the last")
    parser.add_argument(
        "--dtype", choices=data.DTYPES, metavar="DTYPE", help="default: float32, or the file's own"
    )
    parser.add_argument("--k", type=flags.positive_int, nargs="+", help="default: 1 2 3 5")
    parser.add_argument("--op", choices=HALVES, nargs="+", default=HALVES, help="default: all")
    flags.add_device(parser)
    flags.add_json(parser)


def run(args: argparse.Namespace) -> int:
    device = flags.select_device(args.device)
    title, cases = cases_from_flags(args, device)
    report.print_title(title, device)
    meters = GPU_METERS if device.type == "cuda" else CPU_METERS
    results = run_cases(cases, meters)
    for meter in meters:
        report.print_details(results, meter)

    gains = {
        result.name: {meter: result.ratio("two launches", "fused", meter) for meter in meters}
        for result in results
    }
    lines = [[name, *map(report.format_ratio, gain.values()), ""] for name, gain in gains.items()]
    report.print_table(["fused over two launches", *meters, ""], lines, text_columns=1)
    extra = {"input": title, "fused_over_two_launches": gains}
    return report.finish("compare", results, device, args.json, extra)


def cases_from_flags(args: argparse.Namespace, device: torch.device) -> tuple[str, list[Case]]:
    """A description of the input, and the cases on it."""
    x = _input_from_flags(args, device)
    if not -x.dim() <= args.dim < x.dim():
        raise UsageError(
            f"--dim must be in [{-x.dim()}, {x.dim() - 1}] for shape {list(x.shape)}, "
            f"got {args.dim}"
        )
    dim = args.dim % x.dim()
    ks = sorted(set(args.k or (k for k in DEFAULT_KS if k <= x.shape[dim])))
    if ks[-1] > x.shape[dim]:
        raise UsageError(f"--k must be at most {x.shape[dim]}, the size of dim {dim}, got {ks[-1]}")
    source = args.input.name if args.input else "random"
    title = f"{source}: {data.shape_name(x.shape)} {data.dtype_name(x.dtype)}, along dim {dim}"
    return title, _cases(x, dim, ks, list(dict.fromkeys(args.op)))


def _input_from_flags(args: argparse.Namespace, device: torch.device) -> Tensor:
    if args.input is None and args.tensor is not None:
        raise UsageError("--tensor needs --input")
    try:
        if args.input is None:
            return data.random_keys(args.shape, data.DTYPES[args.dtype or "float32"], device)
        x = load_tensor(args.input, args.tensor)
        return x.to(data.DTYPES[args.dtype] if args.dtype else x.dtype).to(device)
    except RuntimeError as error:
        reason = str(error).partition("\n")[0]
        raise UsageError(f"cannot allocate the input on {device}: {reason}") from error


def _cases(x: Tensor, dim: int, ks: Sequence[int], ops: Sequence[str]) -> list[Case]:
    @cache
    def best() -> Tensor:
        return ranked_positions(x, max(ks), dim, largest=True)

    def candidates(op: str, k: int) -> list[Candidate]:
        positions = minimum_positions(x, dim) if op == "min" else best().narrow(dim, 0, k)
        return candidates_for(op, x, dim, positions)

    parameters = {"shape": list(x.shape), "dim": dim, "dtype": data.dtype_name(x.dtype)}
    return [
        Case(
            f"topk k={k}" if op == "topk" else op,
            x.nbytes,
            partial(candidates, op, k),
            {"op": op, **parameters, "k": k},
        )
        for op in ops
        for k in (ks if op == "topk" else [1])
    ]


def candidates_for(op: str, x: Tensor, dim: int, positions: Tensor) -> list[Candidate]:
    keys = data.torch_keys(x)
    expected = take(x, dim, positions), positions, take(keys, dim, positions)
    values, indices, key_values = expected if op == "topk" else (t.squeeze(dim) for t in expected)
    arguments = (positions.shape[dim], dim) if op == "topk" else (dim,)
    fused, values_op, indices_op = (getattr(torch.ops.selectops, n) for n in (op, *HALVES[op]))
    native = getattr(torch, op)
    both = partial(expect_bits, (values, indices))
    return [
        Candidate(
            "values only",
            lambda t: values_op(t, *arguments),
            (x,),
            partial(expect_bits, (values,)),
            Role.CONTEXT,
        ),
        Candidate(
            "indices only",
            lambda t: indices_op(t, *arguments),
            (x,),
            partial(expect_bits, (indices,)),
            Role.CONTEXT,
        ),
        Candidate(
            "two launches",
            lambda t: (values_op(t, *arguments), indices_op(t, *arguments)),
            (x,),
            both,
        ),
        Candidate("fused", lambda t: fused(t, *arguments), (x,), both),
        Candidate(
            f"torch.{op}",
            lambda t: native(t, *arguments),
            (keys,),
            partial(expect_values, key_values),
            Role.BASELINE,
            data.substitution_note(x, keys),
        ),
        Candidate("torch.sum", lambda t: t.sum(dtype=t.dtype), (keys,), None, Role.CONTEXT),
    ]
