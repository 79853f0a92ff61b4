"""Builds the native libraries. The package's metadata is in pyproject.toml.

Environment variables:
    SELECTOPS_CPU_ONLY=1   leave out the CUDA kernels, which are otherwise built if nvcc is found
    CUDA_HOME              the CUDA Toolkit to use, ahead of the nvcc on PATH
    TORCH_CUDA_ARCH_LIST   such as "8.0;9.0+PTX"; the default is this machine's GPUs, or that
    SELECTOPS_NVCC_FLAGS   more flags for nvcc, such as -lineinfo
    MAX_JOBS               how many compilers run at once
    CXX, CXXFLAGS, LDFLAGS the host compiler, and more flags for it
"""

import sys
from pathlib import Path

from setuptools import Extension, setup

# A build front end does not put the project on the path.
sys.path.insert(0, str(Path(__file__).resolve().parent))

from build_support.command import BuildLibraries

setup(
    ext_modules=[Extension("torch_selectops._native", sources=[])],
    cmdclass={"build_ext": BuildLibraries},
)
