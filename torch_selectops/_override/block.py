"""Runs torch's own top-k and arg-reductions on these kernels, inside a `with` block.

A torch function mode is the one hook that is private to a thread, sees functions that were imported
by name, and is traced and guarded by `torch.compile`. Patching torch's attributes or replacing its
kernels would spare other ops the mode's microsecond, but compiled code would not notice either.
"""

import warnings
from typing import Any

import torch
from torch.compiler import is_dynamo_compiling
from torch.overrides import TorchFunctionMode, _get_current_function_mode_stack

from torch_selectops._override.deferral import call_after_each_run
from torch_selectops._override.routes import NAMES_BY_ID, covered_name, take


class override:
    """A context manager that runs torch's own selection functions on these kernels.

    It covers ``torch.topk``, ``argmax``, ``argmin``, ``max(dim)``, ``min(dim)`` and their Tensor
    methods, on this thread, in eager and compiled code. Results have torch's types and gradients,
    and ties go to the lower position. Every other call goes to torch unchanged, as does one with
    ``out=``, an invalid argument, a tensor subclass, or a dtype, layout or device that either
    library lacks. So does one in an activation checkpoint or an ``autograd.Function``, unless the
    block is inside that too.

    Attributes:
        calls: How many calls were taken inside the block, those of nested blocks included.

    Example:
        >>> with override() as block:
        ...     indices = torch.tensor([1.0, 7.0, 3.0, 7.0]).topk(3).indices
        >>> indices, block.calls
        (tensor([1, 3, 2]), 1)
    """

    def __init__(self) -> None:
        self.calls = 0
        self._is_made_in_graph = is_dynamo_compiling()
        self._mode = _Mode(self)

    def __enter__(self) -> "override":
        self._mode.checkpoints.append(_checkpoint())
        torch._C._push_on_torch_function_stack(self._mode)
        return self

    def __exit__(self, *exception: object) -> None:
        torch._C._pop_torch_function_stack()
        self._mode.checkpoints.pop()


class _Mode(TorchFunctionMode):
    """Apart from the block, because in compiled code `with mode as name` binds None."""

    def __init__(self, block: override) -> None:
        super().__init__()
        self.block = block
        self.checkpoints: list[object] = []  # around each entry into the block

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        name = covered_name(func) if is_dynamo_compiling() else NAMES_BY_ID.get(id(func))
        if name is not None and not self.is_recomputed_without_it():
            result = take(name, args, kwargs)
            if result is not None:
                self._count()
                return result
        return func(*args, **kwargs) if kwargs else func(*args)

    def is_recomputed_without_it(self) -> bool:
        """A checkpoint that began inside the block runs again in the backward pass, outside it.

        Both runs must save the same tensors and break ties alike, so both are left to torch.
        """
        checkpoint = _checkpoint()
        return checkpoint is not None and checkpoint is not self.checkpoints[-1]

    def _count(self) -> None:
        modes = [self]  # a mode is off the stack while it runs
        if torch._C._len_torch_function_stack() > 0:
            for mode in _get_current_function_mode_stack():
                if isinstance(mode, _Mode) and all(mode is not other for other in modes):
                    modes.append(mode)
        for mode in modes:
            if is_dynamo_compiling() and not mode.block._is_made_in_graph:
                # A graph that read this count would be compiled anew for every value of it.
                call_after_each_run(_count_and_check if mode is self else _add_one, mode)
            else:
                mode.block.calls += 1


def _checkpoint() -> object:
    """A token for the activation checkpoint that may be running, in either of its runs, or None."""
    if is_dynamo_compiling():
        return None
    hooks = torch._C._autograd._top_saved_tensors_default_hooks(False)
    if hooks is not None and getattr(hooks[0], "__module__", None) == "torch.utils.checkpoint":
        return hooks[0]
    # A reentrant one is an autograd.Function, whose `forward` runs without forward-mode gradients.
    is_in_forward = not (torch._C._is_fwd_grad_enabled() or torch.is_inference_mode_enabled())
    return True if is_in_forward or torch._C._current_graph_task_id() != -1 else None


def _add_one(mode: _Mode) -> None:
    mode.block.calls += 1


def _count_and_check(mode: _Mode) -> None:
    """Compiled code cannot see a checkpoint around it, so it has taken the call regardless."""
    mode.block.calls += 1
    if mode.checkpoints and mode.is_recomputed_without_it():
        warnings.warn(
            "torch_selectops.override() took a call in compiled code that an activation checkpoint "
            "may run again outside the block, where ties break differently and so misplace "
            "gradients. Enter the block inside the checkpointed function.",
            RuntimeWarning,
            stacklevel=2,
        )
