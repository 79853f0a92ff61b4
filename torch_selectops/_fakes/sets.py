"""Fake kernels: the shapes, dtypes and errors of csrc/ops/checks/sets.cpp, without data."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from torch_selectops import _checks as checks
from torch_selectops._fakes import pairs, rows
from torch_selectops._library import register


def _outputs(
    op: str,
    a: Tensor,
    b: Tensor,
    a_values: Sequence[Tensor],
    b_values: Sequence[Tensor] | None,
    descending: bool = False,
    unique: bool = False,
    a_lengths: Tensor | None = None,
    b_lengths: Tensor | None = None,
    pad: bool = True,
    index_dtype: torch.dtype | None = None,
) -> tuple[list[Tensor], torch.dtype]:
    """The keys, then the values; and the dtype of indices."""
    pairs.check_key_pair(op, a, b)
    if b_values is None:
        pairs.check_a_values(op, a, a_values)
    else:
        pairs.check_value_pairs(op, a, b, a_values, b_values)
    rows.check_lengths(op, "a_lengths", a_lengths, "a", a)
    rows.check_lengths(op, "b_lengths", b_lengths, "b", b)

    n, m = a.size(-1), b.size(-1)
    index_dtype = checks.check_index_dtype(op, index_dtype, torch.sym_max(n, m))
    if op.startswith("set_intersection"):
        capacity = torch.sym_min(n, m)
    else:
        capacity = n if op.startswith("set_difference") else n + m
    outputs = rows.new_rows(op, a, a_values, capacity)
    if not checks.is_addressable([*a.shape[:-1], n + m]):
        checks.fail(
            op,
            f"a and b have shapes {list(a.shape)} and {list(b.shape)}, "
            "but must have fewer than 2^60 elements together",
        )
    return outputs, index_dtype


def _keys(op: str, a: Tensor, b: Tensor, *options: Any) -> tuple[Tensor, Tensor]:
    (keys,), _ = _outputs(op, a, b, (), None, *options)
    return keys, rows.new_counts(a)


def _with_indices(
    op: str, a: Tensor, b: Tensor, *options: Any
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    (keys,), dtype = _outputs(op, a, b, (), None, *options)
    in_a, in_b = (keys.new_empty(keys.shape, dtype=dtype) for _ in "ab")
    return keys, in_a, in_b, rows.new_counts(a)


def _by_key(op: str, a: Tensor, b: Tensor, *rest: Any) -> tuple[Tensor, list[Tensor], Tensor]:
    (keys, *values), _ = _outputs(op, a, b, *rest)
    return keys, values, rows.new_counts(a)


def _by_key_of_a(
    op: str, a: Tensor, b: Tensor, a_values: Sequence[Tensor], *options: Any
) -> tuple[Tensor, list[Tensor], Tensor]:
    return _by_key(op, a, b, a_values, None, *options)


def _isin_sorted(
    elements: Tensor,
    keys: Tensor,
    descending: bool = False,
    invert: bool = False,
    lengths: Tensor | None = None,
) -> Tensor:
    op = "isin_sorted"

    def message() -> str:
        allowed = f"the shape of elements, {list(elements.shape)}, in all but the last dim"
        return f"keys has shape {list(keys.shape)}, but must be 1-D or match {allowed}"

    checks.check_keys(op, "elements", elements)
    rows.check_rows(op, "keys", keys)
    checks.check_same_dtype(op, "keys", keys, "elements", elements)
    checks.check_same_device(op, "keys", keys, "elements", elements)
    if keys.dim() > 1:
        checks.require_equal_sizes(op, keys.shape[:-1], elements.shape[:-1], message)
    rows.check_lengths(op, "lengths", lengths, "keys", keys)
    checks.check_output_size(op, elements.shape)
    return elements.new_empty(elements.shape, dtype=torch.bool)


for _name, _with_values in {
    "set_union": _by_key,
    "set_intersection": _by_key_of_a,
    "set_difference": _by_key_of_a,
    "set_symmetric_difference": _by_key,
}.items():
    for _form, _fake in (("", _keys), ("_with_indices", _with_indices), ("_by_key", _with_values)):
        register(_name + _form, partial(_fake, _name + _form))
register("isin_sorted", _isin_sorted)
