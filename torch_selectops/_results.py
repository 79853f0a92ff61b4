"""The named tuples that the functions return."""

from typing import NamedTuple

from torch import Tensor


class ValuesIndices(NamedTuple):
    """The selected elements, and where they were (or their ids). Both have the same shape."""

    values: Tensor
    indices: Tensor
