"""Runs the stress suite on a GPU: `python tests/stress.py [PART ...]`.

A part is a selection of tests, dealt out to several pytest processes. Other options, such as -x,
go to pytest.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import NamedTuple

import pytest
import torch

ROOT = Path(__file__).resolve().parent.parent
SECONDS_BEFORE_HANG = 150  # for one test


class Part(NamedTuple):
    files: str  # a pattern under tests/
    processes: int
    keywords: str = "cuda"
    sanitizer: tuple[str, ...] = ()


def sanitized(tool: str, processes: int) -> Part:
    # With the filter, initcheck would not see torch's own kernels write the inputs.
    only_ours = () if tool == "initcheck" else ("--kernel-name", "kns=selectops")
    command = ("compute-sanitizer", "--tool", tool, *only_ours, "--error-exitcode", "1")
    return Part("test_stress_sanitized.py", processes, sanitizer=(*command, "--print-limit", "20"))


# They start in this order. The sanitizers come last, as they slow every process on the card.
PARTS = {
    "huge": Part("test_*huge.py", 1),
    "random": Part("test_stress_random.py", 6),
    "streams": Part("test_stress_soak.py", 3),
    "graphs": Part("test_streams.py", 4, "cuda and replays"),
    "memory": Part("test_*memory.py", 2),
    "racecheck": sanitized("racecheck", 6),
    "memcheck": sanitized("memcheck", 3),
    "initcheck": sanitized("initcheck", 3),
    "synccheck": sanitized("synccheck", 3),
}


def run_shard(part: Part, shard: int, keywords: str, extra: list[str]) -> tuple[bool, str]:
    """Whether its tests passed, and what it printed."""
    files = sorted(map(str, (ROOT / "tests").glob(part.files)))
    selection = f"({part.keywords}) and ({keywords})" if keywords else part.keywords
    command = [
        *(*part.sanitizer, sys.executable, "-m", "pytest", *files, "-k", selection),
        *("--stress", f"--shard={shard}/{part.processes}", "-q", "-rfEs", "--tb=short"),
        *("-p", "no:cacheprovider", "-o", f"faulthandler_timeout={SECONDS_BEFORE_HANG}"),
        *("-o", "faulthandler_exit_on_timeout=true", *extra),
    ]
    environment = dict(os.environ, OMP_NUM_THREADS="1")
    environment.pop("PYTORCH_NO_CUDA_MEMORY_CACHING", None)
    if part.sanitizer:  # Without the cache, it sees the true bounds of every tensor.
        environment["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"
    done = subprocess.run(
        command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    output = done.stdout.decode(errors="replace").strip()
    is_left_empty = bool(keywords) and done.returncode == pytest.ExitCode.NO_TESTS_COLLECTED
    return done.returncode == 0 or is_left_empty, output


def summary(output: str) -> str:
    """Pytest's last line, its reasons for skipping, and the sanitizer's verdict."""
    lines = output.splitlines()
    marks = (" deselected", " passed", "SKIPPED", " SUMMARY: ")
    return "; ".join(line.strip("= ") for line in lines if any(mark in line for mark in marks))


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count(), help="processes at once")
    parser.add_argument(
        "-k", default="", metavar="KEYWORDS", help="narrows each part, as in pytest"
    )
    options, extra = parser.parse_known_args()
    options.parts = options.parts or list(PARTS)
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"{', '.join(sorted(unknown))} is not among {', '.join(PARTS)}")
    if not torch.cuda.is_available():
        parser.error("there is no CUDA device")
    is_sanitized = any(PARTS[name].sanitizer for name in options.parts)
    if is_sanitized and not shutil.which("compute-sanitizer"):
        parser.error("compute-sanitizer is not on PATH; name the parts that do without it")
    return options, extra


def main() -> int:
    options, extra = parse_arguments()
    start, failed = time.monotonic(), set()
    with ThreadPoolExecutor(options.jobs) as pool:
        shards = {
            pool.submit(run_shard, part, shard, options.k, extra): (name, shard)
            for name, part in PARTS.items()
            if name in options.parts
            for shard in range(1, part.processes + 1)
        }
        try:
            for future in as_completed(shards):
                (name, shard), (passed, output) = shards[future], future.result()
                title = (
                    f"[{time.monotonic() - start:3.0f} s] {name} {shard}/{PARTS[name].processes}"
                )
                print(
                    f"{title}: {summary(output)}" if passed else f"{title} FAILED\n{output}",
                    flush=True,
                )
                failed.update([] if passed else [name])
        finally:
            pool.shutdown(cancel_futures=True)
    print(
        f"failed: {', '.join(sorted(failed))}" if failed else f"passed: {', '.join(options.parts)}"
    )
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
