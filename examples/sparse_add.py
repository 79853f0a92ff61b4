"""The sum of two sparse COO tensors, by one merge of their coordinates in place of a sort.

    python examples/sparse_add.py

A coalesced tensor's coordinates, flattened, are sorted and distinct. Their union is the sum's
pattern, and its two index tensors say where each operand's value is, or -1 where it has none.
"""

import argparse
import math

import torch
from torch import Tensor

import torch_selectops


def add(x: Tensor, y: Tensor) -> Tensor:
    """x + y, coalesced. Either may have dense dims, and gradients reach the values of both."""
    if x.shape != y.shape or x.sparse_dim() != y.sparse_dim():
        raise ValueError(
            f"cannot add shape {list(x.shape)} with {x.sparse_dim()} sparse dims "
            f"to shape {list(y.shape)} with {y.sparse_dim()}"
        )
    x, y = x.coalesce(), y.coalesce()
    _, in_x, in_y, _ = torch_selectops.set_union_with_indices(flattened(x), flattened(y))
    values = take_or_zero(x.values(), in_x) + take_or_zero(y.values(), in_y)
    coordinates = take_or_zero(x.indices().T, in_x).maximum(take_or_zero(y.indices().T, in_y))
    return torch.sparse_coo_tensor(
        coordinates.T, values, x.shape, is_coalesced=True, check_invariants=False
    )


def flattened(x: Tensor) -> Tensor:
    """Each stored element's position in row-major order."""
    sizes = x.shape[: x.sparse_dim()]
    strides = [math.prod(sizes[dim + 1 :]) for dim in range(len(sizes))]
    return (x.indices() * x.indices().new_tensor(strides)[:, None]).sum(0)


def take_or_zero(rows: Tensor, positions: Tensor) -> Tensor:
    """Position -1 takes the last row, which is one of zeros."""
    return torch.cat([rows, rows.new_zeros(1, *rows.shape[1:])])[positions]


def random_sparse(size: int, stored: int, device: torch.device) -> Tensor:
    coordinates = torch.randint(size, (2, stored), device=device)
    values = torch.randn(stored, device=device)
    matrix = torch.sparse_coo_tensor(coordinates, values, (size, size), check_invariants=True)
    return matrix.coalesce()


def main() -> None:
    parser = argparse.ArgumentParser(description="Adds two random sparse matrices.")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(parser.parse_args().device)
    torch.manual_seed(0)
    x, y = random_sparse(2000, 200_000, device), random_sparse(2000, 300_000, device)

    total = add(x, y)
    torch.testing.assert_close(total, (x + y).coalesce(), rtol=0, atol=0)
    counts = [len(matrix.values()) for matrix in (x, y, total)]
    print("{} + {} stored elements give {}".format(*counts), f"on {device}, as in torch")


if __name__ == "__main__":
    main()
