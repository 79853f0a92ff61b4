"""The sweep's points, and the fitter on synthetic timings whose best rules are known."""

import itertools
import random
import re

import pytest
import torch

from benchmarks import algorithms
from benchmarks.__main__ import main
from benchmarks.harness.data import DTYPES
from benchmarks.tuning import fit, results, rules, search
from benchmarks.tuning.points import SETS, Point, shuffled_points
from benchmarks.tuning.results import Record
from benchmarks.tuning.rules import ANY, Limits, Rule

POINTS = shuffled_points(list(SETS))
TRUE_RULES = [
    Rule(Limits(k=1), "reduce"),
    Rule(Limits(length=32), "thread"),
    Rule(Limits(length=1024), "warp"),
    Rule(Limits(length=16384), "block"),
    Rule(Limits(rows=128), "split"),
    Rule(Limits(k=512), "block"),
]


def serving(point):
    serves = {
        "reduce": point.k == 1,
        "thread": point.k <= 16,
        "warp": point.length <= 1024 and point.k <= 128,
        "block": point.k <= 8192,
        "split": point.k <= 8192,
        "radix": True,
    }
    return [name for name in serves if serves[name]]


def true_choice(point):
    return rules.choose(TRUE_RULES, point, serving(point))


def synthetic(point):
    """The true choice takes 10 us, the others 15 to 30, and torch 100."""
    rng = random.Random(point.name)
    skipped = [a for a in serving(point) if algorithms.is_hopeless(a, point.rows, point.length)]
    times = {name: rng.uniform(15, 30) for name in serving(point) if name not in skipped}
    times |= {true_choice(point): 10.0, "torch.topk": 100.0}
    return Record(point, times, dict.fromkeys(skipped, "skipped"))


def write_sweep(path, records):
    results.resume(path, {"device": "Test Card"})
    for record in records:
        results.append(path, record)
    return str(path)


@pytest.fixture(scope="module")
def fitted():
    return search.fit_rules([synthetic(point) for point in POINTS[:1000]])


def test_points_cover_the_grid_and_stay_under_16_gb():
    grid = shuffled_points(["grid"])
    assert {point.rows for point in grid} == {2**power for power in range(13)}
    assert {point.length for point in grid} == {2**power for power in range(10, 28)}
    assert {point.k for point in grid} == {2**power for power in range(13)} | {257, 2049}
    assert all(1 <= p.k <= p.length and p.input_bytes < 16e9 for p in POINTS)
    assert len(set(POINTS)) == len(POINTS)


def test_a_prefix_of_the_points_samples_every_set():
    assert shuffled_points(list(SETS)) == POINTS
    for name in SETS:
        members = set(shuffled_points([name]))
        share = len(members.intersection(POINTS[:1000])) / 1000
        assert share == pytest.approx(len(members) / len(POINTS), abs=0.05)


def test_held_out_points_do_not_depend_on_the_order():
    records = [synthetic(point) for point in POINTS[:1000]]
    used, held_out = fit.split(records)
    assert (len(used), len(held_out)) == (700, 300)
    assert not {record.point for record in used} & {record.point for record in held_out}
    assert fit.split(records[::-1]) == (used, held_out)


def test_a_rule_that_cannot_serve_falls_through():
    table = [Rule(Limits(), "warp"), Rule(Limits(elements=8192), "block")]
    points = [Point("float32", 4, length, 8) for length in (1024, 2048, 2049)]
    assert [rules.choose(table, p, serving(p)) for p in points] == ["warp", "block", "radix"]


def test_fit_recovers_known_rules(fitted):
    unseen = POINTS[1000:3000]
    right = sum(
        rules.choose(fitted, point, serving(point)) == true_choice(point) for point in unseen
    )
    assert right >= 0.99 * len(unseen)
    assert len(fitted) <= len(TRUE_RULES) + 3


def test_fit_extrapolates_beyond_the_sample(fitted):
    for point in [
        Point("int8", 1, 2**33, 50),
        Point("float16", 2**24, 8, 2),
        Point("float32", 2**16, 4095, 5),
        Point("float64", 2**20, 2**12, 1),
        Point("float32", 1, 2**30, 2**20),
    ]:
        assert rules.choose(fitted, point, serving(point)) == true_choice(point)


@pytest.mark.parametrize("favourite", ["thread", "block"])
def test_fit_never_extends_a_winner_to_hopeless_shapes(favourite):
    sample = shuffled_points(["short"])[:100]
    table = search.fit_rules([Record(p, {favourite: 1.0, "radix": 9.0}, {}) for p in sample])
    assert {rules.choose(table, point, rules.ALGORITHMS) for point in sample} == {favourite}
    for rows, length in itertools.product((1, 16, 17, 10**6), (2049, 2**20 + 1, 2**33)):
        choice = rules.choose(table, Point("float32", rows, length, 4), rules.ALGORITHMS)
        assert not algorithms.is_hopeless(choice, rows, length)


def test_header_holds_the_rules_in_order():
    table = [Rule(Limits(k=1), "reduce"), Rule(Limits(4, 64, 16384, 256, ANY), "block")]
    header = rules.as_header(table, "Test Card", 700, 300)
    assert [row.split() for row in re.findall(r"^    \{(.*)\},$", header, re.MULTILINE)] == [
        ["kAny,", "kAny,", "kAny,", "1,", "kAny,", "TopkAlgorithm::Reduce"],
        ["4,", "64,", "16384,", "256,", "kAny,", "TopkAlgorithm::Block"],
    ]


def test_fit_writes_only_when_asked(tmp_path, monkeypatch):
    table = tmp_path / "table.h"
    monkeypatch.setattr(fit, "TABLE_PATH", table)
    sweep = write_sweep(tmp_path / "sweep.jsonl", map(synthetic, POINTS[:100]))
    assert main(["fit", sweep, "--max-rules", "3"]) == 0
    assert not table.exists()
    assert main(["fit", sweep, "--max-rules", "3", "--write"]) == 0
    assert "Test Card" in table.read_text()
    assert 1 <= table.read_text().count("TopkAlgorithm::") <= 3


@pytest.mark.parametrize(
    ("chosen_us", "torch_us", "status", "summary"),
    [
        (10.4, 50.0, 0, r"1\.040 times the best.*on 0 of"),
        (10.6, 50.0, 1, r"1\.060 times the best.*on 0 of"),
        (10.4, 10.2, 1, r"1\.040 times the best.*on (\d+) of \1"),
    ],
)
def test_check_judges_the_built_planner(chosen_us, torch_us, status, summary, tmp_path, capsys):
    records = []
    for point in POINTS[:40]:
        x = torch.empty(point.rows, point.length, dtype=DTYPES[point.dtype], device="meta")
        times = dict.fromkeys(rules.ALGORITHMS, 10.0)
        times |= {algorithms.automatic_choice(x, point.k): chosen_us, "torch.topk": torch_us}
        records.append(Record(point, times, {}))
    assert main(["fit", write_sweep(tmp_path / "sweep.jsonl", records), "--check"]) == status
    assert re.search(summary, capsys.readouterr().out)
