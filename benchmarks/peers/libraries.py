"""Each peer: how it is found and loaded, which problems it serves, and how it is called.

Compiled peers write into outputs that are allocated beforehand, and their top-k has int32 indices.
"""

import ctypes
import importlib
import importlib.metadata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import torch
from torch import Tensor

from benchmarks import compact, set_idioms, sets
from benchmarks.harness.case import Candidate, Tensors
from benchmarks.harness.verify import expect_bits, expect_up_to_count
from benchmarks.peers import build
from benchmarks.peers.build import Adapter, MissingPeerError
from benchmarks.peers.problems import Merge, Problem, TopK

Call = Callable[..., None]  # an adapter's function: its name, then all but the stream


@dataclass(frozen=True)
class Peer:
    name: str
    serves: Callable[[Problem], bool]
    # Takes a Call if there is an adapter, then a problem and a device. Names only the algorithms.
    candidates: Callable[..., list[Candidate]]
    adapter: Adapter | None = None  # None for a Python package


@dataclass(frozen=True)
class Site:
    """Where the adapters are kept, and what they are compiled for."""

    cache: Path
    architecture: str

    def version(self, peer: Peer) -> str:
        """Raises MissingPeerError. Compiles and imports nothing."""
        if peer.adapter is not None:
            return build.version_of(peer.adapter.library(self.cache, self.architecture))
        try:
            return importlib.metadata.version("flashinfer-python")
        except importlib.metadata.PackageNotFoundError:
            raise MissingPeerError("pip install flashinfer-python") from None

    def prepare(self, peer: Peer) -> None:
        """Whatever may take minutes the first time."""
        if peer.adapter is not None:
            _load(self, peer.adapter)
        else:
            x = torch.rand(1, 4096, device="cuda")
            importlib.import_module("flashinfer").top_k(x, 8, sorted=True)

    def candidates(self, peer: Peer, problem: Problem, device: torch.device) -> list[Candidate]:
        if peer.adapter is None:
            return peer.candidates(problem, device)
        return peer.candidates(partial(_call, _load(self, peer.adapter)), problem, device)


@cache
def _load(site: Site, adapter: Adapter) -> ctypes.CDLL:
    return ctypes.CDLL(str(adapter.build(site.cache, site.architecture)))


def _call(library: ctypes.CDLL, name: str, *arguments: Tensor | int) -> None:
    function = getattr(library, name)
    function.restype = ctypes.c_char_p
    words = [
        ctypes.c_void_p(x.data_ptr()) if isinstance(x, Tensor) else ctypes.c_int64(x)
        for x in arguments
    ]
    if error := function(*words, ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)):
        raise RuntimeError(error.decode(errors="replace"))


def _thrust(call: Call, problem: sets.Problem, device: torch.device) -> list[Candidate]:
    inputs = sets.make_inputs(problem, device)
    expected = set_idioms.by_sorting(problem.op, *inputs)[:2]
    keys, values = (x.new_zeros(problem.items) for x in (inputs[0], inputs[2]))
    count = torch.zeros((), dtype=torch.int64)
    name = f"set_by_key_{problem.key_dtype}_{problem.value_dtype}"
    operation = set_idioms.OPERATIONS.index(problem.op)

    def run(a: Tensor, b: Tensor, u: Tensor, v: Tensor) -> Tensors:
        call(name, operation, a, problem.a_length, b, problem.b_length, u, v, keys, values, count)
        return keys, values

    def check(outputs: Tensors) -> None:
        expect_bits(expected, tuple(x[: int(count)] for x in outputs))

    moved = expected[0].nbytes + 2 * expected[1].nbytes
    return [Candidate("", run, inputs, check, waits=True, output_bytes=moved)]


def _cub(call: Call, problem: Merge | compact.Problem, device: torch.device) -> list[Candidate]:
    if isinstance(problem, Merge):
        inputs, check = problem.inputs_and_check(device)
        keys = torch.zeros(2 * problem.length, device=device)
        indices = torch.zeros_like(keys, dtype=torch.int64)

        def merge(a: Tensor, b: Tensor) -> Tensors:
            call("merge_with_indices", a, len(a), b, len(b), keys, indices)
            return keys, indices

        return [Candidate("", merge, inputs, check)]

    x, mask = inputs = compact.flagged_records(problem, device)
    expected = x[mask], mask.sum()
    kept, count = torch.zeros_like(x), torch.zeros_like(expected[1])

    def select(x: Tensor, mask: Tensor) -> Tensors:
        call("select_flagged", x, mask, len(x), kept, count)
        return kept, count

    check = partial(expect_up_to_count, expected)
    return [Candidate("", select, inputs, check, output_bytes=expected[0].nbytes)]


def _compiled_topk(
    algorithms: Mapping[str, tuple[int, ...]], call: Call, problem: TopK, device: torch.device
) -> list[Candidate]:
    """`algorithms` has the leading arguments of each."""
    x, check = problem.input_and_check(device)

    def candidate(name: str, options: tuple[int, ...]) -> Candidate:
        values = x.new_zeros(problem.rows, problem.k)
        indices = torch.zeros_like(values, dtype=torch.int32)

        def run(x: Tensor) -> Tensors:
            call(f"topk_{problem.dtype}", *options, x, *x.shape, problem.k, values, indices)
            return values, indices

        return Candidate(name, run, (x,), check)

    return [candidate(*algorithm) for algorithm in algorithms.items()]


def _raft(call: Call, problem: TopK, device: torch.device) -> list[Candidate]:
    algorithms = {"auto": (False, problem.sorted), "radix": (True, problem.sorted)}
    return _compiled_topk(algorithms, call, problem, device)


def _flashinfer(problem: TopK, device: torch.device) -> list[Candidate]:
    x, check = problem.input_and_check(device)
    top_k = partial(importlib.import_module("flashinfer").top_k, k=problem.k, sorted=problem.sorted)
    candidates = [Candidate("default", top_k, (x,), check)]
    if problem.sorted and problem.k <= 2048:  # this mode then sorts in its kernel, not with torch
        candidates.append(
            Candidate("deterministic", partial(top_k, deterministic=True), (x,), check)
        )
    return candidates


def _is_set(problem: Problem) -> bool:
    return isinstance(problem, sets.Problem)


def _is_merge_or_select(problem: Problem) -> bool:
    return isinstance(problem, Merge | compact.Problem)


def _is_topk(problem: Problem) -> bool:
    return isinstance(problem, TopK)


def _is_float32_topk(problem: Problem) -> bool:
    return isinstance(problem, TopK) and problem.dtype == "float32"


def _is_unsorted_topk(problem: Problem) -> bool:
    return isinstance(problem, TopK) and not problem.sorted


_THRUST, _CUB = "thrust_sets.cu", "cub_merge_select.cu"
PEERS = {
    "thrust": Peer("Thrust", _is_set, _thrust, Adapter("thrust", _THRUST, build.toolkit_cccl)),
    "new-thrust": Peer(
        "Thrust", _is_set, _thrust, Adapter("new-thrust", _THRUST, build.newer_cccl)
    ),
    "cub": Peer("CUB", _is_merge_or_select, _cub, Adapter("cub", _CUB, build.toolkit_cccl)),
    "new-cub": Peer("CUB", _is_merge_or_select, _cub, Adapter("new-cub", _CUB, build.newer_cccl)),
    "cub-topk": Peer(
        "CUB",
        _is_unsorted_topk,
        partial(_compiled_topk, {"": ()}),
        Adapter("cub-topk", "cub_topk.cu", build.newer_cccl),
    ),
    "raft": Peer("RAFT", _is_float32_topk, _raft, Adapter("raft", "raft_topk.cu", build.raft)),
    "flashinfer": Peer("FlashInfer", _is_topk, _flashinfer),
}
