"""Fake kernels, in modules named as in csrc/ops/checks. Importing them registers them."""

from torch_selectops._fakes import compact as compact
from torch_selectops._fakes import merge as merge
from torch_selectops._fakes import sets as sets
from torch_selectops._fakes import topk as topk
