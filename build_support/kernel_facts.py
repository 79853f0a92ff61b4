"""Reads what a build left behind: ptxas's remarks, ninja's log and the CUDA library itself.

cuobjdump knows most of this, but not every install of the toolkit has it.
"""

import re
import struct
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

# Before sm_90, ptxas counts constant bank 0: this much for the driver, then the arguments.
_ARGUMENTS_OFFSET = 0x160

_FATBIN_START = struct.pack("<IHH", 0xBA55ED50, 1, 16)  # magic, version and header size
_FATBIN = struct.Struct("<8xQ")  # the size of its images
_IMAGE = struct.Struct("<4xIQ12xI")  # header size, code size and architecture


@dataclass(frozen=True)
class Kernel:
    name: str  # mangled
    architecture: str
    registers: int
    spill_bytes: int  # stores and loads
    stack_bytes: int
    shared_bytes: int  # static: a launch may ask for more
    argument_bytes: int | None  # known only from an architecture before sm_90


def parse_kernels(remarks: str) -> list[Kernel]:
    """The kernels in the output of `ptxas -v`, once for each architecture."""
    entries = re.findall(
        r"Compiling entry function '(\S+)' for '(\w+)'(.*?Used \d+ registers[^\n]*)",
        remarks,
        re.DOTALL,
    )
    arguments = {
        name: _number(r"bytes cmem\[0\]", text) - _ARGUMENTS_OFFSET
        for name, architecture, text in entries
        if "cmem[0]" in text and capability(architecture) < 90
    }
    return [
        Kernel(
            name,
            architecture,
            _number("registers", text),
            _number("bytes spill stores", text) + _number("bytes spill loads", text),
            _number("bytes stack frame", text),
            _number("bytes smem", text),
            arguments.get(name),
        )
        for name, architecture, text in entries
    ]


def capability(architecture: str) -> int:
    """90 for sm_90 and for sm_90a."""
    return int(re.sub(r"\D", "", architecture))


def build_seconds(directory: Path) -> dict[Path, float]:
    """How long each output took when it was last built."""
    lines = (directory / ".ninja_log").read_text().splitlines()
    records = (line.split("\t") for line in lines if not line.startswith("#"))
    return {Path(path): (int(end) - int(start)) / 1e3 for start, end, _, path, _ in records}


def device_code_bytes(library: Path) -> Counter[int]:
    """The size of the machine code and PTX in the library, by compute capability."""
    content, sizes = library.read_bytes(), Counter[int]()
    position = 0
    while (start := content.find(_FATBIN_START, position)) >= 0:
        position = start + _FATBIN.size
        end = min(position + _FATBIN.unpack_from(content, start)[0], len(content))
        while position + _IMAGE.size <= end:
            header, code, architecture = _IMAGE.unpack_from(content, position)
            if header < _IMAGE.size or position + header + code > end:
                break
            sizes[architecture] += header + code
            position += header + code
    return sizes


def _number(unit: str, text: str) -> int:
    match = re.search(rf"(\d+) {unit}", text)
    return int(match[1]) if match else 0
