"""The build_ext command: builds the libraries and puts them in the package."""

import fcntl
import filecmp
import os
import shutil
import sys
import sysconfig
from pathlib import Path

from setuptools.command.build_ext import build_ext

from build_support import cuda
from build_support.libraries import CPU_LIBRARY, CUDA_LIBRARY, build_directory, declare_libraries
from build_support.ninja_file import NinjaFile

PACKAGE = "torch_selectops"


def install(library: Path, directory: Path) -> None:
    """Replaces by renaming, so that a process that has the old library loaded keeps running."""
    target = directory / library.name
    if target.exists() and filecmp.cmp(library, target, shallow=False):
        return
    directory.mkdir(parents=True, exist_ok=True)
    temporary = directory / f"{library.name}.{os.getpid()}.tmp"
    shutil.copy(library, temporary)
    temporary.replace(target)


def announce_toolkit(toolkit: cuda.Toolkit | None) -> None:
    if toolkit is not None:
        message = f"building CUDA kernels for {', '.join(toolkit.targets)} with {toolkit.nvcc}"
    elif cuda.cpu_only_requested():
        message = "building for the CPU only, as SELECTOPS_CPU_ONLY asks"
    else:
        message = "NO nvcc FOUND, so building for the CPU only; set CUDA_HOME to add CUDA"
    print(f"{PACKAGE}: {message}", file=sys.stderr, flush=True)


class BuildLibraries(build_ext):
    def run(self) -> None:
        toolkit = cuda.find_toolkit()
        announce_toolkit(toolkit)
        staged = Path(self.build_lib, PACKAGE)
        if toolkit is None and not self.inplace:
            (staged / CUDA_LIBRARY).unlink(missing_ok=True)  # or the wheel would ship an old one

        directory = build_directory(cuda=toolkit is not None)
        if self.force:
            shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True, exist_ok=True)
        with (directory / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            ninja = NinjaFile(directory)
            libraries = declare_libraries(ninja, self._module_name(), toolkit)
            ninja.run()
            for library in libraries:
                install(library, Path(PACKAGE) if self.inplace else staged)

    def get_outputs(self) -> list[str]:
        return [str(Path(self.build_lib, PACKAGE, name)) for name in self._library_names()]

    def get_output_mapping(self) -> dict[str, str]:
        if not self.inplace:
            return {}
        return {output: str(Path(PACKAGE, Path(output).name)) for output in self.get_outputs()}

    def _module_name(self) -> str:
        return f"_native{sysconfig.get_config_var('EXT_SUFFIX')}"

    def _library_names(self) -> list[str]:
        return [self._module_name(), CPU_LIBRARY, *([CUDA_LIBRARY] if cuda.find_toolkit() else [])]
