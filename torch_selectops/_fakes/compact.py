"""Fake kernels: the shapes, dtypes and errors of csrc/ops/checks/compact.cpp, without data."""

from functools import partial

import torch
from torch import Tensor

from torch_selectops import _checks as checks
from torch_selectops._checks import fail, short_name
from torch_selectops._fakes import rows
from torch_selectops._library import register

_COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")


def _check_threshold(op: str, name: str, threshold: Tensor, self: Tensor) -> None:
    checks.check_strided(op, name, threshold)
    checks.check_same_dtype(op, name, threshold, "self", self)
    checks.check_same_device(op, name, threshold, "self", self)
    shape = [*self.shape[:-1], 1]
    checks.check_broadcasts_to(op, name, threshold, shape, "one element per row of self")


def _values_and_indices(
    op: str, self: Tensor, index_dtype: torch.dtype | None
) -> tuple[Tensor, Tensor]:
    index_dtype = checks.check_index_dtype(op, index_dtype, self.size(-1))
    checks.check_output_size(op, self.shape)
    return self.new_empty(self.shape), self.new_empty(self.shape, dtype=index_dtype)


def _by_mask(op: str, self: Tensor, mask: Tensor, pad: bool = True) -> tuple[Tensor, Tensor]:
    checks.check_plain(op, "self", self)
    checks.check_strided(op, "mask", mask)
    if mask.dtype != torch.bool:
        fail(op, f"mask has dtype {short_name(mask.dtype)}, but must be bool")
    checks.check_same_device(op, "mask", mask, "self", self)
    rows.check_has_dims(op, "mask", mask)
    rows.check_starts_with(op, "self", self, "mask", mask)
    checks.check_output_size(op, self.shape)
    return self.new_empty(self.shape), rows.new_counts(mask)


def _by_threshold(
    op: str,
    self: Tensor,
    comparison: str,
    threshold: Tensor,
    index_dtype: torch.dtype | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    rows.check_rows(op, "self", self)
    if comparison not in _COMPARISONS:
        fail(op, f"comparison is '{comparison}', but must be one of {', '.join(_COMPARISONS)}")
    _check_threshold(op, "threshold", threshold, self)
    return *_values_and_indices(op, self, index_dtype), rows.new_counts(self)


def _compact_if(
    self: Tensor,
    comparison: str,
    threshold: Tensor,
    pad: bool = True,
    index_dtype: torch.dtype | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    return _by_threshold("compact_if", self, comparison, threshold, index_dtype)


def _partition_three_way(
    self: Tensor, low: Tensor, high: Tensor, index_dtype: torch.dtype | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    op = "partition_three_way"
    rows.check_rows(op, "self", self)
    _check_threshold(op, "low", low, self)
    _check_threshold(op, "high", high, self)
    return *_values_and_indices(op, self, index_dtype), rows.new_counts(self, 2)


def _unique_sorted(
    self: Tensor,
    lengths: Tensor | None = None,
    pad: bool = True,
    index_dtype: torch.dtype | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    op = "unique_sorted"
    rows.check_rows(op, "self", self)
    rows.check_lengths(op, "lengths", lengths, "self", self)
    return *_values_and_indices(op, self, index_dtype), rows.new_counts(self)


def _segment_sort(
    self: Tensor, offsets: Tensor, descending: bool = False, index_dtype: torch.dtype | None = None
) -> tuple[Tensor, Tensor]:
    op = "segment_sort"
    checks.check_keys(op, "self", self)
    checks.check_is_1d(op, self)
    checks.check_offsets(op, offsets, self)
    return _values_and_indices(op, self, index_dtype)


register("compact", partial(_by_mask, "compact"))
register("partition", partial(_by_mask, "partition"))
register("compact_if", _compact_if)
register("partition_if", partial(_by_threshold, "partition_if"))
register("partition_three_way", _partition_three_way)
register("unique_sorted", _unique_sorted)
register("segment_sort", _segment_sort)
