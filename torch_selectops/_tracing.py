"""Lets `torch.jit.trace` follow a `k` or a `limit` that is computed from a shape.

In a trace such a number is a 0-dim tensor, which an op's integer argument would freeze at the
example's value. A script may convert it when it runs, and a trace may call a script.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import torch

_Result = TypeVar("_Result")


@cache
def _script_taking_tensor(function: Callable[..., Any], size: str) -> Any:
    scripted = torch.jit.script(function)
    types = {each.name: each.type.annotation_str for each in scripted.schema.arguments}
    parameters = ", ".join(f"{name}: {kind}" for name, kind in (types | {size: "Tensor"}).items())
    arguments = ", ".join(f"int({name})" if name == size else name for name in types)
    name = f"{function.__name__}_of_traced_{size}"
    tree = torch._C._parse_source_def(f"def {name}({parameters}):\n  return call({arguments})\n")
    # A saved trace finds only those functions again whose names begin like this.
    qualified = f"__torch__.{__name__}.{name}"
    names: Any = {"call": scripted}
    return torch._C._jit_script_compile(qualified, tree, names.get, {})


def with_traced_size(
    function: Callable[..., _Result], size: str, arguments: dict[str, Any]
) -> _Result:
    """Calls `function` on all of its arguments, of which the one named `size` is a tensor."""
    result: _Result = _script_taking_tensor(function, size)(**arguments)
    return result
