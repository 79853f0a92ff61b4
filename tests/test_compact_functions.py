"""What the compaction functions add to their ops: numbers as thresholds, and `check_sorted`."""

from math import inf, nan

import numpy as np
import pytest
import torch
from support.calls import Recorder, needs_torchscript
from support.checker import COMPARISONS, assert_same, moved, noting, tensors_in
from support.data import sample
from support.dtypes import FLOATS, SIGNED, UNSIGNED, short_name
from support.gpu import needs_caching_allocator

import torch_selectops as so

NUMBERS = (0.1, -0.0, 2049, 65519.0, 65520.0, -70000, 1e10, 1e300, 1e-300, inf, -inf, nan, True)
NUMBERS += (2**24 + 1, 2**60 + 2**36 + 1, -(2**63))

SCRIPTED = pytest.param(True, marks=[pytest.mark.graphs, needs_torchscript], id="scripted")
each_mode = pytest.mark.parametrize("scripted", [pytest.param(False, id="eager"), SCRIPTED])


def compact_if(scripted):
    return torch.jit.script(so.compact_if) if scripted else so.compact_if


@each_mode
@pytest.mark.parametrize("dtype", FLOATS, ids=short_name)
def test_a_number_is_compared_with_floats_as_torch_does(device, dtype, scripted):
    near = [torch.tensor([number], dtype=torch.float64).to(dtype) for number in NUMBERS]
    x = torch.cat(
        [*near, torch.tensor([2**60 + 2**37]).to(dtype), sample("specials", (40,), dtype)]
    )
    for number in NUMBERS:
        for comparison in COMPARISONS:
            with noting(f"{comparison} {number}"):
                got = compact_if(scripted)(moved(x, device), comparison, number).indices
                assert_same(got, getattr(torch, comparison)(x, number).nonzero()[:, 0])


@each_mode
@pytest.mark.parametrize("dtype", [*SIGNED, *UNSIGNED, torch.bool], ids=short_name)
def test_an_integer_dtype_takes_just_the_numbers_that_it_holds(device, dtype, scripted):
    def is_passable(number):
        return not scripted or isinstance(number, float) or -(2**63) <= number < 2**63

    low, high = (0, 1) if dtype == torch.bool else (torch.iinfo(dtype).min, torch.iinfo(dtype).max)
    x, function = moved(torch.tensor([low, 1, high], dtype=dtype), device), compact_if(scripted)
    for number in filter(is_passable, (low, high, float(low), 1.0, True)):
        expected = [place for place, key in enumerate((low, 1, high)) if key == number]
        assert function(x, "eq", number).indices.tolist() == expected
    for number in filter(is_passable, (low - 1, high + 1, high + 1.0, 2.5, nan, inf, -1e30)):
        with pytest.raises((RuntimeError, torch.jit.Error), match=r"threshold is .* can hold"):
            function(x, "lt", number)


def test_an_error_names_the_op_the_threshold_and_the_dtype(device):
    x = torch.zeros(3, dtype=torch.int8, device=device)
    with pytest.raises(RuntimeError, match=r"partition_three_way: high is 300, .* int8"):
        so.partition_three_way(x, 0, 300)
    with pytest.raises(RuntimeError, match=r"partition_if: threshold is 2\.5, .* int8"):
        so.partition_if(x, "lt", 2.5)
    for value in ("1", None, 1j):
        with pytest.raises(RuntimeError, match=r"low is .*, but must be a tensor or a real number"):
            so.partition_three_way(x, value, 1)


def test_numpy_scalars_huge_integers_and_tensors_mix(device):
    x = torch.tensor([9.0, 4, 1, 5], device=device)
    assert so.partition_three_way(x, np.int8(3), np.float32(4.5)).counts.tolist() == [1, 1]
    assert so.partition_three_way(x, x[1], 10**30).counts.tolist() == [1, 3]
    assert so.partition_three_way(x, np.True_, np.array(4.5)).counts.tolist() == [0, 2]
    assert so.compact_if(x > 4, "eq", np.True_).indices.tolist() == [0, 3]


@pytest.mark.filterwarnings("ignore:.*quantize")
def test_the_input_is_checked_before_a_number_takes_its_dtype():
    quantized = torch.quantize_per_tensor(torch.ones(3), 1.0, 0, torch.qint8)
    with pytest.raises(RuntimeError, match="compact_if: self has dtype qint8"):
        so.compact_if(quantized, "gt", 1)
    with pytest.raises(RuntimeError, match="partition_if: self is a list, but must be a tensor"):
        so.partition_if([1, 2], "gt", 1)


@pytest.mark.parametrize("number", [3, 0.5, 1e10, 10**10])
def test_a_number_is_never_copied_from_the_host(number):
    x = torch.empty(5, dtype=torch.float16, device="meta")
    with Recorder() as recorder:
        so.compact_if(x, "lt", number, trim=False)
    assert torch.ops.aten.lift_fresh.default not in recorder.ops
    assert all(arg.is_meta for arg in tensors_in(recorder.args))


@needs_caching_allocator
def test_a_graph_captures_numbers(gpu):
    x = torch.tensor([9.0, 4, 1, 5], device=gpu)
    so.partition_three_way(x, 3, 1e10)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        counts = so.partition_three_way(x, 3, 1e10).counts
    x[0] = 0
    graph.replay()
    assert counts.tolist() == [2, 2]


@pytest.mark.graphs
@pytest.mark.parametrize(
    ("dtype", "numbers"), [(torch.float32, (0.5, 4.5, 1e10)), (torch.int32, (3, 5, 70000))]
)
def test_a_new_number_needs_no_new_graph(device, dtype, numbers):
    torch.compiler.reset()
    run = torch.compile(so.partition_if, fullgraph=True, dynamic=True, backend="aot_eager")
    x = torch.tensor([9, 4, 1, 5], dtype=dtype, device=device)
    for call, number in enumerate(numbers):
        with torch.compiler.set_stance("fail_on_recompile" if call else "default"):
            assert_same(run(x, "lt", number), so.partition_if(x, "lt", number))


def test_unique_sorted_checks_the_keys_within_their_lengths(device):
    x, lengths = moved((torch.tensor([[1, 1, 0], [2, 3, 1]]), torch.tensor([2, 2])), device)
    assert so.unique_sorted(x, lengths, check_sorted=True).keys.tolist() == [[1, 0], [2, 3]]
    with pytest.raises(RuntimeError, match=r"unique_sorted: input is out of order.*\[0, 2\]"):
        so.unique_sorted(x, check_sorted=True)
