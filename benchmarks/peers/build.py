"""Compiles the adapters with nvcc, against headers that are installed, into a cache folder.

The folder can be moved to a machine that lacks the peers' packages. A library's name holds its
architecture, a digest of our source and flags, and the peer's version.
"""

import hashlib
import importlib.metadata
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from build_support import cuda

SOURCES = Path(__file__).with_name("adapters")
FLAGS = (
    *("-std=c++20", "-O3", "-DNDEBUG", "--expt-relaxed-constexpr", "--extended-lambda", "-shared"),
    *("-Xcompiler=-fPIC,-fvisibility=hidden", "-Xlinker=--strip-all,--exclude-libs=ALL"),
    "-Xlinker=-rpath,$ORIGIN",
)


class MissingPeerError(Exception):
    """Says what to install."""


@dataclass(frozen=True)
class Headers:
    version: str
    folders: Sequence[Path] = ()
    flags: Sequence[str] = ()
    libraries: Sequence[Path] = ()  # linked, and copied into the cache


@dataclass(frozen=True)
class Adapter:
    name: str
    source: str
    find_headers: Callable[[], Headers]

    def library(self, cache: Path, architecture: str) -> Path:
        """Where it is or will be. Without the peer's package, any version in the cache will do."""
        texts = [(SOURCES / name).read_text() for name in (self.source, "adapter.cuh")]
        digest = hashlib.sha256("\n".join([*texts, *FLAGS]).encode()).hexdigest()[:12]
        stem = f"{self.name}-{architecture}-{digest}-"
        try:
            library = cache / f"{stem}{self.find_headers().version}.so"
            if not library.exists():
                _nvcc()
        except MissingPeerError:
            if not (cached := sorted(cache.glob(f"{stem}*.so"))):
                raise
            return cached[-1]
        return library

    def build(self, cache: Path, architecture: str) -> Path:
        library = self.library(cache, architecture)
        if library.exists():
            return library
        headers, toolkit = self.find_headers(), cuda.Toolkit(_nvcc(), [architecture])
        cache.mkdir(parents=True, exist_ok=True)
        for needed in headers.libraries:
            shutil.copy(needed, cache)
        unfinished = library.with_name(f"{library.name}.{os.getpid()}.tmp")
        command = [
            *(str(toolkit.nvcc), *FLAGS, *toolkit.target_flags(), *toolkit.library_flags()),
            *(f"-I{folder}" for folder in headers.folders),
            *headers.flags,
            *(str(SOURCES / self.source), "-o", str(unfinished), f"-L{cache}"),
            *(f"-l{needed.stem.removeprefix('lib')}" for needed in headers.libraries),
        ]
        reply = subprocess.run(command, capture_output=True, text=True, check=False)
        if reply.returncode != 0:
            log = library.with_suffix(".log")
            log.write_text(reply.stdout + reply.stderr)
            raise RuntimeError(f"nvcc could not compile {self.source}; see {log}")
        return unfinished.replace(library)


def version_of(library: Path) -> str:
    return library.stem.rpartition("-")[2]


def toolkit_cccl() -> Headers:
    include = _nvcc().resolve().parent.parent / "include"
    return Headers(_cccl_version(include / "cccl" if (include / "cccl").exists() else include))


def newer_cccl() -> Headers:
    package = "nvidia-cuda-cccl"
    folder = _installed(package, "nvidia/cu13/include/cccl/cub/device/device_batched_topk.cuh")
    return Headers(_cccl_version(folder.parents[2]), [folder.parents[2]])


def raft() -> Headers:
    include = _installed("libraft-cu13", "libraft/include")
    rmm = _installed("librmm-cu13", "librmm")
    logger = _installed("rapids-logger", "rapids_logger")
    return Headers(
        importlib.metadata.version("libraft-cu13"),
        [include / "rapids", include, rmm / "include", logger / "include"],
        ["-DRAFT_SYSTEM_LITTLE_ENDIAN=1"],
        [rmm / "lib64/librmm.so", logger / "lib64/librapids_logger.so"],
    )


def _nvcc() -> Path:
    if (nvcc := cuda.find_nvcc()) is None:
        raise MissingPeerError("needs the CUDA Toolkit; set CUDA_HOME")
    return nvcc


def _installed(package: str, relative: str) -> Path:
    try:
        path = Path(str(importlib.metadata.distribution(package).locate_file(relative)))
    except importlib.metadata.PackageNotFoundError:
        raise MissingPeerError(f"pip install {package}") from None
    if not path.exists():
        raise MissingPeerError(f"pip install --upgrade {package}")
    return path


def _cccl_version(folder: Path) -> str:
    header = folder / "cuda/std/__cccl/version.h"
    match = re.search(r"define CCCL_VERSION (\d+)", header.read_text() if header.exists() else "")
    if match is None:
        raise MissingPeerError(f"{folder} has no CCCL")
    number = int(match[1])
    return f"{number // 10**6}.{number // 1000 % 1000}.{number % 1000}"
