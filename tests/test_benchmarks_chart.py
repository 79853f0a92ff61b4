"""The chart, drawn from files that the reporter saved."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest
import torch
from support.command_line import bench, refusal, timed_result

from benchmarks import chart
from benchmarks.harness import report
from benchmarks.peers.problems import PROBLEMS, own_case

CPU = torch.device("cpu")
TIMES = {"selectops": 20.0, "torch": 2000.0, "A 1, x": 40.0, "A 1, y": 10.0, "B 2": 30.0}


def save(path, cases):
    results = [replace(timed_result(times), name=name) for name, times in cases.items()]
    report.finish("test", results, CPU, path)
    return path


def drawn(tmp_path, *args):
    assert bench("chart", *args, "--output", tmp_path / "out.svg") == 0
    root = ElementTree.parse(tmp_path / "out.svg").getroot()
    _background, *bars = root.findall("{*}rect")
    return [text.text for text in root.findall("{*}text")][2:], [
        float(x.get("width")) for x in bars
    ]


def test_bars_show_ours_the_best_peer_and_torch(tmp_path):
    path = save(tmp_path / "a.json", {"a < b": TIMES, "alone": {"selectops": 1.0}})
    texts, lengths = drawn(tmp_path, path)
    assert texts == ["a < b", "selectops", "20.0 µs", "A 1", "10.0 µs", "torch", "2,000 µs"]
    assert lengths == pytest.approx([chart.BAR_LENGTH / n for n in (2, 1, 200)], abs=0.05)


def test_headlines_are_the_default_and_names_pick_across_files(tmp_path):
    assert set(chart.HEADLINES) <= {own_case(problem, CPU).name for problem in PROBLEMS}
    name, title = next(iter(chart.HEADLINES.items()))
    paths = save(tmp_path / "a.json", {"other": TIMES}), save(tmp_path / "b.json", {name: TIMES})
    assert drawn(tmp_path, *paths)[0][::7] == [title]
    assert drawn(tmp_path, *paths, "--name", "oth", "topk")[0][::7] == ["other", title]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("absent.json --output out.svg", "cannot read absent.json"),
        ("list.json --output out.svg", "list.json is not a file that a benchmark's --json saved"),
        ("a.json elsewhere.json --output out.svg", "different set-ups"),
        ("a.json --name nothing --output out.svg", "no chosen case"),
        ("a.json --output list.json", "must end in .svg"),
    ],
)
def test_bad_input_writes_nothing(command, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = save(tmp_path / "a.json", {"case": TIMES}).read_text()
    (tmp_path / "elsewhere.json").write_text(text.replace('"device": "', '"device": "Other '))
    (tmp_path / "list.json").write_text("[1]")
    assert message in refusal(capsys, "chart", *command.split())
    assert not (tmp_path / "out.svg").exists()
