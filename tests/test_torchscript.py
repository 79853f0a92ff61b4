"""Every function can be scripted, traced, saved and loaded."""

import inspect
import io

import pytest
import torch
from support import reference
from support.calls import each_call, needs_torchscript
from support.checker import assert_same, moved
from support.data import sample

import torch_selectops

pytestmark = [pytest.mark.graphs, needs_torchscript]


def reloaded(function):
    file = io.BytesIO()
    torch.jit.save(function, file)
    file.seek(0)
    return torch.jit.load(file)


@each_call
def test_a_scripted_function_gives_the_eager_result_also_after_saving(device, call):
    scripted, arguments = torch.jit.script(call.function), moved(call.args, device)
    assert_same(scripted(*arguments), call.expected_of_function())
    bound = inspect.signature(call.function).bind(*arguments)
    bound.apply_defaults()  # Saving a bare function drops them.
    assert_same(reloaded(scripted)(*bound.args), call.expected_of_function())


@each_call
@pytest.mark.filterwarnings("ignore:Encountering a list at the output of the tracer")
def test_a_traced_function_follows_new_data_also_after_saving(device, call):
    x, *rest = moved(call.args, device)
    traced = torch.jit.trace(lambda x: call.function(x, *rest), -x, check_trace=False)
    for function in (traced, reloaded(traced)):
        assert_same(function(x), call.expected_of_function())


class Router(torch.nn.Module):
    def forward(self, logits: torch.Tensor):
        best = torch_selectops.topk(logits, logits.size(-1) // 4, index_dtype=torch.int32)
        return best.values, best.indices, torch.ops.selectops.argmin(logits, 0)


def test_a_scripted_module_uses_field_names_keywords_and_raw_ops(device):
    router = reloaded(torch.jit.script(Router()))
    for length in (8, 40):
        x = sample("few_distinct", (5, length))
        expected = *reference.topk(x, length // 4, index_dtype=torch.int32), reference.argmin(x, 0)
        assert_same(router(x.to(device)), expected)
