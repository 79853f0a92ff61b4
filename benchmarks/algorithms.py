"""What the benchmarks need to know about the top-k algorithms that can be forced."""

from torch import Tensor

import torch_selectops

TORCH = "torch.topk"  # its name beside the algorithms' names

# Beyond these limits an algorithm leaves most of a GPU idle for so long that it cannot win. The
# benchmarks do not launch it there, and a fitted table never chooses it there.
THREAD_MAX_LENGTH = 1 << 11
BLOCK_FEW_ROWS = 16
BLOCK_MAX_LENGTH_OF_FEW_ROWS = 1 << 20


def is_hopeless(algorithm: str, rows: int, length: int) -> bool:
    if algorithm == "thread":
        return length > THREAD_MAX_LENGTH
    if algorithm == "block":
        return rows <= BLOCK_FEW_ROWS and length > BLOCK_MAX_LENGTH_OF_FEW_ROWS
    return False


def serving(x: Tensor, k: int) -> list[str]:
    """The algorithms that can be forced for the top k along the last dim of `x`."""
    names = []
    for name in torch_selectops.algorithms(x.device):
        try:
            torch_selectops.explain(x, k, algorithm=name)
        except RuntimeError as error:
            if "cannot serve" not in str(error):
                raise
        else:
            names.append(name)
    return names


def automatic_choice(x: Tensor, k: int) -> str:
    return torch_selectops.explain(x, k).partition(":")[0]
