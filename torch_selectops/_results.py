"""The named tuples that the functions return. A field named `count` hides `tuple.count`."""

from typing import Any, NamedTuple

from torch import Tensor
from torch.utils import _pytree as pytree


class ValuesIndices(NamedTuple):
    """The selected elements, and where they were (or their ids). Both have the same shape."""

    values: Tensor
    indices: Tensor


class KeysIndices(NamedTuple):
    """Merged keys, and their positions in ``cat([a, b], -1)``. Both have the same shape."""

    keys: Tensor
    indices: Tensor


class KeysValues(NamedTuple):
    """Merged keys, and one merged tensor for each pair of value tensors."""

    keys: Tensor
    values: list[Tensor]


class LowHigh(NamedTuple):
    """The two parts of a merge. The values have the structure of those that were given."""

    low_keys: Tensor
    low_values: Any
    high_keys: Tensor
    high_values: Any


class KeysCount(NamedTuple):
    """The keys that a set operation kept, and how many each row has."""

    keys: Tensor
    count: Tensor  # type: ignore[assignment]


class KeysOriginsCount(NamedTuple):
    """As :class:`KeysCount`, with each key's position in ``a`` and in ``b``, or -1."""

    keys: Tensor
    a_indices: Tensor
    b_indices: Tensor
    count: Tensor  # type: ignore[assignment]


class KeysValuesCount(NamedTuple):
    """As :class:`KeysCount`, with one tensor for each of ``a_values``."""

    keys: Tensor
    values: list[Tensor]
    count: Tensor  # type: ignore[assignment]


class KeysFirstsCount(NamedTuple):
    """The distinct keys, where each first stood, and how many each row has."""

    keys: Tensor
    first_indices: Tensor
    count: Tensor  # type: ignore[assignment]


class ValuesCount(NamedTuple):
    """Elements with the selected ones first, and how many of those each row has."""

    values: Tensor
    count: Tensor  # type: ignore[assignment]


class ValuesIndicesCount(NamedTuple):
    """As :class:`ValuesCount`, with the position that each element had."""

    values: Tensor
    indices: Tensor
    count: Tensor  # type: ignore[assignment]


class ValuesIndicesCounts(NamedTuple):
    """Rows in three parts, the elements' former positions, and the sizes of the first two parts."""

    values: Tensor
    indices: Tensor
    counts: Tensor


# A saved `torch.export` program refers to its results by these names, so they must never change.
for _result in (
    *(ValuesIndices, ValuesCount, ValuesIndicesCount, ValuesIndicesCounts, LowHigh),
    *(KeysIndices, KeysValues, KeysCount, KeysOriginsCount, KeysValuesCount, KeysFirstsCount),
):
    pytree._register_namedtuple(_result, serialized_type_name=f"torch_selectops.{_result.__name__}")
