"""`torch.export` records every op with dynamic shapes, and the program survives being saved."""

import io

import pytest
import torch
from support import reference
from support.calls import EveryOp, inputs_of_size
from support.checker import assert_same, moved
from support.data import sample, sorted_pair, values_for
from torch.export import Dim

import torch_selectops

pytestmark = pytest.mark.graphs


def reloaded(program):
    file = io.BytesIO()
    torch.export.save(program, file)
    file.seek(0)
    return torch.export.load(file).module()


@pytest.mark.parametrize(
    ("layer", "has_k", "strict"),
    [
        pytest.param("ops", True, False, id="ops-k_given"),
        pytest.param("untrimmed", True, True, id="untrimmed-k_given-strict"),
        pytest.param("trimmed", False, False, id="trimmed-k_from_a_shape"),
    ],
)
def test_a_saved_program_serves_every_op_at_any_size_and_learns(device, layer, has_k, strict):
    model, example = EveryOp(layer), moved(inputs_of_size(3, 17, 14), device)
    dims = tuple({dim: Dim.DYNAMIC for dim in range(x.dim()) if x.size(dim) > 1} for x in example)
    program = torch.export.export(
        model, (example, *[4] * has_k), dynamic_shapes=(dims, *[Dim.DYNAMIC] * has_k), strict=strict
    )
    run = reloaded(program)
    for shape, k in {(5, 40, 7): 33, (2, 12, 300): 2}.items():
        model.check(run, inputs_of_size(*shape), device, *[k] * has_k, learns=layer != "ops")


class Conveniences(torch.nn.Module):
    def forward(self, a, b):
        return (
            torch_selectops.merge_split(a, b, {"twice": 2 * a}, {"twice": 2 * b}, False, True),
            torch_selectops.compact_if(a, "gt", 0.25),
            torch_selectops.isin(a, b),
            torch_selectops.intersect1d(a, b, return_indices=True),
            torch_selectops.union1d(a, b),
            torch_selectops.setdiff1d(a, b),
            torch_selectops.setxor1d(a, b),
        )


def test_a_saved_program_keeps_the_functions_that_have_no_op_and_check_sorted(device):
    example, (a, b) = (moved(sorted_pair("random", n), device) for n in ((9, 14), (30, 21)))
    dims = [{0: Dim.DYNAMIC}] * 2
    run = reloaded(torch.export.export(Conveniences(), example, dynamic_shapes=dims))
    got = run(a, b)
    assert_same(got, Conveniences()(a, b))
    assert type(got[0]) is torch_selectops.LowHigh
    with pytest.raises(RuntimeError, match="b is out of order"):
        run(a, b.flip(0))


class Sampler(torch.nn.Module):
    def forward(self, logits):
        return tuple(torch_selectops.topk(logits, 4)), torch_selectops.argmax(logits, 1)


@pytest.mark.parametrize("strict", [False, True], ids=["nonstrict", "strict"])
def test_an_exported_module_takes_other_shapes(device, strict):
    dims = {0: torch.export.Dim("rows", max=99), 1: torch.export.Dim("length", min=4, max=9999)}
    example = sample("random", (3, 20)).to(device)
    program = torch.export.export(Sampler(), (example,), dynamic_shapes=(dims,), strict=strict)
    x = sample("few_distinct", (6, 500))
    assert_same(program.module()(x.to(device)), (reference.topk(x, 4), reference.argmax(x, 1)))


class Merger(torch.nn.Module):
    def forward(self, a, b, a_ids, b_ids):
        return tuple(torch_selectops.merge_by_key(a, b, [a_ids], [b_ids], limit=30))


@pytest.mark.parametrize("strict", [False, True], ids=["nonstrict", "strict"])
def test_an_exported_merge_takes_lengths_on_either_side_of_its_limit(device, strict):
    def arguments(*shape):
        a, b = sorted_pair("few_distinct", shape)
        (a_ids,), (b_ids,) = values_for(a, b, (torch.int64,))
        return a, b, a_ids, b_ids

    rows, n, m = torch.export.dims("rows", "n", "m", max=9999)
    dims = [{0: rows, 1: n}, {0: rows, 1: m}] * 2
    example = tuple(x.clone().to(device) for x in arguments(3, 9, 14))
    program = torch.export.export(Merger(), example, dynamic_shapes=dims, strict=strict)
    for a, b, a_ids, b_ids in (arguments(2, 5, 4), arguments(6, 300, 41)):
        expected = reference.merge_by_key(a, b, [a_ids], [b_ids], limit=30)
        assert_same(program.module()(*moved((a, b, a_ids, b_ids), device)), expected)
