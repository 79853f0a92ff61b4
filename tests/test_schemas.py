"""Models that were saved with version 0.1 and torch 2.10 keep opening, and keep their results.

test_package.py pins the schemas that they refer to. Never save these files again: add new ones.
"""

import lzma
from io import BytesIO
from pathlib import Path

import pytest
import torch
from support.calls import needs_torchscript
from support.checker import assert_same, moved
from support.data import sample, sorted_pair
from torch.utils import _pytree as pytree

import torch_selectops as so

pytestmark = pytest.mark.graphs


class Saved(torch.nn.Module):
    """What the files hold: one op of each family."""

    def forward(self, x: torch.Tensor, a: torch.Tensor, b: torch.Tensor):
        return (
            so.topk(x, 3),
            so.argmin(x, 1),
            so.merge_with_indices(a, b),
            so.set_intersection(a, b),
            so.partition(x, x > 0),
        )


def saved(name):
    return BytesIO(lzma.decompress((Path(__file__).with_name("saved") / name).read_bytes()))


def check(model, device):
    args = moved((sample("random", (4, 50)), *sorted_pair("few_distinct", (4, 30, 20))), device)
    got = model(*args)
    assert_same(got, Saved()(*args))
    assert got[0]._fields == ("values", "indices")


@needs_torchscript
def test_a_saved_script_still_runs(device):
    check(torch.jit.load(saved("scripted.pt.xz")), device)


def test_a_saved_export_still_runs():
    check(torch.export.load(saved("exported.pt2.xz")).module(), "cpu")


def test_the_op_that_holds_check_sorted_in_a_saved_program_is_fixed():
    assert str(torch.ops.selectops._require_sorted.default._schema) == (
        "selectops::_require_sorted(str op, str name, Tensor keys, bool descending, "
        "Tensor? lengths=None) -> ()"
    )


def test_every_result_type_may_be_saved_under_its_public_name():
    kinds = [getattr(so, name) for name in so.__all__]
    results = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, tuple)]
    assert so.ValuesIndices in results
    for kind in results:
        structure = pytree.tree_structure(kind(*kind._fields))
        text = pytree.treespec_dumps(structure)
        assert f'"torch_selectops.{kind.__name__}"' in text
        assert pytree.treespec_loads(text) == structure
