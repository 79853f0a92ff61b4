"""The public surface: schemas, Python signatures, results and introspection."""

import doctest
import inspect
import json
import re

import pytest
import torch
from support.calls import CALLS, OP_NAMES, each_call
from support.checker import MERGE_OPS, SET_OPS, assert_same, moved, needing_gradients, ops
from support.plans import CUDA_ALGORITHMS, explain
from torch._subclasses import FakeTensorMode
from torch.utils._pytree import tree_map_only

import torch_selectops

_CHOICE = "SymInt k, int dim=-1, bool largest=True, bool sorted=True, Tensor? lengths=None"
_INDEX = "ScalarType? index_dtype=None"
_PAIR = "(Tensor values, Tensor indices)"
_TOPK = f"(Tensor self, {_CHOICE}, Tensor? ids=None, {_INDEX}, str? algorithm=None)"
_MAX = f"(Tensor self, int dim, bool keepdim=False, {_INDEX}) -> {_PAIR}"
_AMAX = "(Tensor self, int? dim=None, bool keepdim=False) -> Tensor"
_ARGMAX = f"(Tensor self, int? dim=None, bool keepdim=False, {_INDEX}) -> Tensor"
_ORDER = "bool descending=False, SymInt? limit=None"
_SET_OPTIONS = (
    "bool descending=False, bool unique=False, Tensor? a_lengths=None, Tensor? b_lengths=None, "
    "bool pad=True"
)
_BY_THRESHOLD = "Tensor self, str comparison, Tensor threshold"
_COUNTED = "(Tensor values, Tensor indices, Tensor count)"


def set_schemas(name, values):
    return {
        name: f"(Tensor a, Tensor b, {_SET_OPTIONS}) -> (Tensor keys, Tensor count)",
        f"{name}_with_indices": f"(Tensor a, Tensor b, {_SET_OPTIONS}, {_INDEX}) "
        "-> (Tensor keys, Tensor a_indices, Tensor b_indices, Tensor count)",
        f"{name}_by_key": f"(Tensor a, Tensor b, {values}, {_SET_OPTIONS}) "
        "-> (Tensor keys, Tensor[] values, Tensor count)",
    }


SCHEMAS = {
    "topk": f"{_TOPK} -> {_PAIR}",
    "argtopk": f"{_TOPK} -> Tensor",
    "topk_values": f"(Tensor self, {_CHOICE}, str? algorithm=None) -> Tensor",
    "segment_topk": "(Tensor self, Tensor offsets, SymInt k, bool largest=True, bool sorted=True, "
    f"Tensor? ids=None, {_INDEX}) -> {_PAIR}",
    "max": _MAX,
    "min": _MAX,
    "amax": _AMAX,
    "amin": _AMAX,
    "argmax": _ARGMAX,
    "argmin": _ARGMAX,
    "merge": f"(Tensor a, Tensor b, {_ORDER}, int? tile=None) -> Tensor",
    "merge_with_indices": f"(Tensor a, Tensor b, {_ORDER}, {_INDEX}, int? tile=None) "
    "-> (Tensor keys, Tensor indices)",
    "merge_by_key": f"(Tensor a, Tensor b, Tensor[] a_values, Tensor[] b_values, {_ORDER}, "
    "int? tile=None) -> (Tensor keys, Tensor[] values)",
    **set_schemas("set_union", "Tensor[] a_values, Tensor[] b_values"),
    **set_schemas("set_intersection", "Tensor[] a_values"),
    **set_schemas("set_difference", "Tensor[] a_values"),
    **set_schemas("set_symmetric_difference", "Tensor[] a_values, Tensor[] b_values"),
    "isin_sorted": "(Tensor elements, Tensor keys, bool descending=False, bool invert=False, "
    "Tensor? lengths=None) -> Tensor",
    "compact": "(Tensor self, Tensor mask, bool pad=True) -> (Tensor values, Tensor count)",
    "compact_if": f"({_BY_THRESHOLD}, bool pad=True, {_INDEX}) -> {_COUNTED}",
    "partition": "(Tensor self, Tensor mask) -> (Tensor values, Tensor count)",
    "partition_if": f"({_BY_THRESHOLD}, {_INDEX}) -> {_COUNTED}",
    "partition_three_way": f"(Tensor self, Tensor low, Tensor high, {_INDEX}) "
    "-> (Tensor values, Tensor indices, Tensor counts)",
    "unique_sorted": f"(Tensor self, Tensor? lengths=None, bool pad=True, {_INDEX}) "
    "-> (Tensor keys, Tensor first_indices, Tensor count)",
    "segment_sort": f"(Tensor self, Tensor offsets, bool descending=False, {_INDEX}) -> {_PAIR}",
}

each_op = pytest.mark.parametrize("name", OP_NAMES)


def test_every_op_has_a_typical_call():
    names = (name.partition("::") for name in torch._C._dispatch_get_all_op_names())
    public = {name for space, _, name in names if space == "selectops" and name[0] != "_"}
    assert public == set(OP_NAMES)


@each_op
def test_schemas_are_fixed(name):
    assert str(getattr(ops, name).default._schema) == f"selectops::{name}{SCHEMAS[name]}"


@each_op
def test_each_function_is_public_documented_and_follows_its_schema(name):
    function = getattr(torch_selectops, name)
    assert name in torch_selectops.__all__
    assert function.__doc__
    parameters = list(inspect.signature(function).parameters.values())
    if name in (*MERGE_OPS, *SET_OPS, "isin_sorted", "unique_sorted"):
        extra = parameters.pop(-2 if name in MERGE_OPS else -1)
        assert (extra.name, extra.default) == ("check_sorted", False)
    for parameter, argument in zip(
        parameters, getattr(ops, name).default._schema.arguments, strict=True
    ):
        assert parameter.name == {"self": "input", "pad": "trim"}.get(argument.name, argument.name)
        assert parameter.kind == parameter.POSITIONAL_OR_KEYWORD
        assert parameter.annotation is not parameter.empty
        default = argument.default_value if argument.has_default_value() else parameter.empty
        assert parameter.default == default


@each_call
def test_functions_return_the_ops_results_with_named_fields(device, call):
    assert_same(call.function(*moved(call.untrimmed_args, device)), call.expected())
    result = call.function(*moved(call.args, device))
    assert_same(result, call.expected_of_function())
    if not isinstance(result, torch.Tensor):
        returns = getattr(ops, call.name).default._schema.returns
        assert result._fields == tuple(field.name for field in returns)


@each_call
def test_functions_work_in_inference_mode(device, call):
    with torch.inference_mode():
        result = call.function(*moved(call.args, device))
    assert_same(result, call.expected_of_function())


@each_call
def test_autocast_changes_no_result(device, call):
    with torch.autocast(device, torch.bfloat16):
        result = call.function(*needing_gradients(moved(call.args, device)))
    assert_same(result, call.expected_of_function())


@pytest.mark.parametrize("name", torch_selectops.__all__)
def test_the_examples_in_docstrings_are_true(name):
    runner, names = doctest.DocTestRunner(), {"torch": torch, **vars(torch_selectops)}
    text = getattr(torch_selectops, name).__doc__
    assert runner.run(doctest.DocTestParser().get_doctest(text, names, name, None, 0)).failed == 0


def test_importing_the_package_leaves_torch_alone():
    for name in ("topk", "max", "min", "argmax", "argmin"):
        assert getattr(torch, name) is getattr(torch._C._VariableFunctions, name)
        assert getattr(torch.Tensor, name) is getattr(torch._C.TensorBase, name)


def test_gpu_algorithms_are_listed_on_any_machine():
    for device in ("cuda", "cuda:0", torch.device("cuda")):
        assert tuple(torch_selectops.algorithms(device)) == CUDA_ALGORITHMS


def test_explain_names_a_listed_algorithm_and_honours_a_forced_one(device):
    x, names = torch.empty(4, 1000, device=device), torch_selectops.algorithms(device)
    assert len(set(names)) == len(names) > 1
    assert explain(x, 5).algorithm in names
    for name in names:
        text = torch_selectops.explain(x, 1, algorithm=name)
        assert re.fullmatch(rf"{name}:( \w+=\S+)* scratch_bytes=\d+", text)


@pytest.mark.parametrize(
    ("error", "k", "options"),
    [
        (RuntimeError, 10, {}),
        (IndexError, 1, {"dim": 2}),
        (RuntimeError, 1, {"algorithm": "bogo"}),
        (RuntimeError, 1, {"index_dtype": torch.float32}),
    ],
)
def test_explain_raises_what_topk_would(device, error, k, options):
    x, messages = torch.empty(4, 9, device=device), []
    for function in (torch_selectops.explain, torch_selectops.topk):
        with pytest.raises(error) as caught:
            function(x, k, **options)
        messages.append(str(caught.value).splitlines()[0])
    assert messages[0] == messages[1]


def test_build_info_is_plain_data_that_matches_the_loaded_kernels():
    info = torch_selectops.build_info()
    assert json.loads(json.dumps(info)) == info
    assert info["version"] == torch_selectops.__version__
    assert info["cuda"] == torch._C._dispatch_has_kernel_for_dispatch_key("selectops::topk", "CUDA")
    assert info["cuda"] == bool(info["cuda_architectures"]) == bool(info["cuda_version"])


@pytest.mark.skipif(torch_selectops.build_info()["cuda"], reason="this build has GPU kernels")
@each_op
def test_a_build_without_gpu_kernels_says_how_to_get_them(name):
    args = next(call.args for call in CALLS.values() if call.name == name)
    with FakeTensorMode():
        args = tree_map_only(
            torch.Tensor, lambda x: torch.empty(x.shape, dtype=x.dtype, device="cuda"), args
        )
    to_the_kernel = torch._C.DispatchKeySet(torch._C.DispatchKey.CUDA)
    with pytest.raises(RuntimeError, match=rf"{name}.*CPU-only build.*nvcc.*reinstall"):
        getattr(ops, name).default.redispatch(to_the_kernel, *args)
