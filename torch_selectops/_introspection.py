"""What exists, what would run, and how it was built."""

import ctypes
import itertools
from typing import Any, TypedDict

import torch
from torch import Tensor

from torch_selectops._checks import fail, short_name
from torch_selectops._library import CPU_LIBRARY, CUDA_LIBRARY, cuda_library, native
from torch_selectops._version import __version__


class BuildInfo(TypedDict):
    """The result of :func:`build_info`."""

    version: str
    compiler: str  # the host compiler
    torch_headers: str  # the torch that it was built against
    torch_abi: str  # the oldest torch in which it loads
    cpu_level: str  # the instruction set that the CPU kernels use
    cpu_levels: list[str]  # those that this machine has, and SELECTOPS_CPU_LEVEL can name
    cuda: bool  # whether the CUDA kernels are loaded
    cuda_built: bool  # whether they exist: they load only under a CUDA build of torch
    cuda_version: str | None  # of the toolkit, when they are loaded
    cuda_architectures: list[str]  # sm_* for machine code, compute_* for PTX


def _cpu_levels() -> tuple[str, list[str]]:
    """Asks the library that has the kernels, which chose when it was loaded."""
    library = ctypes.CDLL(str(CPU_LIBRARY.resolve()))
    library.selectops_cpu_level_name.restype = ctypes.c_char_p
    names = itertools.takewhile(bool, map(library.selectops_cpu_level_name, itertools.count()))
    levels = [name.decode() for name in names]
    return levels[library.selectops_cpu_level()], levels


def build_info() -> BuildInfo:
    """Returns a dict that says how this copy was built, and which of its kernels are in use."""
    cpu_level, cpu_levels = _cpu_levels()
    cuda_version, architectures = None, []
    if cuda_library is not None:
        major, rest = divmod(cuda_library.selectops_cuda_version(), 1000)
        cuda_version = f"{major}.{rest // 10}"
        architectures = cuda_library.selectops_cuda_architectures().decode().split()
    host = native.build_info()
    return BuildInfo(
        version=__version__,
        compiler=host["compiler"],
        torch_headers=host["torch_headers"],
        torch_abi=host["torch_abi"],
        cpu_level=cpu_level,
        cpu_levels=cpu_levels,
        cuda=cuda_library is not None,
        cuda_built=CUDA_LIBRARY.exists(),
        cuda_version=cuda_version,
        cuda_architectures=architectures,
    )


def _planner(op: str, device: torch.device) -> str:
    if device.type not in ("cpu", "cuda", "meta"):
        fail(op, f"device is {device}, but must be a CPU, CUDA or meta device")
    return "cpu" if device.type == "cpu" else "cuda"


def algorithms(device: torch.device | str) -> list[str]:
    """Returns the names that ``algorithm=`` accepts on ``device``. It needs no GPU.

    The meta device gives the CUDA names, as it gives the CUDA plan in :func:`explain`.
    """
    return native.algorithms()[_planner("algorithms", torch.device(device))]


def _describe(tensor: Tensor) -> native.TensorSpec:
    strides = tensor.stride() if tensor.layout == torch.strided else [0] * tensor.dim()
    return native.TensorSpec(
        [int(size) for size in tensor.shape],
        [int(stride) for stride in strides],
        short_name(tensor.dtype),
        str(tensor.device),
        short_name(tensor.layout),
    )


def _device_limits(device: torch.device) -> native.DeviceLimits:
    limits = native.DeviceLimits()
    if device.type == "cuda" and torch.cuda.is_available():
        properties: Any = torch.cuda.get_device_properties(device)  # its stub is incomplete
        limits.multiprocessors = properties.multi_processor_count
        limits.shared_bytes_per_block = properties.shared_memory_per_block_optin
    return limits


def explain(
    x: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    lengths: Tensor | None = None,
    ids: Tensor | None = None,
    index_dtype: torch.dtype | None = None,
    algorithm: str | None = None,
) -> str:
    """Returns the plan that :func:`topk` would follow for the same arguments, and runs nothing.

    The plan is one line: the algorithm's name, a colon, then ``name=value`` pairs that end with
    ``scratch_bytes``. The name is ``none`` when the result is empty. A meta tensor, or a fake CUDA
    tensor on a machine with no GPU, gets the plan for an H100 SXM.

    Raises:
        IndexError, RuntimeError: As :func:`topk` would, for a forced algorithm too.
    """
    spec = native.TopkSpec(
        _describe(x),
        k,
        dim,
        largest,
        sorted,
        None if lengths is None else _describe(lengths),
        None if ids is None else _describe(ids),
        None if index_dtype is None else short_name(index_dtype),
        algorithm,
    )
    if _planner("explain", x.device) == "cpu":
        return native.explain_cpu(spec, torch.get_num_threads())
    return native.explain_cuda(spec, _device_limits(x.device))
