"""Writes and runs a ninja build, which tracks headers and command lines."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

RULES = """\
rule compile
  command = $tool -MD -MF $out.d -c $in -o $out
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


class NinjaFile:
    """Paths are relative to the project's root, which is the working directory."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._lines = [f"builddir = {_path(directory)}", RULES]

    def compile(self, tool: Sequence[str], sources: Sequence[Path]) -> list[Path]:
        objects = [self.directory / f"{source}.o" for source in sources]
        for source, output in zip(sources, objects, strict=True):
            self._lines.append(f"build {_path(output)}: compile {_path(source)}")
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
        file = self.directory / "build.ninja"
        file.write_text("\n".join(self._lines) + "\n")
        jobs = os.environ.get("MAX_JOBS") or str(len(os.sched_getaffinity(0)))
        if subprocess.run([_find_ninja(), "-f", str(file), "-j", jobs], check=False).returncode:
            raise SystemExit("The native build failed; the compiler's messages are above")
