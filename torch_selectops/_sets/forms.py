"""The three forms of a set operation, each written once for all four operations.

TorchScript cannot pass an op as a value, so an operation is named by a string.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from torch_selectops._gradients import gather_kept, joined, may_need_gradient
from torch_selectops._library import expendable
from torch_selectops._results import KeysCount, KeysOriginsCount, KeysValuesCount
from torch_selectops._sortedness import require_sorted_pair
from torch_selectops._trimming import needs_padding, trimmed


class Options(NamedTuple):
    descending: bool
    unique: bool
    a_lengths: Tensor | None
    b_lengths: Tensor | None
    trim: bool
    check_sorted: bool


def _keys_op(name: str, a: Tensor, b: Tensor, options: Options, pad: bool) -> tuple[Tensor, Tensor]:
    rest = options.descending, options.unique, options.a_lengths, options.b_lengths, pad
    if name == "set_union":
        keys, count = torch.ops.selectops.set_union(a, b, *rest)
    elif name == "set_intersection":
        keys, count = torch.ops.selectops.set_intersection(a, b, *rest)
    elif name == "set_difference":
        keys, count = torch.ops.selectops.set_difference(a, b, *rest)
    else:
        keys, count = torch.ops.selectops.set_symmetric_difference(a, b, *rest)
    return keys, count


def _indices_op(
    name: str, a: Tensor, b: Tensor, options: Options, pad: bool, dtype: torch.dtype | None
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    rest = options.descending, options.unique, options.a_lengths, options.b_lengths, pad, dtype
    if name == "set_union":
        results = torch.ops.selectops.set_union_with_indices(a, b, *rest)
    elif name == "set_intersection":
        results = torch.ops.selectops.set_intersection_with_indices(a, b, *rest)
    elif name == "set_difference":
        results = torch.ops.selectops.set_difference_with_indices(a, b, *rest)
    else:
        results = torch.ops.selectops.set_symmetric_difference_with_indices(a, b, *rest)
    keys, in_a, in_b, count = results
    return keys, in_a, in_b, count


def _values_op(
    name: str,
    a: Tensor,
    b: Tensor,
    of_a: list[Tensor],
    of_b: list[Tensor],
    options: Options,
    pad: bool,
) -> tuple[Tensor, list[Tensor], Tensor]:
    rest = options.descending, options.unique, options.a_lengths, options.b_lengths, pad
    if name == "set_union":
        results = torch.ops.selectops.set_union_by_key(a, b, of_a, of_b, *rest)
    elif name == "set_intersection":
        results = torch.ops.selectops.set_intersection_by_key(a, b, of_a, *rest)
    elif name == "set_difference":
        results = torch.ops.selectops.set_difference_by_key(a, b, of_a, *rest)
    else:
        results = torch.ops.selectops.set_symmetric_difference_by_key(a, b, of_a, of_b, *rest)
    keys, values, count = results
    return keys, values, count


def _finish(
    op: str, a: Tensor, b: Tensor, options: Options, results: list[Tensor], count: Tensor
) -> list[Tensor]:
    if options.check_sorted:
        require_sorted_pair(op, a, b, options.descending, options.a_lengths, options.b_lengths)
    if options.trim:
        results = trimmed(op, results, count)
    return results


def _sources(name: str, of_a: Tensor, of_b: Tensor) -> list[Tensor]:
    """The sides from which the operation may take a result."""
    return [of_a] if name in ["set_intersection", "set_difference"] else [of_a, of_b]


def _gather(
    result: Tensor, sources: list[Tensor], in_a: Tensor, in_b: Tensor, padded: bool
) -> Tensor:
    """The op's `result` again, with a gradient."""
    if len(sources) == 1:
        return gather_kept(sources[0], in_a, padded).type_as(result)  # autocast may have widened it
    dim = in_a.dim() - 1
    positions = torch.where((in_a < 0) & (in_b >= 0), in_b.long() + sources[0].size(dim), in_a)
    return gather_kept(joined(sources, dim), positions, padded)


def keys_alone(name: str, a: Tensor, b: Tensor, options: Options) -> KeysCount:
    pad, sources = needs_padding(a, options.trim), _sources(name, a, b)
    if not may_need_gradient(sources):
        keys, count = _keys_op(name, a, b, options, pad)
        return KeysCount(_finish(name, a, b, options, [keys], count)[0], count)
    keys, in_a, in_b, count = _indices_op(name, a, b, options, pad, None)
    in_a, in_b = _finish(name, a, b, options, [in_a, in_b], count)
    return KeysCount(_gather(keys, sources, in_a, in_b, pad), count)


def with_indices(
    name: str, a: Tensor, b: Tensor, options: Options, index_dtype: torch.dtype | None
) -> KeysOriginsCount:
    pad, sources = needs_padding(a, options.trim), _sources(name, a, b)
    keys, in_a, in_b, count = _indices_op(name, a, b, options, pad, index_dtype)
    keys, in_a, in_b = _finish(name + "_with_indices", a, b, options, [keys, in_a, in_b], count)
    if may_need_gradient(sources):
        keys = _gather(keys, sources, in_a, in_b, pad)
    return KeysOriginsCount(keys, in_a, in_b, count)


def by_key(
    name: str,
    a: Tensor,
    b: Tensor,
    a_values: list[Tensor],
    b_values: list[Tensor],
    options: Options,
) -> KeysValuesCount:
    """`b_values` is empty for an operation that takes nothing from `b`."""
    op, pad = name + "_by_key", needs_padding(a, options.trim)
    keys, values, count = _values_op(
        name, a, b, expendable(a_values), expendable(b_values), options, pad
    )
    results = [keys]
    results.extend(values)
    if not may_need_gradient(_sources(name, a, b) + list(a_values) + list(b_values)):
        results = _finish(op, a, b, options, results, count)
        return KeysValuesCount(results[0], results[1:], count)

    _, in_a, in_b, _ = _indices_op(name, a, b, options, pad, None)
    results.extend([in_a, in_b])
    results = _finish(op, a, b, options, results, count)
    fields = [_sources(name, a, b)]
    for i, of_a in enumerate(a_values):
        fields.append([of_a, b_values[i]] if len(b_values) > 0 else [of_a])
    for i, sources in enumerate(fields):
        if may_need_gradient(sources):
            results[i] = _gather(results[i], sources, results[-2], results[-1], pad)
    return KeysValuesCount(results[0], results[1:-2], count)
