"""Fake kernels: the shapes, dtypes and errors of csrc/ops/checks/topk.cpp, without data."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor

from torch_selectops import _checks as checks
from torch_selectops._checks import fail, require, short_name
from torch_selectops._library import native, register


def _algorithm_names(device: torch.device) -> list[str]:
    """A meta tensor may stand for a tensor on either device."""
    names = native.algorithms()
    return names.get(device.type, [*names["cpu"], *names["cuda"]])


def _outputs(
    op: str,
    self: Tensor,
    shape: Sequence[int],
    length: int,
    ids: Tensor | None,
    index_dtype: torch.dtype | None,
) -> tuple[Tensor, Tensor]:
    if ids is None:
        index_dtype = checks.check_index_dtype(op, index_dtype, length)
    elif index_dtype is None or index_dtype == ids.dtype:
        index_dtype = ids.dtype
    else:
        allowed = f"the dtype of ids, {short_name(ids.dtype)}"
        fail(op, f"index_dtype is {short_name(index_dtype)}, but must be {allowed}")
    checks.check_output_size(op, shape)
    return self.new_empty(shape), self.new_empty(shape, dtype=index_dtype)


def _check_k_is_not_negative(op: str, k: int) -> None:
    require(op, k >= 0, lambda: f"k is {k}, but must be at least 0")


def _check_k_is_within(op: str, k: int, length: int, meaning: str) -> None:
    for condition in (k >= 0, k <= length):
        require(op, condition, lambda: f"k is {k}, but must be in [0, {length}]{meaning}")


def _topk(
    op: str,
    self: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    lengths: Tensor | None = None,
    ids: Tensor | None = None,
    index_dtype: torch.dtype | None = None,
    algorithm: str | None = None,
) -> tuple[Tensor, Tensor]:
    checks.check_keys(op, "self", self)
    dim = checks.check_dim(op, dim, self)
    shape = list(self.shape)
    if self.dim() == 0:
        length = 1
        for name, tensor in (("lengths", lengths), ("ids", ids)):
            if tensor is not None:
                fail(op, f"{name} is given, but must be None for a 0-dim self")
        _check_k_is_within(op, k, length, " for a 0-dim self")
    else:
        length = shape.pop(dim)
        if lengths is None:
            _check_k_is_within(op, k, length, f", the size of dim {dim}")
        else:
            _check_k_is_not_negative(op, k)
            checks.check_index_tensor(op, "lengths", lengths, self)
            checks.check_shape(op, "lengths", lengths, shape, "that of self without dim")
        if ids is not None:
            checks.check_index_tensor(op, "ids", ids, self)
            checks.check_broadcasts_to(op, "ids", ids, self.shape, "self's shape")
        shape.insert(dim, k)
    outputs = _outputs(op, self, shape, length, ids, index_dtype)
    checks.check_algorithm(op, algorithm, _algorithm_names(self.device))
    return outputs


def _argtopk(
    self: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    lengths: Tensor | None = None,
    ids: Tensor | None = None,
    index_dtype: torch.dtype | None = None,
    algorithm: str | None = None,
) -> Tensor:
    return _topk("argtopk", self, k, dim, largest, sorted, lengths, ids, index_dtype, algorithm)[1]


def _topk_values(
    self: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    lengths: Tensor | None = None,
    algorithm: str | None = None,
) -> Tensor:
    return _topk("topk_values", self, k, dim, largest, sorted, lengths, algorithm=algorithm)[0]


def _segment_topk(
    self: Tensor,
    offsets: Tensor,
    k: int,
    largest: bool = True,
    sorted: bool = True,
    ids: Tensor | None = None,
    index_dtype: torch.dtype | None = None,
) -> tuple[Tensor, Tensor]:
    op = "segment_topk"
    checks.check_keys(op, "self", self)
    checks.check_is_1d(op, self)
    _check_k_is_not_negative(op, k)
    checks.check_offsets(op, offsets, self)
    if ids is not None:
        checks.check_index_tensor(op, "ids", ids, self)
        checks.check_shape(op, "ids", ids, self.shape, "that of self")
    return _outputs(op, self, [offsets.size(0) - 1, k], self.size(0), ids, index_dtype)


def _extreme(
    op: str,
    self: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    index_dtype: torch.dtype | None = None,
) -> tuple[Tensor, Tensor]:
    checks.check_keys(op, "self", self)
    reduced = None if dim is None else checks.check_dim(op, dim, self)
    if reduced is None or self.dim() == 0:
        length = self.numel()
        shape = [1] * self.dim() if keepdim else []
    else:
        shape = list(self.shape)
        length = shape.pop(reduced)
        if keepdim:
            shape.insert(reduced, 1)
    require(
        op,
        length > 0,
        lambda: (
            f"dim is {dim}, which is empty in self of shape {list(self.shape)}, "
            "but a reduction needs at least 1 element"
        ),
        IndexError,
    )
    return _outputs(op, self, shape, length, None, index_dtype)


def _extreme_index(
    op: str,
    self: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    index_dtype: torch.dtype | None = None,
) -> Tensor:
    return _extreme(op, self, dim, keepdim, index_dtype)[1]


def _extreme_value(op: str, self: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    return _extreme(op, self, dim, keepdim)[0]


register("topk", partial(_topk, "topk"))
register("argtopk", _argtopk)
register("topk_values", _topk_values)
register("segment_topk", _segment_topk)
for _name in ("max", "min"):
    register(_name, partial(_extreme, _name))
    register(f"arg{_name}", partial(_extreme_index, f"arg{_name}"))
    register(f"a{_name}", partial(_extreme_value, f"a{_name}"))
