"""Writes and runs a ninja build, which tracks headers and command lines."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

_FILE_NAME = "build.ninja"

# Beside each kernel object: what ptxas said of its kernels. Warnings and errors are still shown.
REMARKS_SUFFIX = ".ptxas"

RULES = f"""\
rule compile
  command = $tool -MD -MF $out.d -c $in -o $out
  depfile = $out.d
  deps = gcc
  description = compile $in
rule compile_kernels
  command = $tool -Xptxas=-v -MD -MF $out.d -c $in -o $out 2> $out{REMARKS_SUFFIX}; status=$$?; $
      grep -Ev '^ptxas info|bytes stack frame' $out{REMARKS_SUFFIX}; exit $$status
  depfile = $out.d
  deps = gcc
  description = compile $in
rule link
  command = $tool $in -o $out $libraries
  description = link $out
"""


def _path(path: Path) -> str:
    return str(path).replace("$", "$$").replace(" ", "$ ").replace(":", "$:")


def _command(words: Sequence[str]) -> str:
    return shlex.join(words).replace("$", "$$")


def _find_ninja() -> str:
    search_path = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    ninja = shutil.which("ninja", path=search_path)
    if ninja is None:
        raise SystemExit(f"The build needs ninja: run `{sys.executable} -m pip install ninja`")
    return ninja


def declared_outputs(directory: Path) -> list[Path]:
    command = [_find_ninja(), "-f", str(directory / _FILE_NAME), "-t", "targets", "all"]
    lines = subprocess.check_output(command, text=True).splitlines()
    return [Path(line.rpartition(": ")[0]) for line in lines]


class NinjaFile:
    """Paths are relative to the project's root, which is the working directory."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._lines = [f"builddir = {_path(directory)}", RULES]

    def compile(self, tool: Sequence[str], sources: Sequence[Path]) -> list[Path]:
        objects = [self.directory / f"{source}.o" for source in sources]
        for source, output in zip(sources, objects, strict=True):
            if source.suffix == ".cu":
                edge = f"{_path(output)} | {_path(output)}{REMARKS_SUFFIX}: compile_kernels"
            else:
                edge = f"{_path(output)}: compile"
            self._lines.append(f"build {edge} {_path(source)}")
            self._lines.append(f"  tool = {_command(tool)}")
        return objects

    def link(
        self, name: str, tool: Sequence[str], objects: Sequence[Path], libraries: Sequence[str]
    ) -> Path:
        output = self.directory / name
        self._lines.append(f"build {_path(output)}: link {' '.join(map(_path, objects))}")
        self._lines.append(f"  tool = {_command(tool)}")
        self._lines.append(f"  libraries = {_command(libraries)}")
        return output

    def run(self) -> None:
        file = self.directory / _FILE_NAME
        file.write_text("\n".join(self._lines) + "\n")
        jobs = os.environ.get("MAX_JOBS") or str(len(os.sched_getaffinity(0)))
        if subprocess.run([_find_ninja(), "-f", str(file), "-j", jobs], check=False).returncode:
            raise SystemExit("The native build failed; the compiler's messages are above")
