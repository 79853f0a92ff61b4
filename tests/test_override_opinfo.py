"""`override()` on the samples with which PyTorch tests its own ops."""

import pytest
import torch
from support import reference
from support.checker import assert_same, noting
from support.dtypes import DTYPES, FLOATS, short_name

from torch_selectops import override

# A name in PyTorch's table, and its variant. The reductions are covered, and the others are not.
COVERED = {"topk": "", "argmax": "", "argmin": "", "max": "reduction_with_dim"}
COVERED["min"] = COVERED["max"]
UNCOVERED = [(name, each) for name in ("max", "min") for each in ("binary", "reduction_no_dim")]


@pytest.fixture(scope="module")
def op_info():
    """The import seeds the generators, and forbids changes to the backends' flags from then on."""
    with torch.random.fork_rng([]), torch.backends.__allow_nonbracketed_mutation():
        from torch.testing._internal.common_methods_invocations import op_db

    return {(op.name, op.variant_test_name): op for op in op_db}


def samples_of(op, device, dtypes=DTYPES, **options):
    dtypes = [dtype for dtype in dtypes if op.supports_dtype(dtype, device)]
    for dtype in dtypes:
        for sample in op.sample_inputs(device, dtype, **options):
            yield sample
            yield sample.noncontiguous()


def run(function, sample):
    return function(sample.input, *sample.args, **sample.kwargs)


@pytest.mark.parametrize("name", COVERED)
def test_every_sample_is_taken_and_gives_torchs_values(op_info, device, name):
    op = op_info[name, COVERED[name]]
    samples = list(samples_of(op, device))
    assert len(samples) > 20
    for sample in samples:
        with noting(sample.summary):
            native, exact = run(op.op, sample), getattr(reference, name)
            with override() as block:
                results = run(op.op, sample), run(op.method_variant, sample)
            assert block.calls == 2
            for got in results:
                assert type(got) is type(native)
                assert_same(got, exact(sample.input.cpu(), *sample.args, **sample.kwargs))
                if name == "topk":  # torch leaves the order of ties open
                    got, wanted = (x.values.flatten().sort().values for x in (got, native))
                    torch.testing.assert_close(got, wanted, rtol=0, atol=0)
                else:
                    torch.testing.assert_close(got, native, rtol=0, atol=0)


@pytest.mark.parametrize("name", ["topk", "max", "min"])
@pytest.mark.parametrize("dtype", FLOATS[2:], ids=short_name)
def test_gradients_are_torchs(op_info, device, name, dtype):
    def gradient(sample):
        values = run(op.op, sample).values
        return torch.autograd.grad(values.square().sum(), sample.input)

    op = op_info[name, COVERED[name]]
    samples = list(samples_of(op, device, [dtype], requires_grad=True))
    with override() as block:
        got = list(map(gradient, samples))
    assert block.calls == len(samples) > 0
    torch.testing.assert_close(got, list(map(gradient, samples)), rtol=0, atol=0)


@pytest.mark.parametrize(("name", "variant"), UNCOVERED)
def test_the_other_variants_go_to_torch(op_info, device, name, variant):
    op = op_info[name, variant]
    samples = list(samples_of(op, device, [torch.float32, torch.int64]))
    with override() as block:
        got = [run(op.op, sample) for sample in samples]
    assert block.calls == 0
    assert_same(got, [run(op.op, sample) for sample in samples])
