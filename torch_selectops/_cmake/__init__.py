"""The CMake package, for programs that use the ops without Python."""

from pathlib import Path

cmake_prefix_path = str(Path(__file__).resolve().parent)
