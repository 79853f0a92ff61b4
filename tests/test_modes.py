"""Every op and function under autocast and `inference_mode`."""

import pytest
import torch
from support import reference
from support.calls import (
    LAYERS,
    EveryOp,
    assert_all_same,
    every_op,
    expected_of_every_op,
    gradients_of,
    inputs_of_size,
)
from support.checker import assert_same, moved, needing_gradients, ops, tensors_in
from support.dtypes import short_name

import torch_selectops as so

each_layer = pytest.mark.parametrize("layer", LAYERS)
HALVES = (torch.float16, torch.bfloat16)


@each_layer
def test_inference_mode_takes_any_tensors_and_its_own_may_be_used_after_it(device, layer):
    model, inputs = EveryOp(layer), inputs_of_size(3, 17, 14)
    expected = expected_of_every_op(4, inputs, layer == "trimmed")
    parameters = needing_gradients(moved(tuple(x.clone() for x in inputs), device))
    with torch.inference_mode():
        made_inside = tuple(x.clone() for x in parameters)
        for given in (parameters, made_inside):
            results = model(given)
            assert not any(x.requires_grad for x in tensors_in(results))
            assert_all_same(results, expected)
    assert_all_same(model(made_inside), expected)


@each_layer
@pytest.mark.parametrize("dtype", [*HALVES, torch.float32, torch.float64], ids=short_name)
def test_autocast_changes_no_call_whose_dtypes_agree(device, layer, dtype):
    model = EveryOp(layer)
    inputs = [x.to(dtype) if x.is_floating_point() else x for x in inputs_of_size(3, 17, 14)]

    def run(inputs):
        with torch.autocast(device, torch.bfloat16):
            return model(inputs)

    model.check(run, inputs, device)
    model.check(run, inputs, device, learns=layer != "ops" and dtype not in HALVES)
    placed = needing_gradients(moved(inputs, device))
    assert_all_same(run(placed), model(placed))


def mixed_inputs(*dtypes):
    """`x` and `a` have the first dtype, and all the other floats the second."""
    inputs = inputs_of_size(3, 17, 14)
    mixed = [
        x.to(dtypes[number >= 2]) if x.is_floating_point() else x for number, x in enumerate(inputs)
    ]
    alone = reference_results(mixed, dtypes[0])
    widened = reference_results(mixed, torch.float32)
    paired = ("merge", "set_", "isin", "compact_if", "partition_if", "partition_three")
    flat = reference_results(mixed, dtypes[1])
    expected = {
        name: (widened if name.startswith(paired) else flat if "segment" in name else alone)[name]
        for name in alone
    }
    for name in ("set_intersection_by_key", "set_difference_by_key"):  # whose values have no pair
        keys, (values,), count = expected[name]
        expected[name] = keys, [values.to(dtypes[0])], count
    return tuple(mixed), expected


def reference_results(inputs, dtype):
    return expected_of_every_op(4, [x.to(dtype) if x.is_floating_point() else x for x in inputs])


@pytest.mark.parametrize("how", ["ops", "functions", "learning", "vmap"])
@pytest.mark.parametrize(
    "dtypes",
    [(torch.bfloat16, torch.float32), (torch.float32, torch.float16), HALVES],
    ids=lambda dtypes: "-".join(map(short_name, dtypes)),
)
def test_autocast_widens_keys_values_and_thresholds_that_differ(device, dtypes, how):
    inputs, expected = mixed_inputs(*dtypes)
    model, placed = EveryOp("ops" if how == "ops" else "untrimmed"), moved(inputs, device)
    with torch.autocast(device, torch.bfloat16):
        if how == "vmap":
            results = torch.vmap(model)(tuple(x[None] for x in placed))
            results = {name: [x[0] for x in tensors_in(out)] for name, out in results.items()}
        else:
            results = model(needing_gradients(placed) if how == "learning" else placed)
    assert_all_same(results, expected)
    if how == "learning":
        widened = [x.float() if x.is_floating_point() else x for x in placed]
        wanted = gradients_of(every_op(so, 4, False, *widened), placed)
        torch.testing.assert_close(gradients_of(results, placed), wanted, rtol=0.05, atol=0)


@pytest.mark.graphs
def test_compiled_code_widens_them_too(device):
    inputs, expected = mixed_inputs(torch.bfloat16, torch.float32)
    torch.compiler.reset()
    run = torch.compile(EveryOp("untrimmed"), fullgraph=True, backend="aot_eager")
    with torch.autocast(device, torch.bfloat16):
        assert_all_same(run(moved(inputs, device)), expected)


def test_a_0_dim_threshold_is_rounded_as_in_torch_lt(device):
    x, threshold = torch.tensor([0.5, 1, 2], dtype=torch.bfloat16), torch.tensor(1.001)
    expected = reference.partition_if(x, "lt", threshold.bfloat16())
    assert expected[2] == torch.lt(x, threshold).sum() == 1
    x, threshold = moved((x, threshold), device)
    with torch.autocast(device, torch.bfloat16):
        assert_same(so.partition_if(x, "lt", threshold), expected)
        mapped = torch.vmap(lambda each: so.partition_if(x, "lt", each))(threshold[None])
    assert_same([result[0] for result in mapped], expected)


@pytest.mark.parametrize(
    ("dtype", "enabled"), [(torch.float64, True), (torch.int32, True), (torch.bfloat16, False)]
)
def test_dtypes_that_autocast_did_not_part_must_still_agree(device, dtype, enabled):
    a = torch.zeros(3, device=device)
    with (
        torch.autocast(device, torch.bfloat16, enabled),
        pytest.raises(RuntimeError, match=rf"merge: b has dtype {short_name(dtype)}"),
    ):
        ops.merge(a, a.to(dtype))


def test_unpaired_values_get_the_ops_own_error_under_autocast(device):
    a = torch.zeros(3, device=device)
    with torch.autocast(device, torch.bfloat16), pytest.raises(RuntimeError, match="has length 0"):
        so.merge_by_key(a, a, [a], [])
