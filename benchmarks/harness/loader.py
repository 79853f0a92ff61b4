"""Reads one tensor from a user's .pt, .npy or .safetensors file. Nothing in a file is executed."""

import pickle
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import torch
from torch import Tensor

from benchmarks.harness.data import DTYPES, dtype_name
from benchmarks.harness.flags import UsageError

_NAMES_SHOWN = 12


def load_tensor(path: Path, name: str | None = None) -> Tensor:
    """`name` picks among several tensors. Nested ones have dotted names, such as `layers.0`."""
    if not path.is_file():
        raise UsageError(f"{path}: {'is not a file' if path.exists() else 'no such file'}")
    suffix = path.suffix.lower()
    if suffix not in _READERS:
        raise UsageError(f"{path}: the name must end in one of {', '.join(_READERS)}")
    if path.stat().st_size == 0:
        raise UsageError(f"{path}: the file is empty")
    try:
        tensors = dict(_named_tensors(_READERS[suffix](path), ""))
    except ImportError as error:
        raise UsageError(f"{path}: reading it needs `pip install {error.name}`") from error
    except Exception as error:  # each reader has its own, undocumented, ways to fail
        reason = str(error).partition("\n")[0] or "it is cut short"
        raise UsageError(f"{path}: not a readable {suffix} file: {reason}") from error
    return _checked(path, _chosen(path, tensors, name))


def _read_torch(path: Path) -> object:
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise ValueError("expected only tensors, lists and dicts, from torch.save") from error


def _read_numpy(path: Path) -> object:
    from numpy.lib.format import read_array

    with path.open("rb") as file:
        array = read_array(file, allow_pickle=False)
    if array.dtype.name not in DTYPES:
        raise ValueError(f"its dtype is {array.dtype}, not one of {', '.join(DTYPES)}")
    return torch.from_numpy(array.astype(array.dtype.newbyteorder("="), copy=False))


def _read_safetensors(path: Path) -> object:
    from safetensors.torch import load_file

    return load_file(path)


_READERS: dict[str, Callable[[Path], object]] = {
    ".pt": _read_torch,
    ".pth": _read_torch,
    ".npy": _read_numpy,
    ".safetensors": _read_safetensors,
}


def _named_tensors(content: object, name: str) -> Iterator[tuple[str, Tensor]]:
    if isinstance(content, Tensor):
        yield name, content
    elif isinstance(content, Mapping | list | tuple):
        for key, item in content.items() if isinstance(content, Mapping) else enumerate(content):
            yield from _named_tensors(item, f"{name}.{key}" if name else str(key))


def _chosen(path: Path, tensors: Mapping[str, Tensor], name: str | None) -> Tensor:
    if not tensors:
        raise UsageError(f"{path}: holds no tensor")
    if name is None and len(tensors) == 1:
        return next(iter(tensors.values()))
    if name is not None and name in tensors:
        return tensors[name]
    if "" in tensors:
        raise UsageError(f"{path}: holds one tensor without a name, so leave out --tensor")
    names = ", ".join(list(tensors)[:_NAMES_SHOWN]) + (", ..." * (len(tensors) > _NAMES_SHOWN))
    problem = f"holds {len(tensors)} tensors" if name is None else f"has no tensor {name!r}"
    raise UsageError(f"{path}: {problem}; give --tensor one of: {names}")


def _checked(path: Path, tensor: Tensor) -> Tensor:
    if tensor.layout != torch.strided or tensor.is_nested or tensor.is_meta:
        raise UsageError(f"{path}: the tensor is sparse, nested or meta; save a dense one")
    if tensor.dtype not in DTYPES.values():
        raise UsageError(
            f"{path}: its dtype is {dtype_name(tensor.dtype)}, not one of {', '.join(DTYPES)}"
        )
    if tensor.dim() == 0 or tensor.numel() == 0:
        raise UsageError(
            f"{path}: a tensor of shape {list(tensor.shape)} has no row to select from"
        )
    return tensor.detach()
