"""The named tuples that the functions return."""

from typing import Any, NamedTuple

from torch import Tensor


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
