"""The functions take what their ops take, and refuse what those refuse."""

import pytest
import torch
from support.calls import CALLS, each_call
from support.checker import assert_same, noting


@pytest.mark.parametrize("name", [name for name in CALLS if "by_key" in name])
def test_tuples_serve_as_lists(name):
    call = CALLS[name]
    args = [tuple(arg) if isinstance(arg, list) else arg for arg in call.args]
    assert_same(call.function(*args), call.expected_of_function())


@each_call
@pytest.mark.parametrize("convert", ["numpy", "tolist"])
def test_what_is_no_tensor_raises_a_runtime_error(call, convert):
    for place, arg in enumerate(call.args):
        if isinstance(arg, torch.Tensor) and arg.dim() > 0:
            args = [*call.args[:place], getattr(arg, convert)(), *call.args[place + 1 :]]
            with (
                noting(f"argument {place}"),
                pytest.raises(RuntimeError, match=r"selectops::(?s:.*)(?i:tensor)"),
            ):
                call.function(*args)
