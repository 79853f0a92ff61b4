"""The program in examples/cpp: built by CMake against this package, and run with no Python."""

import functools
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest
import torch
from support import examples
from support.calls import needs_torchscript

import torch_selectops

EXAMPLE = examples.EXAMPLES / "cpp"
CMAKE = shutil.which("cmake", path=sysconfig.get_path("scripts")) or shutil.which("cmake")

pytestmark = pytest.mark.skipif(CMAKE is None, reason="no cmake")
run = functools.partial(subprocess.run, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def output_of(*command, **options):
    result = run(command, **options)
    assert result.returncode == 0, result.stdout
    return result.stdout


def configuring(build, *prefixes):
    return CMAKE, "-S", EXAMPLE, "-B", build, f"-DCMAKE_PREFIX_PATH={';'.join(map(str, prefixes))}"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    build = tmp_path_factory.mktemp("cpp")
    output_of(*configuring(build, torch.utils.cmake_prefix_path, torch_selectops.cmake_prefix_path))
    output_of(CMAKE, "--build", build)
    return build / "search"


@needs_torchscript
@pytest.mark.graphs
def test_the_program_finds_the_best_documents_without_python(device, program, tmp_path):
    model, query = tmp_path / "model.pt", [3, -1, 4, 2]
    examples.run("cpp/save_model.py", model)
    scores = torch.jit.load(model).corpus @ torch.tensor(query).float()
    best = scores.argsort(descending=True, stable=True)[:10].tolist()

    lines = output_of(program, model, device, *map(str, query)).splitlines()
    assert lines[-10:] == [f"{document} {scores[document]:g}" for document in best]

    loaded = [line.split()[0] for line in output_of("ldd", program).splitlines()]
    names = [Path(library).name for library in loaded]
    assert not [name for name in names if "python" in name]
    assert ("libselectops_cuda.so" in names) == torch_selectops.build_info()["cuda"]


def test_cmake_says_when_it_cannot_find_torch(tmp_path):
    package = tmp_path / "torch_selectops"
    shutil.copytree(torch_selectops.cmake_prefix_path, package / "_cmake")
    (package / "libselectops.so").touch()
    result = run(configuring(tmp_path / "build", package / "_cmake"))
    assert result.returncode != 0
    assert "No libtorch was found" in " ".join(result.stdout.split())
