"""The compaction benchmark, on its own table at a small size. No time is asserted."""

import pytest
import torch
from support.command_line import saved

from benchmarks import compact


@pytest.fixture(autouse=True)
def small_table(monkeypatch):
    monkeypatch.setattr(compact, "SIZES", (2**13,))
    monkeypatch.setattr(compact, "PERCENTAGES", (5, 95))
    monkeypatch.setattr(compact, "SEGMENT_LENGTHS", (16, 65536))


def test_every_op_is_verified_beside_torch(device, tmp_path):
    rows = saved(tmp_path, "compact", "--full", "--device", device)["rows"]
    assert {(row["op"], row["candidate"], row["status"]) for row in rows} == {
        (op, name, "ok") for op in compact.JOBS for name in ("selectops", "torch")
    }
    assert {row["record_bytes"] for row in rows} == {4, 16, 128, 1024}


@pytest.mark.parametrize("op", compact.SELECTIONS)
def test_the_named_share_is_selected(op):
    job = compact.JOBS[op](compact.Problem(op, 20000, percent=25), torch.device("cpu"))
    assert job.ours(*job.inputs)[-1].flatten()[0] == pytest.approx(5000, rel=0.05)


def test_a_wrong_result_is_not_timed(tmp_path, monkeypatch):
    real = torch.ops.selectops.partition
    monkeypatch.setattr(torch.ops.selectops, "partition", lambda x, mask: real(x, ~mask))
    rows = saved(tmp_path, "compact", "--name", "/95%/4B", "--device", "cpu", status=1)["rows"]
    untimed = [(row["op"], row["candidate"], row["status"]) for row in rows if "call" not in row]
    assert untimed == [("partition", "selectops", "wrong")]
