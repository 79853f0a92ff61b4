"""Each benchmark suite, run from its command line on tiny cases. No time is asserted."""

import math
from functools import partial

import pytest
import torch
from support.command_line import bench, refusal, saved

import torch_selectops
from benchmarks import compare, merge, overhead, select_k
from benchmarks.harness import data
from benchmarks.harness.timer import Effort
from benchmarks.tuning import results
from benchmarks.tuning.points import shuffled_points

COMPARED = ["values only", "indices only", "two launches", "fused", "torch.topk", "torch.sum"]
SMALL_SWEEP = ("--sets", "short", "--max-bytes", "20000")


@pytest.fixture(autouse=True)
def little_effort(monkeypatch):
    effort = Effort(samples=2)
    for meters in (compare.CPU_METERS, compare.GPU_METERS):
        for name, meter in list(meters.items()):
            monkeypatch.setitem(meters, name, partial(meter.func, effort))
    for suite in (merge, overhead, select_k):
        monkeypatch.setattr(suite, "EFFORT", effort)


@pytest.fixture
def wrong_topk(monkeypatch):
    """Makes the fused op return its results in reverse."""
    real = torch.ops.selectops.topk

    def reversed_topk(*args, **kwargs):
        return tuple(data.bits(t).flip(-1).view(t.dtype) for t in real(*args, **kwargs))

    monkeypatch.setattr(torch.ops.selectops, "topk", reversed_topk)


def test_compare_reports_every_way_of_every_op(device, tmp_path, capsys):
    document = saved(tmp_path, "compare", "--shape", "3x4x33", "--device", device)
    assert document["device"]
    assert document["versions"]["torch"] == torch.__version__
    cases = ["topk k=1", "topk k=2", "topk k=3", "topk k=5", "max", "min"]
    assert list(document["fused_over_two_launches"]) == cases
    rows = {row["candidate"]: row for row in document["rows"] if row["case"] == "topk k=5"}
    assert list(rows) == COMPARED
    for meter in ["eager", "kernel"] if device == "cuda" else ["eager"]:
        median = {name: row[meter]["median_us"] for name, row in rows.items()}
        assert rows["fused"][meter]["speedup"] == median["torch.topk"] / median["fused"]
        gain = document["fused_over_two_launches"]["topk k=5"][meter]
        assert gain == median["two launches"] / median["fused"]
        winners = [name for name, row in rows.items() if row[meter]["winner"]]
        assert winners == [min(COMPARED[2:5], key=median.get)]
    output = capsys.readouterr()
    assert "IQR" in output.out
    assert "[1/6" in output.err


@pytest.mark.parametrize("dtype", data.DTYPES)
def test_compare_verifies_every_dtype(device, dtype, tmp_path):
    flags = ("--shape", "9,5", "--dim", 0, "--k", 4, "--dtype", dtype, "--device", device)
    rows = saved(tmp_path, "compare", *flags)["rows"]
    assert {(row["status"], row["dtype"], row["dim"]) for row in rows} == {("ok", dtype, 0)}
    substituted = dtype in ("uint16", "uint32", "uint64", "bool")
    assert ("of the same order" in rows[4]["note"]) == substituted


def test_compare_takes_a_file_with_nans_and_ties(device, tmp_path):
    x = torch.tensor([[0.0, -0.0, 1.0, 1.0], [2.0, -math.nan, math.inf, math.nan]])
    torch.save({"x": x, "y": x[0]}, tmp_path / "in.pt")
    flags = ("--input", tmp_path / "in.pt", "--tensor", "x", "--device", device)
    rows = saved(tmp_path, "compare", *flags)["rows"]
    assert {(row["status"], *row["shape"]) for row in rows} == {("ok", 2, 4)}
    assert {row["k"] for row in rows} == {1, 2, 3}


def test_compare_does_not_time_a_wrong_result(wrong_topk, tmp_path):
    flags = ("--shape", "4x9", "--k", 3, "--op", "topk", "--device", "cpu")
    rows = saved(tmp_path, "compare", *flags, status=1)["rows"]
    untimed = [(row["candidate"], row["status"]) for row in rows if "eager" not in row]
    assert untimed == [("fused", "wrong")]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare --shape 4x0", "positive sizes such as"),
        ("compare --shape 4x8 --dim 2", "--dim must be in [-2, 1]"),
        ("compare --shape 4x8 --k 9", "--k must be at most 8"),
        ("compare --shape 4000000000x4000000000", "cannot allocate the input"),
        ("compare --k 0", "positive integer"),
        ("compare --dtype complex64", "invalid choice"),
        ("compare --device tpu", "--device must be cpu, cuda or cuda:N"),
        ("compare --device cuda:99", "torch sees"),
        ("compare --tensor x", "--tensor needs --input"),
        ("compare --input x.pt --shape 4x8", "not allowed with"),
        ("compare --input x.pt --json out.json", "x.pt: no such file"),
        ("compare --json absent/out.json", "cannot write absent/out.json"),
        ("select-k --name nothing", "no case passes the filters"),
        ("merge --sizes 3^4", "positive integer"),
        ("merge --sizes 8 --full", "not allowed with"),
        ("merge --sizes 64 8 --size-offset -8", "--size-offset must be at least -7"),
        ("merge --rows 0", "positive integer"),
        ("merge --sweep-tiles 48", "invalid choice"),
        ("sweep out.jsonl --budget -1", "positive number"),
        ("sweep out.jsonl --max-bytes 1", "no point has an input under 1 bytes"),
        ("fit absent.jsonl", "cannot read absent.jsonl"),
    ],
)
def test_a_bad_flag_stops_before_any_work(command, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert message in refusal(capsys, *command.split())
    assert not list(tmp_path.iterdir())


def test_overhead_times_three_entry_points(device, tmp_path):
    document = saved(tmp_path, "overhead", "--shape", "8x4096", "--device", device)
    timed = [row["candidate"] for row in document["rows"] if row["host"]["samples"] == 2]
    assert timed == ["torch.ops.selectops.topk", "torch_selectops.topk", "torch.topk"]
    assert len(document["extra_bytes"]) == (6 if device == "cuda" else 0)
    assert all(extra["fused"] >= 0 for extra in document["extra_bytes"].values())


def test_select_k_crosses_every_option(device, tmp_path, monkeypatch):
    kinds = ("uniform", *select_k.HOSTILE)
    problems = [select_k.Problem(keys, 3, 1100, 8, keys) for keys in kinds]
    problems.append(select_k.Problem("smallest", 3, 40, 1, largest=False))
    monkeypatch.setattr(select_k, "ALL_PROBLEMS", problems)
    rows = saved(tmp_path, "select-k", "--full", "--device", device)["rows"]
    assert len({row["case"] for row in rows}) == len(problems) * 4 * 2 * 2
    assert {row["status"] for row in rows} == {"ok"}
    names = {"auto", *torch_selectops.algorithms(torch.device(device)), "torch.topk"}
    assert {row["candidate"] for row in rows} == names


def test_select_k_filters_combine(capsys):
    filters = "--name 20000x500 --k 4 32 --dtype uint64 --ids yes --index-dtype int32"
    assert bench("select-k", "--list", *filters.split()) == 0
    assert capsys.readouterr().out.split() == [
        "uniform/20000x500/k4/uint64/int32-ids",
        "uniform/20000x500/k32/uint64/int32-ids",
    ]


def test_merge_reports_three_ways_for_each_size(device, tmp_path, capsys):
    flags = ("--sizes", "2^10", 7, "--size-offset", -3, "--dtype", "float32", "--device", device)
    rows = saved(tmp_path, "merge", *flags)["rows"]
    assert [(row["a_length"], row["b_length"], row["candidate"]) for row in rows] == [
        (size, size - 3, name)
        for size in (7, 1024)
        for name in ("parallel", "cat + sort", "serial (host)")
    ]
    ours, native, _ = timings = [row["kernel" if device == "cuda" else "call"] for row in rows[3:]]
    assert ours["speedup"] == native["median_us"] / ours["median_us"]
    assert ours["gb_per_s"] == pytest.approx(2 * 4 * (1024 + 1021) / ours["median_us"] / 1e3)
    assert [t for t in timings if t["winner"]] == [min(timings, key=lambda t: t["median_us"])]
    output = capsys.readouterr().out
    assert all(text in output for text in ("float32 (2^10 + 1021)", "IQR", "GB/s", "winner"))


@pytest.mark.parametrize("mode", [(), ("--bench-values",)], ids=["keys", "values"])
def test_merge_verifies_every_dtype_in_a_batch(device, mode, tmp_path):
    flags = ("--sizes", 40, "--size-offset", 5, "--rows", 3, "--device", device)
    rows = saved(tmp_path, "merge", *mode, *flags, "--dtype", *data.DTYPES)["rows"]
    found = {(row["dtype"], row["rows"], row["status"]) for row in rows}
    assert found == {(dtype, 3, "ok") for dtype in data.DTYPES}


@pytest.mark.parametrize(
    ("op", "flags", "tiles"),
    [
        ("merge", "--sweep-tiles", [32, 64, 128, 256, 512, 1024, 2048, 4096, 8192]),
        ("merge_by_key", "--bench-values --sweep-tiles 256 32", [32, 256]),
    ],
)
def test_merge_forces_each_tile_of_a_sweep(device, op, flags, tiles, tmp_path, monkeypatch):
    real, forced = getattr(torch.ops.selectops, op), set()

    def recording(*args, **kwargs):
        forced.add(kwargs.get("tile"))
        return real(*args, **kwargs)

    monkeypatch.setattr(torch.ops.selectops, op, recording)
    case = ("--sizes", 300, "--dtype", "int32", "--device", device)
    names = [row["candidate"] for row in saved(tmp_path, "merge", *flags.split(), *case)["rows"]]
    assert [name for name in names if "tile" in name] == [f"tile {tile}" for tile in tiles]
    assert forced == {None, *tiles}


def test_merge_says_where_it_skips_the_serial_loop(device, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(merge, "SERIAL_MAX_RESULTS", 32)
    flags = ("--sizes", 8, 9, "--rows", 2, "--dtype", "int8", "--device", device)
    rows = saved(tmp_path, "merge", *flags)["rows"]
    assert [row["status"] for row in rows] == [*["ok"] * 5, "skipped"]
    assert "serial stops at 32 results" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("op", "mode", "wrong"),
    [
        ("merge", (), ["parallel", "serial (host)"]),
        ("merge_by_key", ("--bench-values",), ["fused"]),
    ],
)
def test_merge_does_not_time_a_wrong_result(op, mode, wrong, tmp_path, monkeypatch):
    real = getattr(torch.ops.selectops, op)
    faults = {
        "merge": lambda a, b: real(a, a),
        "merge_by_key": lambda a, b, a_values, b_values, *_: real(a, b, b_values, a_values),
    }
    monkeypatch.setattr(torch.ops.selectops, op, faults[op])
    flags = ("--sizes", 20, "--dtype", "float32", "--device", "cpu")
    rows = saved(tmp_path, "merge", *mode, *flags, status=1)["rows"]
    untimed = {row["candidate"]: row["status"] for row in rows if "call" not in row}
    assert untimed == dict.fromkeys(wrong, "wrong")


@pytest.mark.parametrize("size", ["2^62", "2^99"])
def test_merge_names_a_size_that_cannot_be_allocated(size, capsys):
    with pytest.raises(SystemExit):
        bench("merge", "--sizes", size, "--dtype", "int64", "--device", "cpu")
    assert f"cannot allocate int64 ({size} + {size})" in capsys.readouterr().err


def test_sweep_resumes_after_a_cut_line(device, tmp_path):
    path = tmp_path / "sweep.jsonl"
    assert bench("sweep", path, *SMALL_SWEEP, "--sample", 6, "--device", device) == 0
    before = results.read(path).records
    path.write_bytes(path.read_bytes()[:-20])
    assert results.read(path).records == before[:5]

    assert bench("sweep", path, *SMALL_SWEEP, "--sample", 12, "--device", device) == 0
    after = results.read(path).records
    assert after[:5] == before[:5]
    assert [record.point for record in after] == shuffled_points(["short"], 20000)[:12]
    assert len(path.read_text().splitlines()) == 13
    assert all("torch.topk" in record.times_us and len(record.times_us) > 1 for record in after)


def test_sweep_stops_when_its_budget_is_spent(tmp_path):
    path = tmp_path / "sweep.jsonl"
    for total in (1, 2):
        assert bench("sweep", path, *SMALL_SWEEP, "--budget", 1e-9, "--device", "cpu") == 0
        assert len(results.read(path).records) == total


def test_sweep_does_not_record_a_wrong_point(wrong_topk, tmp_path, capsys):
    path = tmp_path / "sweep.jsonl"
    assert bench("sweep", path, *SMALL_SWEEP, "--sample", 12, "--device", "cpu") == 1
    assert all(record.point.k == 1 for record in results.read(path).records)
    assert "torch.topk: disagrees with" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"suite": "sweep", "device": "Other Card"}\n{"dty', "was measured on Other Card"),
        ('{"suite": "sweep", "device": "Other Card"}\n{"k": 1}\n', "line 2"),
        ("my notes", "not the results of a sweep"),
    ],
)
def test_sweep_leaves_a_foreign_file_alone(content, message, tmp_path, capsys):
    path = tmp_path / "sweep.jsonl"
    path.write_text(content)
    assert message in refusal(capsys, "sweep", path, *SMALL_SWEEP, "--device", "cpu")
    assert path.read_text() == content
