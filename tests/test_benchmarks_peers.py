"""How peers are found, verified and reported. No peer has to be installed."""

import os
from dataclasses import dataclass
from functools import partial

import pytest
import torch
from support.command_line import refusal, saved

from benchmarks import compact
from benchmarks.harness.case import Candidate
from benchmarks.harness.runner import Status
from benchmarks.harness.verify import WrongResultError
from benchmarks.peers import build, suite
from benchmarks.peers.build import Adapter, Headers, MissingPeerError
from benchmarks.peers.libraries import PEERS, Peer
from benchmarks.peers.problems import PROBLEMS, Merge, TopK, expect_winners

CPU = torch.device("cpu")


@dataclass(frozen=True)
class FakeSite:
    """Its peers are torch.topk, done well and badly."""

    def version(self, peer):
        if peer.name == "Absent":
            raise MissingPeerError("pip install absent")
        return "1.0"

    def prepare(self, peer):
        pass

    def candidates(self, peer, problem, device):
        if problem.k == 2:
            os._exit(3)
        x, check = problem.input_and_check(device)
        return [
            Candidate(name, partial(torch.topk, k=problem.k, largest=name == "right"), (x,), check)
            for name in ("right", "wrong")
        ]


def absent():
    raise MissingPeerError("pip install absent")


def test_each_outcome_of_a_peer_is_reported_as_such(monkeypatch, capsys):
    monkeypatch.setattr("benchmarks.harness.worker.MOST_RESTARTS", 0)
    peers = [Peer(name, PEERS["raft"].serves, list) for name in ("Fake", "Absent")]
    problems = [TopK(3, 50, 4, "inf-but-8"), TopK(3, 50, 2), Merge(30)]
    results = suite.measure(problems, peers, FakeSite(), CPU)
    own, missing = {"selectops": Status.OK, "torch": Status.OK}, {"Absent": Status.MISSING}
    assert [{row.name: row.status for row in result.rows} for result in results] == [
        {**own, **missing, "Fake 1.0, right": Status.OK, "Fake 1.0, wrong": Status.WRONG},
        {**own, **missing, "Fake 1.0": Status.CRASHED},
        own,
    ]
    suite.print_results(results, "call")
    output = capsys.readouterr().out
    assert all(text in output for text in ("crashed", "Absent is missing: pip install absent"))


@pytest.mark.parametrize(
    ("values", "indices", "message"),
    [
        ([5, 5], [2, 0], None),
        ([5, 1], [0, 1], "differs"),
        ([5, 5], [0, 3], "out of range"),
        ([5, 5], [0, 1], "does not point"),
        ([5, 5], [2, 2], "repeated"),
    ],
)
def test_winners_may_tie_in_any_order_but_must_be_real(values, indices, message):
    x, best = torch.tensor([[5, 1, 5]]), torch.tensor([[5, 5]])
    outputs = torch.tensor([values]), torch.tensor([indices])
    if message is None:
        expect_winners(x, best, True, outputs)
    else:
        with pytest.raises(WrongResultError, match=message):
            expect_winners(x, best, True, outputs)


def test_every_problem_has_a_peer_and_its_own_name():
    assert all(any(peer.serves(problem) for peer in PEERS.values()) for problem in PROBLEMS)
    assert len({problem.name for problem in PROBLEMS}) == len(PROBLEMS)


def test_a_moved_cache_serves_without_the_package(tmp_path, monkeypatch):
    monkeypatch.setattr(build.cuda, "find_nvcc", lambda: tmp_path / "nvcc")
    installed = Adapter("peer", "cub_topk.cu", lambda: Headers("1.2"))
    installed.library(tmp_path, "sm_90").touch()
    elsewhere = Adapter("peer", "cub_topk.cu", absent)
    assert build.version_of(elsewhere.build(tmp_path, "sm_90")) == "1.2"
    assert (
        not Adapter("peer", "cub_topk.cu", lambda: Headers("2")).library(tmp_path, "sm_90").exists()
    )
    for adapter, architecture in (
        (elsewhere, "sm_80"),
        (Adapter("peer", "raft_topk.cu", absent), "sm_90"),
    ):
        with pytest.raises(MissingPeerError, match="pip install absent"):
            adapter.library(tmp_path, architecture)


@pytest.mark.parametrize(
    ("command", "message"),
    [("--device cpu", "the peers run on a GPU"), ("--build-for sm_90", "such as 9.0")],
)
def test_a_bad_flag_stops_before_any_work(command, message, capsys):
    assert message in refusal(capsys, "peers", *command.split())


@pytest.mark.huge
def test_the_toolkits_cub_is_compiled_and_verified(gpu, tmp_path, monkeypatch):
    if build.cuda.find_nvcc() is None:
        pytest.skip("needs nvcc")
    monkeypatch.setattr(suite, "PROBLEMS", [Merge(5000), compact.Problem("compact", 5000)])
    rows = saved(tmp_path, "peers", "--peer", "cub", "--cache", tmp_path)["rows"]
    assert [row["status"] for row in rows if row["candidate"].startswith("CUB")] == ["ok", "ok"]
