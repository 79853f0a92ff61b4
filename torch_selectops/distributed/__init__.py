"""Top-k and arg-reductions along a dim that is sharded over ``torch.distributed``.

Each rank selects from its own shard, and only those candidates travel. Every rank then has the bits
that one device would give. Every rank of the group must make the same call.
"""

from torch_selectops.distributed import _on_import as _on_import
from torch_selectops.distributed._functions import argmax, argmin, topk

__all__ = ["argmax", "argmin", "topk"]
