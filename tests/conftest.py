"""Devices, markers and process-wide settings for the whole suite."""

import os

import pytest
import torch
from hypothesis import HealthCheck, Phase, settings

IS_WORKER = "PYTEST_XDIST_WORKER" in os.environ
NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
CUDA = pytest.param("cuda", marks=NEEDS_GPU)

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    # Shrinking a failure can take minutes, and after a device fault it only misleads.
    phases=[Phase.generate] if torch.cuda.is_available() else [Phase.generate, Phase.shrink],
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.differing_executors],
)
settings.load_profile("quick")


def pytest_configure(config):
    config.addinivalue_line("markers", "huge: too large for a sanitizer; most cross 2^31 or 2^32")
    config.addinivalue_line("markers", "graphs: uses torch.compile, export, opcheck or TorchScript")
    config.addinivalue_line("filterwarnings", "ignore:`torch.jit.*deprecated")
    # Waking threads costs more than most tests' work. Those that are about threads ask for them.
    torch.set_num_threads(1)


def pytest_generate_tests(metafunc):
    """A test that takes `device` runs on each device; one that takes `gpu`, on CUDA alone."""
    if "device" in metafunc.fixturenames:
        metafunc.parametrize("device", ["cpu", CUDA])
    if "gpu" in metafunc.fixturenames:
        metafunc.parametrize("gpu", [CUDA])


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown(item):
    """A device fault ruins the CUDA context, and would fail every later test in this process."""
    if not torch.cuda.is_initialized():
        return
    try:
        torch.cuda.synchronize()
    except RuntimeError as error:
        if IS_WORKER:
            os._exit(1)  # pytest-xdist blames this test and starts a fresh worker
        item.session.shouldfail = f"{item.nodeid} left the GPU unusable: {error}"
