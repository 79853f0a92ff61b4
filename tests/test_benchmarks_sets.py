"""The set benchmark: its idioms, its inputs and its report. No time is asserted."""

import itertools

import pytest
import torch
from support import reference
from support.command_line import bench, refusal, saved

from benchmarks import set_idioms, sets

CPU = torch.device("cpu")
KINDS = (sets.UNIFORM, sets.LOW_ENTROPY, "distinct", "overlap")


@pytest.mark.parametrize("op", set_idioms.OPERATIONS)
def test_the_expected_result_agrees_with_the_reference(op):
    a, b, u, v = sets.make_inputs(sets.Problem(op, 40, 25, keys="overlap", rows=3), CPU)
    payloads = [[u]] if op in set_idioms.ONE_SIDED else [[u], [v]]
    keys, (values,), count = getattr(reference, f"set_{op}_by_key")(a, b, *payloads)
    kept = torch.arange(keys.shape[1]) < count[:, None]
    found = set_idioms.by_sorting(op, a, b, u, v)
    assert [x.tolist() for x in found] == [x.tolist() for x in (keys[kept], values[kept], count)]


def test_inputs_are_what_their_names_say():
    def keys(kind, n=4000, m=4000):
        return sets.make_inputs(sets.Problem("union", n, m, keys=kind), CPU)[:2]

    for kind, share_of_ones in ((sets.UNIFORM, 1 / 2), (sets.LOW_ENTROPY, 1 / 32)):
        ones = (keys(kind)[0][:, None] >> torch.arange(32)) & 1
        assert ones.double().mean() == pytest.approx(share_of_ones, rel=0.1)
    assert not torch.isin(*keys(sets.UNIFORM)).any()
    long, short = keys("distinct", m=1000)
    assert (long.diff() > 0).all() and (short.diff() > 0).all()
    assert 400 < torch.isin(short, long).sum() < 600


def test_every_kind_of_case_is_verified_and_reported(device, tmp_path, monkeypatch, capsys):
    problems = [sets.split("isin", 90, keys="overlap"), sets.Problem("isin", 9, 5, "int8", rows=4)]
    for op, keys in itertools.product(set_idioms.OPERATIONS, KINDS):
        problems.append(sets.Problem(op, 300, 70, "int16", "int8", keys))
    problems += [sets.Problem(op, 9, 20, keys="overlap", rows=5) for op in set_idioms.OPERATIONS]
    monkeypatch.setattr(sets, "all_problems", lambda: problems)
    rows = saved(tmp_path, "sets", "--full", "--device", device)["rows"]
    names = ["selectops", "torch", *(["NumPy"] if device == "cpu" else [])]
    assert [(row["case"], row["candidate"], row["status"]) for row in rows] == [
        (problem.name, name, "ok") for problem in problems for name in names
    ]
    timing = rows[0]["kernel" if device == "cuda" else "call"]
    assert timing["items_per_s"] == pytest.approx(90e6 / timing["median_us"])
    assert timing["gb_per_s"] == pytest.approx((4 * 90 + 45) / timing["median_us"] / 1e3)
    output = capsys.readouterr().out
    assert all(text in output for text in ("noise", "items/s", "GB/s", *names))


def test_a_wrong_result_is_not_timed(tmp_path, monkeypatch):
    real = torch.ops.selectops.set_union_by_key

    def with_values_swapped(a, b, u, v, pad):
        return real(a, b, v, u)

    monkeypatch.setattr(torch.ops.selectops, "set_union_by_key", with_values_swapped)
    flags = ("--name", "union/2^16/50%/int8/int8/entropy1", "--device", "cpu")
    rows = saved(tmp_path, "sets", *flags, status=1)["rows"]
    assert [(row["candidate"], row["status"]) for row in rows if "call" not in row] == [
        ("selectops", "wrong")
    ]


def test_the_filter_picks_from_the_whole_table(capsys):
    assert bench("sets", "--list", "--name", "entropy") == 0
    assert len(capsys.readouterr().out.split()) == 4 * 4 * 3 * 4 * 2 * 2
    assert bench("sets", "--list", "--name", "union/2^28/25*int16/int8/*0.201") == 0
    assert capsys.readouterr().out.split() == ["union/2^28/25%/int16/int8/entropy0.201"]
    assert "no case passes the filter" in refusal(capsys, "sets", "--name", "nothing")
