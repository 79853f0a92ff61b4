"""Runs clang-tidy on the host C++ with the build's flags."""

import argparse
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from build_support import cuda, flags
from build_support.libraries import sources


def cuda_flags() -> list[str] | None:
    """None without the toolkit's headers."""
    nvcc = cuda.find_nvcc()
    include = None if nvcc is None else nvcc.resolve().parent.parent / "include"
    if include is None or not (include / "cuda_runtime_api.h").exists():
        return None
    return ["-isystem", str(include), *flags.for_cuda_ops([])]


def main(program: str) -> int:
    # torch comes last, because it bundles a pybind11 of its own.
    options = [*flags.COMMON, *flags.WARNINGS, *flags.for_python(), *flags.for_torch()]
    files = sources("**/*.cpp")
    if (more := cuda_flags()) is not None:
        options += more
    else:
        print("clang-tidy: no CUDA headers, so the files that need them are skipped")
        files = [file for file in files if "cuda" not in file.parts]

    def is_clean(file: Path) -> bool:
        command = [program, "--quiet", str(file), "--", *options]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout, result.stderr, sep="", end="", flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = sum(pool.map(is_clean, files))
    print(f"clang-tidy: {clean} of {len(files)} files are clean")
    return int(clean < len(files))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m build_support.tidy", description=__doc__)
    parser.add_argument("program", metavar="PROGRAM", help="clang-tidy's name or path")
    sys.exit(main(parser.parse_args().program))
