"""Reading what `explain` prints."""

import re
from typing import NamedTuple

import torch

import torch_selectops

CUDA_ALGORITHMS = ("reduce", "thread", "warp", "block", "split", "radix")


class Plan(NamedTuple):
    algorithm: str
    fields: dict[str, int]  # the pairs whose value is a number
    text: str


def is_refusal(error):
    return isinstance(error, RuntimeError) and "cannot serve" in str(error)


def explain(x, k, **options):
    text = torch_selectops.explain(x, k, **options)
    fields = {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)(?= |$)", text)}
    return Plan(text.partition(":")[0], fields, text)


def cuda_plan(shape, dtype, k, **options):
    """The plan for an H100. It needs no GPU and no memory."""
    return explain(torch.empty(shape, dtype=dtype, device="meta"), k, **options)


def largest_block_k(dtype):
    """The k that `block` and `split` must reach."""
    return 8192 if dtype.itemsize <= 4 else 4096
