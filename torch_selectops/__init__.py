"""Exact, fast selection ops for PyTorch, on CPU and CUDA.

Every op follows one order. All NaNs are equal and greater than +inf, -0.0 equals +0.0, and among
equals the lower position comes first. Results are the same, bit for bit, on every device.

The functions here carry gradients. The ops beneath them, in ``torch.ops.selectops``, do not.
"""

from torch_selectops import _autocast as _autocast
from torch_selectops import _fakes as _fakes
from torch_selectops import _vmap as _vmap
from torch_selectops import distributed
from torch_selectops._cmake import cmake_prefix_path
from torch_selectops._compact import (
    compact,
    compact_if,
    partition,
    partition_if,
    partition_three_way,
    unique_sorted,
)
from torch_selectops._introspection import BuildInfo, algorithms, build_info, explain
from torch_selectops._merge import merge, merge_by_key, merge_with_indices
from torch_selectops._merge_split import merge_split
from torch_selectops._numpy_style.functions import intersect1d, isin, setdiff1d, setxor1d, union1d
from torch_selectops._override.block import override
from torch_selectops._reductions import amax, amin, argmax, argmin, max, min
from torch_selectops._results import (
    KeysCount,
    KeysFirstsCount,
    KeysIndices,
    KeysOriginsCount,
    KeysValues,
    KeysValuesCount,
    LowHigh,
    ValuesCount,
    ValuesIndices,
    ValuesIndicesCount,
    ValuesIndicesCounts,
)
from torch_selectops._segment_sort import segment_sort
from torch_selectops._sets.by_key import (
    set_difference_by_key,
    set_intersection_by_key,
    set_symmetric_difference_by_key,
    set_union_by_key,
)
from torch_selectops._sets.keys import (
    isin_sorted,
    set_difference,
    set_intersection,
    set_symmetric_difference,
    set_union,
)
from torch_selectops._sets.with_indices import (
    set_difference_with_indices,
    set_intersection_with_indices,
    set_symmetric_difference_with_indices,
    set_union_with_indices,
)
from torch_selectops._topk import argtopk, segment_topk, topk, topk_values
from torch_selectops._version import __version__

__all__ = [
    "BuildInfo",
    "KeysCount",
    "KeysFirstsCount",
    "KeysIndices",
    "KeysOriginsCount",
    "KeysValues",
    "KeysValuesCount",
    "LowHigh",
    "ValuesCount",
    "ValuesIndices",
    "ValuesIndicesCount",
    "ValuesIndicesCounts",
    "__version__",
    "algorithms",
    "amax",
    "amin",
    "argmax",
    "argmin",
    "argtopk",
    "build_info",
    "cmake_prefix_path",
    "compact",
    "compact_if",
    "distributed",
    "explain",
    "intersect1d",
    "isin",
    "isin_sorted",
    "max",
    "merge",
    "merge_by_key",
    "merge_split",
    "merge_with_indices",
    "min",
    "override",
    "partition",
    "partition_if",
    "partition_three_way",
    "segment_sort",
    "segment_topk",
    "set_difference",
    "set_difference_by_key",
    "set_difference_with_indices",
    "set_intersection",
    "set_intersection_by_key",
    "set_intersection_with_indices",
    "set_symmetric_difference",
    "set_symmetric_difference_by_key",
    "set_symmetric_difference_with_indices",
    "set_union",
    "set_union_by_key",
    "set_union_with_indices",
    "setdiff1d",
    "setxor1d",
    "topk",
    "topk_values",
    "union1d",
    "unique_sorted",
]
