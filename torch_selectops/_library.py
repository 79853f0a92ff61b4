"""Loads the shared libraries, which define ``torch.ops.selectops`` and register its kernels."""

import ctypes
import importlib
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import torch

CPU_LIBRARY = Path(__file__).with_name("libselectops.so")
CUDA_LIBRARY = Path(__file__).with_name("libselectops_cuda.so")

if TYPE_CHECKING:
    from torch_selectops import _native as native
else:
    try:
        native = importlib.import_module("torch_selectops._native")
    except ModuleNotFoundError as error:
        raise ImportError(
            f"torch_selectops in {CPU_LIBRARY.parent} is not built for this Python. Run "
            "`pip install -e .` in the source tree, or leave that tree to use an installed copy."
        ) from error

__all__ = [
    "CPU_LIBRARY",
    "CUDA_LIBRARY",
    "FAKES",
    "cuda_library",
    "expendable",
    "native",
    "register",
    "register_autocast",
    "register_vmap",
]


def _load_cuda_library() -> ctypes.CDLL | None:
    """It needs symbols that only a CUDA build of torch has."""
    if torch.version.cuda is None or not CUDA_LIBRARY.exists():
        return None
    try:
        torch.ops.load_library(str(CUDA_LIBRARY))
    except OSError as error:
        warnings.warn(
            f"torch_selectops could not load its CUDA kernels, so only CPU tensors will work: "
            f"{error.__cause__ or error}",
            RuntimeWarning,
            stacklevel=2,
        )
        return None
    library = ctypes.CDLL(str(CUDA_LIBRARY))
    library.selectops_cuda_architectures.restype = ctypes.c_char_p
    return library


torch.ops.load_library(str(CPU_LIBRARY))
cuda_library = _load_cuda_library()

_registrations = torch.library.Library("selectops", "IMPL")

FAKES: dict[str, Callable[..., object]] = {}


def register(name: str, fake: Callable[..., object]) -> None:
    """Gives an op its fake kernel, and makes autograd pass it by."""
    FAKES[name] = fake
    torch.library.register_fake(f"selectops::{name}", fake, lib=_registrations)
    _registrations.impl(name, torch.library.fallthrough_kernel, "Autograd")


def register_autocast(name: str, kernel: Callable[..., object]) -> None:
    for key in ("AutocastCPU", "AutocastCUDA"):
        _registrations.impl(name, kernel, key)


def register_vmap(name: str, rule: Callable[..., object]) -> None:
    torch.library.register_vmap(f"selectops::{name}", rule, lib=_registrations)


def expendable(tensors: list[torch.Tensor]) -> list[torch.Tensor]:
    """torch moves the tensors out of a TorchScript list when it passes one to a stable-ABI op."""
    if not torch.jit.is_scripting():
        return tensors
    copy: list[torch.Tensor] = []
    for tensor in tensors:  # two calls of `list` on one list could be optimised into one
        copy.append(tensor)
    return copy
