"""The kernel report and its budget, and incremental builds, on a project of three tiny kernels."""

import os
import re
from dataclasses import replace
from pathlib import Path

import pytest

from build_support import cuda, kernel_facts, kernel_report
from build_support.libraries import CUDA_LIBRARY, build_directory, compile_cuda
from build_support.ninja_file import NinjaFile

FILES = {
    "fill.cuh": "template <int N> __global__ void fill(int* out) { *out = N; }",
    "two.cu": '#include "cuda/fill.cuh"\n'
    "void launch() { fill<1><<<1, 1>>>(nullptr); fill<2><<<1, 1>>>(nullptr); }",
    "one.cu": "struct Big { int at[50]; };\n"
    "__global__ void stage(Big big, int* out) { __shared__ int held[64];\n"
    "  held[threadIdx.x] = big.at[0]; __syncthreads(); *out = held[*out]; }",
}
SPILLING = """\
ptxas info    : Compiling entry function '_Z1av' for 'sm_90a'
ptxas info    : Function properties for _Z1av
    24 bytes stack frame, 20 bytes spill stores, 36 bytes spill loads
ptxas info    : Used 32 registers, used 1 barriers, 24 bytes cumulative stack size, 96 bytes smem
ptxas info    : Function properties for _Z6helperv
    8 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads
"""


def build():
    """With the real flags and rules. Returns the sources that were compiled."""
    toolkit = cuda.Toolkit(cuda.find_nvcc(), ["sm_75", "sm_90"])
    ninja = NinjaFile(build_directory(cuda=True))
    ninja.directory.mkdir(parents=True, exist_ok=True)
    objects = compile_cuda(ninja, toolkit)
    before = {path: path.exists() and path.stat().st_mtime_ns for path in objects}
    link = [str(toolkit.nvcc), "-shared", "--no-device-link"]
    ninja.link(CUDA_LIBRARY, link, objects, toolkit.library_flags())
    ninja.run()
    return [path.stem for path in objects if path.stat().st_mtime_ns != before[path]]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    if cuda.find_nvcc() is None:
        pytest.skip("needs nvcc")
    root = tmp_path_factory.mktemp("project")
    (root / "csrc/cuda").mkdir(parents=True)
    for name, text in FILES.items():
        (root / "csrc/cuda" / name).write_text(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        assert build() == ["one.cu", "two.cu"]
    return root


@pytest.fixture
def built(project, monkeypatch):
    monkeypatch.chdir(project)
    return kernel_report.read_build(build_directory(cuda=True))


def test_spills_are_those_of_the_kernel_itself():
    assert kernel_facts.parse_kernels(SPILLING) == [
        kernel_facts.Kernel("_Z1av", "sm_90a", 32, 56, 24, 96, None)
    ]


def test_kernels_are_counted_by_file_for_each_architecture(built, capsys):
    assert built.architectures() == ["sm_75", "sm_90"]
    for architecture in built.architectures():
        (stage,), fills = built.kernels_for(architecture).values()
        assert (stage.shared_bytes, stage.argument_bytes, stage.spill_bytes) == (256, 208, 0)
        assert [kernel.argument_bytes for kernel in fills] == [8, 8]
    assert all(seconds > 0 for seconds in built.seconds.values())
    assert kernel_report.main(["--each"]) == 0
    output = capsys.readouterr().out
    assert "sm_90: 3 of 500 kernels" in output
    assert re.search(r"csrc/cuda/two\.cu +2 ", output)


def test_a_size_leaves_out_only_the_other_architectures(built):
    assert set(built.code_bytes) == {75, 90}
    whole = (build_directory(cuda=True) / CUDA_LIBRARY).stat().st_size
    assert 1000 < whole - built.bytes_for("sm_90") == built.code_bytes[75] < 50_000


@pytest.mark.parametrize("budget", ["MOST_KERNELS", "MOST_BYTES"])
def test_the_report_fails_just_past_a_budget(built, budget, monkeypatch, capsys):
    used = 3 if budget == "MOST_KERNELS" else max(map(built.bytes_for, built.architectures()))
    for allowed, status in ((used, 0), (used - 1, 1)):
        monkeypatch.setattr(kernel_report, budget, allowed)
        assert kernel_report.main([]) == status
        assert ("OVER BUDGET: sm_" in capsys.readouterr().err) == bool(status)


def test_a_build_with_nothing_to_count_does_not_pass(built, tmp_path):
    assert kernel_report.excesses(replace(built, kernels={}))
    with pytest.raises(SystemExit, match="no finished CUDA build"):
        kernel_report.read_build(tmp_path)


def test_editing_a_kernel_file_rebuilds_only_what_includes_it(built):
    assert build() == []
    os.utime("csrc/cuda/fill.cuh")
    assert build() == ["two.cu"]


def test_a_compiler_error_is_shown_and_stops_the_build(built, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("csrc/cuda").mkdir(parents=True)
    Path("csrc/cuda/bad.cu").write_text("#error no such kernel")
    with pytest.raises(SystemExit, match="build failed"):
        build()
    assert "no such kernel" in capfd.readouterr().out
