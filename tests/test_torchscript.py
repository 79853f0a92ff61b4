"""Every function can be scripted, traced, saved and loaded."""

import io
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from support import reference
from support.calls import CALLS, OP_NAMES, EveryOp, each_call, inputs_of_size, needs_torchscript
from support.checker import assert_same, moved, noting, ops, tensors_in
from support.data import sample

import torch_selectops

pytestmark = [pytest.mark.graphs, needs_torchscript]


def reloaded(function):
    file = io.BytesIO()
    torch.jit.save(function, file)
    file.seek(0)
    return torch.jit.load(file)


def with_defaults(function, args):
    """Saving a bare function drops them."""
    return [*args, *(each.default_value for each in function.schema.arguments[len(args) :])]


@each_call
def test_a_scripted_function_gives_the_eager_result_also_after_saving(device, call):
    scripted, arguments = torch.jit.script(call.function), moved(call.args, device)
    assert_same(scripted(*arguments), call.expected_of_function())
    assert_same(
        reloaded(scripted)(*with_defaults(scripted, arguments)), call.expected_of_function()
    )


def traced_on_first(function, args):
    """A trace that takes the first argument, made on other data."""
    x, *rest = args
    return torch.jit.trace(lambda x: tuple(tensors_in(function(x, *rest))), -x, check_trace=False)


@each_call
def test_a_traced_function_follows_new_data_also_after_saving(device, call):
    args = moved(call.args, device)
    traced = traced_on_first(call.function, args)
    for function in (traced, reloaded(traced)):
        assert_same(function(args[0]), call.expected_of_function())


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


class Flat(torch.nn.Module):
    """A trace returns tensors alone."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, *inputs):
        results = self.model(inputs)
        return tuple(tuple(tensors_in(results[name])) for name in OP_NAMES)


@pytest.mark.filterwarnings("error::torch.jit.TracerWarning")
@pytest.mark.parametrize("layer", ["untrimmed", "trimmed"])
def test_a_trace_follows_sizes_and_a_k_computed_from_them_and_learns(device, layer):
    model, example = EveryOp(layer), moved(inputs_of_size(3, 17, 14), device)
    with torch.no_grad():
        traced = reloaded(torch.jit.trace(Flat(model), example, check_trace=False))

    def run(inputs):
        return dict(zip(OP_NAMES, traced(*inputs), strict=True))

    for shape in ((5, 40, 7), (2, 12, 300), (4, 90, 90)):  # the third runs the optimised graph
        model.check(run, inputs_of_size(*shape), device, learns=True)


def test_a_traced_k_still_gives_a_named_tuple_and_takes_keywords(device):
    def function(lib, x):
        return lib.topk(x, k=x.size(1) // 4, largest=False, index_dtype=torch.int32)

    example, x = sample("random", (3, 8)).to(device), sample("few_distinct", (5, 40))
    traced = torch.jit.trace(lambda x: function(torch_selectops, x).indices, example)
    assert_same(traced(x.to(device)), function(reference, x)[1])


def test_a_saved_trace_keeps_check_sorted(device):
    a = torch.arange(4, device=device)
    traced = reloaded(torch.jit.trace(lambda a: torch_selectops.merge(a, a, check_sorted=True), a))
    assert traced(a[:2]).tolist() == [0, 0, 1, 1]
    with pytest.raises((RuntimeError, torch.jit.Error), match="a is out of order"):
        traced(-a)


def scripted_op(name):
    """A script that passes its arguments to the bare op."""
    arguments = getattr(ops, name).default._schema.arguments
    parameters = ", ".join(f"{each.name}_: {each.type.annotation_str}" for each in arguments)
    names = ", ".join(f"{each.name}_" for each in arguments)
    source = f"def run({parameters}):\n    return torch.ops.selectops.{name}({names})\n"
    return torch.jit.CompilationUnit(source).run


_RUN_SAVED = """
import io, sys, torch, torch_selectops
from torch.utils._pytree import tree_leaves
results = [torch.jit.load(io.BytesIO(file))(*args) for file, args in torch.load(sys.argv[1])]
torch.save([tree_leaves(result) for result in results], sys.argv[1])
"""


def test_scripts_and_traces_of_every_op_and_function_run_in_a_new_process(device, tmp_path):
    jobs, expected = [], {}
    for call in {call.name: call for call in CALLS.values()}.values():
        args, op = moved(call.args, device), getattr(ops, call.name)
        scripted = torch.jit.script(call.function)
        defaults = [each.default_value for each in op.default._schema.arguments[len(args) :]]
        programs = {
            "scripted op": (scripted_op(call.name), [*args, *defaults]),
            "traced op": (traced_on_first(op, args), args[:1]),
            "scripted function": (scripted, with_defaults(scripted, args)),
            "traced function": (traced_on_first(call.function, args), args[:1]),
        }
        for how, (program, given) in programs.items():
            jobs.append((program.save_to_buffer(), given))
            is_op = how.endswith("op")
            expected[how, call.name] = call.expected() if is_op else call.expected_of_function()

    file = tmp_path / "jobs.pt"
    torch.save(jobs, file)
    beside_the_package = Path(torch_selectops.__file__).parents[1]
    command = sys.executable, "-c", _RUN_SAVED, file
    subprocess.run(command, cwd=beside_the_package, check=True, timeout=300)
    for (label, wanted), got in zip(expected.items(), torch.load(file), strict=True):
        with noting(label):
            assert_same(got, wanted)
