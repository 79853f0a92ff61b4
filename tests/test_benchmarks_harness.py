"""The benchmarks' shared parts: reference, verifier, runner, timer, data and file loader."""

import math
import os
import time
from contextlib import closing
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from benchmarks.harness import data, report, timer, verify, worker
from benchmarks.harness.case import Candidate, Case, Role
from benchmarks.harness.flags import UsageError
from benchmarks.harness.loader import load_tensor
from benchmarks.harness.runner import Result, Row, Status, run_cases
from benchmarks.harness.timer import Effort, Timing

CPU = torch.device("cpu")
NAN, INF = math.nan, math.inf
SAMPLE = torch.arange(12.0).view(3, 4)
METERS = {"m": partial(timer.kernel_time, Effort(samples=2))}


def test_reference_follows_the_one_order(device):
    x = torch.tensor([-0.0, -NAN, INF, 0.0, NAN, -1.0], device=device)
    assert verify.ranked_positions(x, 6, 0, largest=True).tolist() == [1, 4, 2, 0, 3, 5]
    assert verify.ranked_positions(x, 6, 0, largest=False).tolist() == [5, 0, 3, 2, 1, 4]
    assert verify.minimum_positions(x, 0).tolist() == [1]


def test_reference_orders_unsigned_keys_past_the_sign_bit():
    x = torch.tensor([[1], [2**64 - 1], [2**63], [0]], dtype=torch.uint64)
    assert verify.ranked_positions(x, 3, 0, largest=True).tolist() == [[1], [2], [0]]


@pytest.mark.parametrize(
    "outputs",
    [(torch.tensor([-0.0]),), (torch.zeros(1, 1),), (torch.zeros(1, dtype=torch.int32),), ()],
    ids=["bits", "shape", "dtype", "count"],
)
def test_exact_check_rejects(outputs):
    with pytest.raises(verify.WrongResultError):
        verify.expect_bits((torch.zeros(1),), outputs)


def test_value_check_ignores_bits_but_not_values():
    expected = torch.tensor([NAN, 0.0])
    verify.expect_values(expected, (torch.tensor([-NAN, -0.0]),))
    with pytest.raises(verify.WrongResultError, match=r"1 of 2 places, first at \[0\]"):
        verify.expect_values(expected, (torch.tensor([INF, 0.0]),))


def test_only_verified_candidates_are_timed(capsys):
    def exhausted(x):
        raise RuntimeError("CUDA out of memory")

    timed = []

    def meter(run, copies):
        timed.append(run)
        return Timing.of([1.0])

    check = partial(verify.expect_bits, (-SAMPLE,))
    candidates = [
        Candidate("right", torch.neg, (SAMPLE,), check),
        Candidate("wrong", torch.abs, (SAMPLE,), check),
        Candidate("hopeless", pytest.fail, (SAMPLE,), check, skip=True),
        Candidate("greedy", exhausted, (SAMPLE,), check),
    ]
    results = run_cases([Case("negate", SAMPLE.nbytes, lambda: candidates)], {"m": meter})
    statuses = [row.status for row in results[0].rows]
    assert statuses == [Status.OK, Status.WRONG, Status.SKIPPED, Status.OUT_OF_MEMORY]
    assert timed == [torch.neg]
    assert report.finish("test", results, CPU, None) == 1
    assert "WRONG: negate, wrong" in capsys.readouterr().err


def test_a_failure_is_reported_and_the_run_goes_on(capsys):
    candidates = [
        Candidate("broken", lambda x: x.view(5), (SAMPLE,), None),
        Candidate("sound", torch.neg, (SAMPLE,), None),
    ]
    cases = [Case("no input", 0, lambda: 1 / 0), Case("next", 0, lambda: candidates)]
    results = run_cases(cases, METERS)
    statuses = [[row.status for row in result.rows] for result in results]
    assert statuses == [[Status.FAILED], [Status.FAILED, Status.OK]]
    report.print_summary(results, "m", ["sound"])
    report.print_throughput(results, "m", ["sound"])
    assert report.finish("test", results, CPU, None) == 1
    assert "FAILED: no input, (whole case): ZeroDivisionError" in capsys.readouterr().err


def test_of_one_name_the_fastest_is_reported_unless_one_is_wrong():
    times = {torch.neg: 3.0, torch.negative: 2.0, torch.abs: 1.0}
    check = partial(verify.expect_bits, (-SAMPLE,))
    ways = [("a", torch.neg), ("a", torch.negative), ("b", torch.neg), ("b", torch.abs)]
    case = Case("", 0, lambda: [Candidate(name, run, (SAMPLE,), check) for name, run in ways])
    (result,) = run_cases([case], {"m": lambda run, _: Timing.of([times[run]])})
    assert [row.status for row in result.rows] == [Status.OK, Status.WRONG]
    assert result.median_us("a", "m") == 2


def test_a_crash_or_a_hang_costs_one_case(monkeypatch):
    monkeypatch.setattr(worker, "MOST_RESTARTS", 1)
    sound = Case("sound", 0, partial(list, [Candidate("neg", torch.neg, (SAMPLE,), None)]))
    with closing(worker.Worker(CPU)) as child:
        results = [child.run(case, METERS) for case in (Case("", 0, partial(os._exit, 7)), sound)]
        monkeypatch.setattr(worker, "CASE_LIMIT_S", 0.1)
        results += [
            child.run(case, METERS) for case in (Case("", 0, partial(time.sleep, 99)), sound)
        ]
    assert [(result.rows[0].status, result.rows[0].note) for result in results] == [
        (Status.CRASHED, "its process ended with 7"),
        (Status.OK, ""),
        (Status.CRASHED, "no answer in 0.1 s"),
        (Status.SKIPPED, "after 2 crashes"),
    ]
    assert results[1].median_us("neg", "m") > 0


def test_a_call_that_waits_is_timed_without_a_graph(device):
    x = SAMPLE.to(device)
    candidate = Candidate("mask", lambda x: x[x > 3], (x,), None, waits=True)
    ((row,),) = (r.rows for r in run_cases([Case("", x.nbytes, lambda: [candidate])], METERS))
    assert (row.status, row.wall_clock, row.output_bytes) == (Status.OK, device == "cuda", 32)


def test_padded_check_reads_only_up_to_each_count():
    padded, count = torch.tensor([[1, 2, 9], [3, 9, 9]]), torch.tensor([2, 1])
    expected = torch.tensor([1, 2, 3]), count
    verify.expect_up_to_count(expected, (padded, count))
    for outputs in ((padded.flip(0), count), (padded, count.flip(0))):
        with pytest.raises(verify.WrongResultError):
            verify.expect_up_to_count(expected, outputs)


def test_a_candidate_runs_on_its_own_number_of_threads():
    usual, seen = torch.get_num_threads(), []

    def run(x):
        seen.append(torch.get_num_threads())
        return x

    def meter(run, copies):
        run(*copies[0])
        return Timing.of([1.0])

    candidates = [
        Candidate("own", run, (SAMPLE,), None, threads=usual + 1),
        Candidate("usual", run, (SAMPLE,), None),
    ]
    run_cases([Case("threads", SAMPLE.nbytes, lambda: candidates)], {"m": meter})
    assert seen == [usual + 1, usual] * 2


def test_a_part_of_the_job_cannot_win():
    half, ours, native = rows = [
        Row(name, role, output_bytes=2000, timings={"m": Timing.of([time])})
        for name, role, time in [
            ("half", Role.CONTEXT, 1.0),
            ("ours", Role.CONTENDER, 2.0),
            ("torch", Role.BASELINE, 8.0),
        ]
    ]
    result = Result("case", {}, 6000, rows)
    assert result.winner("m") == "ours"
    assert [result.speedup(row, "m") for row in (half, ours, native)] == [8, 4, 1]
    assert result.gb_per_s(ours, "m") == 4


def test_timing_is_median_and_interquartile_range():
    assert Timing.of([5, 1, 100, 2, 3]) == Timing(median_us=3, iqr_us=3, samples=5)


@pytest.mark.parametrize("meter", [timer.eager_time, timer.kernel_time])
def test_timer_rotates_through_the_copies(device, meter):
    copies = [(torch.zeros(8, device=device),) for _ in range(3)]
    timing = meter(Effort(samples=3), lambda x: x.add_(1), copies)
    assert timing.samples == 3
    assert all(x.min() >= 3 for (x,) in copies)


def test_a_slow_call_is_not_repeated_much(device):
    x = torch.zeros(1, device=device)
    timing = timer.kernel_time(Effort(samples=50, graph_limit_us=0), lambda x: x.add_(1), [(x,)])
    assert timing.samples == 1
    assert x.item() <= 3


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float64, torch.uint64])
def test_hostile_data_is_what_it_says(dtype):
    close = data.bits(data.same_leading_bits((2, 500), dtype, CPU))
    assert 0 < close.max() - close.min() < 256
    lowest = -INF if dtype.is_floating_point else 0
    rows = data.mostly_lowest((2, 500), dtype, CPU, kept=7).tolist()
    assert [row.count(lowest) for row in rows] == [493, 493]


def test_loader_reads_each_format(tmp_path):
    torch.save(torch.nn.Parameter(SAMPLE), tmp_path / "x.PT")
    np.save(tmp_path / "x.npy", np.asfortranarray(SAMPLE.numpy().astype(">f4")))
    save_file({"only": SAMPLE}, tmp_path / "x.safetensors")
    for name in ("x.PT", "x.npy", "x.safetensors"):
        loaded = load_tensor(tmp_path / name)
        assert torch.equal(loaded, SAMPLE)
        assert not loaded.requires_grad


def test_loader_picks_a_tensor_by_name(tmp_path):
    path = tmp_path / "x.pt"
    torch.save({"step": 3, "a": -SAMPLE, "layers": [{"w": SAMPLE}]}, path)
    assert torch.equal(load_tensor(path, "layers.0.w"), SAMPLE)
    with pytest.raises(UsageError, match=r"holds 2 tensors; give --tensor one of: a, layers\.0\.w"):
        load_tensor(path)
    with pytest.raises(UsageError, match="has no tensor 'b'"):
        load_tensor(path, "b")


BAD_FILES = {
    "missing.pt": (lambda path: None, "no such file"),
    "folder.pt": (lambda path: path.mkdir(), "is not a file"),
    "x.csv": (lambda path: path.write_text("1,2"), "must end in one of .pt"),
    "empty.pt": (lambda path: path.touch(), "the file is empty"),
    "text.npy": (lambda path: path.write_text("1,2\n" * 9), "not a readable .npy file"),
    "text.safetensors": (lambda path: path.write_text("1,2"), "not a readable .safetensors file"),
    "object.pt": (partial(torch.save, Fraction(1, 3)), "only tensors, lists and dicts"),
    "object.npy": (lambda path: np.save(path, np.array([{}])), "Object arrays"),
    "words.npy": (lambda path: np.save(path, np.array(["a"])), "its dtype is <U1"),
    "numbers.pt": (partial(torch.save, [1, 2]), "holds no tensor"),
    "complex.pt": (partial(torch.save, SAMPLE * 1j), "its dtype is complex64"),
    "sparse.pt": (partial(torch.save, SAMPLE.to_sparse()), "save a dense one"),
    "scalar.pt": (partial(torch.save, torch.tensor(1.0)), "no row to select from"),
    "no_rows.pt": (partial(torch.save, SAMPLE[:0]), "no row to select from"),
}


@pytest.mark.filterwarnings("ignore:Sparse invariant checks")
@pytest.mark.parametrize("name", BAD_FILES)
def test_loader_says_what_is_wrong_with_a_file(tmp_path, name):
    make, message = BAD_FILES[name]
    make(tmp_path / name)
    with pytest.raises(UsageError, match=f"{name}: .*{message}"):
        load_tensor(tmp_path / name)
