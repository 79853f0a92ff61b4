"""Devices, markers and process-wide settings for the whole suite."""

import fcntl
import os

import pytest
import torch
from hypothesis import HealthCheck, Phase, settings

import torch_selectops

GIGABYTE = 2**30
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


def pytest_addoption(parser):
    parser.addoption("--stress", action="store_true", help="also run the tests marked `stress`")
    parser.addoption("--shard", default="1/1", metavar="I/N", help="run every N-th test from I")


def pytest_configure(config):
    config.addinivalue_line("markers", "stress: long; runs with --stress or tests/stress.py")
    config.addinivalue_line("markers", "huge: too large for a sanitizer; most cross 2^31 or 2^32")
    config.addinivalue_line("markers", "graphs: uses torch.compile, export, opcheck or TorchScript")
    config.addinivalue_line("filterwarnings", "ignore:`torch.jit.*deprecated")
    config.addinivalue_line("filterwarnings", "ignore:ComplexHalf support is experimental")
    # Waking threads costs more than most tests' work. Those that are about threads ask for them.
    torch.set_num_threads(1)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Shards are for compute-sanitizer, which does not work with pytest-xdist."""
    first, step = map(int, config.getoption("shard").split("/"))
    is_stress = config.getoption("stress")
    wanted = [item for item in items if is_stress or not item.get_closest_marker("stress")]
    kept = wanted[first - 1 :: step]
    config.hook.pytest_deselected(items=list(set(items).difference(kept)))
    items[:] = kept


def pytest_generate_tests(metafunc):
    """A test that takes `device` runs on each device; one that takes `gpu`, on CUDA alone."""
    if "device" in metafunc.fixturenames:
        metafunc.parametrize("device", ["cpu", CUDA])
    if "gpu" in metafunc.fixturenames:
        metafunc.parametrize("gpu", [CUDA])


@pytest.fixture
def zeros(gpu, tmp_path_factory):
    """Makes a large tensor. Parallel workers take turns, so that they fit on one card."""

    def make(shape, dtype, spare=1):
        needed = torch.Size(shape).numel() * dtype.itemsize + spare * GIGABYTE
        if torch.cuda.mem_get_info()[0] < needed:
            pytest.skip(f"needs {needed / GIGABYTE:.0f} GB of free GPU memory")
        return torch.zeros(shape, dtype=dtype, device=gpu)

    with open(tmp_path_factory.getbasetemp().parent / "selectops-huge.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        torch.cuda.empty_cache()
        yield make
        torch.cuda.empty_cache()


@pytest.fixture(params=[torch.ops.selectops, torch_selectops], ids=["op", "function"])
def rejects(request):
    """Requires an error whose message has the op's name and every word of `saying`."""

    def assert_rejects(name, *args, saying, error=RuntimeError, **options):
        with pytest.raises(error) as caught:
            getattr(request.param, name)(*args, **options)
        message = str(caught.value).lower()
        missing = [word for word in (name, *saying) if str(word).lower() not in message]
        assert not missing, f"{missing} not in: {caught.value}"

    return assert_rejects


@pytest.fixture(params=[False, True], ids=["real", "meta"])
def empty(request, device):
    """Makes tensors for a call that is to be rejected: on the device, or on meta."""

    def make(*shape, dtype=torch.float32):
        return torch.empty(shape, dtype=dtype, device="meta" if request.param else device)

    return make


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
