"""The growth check, at its smallest size. No time is asserted."""

import pytest
from support.command_line import refusal, saved, timed_result

from benchmarks import growth


def test_every_family_runs_at_both_sizes(device, tmp_path):
    document = saved(tmp_path, "growth", "--size", "2^15", "--device", device)
    names = list(document["verdicts"])
    assert {name.split("/")[0] for name in names} == {"topk", "max", "merge", "sets", "compact"}
    assert [(row["case"], row["elements"], row["status"]) for row in document["rows"]] == [
        (name, size, "ok")
        for size in (2**15, 10 * 2**15)
        for name in names
        for _ in ("ours", "copy")
    ]
    assert {row["extra_bytes"] is None for row in document["rows"]} == {device == "cpu"}


@pytest.mark.parametrize(
    ("times", "extra_bytes", "verdict"),
    [
        ({"selectops": 12.4}, 2_000_000, "ok"),
        ({"selectops": 12.6}, 0, "TOO MUCH TIME"),
        ({"selectops": 12.4, "copy": 5.0}, 0, "ok"),
        ({"selectops": 24.9, "copy": 20.0}, 0, "ok"),
        ({"selectops": 25.1, "copy": 20.0}, 0, "TOO MUCH TIME"),
        ({"selectops": 9.0}, 2_000_001, "TOO MUCH MEMORY"),
        ({"selectops": 99.0}, 10**9, "TOO MUCH TIME AND MEMORY"),
        ({"other": 1.0}, 0, "NOT MEASURED"),
    ],
)
def test_growth_beyond_the_job_is_named(times, extra_bytes, verdict):
    small, large = (
        timed_result({"selectops": 1.0, "copy": 1.0}, 100_000),
        timed_result(times, extra_bytes),
    )
    assert growth.verdict(small, large, "call") == verdict


def test_a_size_that_rows_do_not_divide_is_refused(capsys):
    assert "multiple of 32768" in refusal(capsys, "growth", "--size", 1000)
