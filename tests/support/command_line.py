"""Runs `python -m benchmarks` in this process, and makes up results for its reports."""

import json

import pytest

from benchmarks.__main__ import main
from benchmarks.harness.case import Role
from benchmarks.harness.runner import Result, Row
from benchmarks.harness.timer import Timing


def bench(*args):
    return main([str(arg) for arg in args])


def saved(tmp_path, *args, status=0):
    assert bench(*args, "--json", tmp_path / "out.json") == status
    return json.loads((tmp_path / "out.json").read_text())


def refusal(capsys, *args):
    with pytest.raises(SystemExit) as stop:
        bench(*args)
    output = capsys.readouterr()
    assert (stop.value.code, output.out) == (2, "")
    return output.err


def timed_result(times, extra_bytes=None):
    rows = [
        Row(name, Role.CONTENDER, timings={"call": Timing.of([time])}, extra_bytes=extra_bytes)
        for name, time in times.items()
    ]
    return Result("case", {}, 0, rows)
