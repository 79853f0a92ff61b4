"""The compiler flags, shared by the build and by clang-tidy."""

import importlib.metadata
import importlib.util
import os
import shlex
import sys
import sysconfig
from pathlib import Path

# The oldest torch in which the libraries load, whichever torch they are built against.
TORCH_ABI = (2, 10)

COMMON = ["-std=c++17", "-O3", "-DNDEBUG", "-Icsrc"]
HOST = ["-fPIC", "-fvisibility=hidden", "-fvisibility-inlines-hidden"]
WARNINGS = ["-Wall", "-Wextra"]


def from_environment(name: str, default: str = "") -> list[str]:
    return shlex.split(os.environ.get(name) or default)


def package_directory(name: str) -> Path:
    """Finds a package without importing it, which for torch takes seconds."""
    spec = importlib.util.find_spec(name)
    if spec is None or spec.origin is None:
        raise SystemExit(f"The build needs {name}: run `{sys.executable} -m pip install {name}`")
    return Path(spec.origin).parent


def string_macro(name: str, value: str) -> str:
    return f'-D{name}="{value}"'


def for_torch() -> list[str]:
    include = package_directory("torch") / "include"
    version = importlib.metadata.version("torch")
    if tuple(int(part) for part in version.split(".")[:2]) < TORCH_ABI:
        raise SystemExit("torch is {}, but must be {}.{} or later".format(version, *TORCH_ABI))
    target = TORCH_ABI[0] << 56 | TORCH_ABI[1] << 48
    return ["-isystem", str(include), f"-DTORCH_TARGET_VERSION={target:#018x}ULL"]


def for_python() -> list[str]:
    return [
        *("-isystem", str(package_directory("pybind11") / "include")),
        *("-isystem", sysconfig.get_path("include")),
        string_macro("SELECTOPS_TORCH_HEADERS", importlib.metadata.version("torch")),
        string_macro("SELECTOPS_TORCH_ABI", "{}.{}".format(*TORCH_ABI)),
    ]


def for_cuda_ops(targets: list[str]) -> list[str]:
    return ["-DUSE_CUDA", string_macro("SELECTOPS_CUDA_ARCHITECTURES", " ".join(targets))]
