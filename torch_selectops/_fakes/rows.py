"""The checks of csrc/ops/checks/rows.cpp, word for word, for sizes that may be symbolic."""

from collections.abc import Sequence

import torch
from torch import Tensor

from torch_selectops import _checks as checks
from torch_selectops._checks import fail


def check_has_dims(op: str, name: str, tensor: Tensor) -> None:
    if tensor.dim() == 0:
        fail(op, f"{name} has shape [], but must have at least 1 dim")


def check_rows(op: str, name: str, keys: Tensor) -> None:
    checks.check_keys(op, name, keys)
    check_has_dims(op, name, keys)


def check_starts_with(op: str, name: str, tensor: Tensor, other_name: str, other: Tensor) -> None:
    def message() -> str:
        allowed = f"the shape of {other_name}, {list(other.shape)}"
        return f"{name} has shape {list(tensor.shape)}, but must start with {allowed}"

    checks.require_equal_sizes(op, tensor.shape[: other.dim()], other.shape, message)


def check_lengths(op: str, name: str, lengths: Tensor | None, rows_name: str, rows: Tensor) -> None:
    if lengths is not None:
        checks.check_index_tensor(op, name, lengths, rows, rows_name)
        meaning = f"that of {rows_name} without its last dim"
        checks.check_shape(op, name, lengths, rows.shape[:-1], meaning)


def new_rows(op: str, keys: Tensor, values: Sequence[Tensor], length: int) -> list[Tensor]:
    """Results with rows of this length: one for the keys, then one for each value tensor."""
    outputs = []
    for source in (keys, *values):
        shape = list(source.shape)
        shape[keys.dim() - 1] = length
        checks.check_output_size(op, shape)
        outputs.append(source.new_empty(shape))
    return outputs


def new_counts(rows: Tensor, *per_row: int) -> Tensor:
    return rows.new_empty((*rows.shape[:-1], *per_row), dtype=torch.int64)
