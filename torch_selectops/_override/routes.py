"""Which of torch's calls `override` takes, and the function that serves each."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._subclasses import FakeTensor

from torch_selectops import _reductions, _topk
from torch_selectops._library import cuda_library

# Those that torch accepts too, so that code which runs inside the block also runs outside it.
_NUMBERS = (
    *(torch.float32, torch.bfloat16, torch.float16, torch.float64),
    *(torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8),
)
_PLAIN_TYPES = (Tensor, torch.nn.Parameter, FakeTensor)  # torch.export runs on the last
_NUMPY_NAMES = {"axis": "dim", "keepdims": "keepdim", "a": "input", "x": "input", "x1": "input"}
_HAS_CUDA_KERNELS = cuda_library is not None
_HAS_NAMED_TENSORS = hasattr(Tensor, "has_names")


def _is_served(input: Any, takes_bool: bool = False) -> bool:
    return (
        type(input) in _PLAIN_TYPES
        and (input.dtype in _NUMBERS or (takes_bool and input.dtype == torch.bool))
        and (input.is_cpu or (_HAS_CUDA_KERNELS and input.is_cuda))
        and input.layout == torch.strided
        and not input.is_nested
        and (torch.compiler.is_dynamo_compiling() or not (_HAS_NAMED_TENSORS and input.has_names()))
    )


def _is_integer(value: Any) -> bool:
    return isinstance(value, (int, torch.SymInt, Integral))


def _is_dim(dim: Any, input: Tensor) -> bool:
    dims = max(input.dim(), 1)
    return _is_integer(dim) and bool(-dims <= dim < dims)


def _length(input: Tensor, dim: int | None) -> int:
    return input.numel() if dim is None or input.dim() == 0 else input.size(dim)


def _may_hold(condition: Any) -> bool:
    """A condition on sizes. One that only a recorded program can decide is left to its op."""
    if not torch.compiler.is_dynamo_compiling() and type(condition) is bool:
        return condition
    if torch.compiler.is_dynamo_compiling() or isinstance(condition, torch.SymBool):
        from torch.fx.experimental.symbolic_shapes import guard_or_true  # slow to import

        return bool(guard_or_true(condition))
    return (isinstance(condition, Tensor) and torch.jit.is_tracing()) or bool(condition)


def _take_topk(input: Any, k: Any, dim: Any = -1, largest: Any = True, sorted: Any = True) -> Any:
    if not (_is_served(input) and _is_dim(dim, input)):
        return None
    if isinstance(k, Tensor) and not (torch.jit.is_tracing() or torch.compiler.is_compiling()):
        k = k.item()
    if not (_is_integer(k) or torch.jit.is_tracing()):
        return None
    if not (_may_hold(k >= 0) and _may_hold(k <= _length(input, dim))):
        return None
    values, indices = _topk.topk(input, k, dim, largest, sorted)
    return torch.return_types.topk((values, indices))


def _extreme_taker(function: Callable[..., Any], result: Any = None) -> Callable[..., Any]:
    """`result` is torch's tuple for `max` or `min`, which take bools and need a dim."""
    has_values = result is not None

    def taker(input: Any, dim: Any = None, keepdim: Any = False) -> Any:
        if not _is_served(input, takes_bool=has_values):
            return None
        has_dim = (dim is None and not has_values) or _is_dim(dim, input)
        if not (has_dim and _may_hold(_length(input, dim) > 0)):
            return None
        found = function(input, dim, keepdim)
        return result((found.values, found.indices)) if has_values else found

    return taker


class _Route(NamedTuple):
    take: Callable[..., Any]
    keywords: tuple[str, ...] = ("input", "dim", "keepdim")


_ROUTES = {
    "topk": _Route(_take_topk, ("input", "k", "dim", "largest", "sorted")),
    "max": _Route(_extreme_taker(_reductions.max, torch.return_types.max)),
    "min": _Route(_extreme_taker(_reductions.min, torch.return_types.min)),
    "argmax": _Route(_extreme_taker(_reductions.argmax)),
    "argmin": _Route(_extreme_taker(_reductions.argmin)),
}
_COVERED = {getattr(owner, name): name for name in _ROUTES for owner in (torch, Tensor)}
NAMES_BY_ID = {id(function): name for function, name in _COVERED.items()}


def covered_name(function: Any) -> str | None:
    """As `NAMES_BY_ID`, for Dynamo, which knows neither the id nor the hash of every callable."""
    for name in _ROUTES:
        if function is getattr(torch, name) or function is getattr(Tensor, name):
            return name
    return None


def take(name: str, args: Any, kwargs: dict[str, Any] | None) -> Any:
    """The result of torch's function of this name, or None if the call is left to torch.

    torch has matched the arguments to one of its signatures before a mode sees them.
    """
    route = _ROUTES[name]
    if not kwargs:
        return route.take(*args)
    named = {}
    for keyword, value in kwargs.items():
        keyword = _NUMPY_NAMES.get(keyword, keyword)
        if keyword in route.keywords:
            named[keyword] = value
        elif keyword != "out" or value is not None:
            return None
    return route.take(*args, **named)
