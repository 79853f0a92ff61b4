"""Under autocast, floats that must share a dtype are widened to a common one, as by `torch.cat`.

Autocast makes one tensor 16-bit and leaves another float32, so a call that is valid without it
would raise. Widening is exact, so sorted rows stay sorted. Nothing is ever narrowed to autocast's
dtype, which would make ties.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import torch
from torch import Tensor

from torch_selectops import _fakes as _fakes
from torch_selectops._library import FAKES, register_autocast

_ELIGIBLE = (torch.float16, torch.bfloat16, torch.float32)  # autocast never touches float64
_KEYS = ("self", "a", "b", "elements", "keys")
_THRESHOLDS = ("threshold", "low", "high")
_AUTOCAST = torch._C.DispatchKeySet(torch._C.DispatchKey.AutocastCPU).add(
    torch._C.DispatchKey.AutocastCUDA
)


def _is_cast(tensor: Tensor) -> bool:
    is_served = tensor.is_cpu or tensor.is_cuda
    return tensor.dtype in _ELIGIBLE and is_served and torch.is_autocast_enabled(tensor.device.type)


def _differ(tensors: Sequence[Tensor]) -> bool:
    return len({tensor.dtype for tensor in tensors}) > 1 and all(map(_is_cast, tensors))


def _widened(tensors: Sequence[Tensor]) -> Sequence[Tensor]:
    if not _differ(tensors):
        return tensors
    dtype = reduce(torch.promote_types, (tensor.dtype for tensor in tensors))
    return [tensor.to(dtype) for tensor in tensors]


class _Promotion:
    """Where one op's keys, thresholds and paired values stand among its arguments."""

    def __init__(self, name: str) -> None:
        self.op = getattr(torch.ops.selectops, name).default
        names = [argument.name for argument in self.op._schema.arguments]
        self.thresholds = [at for at, each in enumerate(names) if each in _THRESHOLDS]
        self.keys = [at for at, each in enumerate(names) if each in _KEYS + _THRESHOLDS]
        self.b_values = names.index("b_values") if "b_values" in names else None

    def __call__(self, values: Sequence[Any], dims: Sequence[Any] = ()) -> tuple[Any, ...]:
        """`dims` are vmap's, if it is the caller."""
        arguments = list(values)
        for at in self.thresholds:  # as in `torch.lt`, a 0-dim one takes the dtype of the input
            is_scalar = values[at].dim() == (1 if dims and dims[at] is not None else 0)
            if is_scalar and _differ([values[0], values[at]]):
                arguments[at] = values[at].to(values[0].dtype)
        for at, keys in zip(self.keys, _widened([arguments[at] for at in self.keys]), strict=True):
            arguments[at] = keys
        if self.b_values is not None:
            sides = slice(self.b_values - 1, self.b_values + 1)
            of_a, of_b = values[sides]
            if len(of_a) == len(of_b):  # or else the op raises
                pairs = [_widened(pair) for pair in zip(of_a, of_b, strict=True)]
                arguments[sides] = [a for a, _ in pairs], [b for _, b in pairs]
        return tuple(arguments)


def _kernel(promotion: _Promotion, *values: Any) -> Any:
    arguments = promotion(values)
    with torch._C._ExcludeDispatchKeyGuard(_AUTOCAST):
        return promotion.op(*arguments)


PROMOTIONS: dict[str, Callable[[Sequence[Any], Sequence[Any]], tuple[Any, ...]]] = {}

for _name in FAKES:
    _promotion = _Promotion(_name)
    if len(_promotion.keys) > 1:
        PROMOTIONS[_name] = _promotion
        register_autocast(_name, partial(_kernel, _promotion))
