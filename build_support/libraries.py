"""What goes into each of the three shared libraries.

None has an rpath, and none depends on another: torch's libraries are already loaded by the time
that ours are, so a built tree can be moved.
"""

import os
import sys
from pathlib import Path

from build_support import flags
from build_support.cuda import Toolkit
from build_support.ninja_file import NinjaFile

CPU_LIBRARY = "libselectops.so"
CUDA_LIBRARY = "libselectops_cuda.so"


def build_directory(cuda: bool) -> Path:
    """Not setuptools' build_temp, which pip makes anew for each editable install."""
    return Path("build", f"{'cuda' if cuda else 'cpu'}-{sys.implementation.cache_tag}")


def sources(*patterns: str) -> list[Path]:
    return [path for pattern in patterns for path in sorted(Path("csrc").glob(pattern))]


def _nvcc(toolkit: Toolkit) -> list[str]:
    """nvcc, with the host compiler of the rest of the build when CXX names just one program."""
    cxx = flags.from_environment("CXX")
    choose_host = len(cxx) == 1 and "NVCC_CCBIN" not in os.environ
    return [str(toolkit.nvcc), *(["-ccbin", cxx[0]] if choose_host else [])]


def _link_cuda(ninja: NinjaFile, toolkit: Toolkit, objects: list[Path]) -> Path:
    # Through libtorch the library reaches libtorch_cuda, even if it was built without one at hand.
    torch_libraries = flags.package_directory("torch") / "lib"
    linker = ["--no-as-needed", "-ltorch", "-ltorch_cpu", "--exclude-libs=ALL"]
    if (torch_libraries / "libtorch_cuda.so").exists():
        linker += ["-ltorch_cuda", "--no-undefined"]
    return ninja.link(
        CUDA_LIBRARY,
        [*_nvcc(toolkit), "-shared", "-cudart=static", "--no-device-link"],
        objects,
        [*toolkit.library_flags(), f"-L{torch_libraries}", f"-Xlinker={','.join(linker)}"],
    )


def compile_cuda(ninja: NinjaFile, toolkit: Toolkit) -> list[Path]:
    nvcc = [*_nvcc(toolkit), *flags.COMMON, f"-Xcompiler={','.join(flags.HOST)}"]
    device = [
        *toolkit.target_flags(),
        "--expt-relaxed-constexpr",
        *flags.from_environment("SELECTOPS_NVCC_FLAGS"),
    ]
    ops = [*flags.for_torch(), *flags.for_cuda_ops(toolkit.targets)]
    return [
        *ninja.compile([*nvcc, *device], sources("cuda/**/*.cu")),
        *ninja.compile(nvcc, sources("cuda/**/*.cpp")),
        *ninja.compile([*nvcc, *ops], sources("ops/cuda/*.cpp")),
    ]


def declare_libraries(ninja: NinjaFile, module_name: str, toolkit: Toolkit | None) -> list[Path]:
    """Adds every library to `ninja`, and returns where they will be."""
    cxx = flags.from_environment("CXX", "c++")
    host = [*cxx, *flags.COMMON, *flags.HOST, *flags.WARNINGS, *flags.from_environment("CXXFLAGS")]
    host_with_torch = [*host, *flags.for_torch()]
    link = [*cxx, "-shared", *flags.from_environment("LDFLAGS")]

    checks = ninja.compile(host, sources("core/*.cpp", "ops/checks/*.cpp"))
    tensors = ninja.compile(host_with_torch, sources("ops/*.cpp"))
    cpu_sources = sources("cpu/**/*.cpp")
    cpu_planners = ninja.compile(host, [path for path in cpu_sources if path.stem == "plan"])
    cpu_kernels = ninja.compile(host, [path for path in cpu_sources if path.stem != "plan"])
    cpu_ops = ninja.compile(host_with_torch, sources("ops/schemas/*.cpp", "ops/cpu/*.cpp"))
    bindings = ninja.compile([*host, *flags.for_python()], sources("python/*.cpp"))

    torch_cpu = [f"-L{flags.package_directory('torch') / 'lib'}", "-ltorch_cpu"]
    cpu_objects = [*cpu_ops, *tensors, *checks, *cpu_planners, *cpu_kernels]
    libraries = [
        ninja.link(CPU_LIBRARY, link, cpu_objects, torch_cpu),
        ninja.link(module_name, link, [*bindings, *checks, *cpu_planners], []),
    ]
    if toolkit is not None:
        cuda_objects = [*compile_cuda(ninja, toolkit), *tensors, *checks]
        libraries.append(_link_cuda(ninja, toolkit, cuda_objects))
    return libraries
