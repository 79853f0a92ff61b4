"""Runs a function in several processes that form a group on loopback."""

import datetime
import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path

import torch
import torch.distributed as dist
import torch.multiprocessing

import torch_selectops

_PATIENCE_S = 300
_LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}


def python_output(*args, **variables):
    """Runs a new Python that finds this copy of the package, installed or not."""
    folders = [str(Path(torch_selectops.__file__).parents[1]), os.environ.get("PYTHONPATH")]
    path = os.pathsep.join(filter(None, folders))
    environment = os.environ | _LOOPBACK | {"PYTHONPATH": path} | variables
    return subprocess.check_output(
        [sys.executable, *args], env=environment, text=True, timeout=_PATIENCE_S
    )


def _as_rank(rank, ranks, backend, device, store, function):
    os.environ.update(_LOOPBACK)
    torch.set_num_threads(1)
    if device == "cuda":
        torch.cuda.set_device(rank % torch.cuda.device_count())
    timeout = datetime.timedelta(seconds=_PATIENCE_S)
    dist.init_process_group(backend, f"file://{store}", timeout, world_size=ranks, rank=rank)
    function(device)
    dist.barrier()
    dist.destroy_process_group()


def run_on_ranks(function, ranks, backend, device, folder):
    """Calls `function(device)` on each. The first failure, or a hang, ends them all."""
    # Forking from one server spares each rank the imports. CUDA does not survive a fork.
    multiprocessing.set_forkserver_preload(["torch.distributed.tensor", "torch._dynamo"])
    context = torch.multiprocessing.start_processes(
        _as_rank,
        (ranks, backend, device, folder / "store", function),
        ranks,
        join=False,
        start_method="spawn" if torch.cuda.is_available() else "forkserver",
    )
    deadline = time.monotonic() + _PATIENCE_S
    try:
        while not context.join(timeout=1):
            assert time.monotonic() < deadline, "the ranks hang"
    finally:
        for process in context.processes:
            process.kill()
