"""Checks an installed copy, and the sdist, against the checkout that they were made from.

python installed.py CHECKOUT SDIST
"""

import importlib.metadata
import subprocess
import sys
import tarfile
from pathlib import Path

import torch

import torch_selectops

checkout, sdist = sys.argv[1:]
tracked = set(subprocess.check_output(["git", "-C", checkout, "ls-files"], text=True).splitlines())

with tarfile.open(sdist) as archive:
    packed = {name.partition("/")[2] for name in archive.getnames()}
lost = {name for name in tracked - packed if not name.startswith((".ci/", ".git"))}
assert not lost, f"the sdist lacks {sorted(lost)}"

package = importlib.metadata.distribution("torch_selectops")
installed = {str(path) for path in package.files or () if path.suffix not in (".pyc", ".so")}
shipped = {name for name in installed if ".dist-info/" not in name}
wanted = {name for name in tracked if name.startswith("torch_selectops/")}
assert shipped == wanted, f"missing {sorted(wanted - shipped)}, extra {sorted(shipped - wanted)}"
assert "torch_selectops/py.typed" in shipped

assert Path(torch_selectops.cmake_prefix_path).is_relative_to(Path(sys.prefix).resolve())
assert package.version == torch_selectops.__version__
assert package.metadata["License-Expression"] == "MIT"
assert (package.read_text("licenses/LICENSE") or "").startswith("MIT License")

print(f"torch {torch.__version__}: {torch_selectops.build_info()}")
