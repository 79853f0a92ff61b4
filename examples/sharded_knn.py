"""Each query's k nearest points, in a corpus that is split between processes.

    torchrun --standalone --nproc-per-node 2 examples/sharded_knn.py

Each rank measures the distances to its own points, and sends only k of them per query. It uses NCCL
when every rank has a GPU of its own, and otherwise Gloo on the CPU.
"""

import argparse
import os

import torch
import torch.distributed as dist
from torch import Tensor

import torch_selectops


def squared_distances(queries: Tensor, points: Tensor) -> Tensor:
    return queries.square().sum(1, keepdim=True) - 2 * queries @ points.T + points.square().sum(1)


def points_of(rank: int) -> Tensor:
    """Stands for loading a shard; each has another size. Whole numbers make distances exact."""
    generator = torch.Generator().manual_seed(rank)
    return torch.randint(-8, 9, (50_000 + 1000 * rank, 32), generator=generator).float()


def join_group() -> torch.device:
    if torch.cuda.device_count() < int(os.environ["LOCAL_WORLD_SIZE"]):
        dist.init_process_group("gloo")
        return torch.device("cpu")
    device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
    torch.cuda.set_device(device)
    dist.init_process_group("nccl", device_id=device)
    return device


def main() -> None:
    argparse.ArgumentParser(description="Searches a sharded corpus, under torchrun.").parse_args()
    if "LOCAL_RANK" not in os.environ:
        raise SystemExit(f"Start this with `torchrun --standalone --nproc-per-node 2 {__file__}`")
    device, k = join_group(), 10
    rank, ranks = dist.get_rank(), dist.get_world_size()
    queries = points_of(0)[:16].to(device) + 1

    distances = squared_distances(queries, points_of(rank).to(device))
    nearest = torch_selectops.distributed.topk(distances, k, largest=False)

    if rank == 0:
        corpus = torch.cat([points_of(each) for each in range(ranks)]).to(device)
        at_once = torch_selectops.topk(squared_distances(queries, corpus), k, largest=False)
        torch.testing.assert_close(nearest, at_once, rtol=0, atol=0)
        print(f"the first query's nearest points: {nearest.indices[0].tolist()}")
        print(f"{ranks} ranks on {device.type}; the result equals one top-{k} of {len(corpus)}")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
