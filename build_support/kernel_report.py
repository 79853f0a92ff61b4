"""What the last CUDA build made, file by file, and whether it is within budget. Needs no GPU.

Registers, static shared memory and argument bytes are the largest of a file's kernels; spills are
the sum of their stores and loads. Argument bytes need an architecture before sm_90 in the build.
A size is that of all the libraries, less the code for other architectures. Seconds are those of
each file's last compilation, for all architectures together.
"""

import argparse
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from build_support import kernel_facts
from build_support.kernel_facts import Kernel
from build_support.libraries import CUDA_LIBRARY, build_directory
from build_support.ninja_file import REMARKS_SUFFIX, declared_outputs

# For each architecture.
MOST_KERNELS = 500
MOST_BYTES = 30_000_000

_COLUMNS = ("kernels", "registers", "spill B", "stack B", "shared B", "argument B")


@dataclass(frozen=True)
class Build:
    kernels: Mapping[str, Sequence[Kernel]]  # by source file
    seconds: Mapping[str, float]  # by source file or library
    library_bytes: Mapping[str, int]
    code_bytes: Mapping[int, int]  # by compute capability

    def architectures(self) -> list[str]:
        found = {kernel.architecture for kernels in self.kernels.values() for kernel in kernels}
        return sorted(found, key=kernel_facts.capability)

    def kernels_for(self, architecture: str) -> dict[str, list[Kernel]]:
        return {
            source: [kernel for kernel in kernels if kernel.architecture == architecture]
            for source, kernels in self.kernels.items()
        }

    def bytes_for(self, architecture: str) -> int:
        own = kernel_facts.capability(architecture)
        others = sum(size for capability, size in self.code_bytes.items() if capability != own)
        return sum(self.library_bytes.values()) - others


def read_build(directory: Path) -> Build:
    # Only what ninja would build today: the folder also keeps the objects of deleted sources.
    outputs = declared_outputs(directory) if (directory / CUDA_LIBRARY).exists() else []
    if not outputs or not all(output.exists() for output in outputs):
        raise SystemExit(f"{directory} has no finished CUDA build: run `make build` with nvcc")

    def name(output: Path) -> str:
        return str(output.relative_to(directory)).removesuffix(REMARKS_SUFFIX).removesuffix(".o")

    seconds = kernel_facts.build_seconds(directory)
    return Build(
        {
            name(output): kernel_facts.parse_kernels(output.read_text())
            for output in outputs
            if output.suffix == REMARKS_SUFFIX
        },
        {name(output): seconds.get(output, 0.0) for output in outputs},
        {name(output): output.stat().st_size for output in outputs if output.suffix == ".so"},
        kernel_facts.device_code_bytes(directory / CUDA_LIBRARY),
    )


def excesses(build: Build) -> list[str]:
    found = [] if build.architectures() else ["no kernel was found, so none could be counted"]
    for architecture in build.architectures():
        count = sum(map(len, build.kernels_for(architecture).values()))
        if count > MOST_KERNELS:
            found.append(f"{architecture} has {count} kernels; the budget is {MOST_KERNELS}")
        if (size := build.bytes_for(architecture)) > MOST_BYTES:
            found.append(f"{architecture} takes {_mb(size)}; the budget is {_mb(MOST_BYTES)}")
    return found


def print_report(build: Build, each_kernel: bool) -> None:
    width = max(map(len, build.kernels), default=0)

    def print_line(label: str, cells: Sequence[object], last: str) -> None:
        print(f"{label:{width}}{''.join(f'{cell!s:>11}' for cell in cells)}  {last}".rstrip())

    for architecture in build.architectures():
        print_line(architecture, _COLUMNS, "seconds")
        by_source = build.kernels_for(architecture)
        for source, kernels in by_source.items():
            print_line(source, _figures(kernels), f"{build.seconds[source]:7.1f}")
            if each_kernel:
                for kernel, name in zip(kernels, _demangled(kernels), strict=True):
                    print_line("", _figures([kernel]), name)
        everything = [kernel for kernels in by_source.values() for kernel in kernels]
        print_line("all", _figures(everything), "")
        size = f"{_mb(build.bytes_for(architecture))} of {_mb(MOST_BYTES)}"
        print(f"{architecture}: {len(everything)} of {MOST_KERNELS} kernels, {size}\n")
    print(", ".join(f"{name} {_mb(size)}" for name, size in build.library_bytes.items()))
    on_device = sum(build.seconds[source] for source in build.kernels)
    print(f"{sum(build.seconds.values()):.0f} s summed over jobs, {on_device:.0f} s of it kernels")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m build_support.kernel_report", description=__doc__
    )
    parser.add_argument("--each", action="store_true", help="also a line for each kernel")
    args = parser.parse_args(argv)
    build = read_build(build_directory(cuda=True))
    print_report(build, args.each)
    for excess in (found := excesses(build)):
        print(f"OVER BUDGET: {excess}", file=sys.stderr)
    return int(bool(found))


def _figures(kernels: Sequence[Kernel]) -> list[object]:
    arguments = [kernel.argument_bytes for kernel in kernels if kernel.argument_bytes is not None]
    return [
        len(kernels),
        max((kernel.registers for kernel in kernels), default=0),
        sum(kernel.spill_bytes for kernel in kernels),
        max((kernel.stack_bytes for kernel in kernels), default=0),
        max((kernel.shared_bytes for kernel in kernels), default=0),
        max(arguments, default="-"),
    ]


def _demangled(kernels: Sequence[Kernel]) -> list[str]:
    names = [kernel.name for kernel in kernels]
    try:
        reply = subprocess.check_output(["c++filt", "-p"], input="\n".join(names), text=True)
    except (OSError, subprocess.CalledProcessError):
        return names
    return reply.replace("(anonymous namespace)::", "").splitlines()


def _mb(size: int) -> str:
    return f"{size / 1e6:.1f} MB"


if __name__ == "__main__":
    sys.exit(main())
