"""Fake kernels: the shapes, dtypes and errors of csrc/ops/checks/merge.cpp, without data."""

from collections.abc import Sequence

import torch
from torch import Tensor

from torch_selectops import _checks as checks
from torch_selectops._checks import fail, require
from torch_selectops._fakes.pairs import check_key_pair, check_value_pairs
from torch_selectops._fakes.rows import new_rows
from torch_selectops._library import register

_TILES = [2**power for power in range(5, 14)]


def _outputs(
    op: str,
    a: Tensor,
    b: Tensor,
    a_values: Sequence[Tensor],
    b_values: Sequence[Tensor],
    limit: int | None,
    index_dtype: torch.dtype | None,
    tile: int | None,
) -> list[Tensor]:
    """The keys, then the values."""
    check_key_pair(op, a, b)
    check_value_pairs(op, a, b, a_values, b_values)
    length = total = a.size(-1) + b.size(-1)
    if limit is not None:
        require(op, limit >= 0, lambda: f"limit is {limit}, but must be at least 0")
        length = torch.sym_min(limit, total)
    checks.check_index_dtype(op, index_dtype, total)
    if tile is not None and tile not in _TILES:
        fail(op, f"tile is {tile}, but must be a power of two from {_TILES[0]} to {_TILES[-1]}")
    return new_rows(op, a, a_values, length)


def _merge(
    a: Tensor,
    b: Tensor,
    descending: bool = False,
    limit: int | None = None,
    tile: int | None = None,
) -> Tensor:
    return _outputs("merge", a, b, (), (), limit, None, tile)[0]


def _merge_with_indices(
    a: Tensor,
    b: Tensor,
    descending: bool = False,
    limit: int | None = None,
    index_dtype: torch.dtype | None = None,
    tile: int | None = None,
) -> tuple[Tensor, Tensor]:
    (keys,) = _outputs("merge_with_indices", a, b, (), (), limit, index_dtype, tile)
    return keys, keys.new_empty(keys.shape, dtype=index_dtype or torch.int64)


def _merge_by_key(
    a: Tensor,
    b: Tensor,
    a_values: Sequence[Tensor],
    b_values: Sequence[Tensor],
    descending: bool = False,
    limit: int | None = None,
    tile: int | None = None,
) -> tuple[Tensor, list[Tensor]]:
    keys, *values = _outputs("merge_by_key", a, b, a_values, b_values, limit, None, tile)
    return keys, values


register("merge", _merge)
register("merge_with_indices", _merge_with_indices)
register("merge_by_key", _merge_by_key)
