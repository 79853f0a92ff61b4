"""A priority queue that inserts and deletes a block of keys at a time. shortest_paths.py uses it.

It is a binary heap whose nodes are full, sorted blocks, and no key of a node is greater than any
key of its children. Where an ordinary heap compares and swaps two keys, this one calls merge_split
on two blocks. The keys that do not fill a block wait in a short sorted block beside the heap, so
nothing is padded and any key is allowed: duplicates, infinities, and NaN, which comes out last.
"""

from typing import NamedTuple

import torch
from torch import Tensor

import torch_selectops


class Block(NamedTuple):
    keys: Tensor  # 1-D and rising
    values: Tensor  # one along dim 0 for each key


def merge_split(a: Block, b: Block) -> tuple[Block, Block]:
    """The smallest entries of both, as many as `a` has, and the rest."""
    low_keys, low_values, high_keys, high_values = torch_selectops.merge_split(
        a.keys, b.keys, a.values, b.values
    )
    return Block(low_keys, low_values), Block(high_keys, high_values)


class PriorityQueue:
    """Smallest keys first. Entries with equal keys come out in no particular order."""

    def __init__(self, keys: Tensor, values: Tensor, block_size: int) -> None:
        """The first entries, which may be none, set the queue's dtypes and device."""
        if block_size < 1:
            raise ValueError(f"block_size must be positive, got {block_size}")
        self.block_size = block_size
        self._heap: list[Block] = []  # the children of node i are 2i + 1 and 2i + 2
        self._partial = Block(keys[:0], values[:0])  # always shorter than a block
        self.insert(keys, values)

    def __len__(self) -> int:
        return len(self._heap) * self.block_size + len(self._partial.keys)

    def insert(self, keys: Tensor, values: Tensor) -> None:
        """Adds any number of entries, in any order."""
        if len(keys) != len(values):
            raise ValueError(f"got {len(keys)} keys and {len(values)} values")
        keys, order = torch_selectops.topk(keys, len(keys), largest=False)
        keys, (values,) = torch_selectops.merge_by_key(
            self._partial.keys, keys, [self._partial.values], [values[order]]
        )
        size = self.block_size
        full = len(keys) // size * size
        for start in range(0, full, size):
            self._push(Block(keys[start : start + size], values[start : start + size]))
        self._partial = Block(keys[full:], values[full:])

    def delete_min(self) -> Block:
        """Removes and returns the `block_size` smallest entries, or all if there are fewer."""
        if self._heap:
            smallest, self._partial = merge_split(self._pop(), self._partial)
        else:
            smallest = self._partial
            self._partial = Block(smallest.keys[:0], smallest.values[:0])
        return smallest

    def _push(self, block: Block) -> None:
        """From the root to a new leaf, each node keeps the low half and passes on the high."""
        leaf_number = len(self._heap) + 1  # counted from 1, its leading bits name its ancestors
        for height in range(leaf_number.bit_length() - 1, 0, -1):
            node = (leaf_number >> height) - 1
            self._heap[node], block = merge_split(self._heap[node], block)
        self._heap.append(block)

    def _pop(self) -> Block:
        """Takes the root. The last leaf replaces it and sinks."""
        heap = self._heap
        root, heap[0] = heap[0], heap[-1]
        heap.pop()
        node = 0
        while (child := 2 * node + 1) < len(heap):
            if child + 1 < len(heap):
                child = self._order_siblings(child, child + 1)
            heap[node], heap[child] = merge_split(heap[node], heap[child])
            node = child
        return root

    def _order_siblings(self, left: int, right: int) -> int:
        """Gives one sibling the low half of their keys, and returns it.

        The high half goes to the one that held the greatest key, whose subtree so stays in order.
        Finding out which is the queue's only wait for the GPU.
        """
        heap = self._heap
        greatest = torch.stack([heap[left].keys[-1], heap[right].keys[-1]])
        low, high = (left, right) if torch_selectops.argmax(greatest) else (right, left)
        heap[low], heap[high] = merge_split(heap[left], heap[right])
        return low
