"""The table of CPU targets, at small sizes. No time is asserted."""

import pytest
import torch
from support.command_line import saved, timed_result

import torch_selectops
from benchmarks import cpu
from benchmarks.harness.timer import Effort


@pytest.fixture(autouse=True)
def small_table(monkeypatch):
    monkeypatch.setattr(cpu, "SHAPES", ((3, 90, 5, "float32"), (2, 70, 4, "bfloat16")))
    monkeypatch.setattr(cpu, "PAIR_LENGTH", 50)
    monkeypatch.setattr(cpu, "COMPACT_SIZE", 200)
    monkeypatch.setattr(cpu, "EFFORT", Effort(samples=2))


def test_every_target_is_verified_on_each_thread_count(tmp_path, monkeypatch, capsys):
    real, seen = torch_selectops.argmax, set()

    def recording(*args, **kwargs):
        seen.add(torch.get_num_threads())
        return real(*args, **kwargs)

    monkeypatch.setattr(torch_selectops, "argmax", recording)
    document = saved(tmp_path, "cpu", "--threads", 2, 1)
    assert seen == {1, 2}
    assert {row["status"] for row in document["rows"]} == {"ok"}
    assert f"{sum(document['met'].values())} of 20 targets met" in capsys.readouterr().out
    for case, least_ratios in document["least_ratios"].items():
        names = [row["candidate"] for row in document["rows"] if row["case"] == case]
        assert names == ["selectops", "torch", *([] if "bfloat16" in case else ["NumPy"])]
        assert set(least_ratios) <= set(names)


@pytest.mark.parametrize(
    ("times", "met"),
    [
        ({"selectops": 10.5, "torch": 53, "NumPy": 10}, True),
        ({"selectops": 10.5, "torch": 52, "NumPy": 10}, False),
        ({"selectops": 11.5, "torch": 99, "NumPy": 10}, False),
        ({"torch": 99, "NumPy": 10}, False),
    ],
)
def test_a_target_needs_every_ratio(times, met):
    least_ratios = {"torch": 5, "NumPy": cpu.WITHIN_A_TENTH}
    assert cpu.meets(timed_result(times), least_ratios) == met
