"""Selection across ranks, and the ops on DTensors.

Starting ranks is slow, so each group runs every check of support/sharded.py and support/meshes.py.
"""

import re
from pathlib import Path

import pytest
import torch
import torch.distributed as dist
from support.ranks import python_output, run_on_ranks

import torch_selectops

pytestmark = pytest.mark.skipif(not dist.is_available(), reason="no torch.distributed")


def run_every_check(device):
    from support import meshes, sharded

    checks = [*sharded.CHECKS, *meshes.CHECKS]
    if device == "cpu" or dist.get_backend() == "nccl":
        checks += meshes.REDISTRIBUTING_CHECKS
    for check in checks:
        check(device)


def run_grid_checks(device):
    from support import meshes

    meshes.every_placement_agrees(device)
    meshes.gradients_are_sharded_as_the_input(device)


@pytest.mark.graphs
@pytest.mark.parametrize("ranks", [2, 3])
def test_gloo_ranks_agree_with_one_process(ranks, tmp_path):
    run_on_ranks(run_every_check, ranks, "gloo", "cpu", tmp_path)


def test_a_dim_may_be_sharded_along_both_dims_of_a_mesh(tmp_path):
    run_on_ranks(run_grid_checks, 4, "gloo", "cpu", tmp_path)


@pytest.mark.graphs
def test_gloo_ranks_may_share_a_gpu(gpu, tmp_path):
    run_on_ranks(run_every_check, 3, "gloo", gpu, tmp_path)


@pytest.mark.graphs
def test_nccl_ranks_agree_with_one_process(gpu, tmp_path):
    run_on_ranks(run_every_check, min(torch.cuda.device_count(), 4), "nccl", gpu, tmp_path)


def test_a_call_without_a_group_says_what_is_missing():
    with pytest.raises(RuntimeError, match="init_process_group must come first"):
        torch_selectops.distributed.topk(torch.ones(3), 1)


def test_dtensor_is_not_imported_but_has_its_rules_once_it_is():
    program = """
import importlib.machinery, importlib.util, sys, torch, torch_selectops
assert "torch.distributed.tensor" not in sys.modules
assert importlib.util.find_spec("torch.distributed.tensor")
import torch.distributed.tensor as dt
assert isinstance(dt.__loader__, importlib.machinery.SourceFileLoader)
from torch.testing._internal.distributed.fake_pg import FakeStore
torch.distributed.init_process_group("fake", rank=0, world_size=2, store=FakeStore())
x = dt.ones(4, 3, device_mesh=dt.DeviceMesh("cpu", [0, 1]), placements=[dt.Shard(0)])
print(torch_selectops.topk(x, 2).indices.to_local().tolist())
"""
    assert python_output("-c", program).strip() == "[[0, 1], [0, 1]]"


def test_the_manual_gives_the_bytes_that_are_exchanged():
    """A group of ranks that only pretend to communicate can be of any size."""
    from support.sharded import bytes_sent
    from torch.testing._internal.distributed.fake_pg import FakeStore

    text = (Path(__file__).parents[1] / "docs" / "distributed.md").read_text().replace(",", "")
    table = re.findall(r"^\| (\d+) \| (\d+) \| (\d+) \|$", text, re.MULTILINE)
    assert len(table) >= 3
    for ranks, ours, gathering in (map(int, row) for row in table):
        shard = torch.zeros(1, 2**24 // ranks)
        dist.init_process_group("fake", rank=0, world_size=ranks, store=FakeStore())
        try:
            with bytes_sent() as sizes:
                torch_selectops.distributed.topk(shard, 100)
        finally:
            dist.destroy_process_group()
        assert [(size - 8) * (ranks - 1) for size in sizes] == [ours]
        assert shard.nbytes * (ranks - 1) == gathering
