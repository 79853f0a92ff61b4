"""The benchmark of whole steps. No time is asserted."""

from unittest import mock

import pytest
import torch
from support.command_line import saved

from benchmarks import end_to_end
from benchmarks.harness.timer import Effort


@pytest.fixture(autouse=True)
def small_cases(monkeypatch):
    monkeypatch.setattr(end_to_end, "EFFORT", Effort(samples=2))
    for kind in ("CPU", "GPU"):
        monkeypatch.setattr(end_to_end, f"{kind}_ROUTERS", [(64, 32, 16, 2)])
        monkeypatch.setattr(end_to_end, f"{kind}_SAMPLERS", [(2, 32, 1000)])


@pytest.mark.graphs
def test_every_step_is_timed_with_and_without_the_library(device, tmp_path):
    rows = saved(tmp_path, "end-to-end", "--device", device)["rows"]
    assert [(row["candidate"], row["status"]) for row in rows] == 4 * [
        ("selectops", "ok"),
        ("torch", "ok"),
    ]
    assert all("eager" in row and ("graph" in row) == (device == "cuda") for row in rows)


def test_a_wrong_selection_is_not_timed(tmp_path):
    with mock.patch("torch_selectops.topk", lambda x, k: torch.topk(x, k, largest=False)):
        rows = saved(tmp_path, "end-to-end", "--device", "cpu", status=1)["rows"]
    assert [row["status"] for row in rows] == 4 * ["wrong", "ok"]
