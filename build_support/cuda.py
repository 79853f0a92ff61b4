"""Finds nvcc and decides which GPU architectures it compiles for."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

DEFAULT_ARCH_LIST = "8.0;9.0+PTX"

NAMED_ARCH_LISTS = {
    "Turing": "7.5+PTX",
    "Ampere": "8.0;8.6+PTX",
    "Ada": "8.9+PTX",
    "Hopper": "9.0+PTX",
    "Blackwell": "10.0;12.0+PTX",
}


@dataclass(frozen=True)
class Toolkit:
    nvcc: Path
    targets: list[str]  # such as sm_90 for machine code and compute_90 for PTX

    def target_flags(self) -> list[str]:
        return [
            f"-gencode=arch=compute_{target.partition('_')[2]},code={target}"
            for target in self.targets
        ]

    def library_flags(self) -> list[str]:
        """nvcc looks in lib64, but the toolkit's Python packages have lib."""
        directory = self.nvcc.resolve().parent.parent / "lib"
        return [f"-L{directory}"] if (directory / "libcudart_static.a").exists() else []


def cpu_only_requested() -> bool:
    return os.environ.get("SELECTOPS_CPU_ONLY", "").lower() not in ("", "0", "false", "no", "off")


def find_nvcc() -> Path | None:
    homes = [os.environ.get(name) for name in ("CUDA_HOME", "CUDA_PATH")]
    candidates = [Path(home, "bin", "nvcc") for home in homes if home]
    if on_path := shutil.which("nvcc"):
        candidates.append(Path(on_path))
    candidates.append(Path("/usr/local/cuda/bin/nvcc"))
    for directory in sys.path:
        candidates += sorted(Path(directory).glob("nvidia/cu*/bin/nvcc"), reverse=True)
    return next((path.absolute() for path in candidates if os.access(path, os.X_OK)), None)


def find_toolkit() -> Toolkit | None:
    """None for a CPU-only build."""
    nvcc = None if cpu_only_requested() else find_nvcc()
    if nvcc is None:
        return None
    requested = os.environ.get("TORCH_CUDA_ARCH_LIST", "").strip()
    if requested in ("", "native"):
        requested = local_arch_list() or DEFAULT_ARCH_LIST
    return Toolkit(nvcc, parse_arch_list(requested))


def local_arch_list() -> str:
    """The compute capabilities of this machine's GPUs, if it has any."""
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    try:
        reply = subprocess.run(query, capture_output=True, text=True, check=True, timeout=60)
    except (OSError, subprocess.SubprocessError):
        return ""
    return ";".join(re.findall(r"^\d+\.\d$", reply.stdout, re.MULTILINE))


def parse_arch_list(text: str) -> list[str]:
    """Turns torch's notation, such as "8.0;9.0+PTX", into nvcc's targets."""
    targets = []
    for entry in re.findall(r"[^;,\s]+", text):
        if entry in NAMED_ARCH_LISTS:
            targets += parse_arch_list(NAMED_ARCH_LISTS[entry])
            continue
        match = re.fullmatch(r"(\d+)\.(\d[af]?)(\+PTX)?", entry)
        if match is None:
            raise SystemExit(
                f"TORCH_CUDA_ARCH_LIST has the entry {entry!r}, but each must be like 9.0, 9.0a "
                f"or 9.0+PTX, or one of {', '.join(NAMED_ARCH_LISTS)}"
            )
        major, minor, ptx = match.groups()
        targets.append(f"sm_{major}{minor}")
        if ptx:
            targets.append(f"compute_{major}{minor}")
    return list(dict.fromkeys(targets))
