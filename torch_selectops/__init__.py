"""Exact, fast selection ops for PyTorch, on CPU and CUDA.

Every op follows one order. All NaNs are equal and greater than +inf, -0.0 equals +0.0, and among
equals the lower position comes first. Results are the same, bit for bit, on every device.

The functions here carry gradients. The ops beneath them, in ``torch.ops.selectops``, do not.
"""

from torch_selectops import _fakes as _fakes
from torch_selectops import _merge_fakes as _merge_fakes
from torch_selectops import _merge_vmap as _merge_vmap
from torch_selectops._introspection import BuildInfo, algorithms, build_info, explain
from torch_selectops._merge import merge, merge_by_key, merge_with_indices
from torch_selectops._merge_split import merge_split
from torch_selectops._reductions import amax, amin, argmax, argmin, max, min
from torch_selectops._results import KeysIndices, KeysValues, LowHigh, ValuesIndices
from torch_selectops._topk import argtopk, segment_topk, topk, topk_values
from torch_selectops._version import __version__

__all__ = [
    "BuildInfo",
    "KeysIndices",
    "KeysValues",
    "LowHigh",
    "ValuesIndices",
    "__version__",
    "algorithms",
    "amax",
    "amin",
    "argmax",
    "argmin",
    "argtopk",
    "build_info",
    "explain",
    "max",
    "merge",
    "merge_by_key",
    "merge_split",
    "merge_with_indices",
    "min",
    "segment_topk",
    "topk",
    "topk_values",
]
