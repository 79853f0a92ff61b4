"""A valid call of any op for each seed: random dtype, shape, data, layout and options."""

import random

import torch

from support import reference
from support.checker import (
    COMPACTION_OPS,
    COMPARISONS,
    MASK_OPS,
    MERGE_OPS,
    REDUCTIONS,
    SET_OPS,
    THRESHOLD_OPS,
    TOPK_OPS,
    set_values,
)
from support.data import KINDS, noise, offsets_of, random_ids, sample, sorted_pair, values_for
from support.dtypes import DTYPES, INDEX_DTYPES, VALUE_DTYPES
from support.families import Arguments
from support.layouts import dense_strides, embed
from support.plans import CUDA_ALGORITHMS
from support.runs import MASKS, elements_and_keys, mask_of, pooled_pair, thresholds_in


class _Draw(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.data_seed = seed
        self.dtype = self.choice(DTYPES)
        self.kind = self.choice(("random", self.choice(KINDS)))

    def flag(self, chance=0.5):
        return self.random() < chance

    def size(self):
        """Of any scale, and often at a power of two or next to one."""
        power = self.uniform(0, 17 if self.flag(0.1) else 13.5)
        return max(2 ** int(power) + self.randint(-1, 1), 1) if self.flag(0.3) else int(2**power)

    def size_or_zero(self):
        return 0 if self.flag(0.03) else self.size()

    def batch(self, length):
        rows = min(self.size(), 30000 // (length + 1) + 1)
        return self.choice([(), (), (rows,), (rows,), (self.randint(1, 3), rows // 2 + 1)])

    def field(self):
        return self.choice(VALUE_DTYPES), *self.choice([(), (), (), (3,), (2, 2)])

    def fields(self):
        return [self.field() for _ in range(self.choice([1, 1, 1, 0, 2, 3]))]

    def keys(self, shape, dim=-1):
        return sample(self.kind, shape, self.dtype, dim, self.flag(), self.data_seed)

    def lengths(self, batch, size):
        if self.flag(0.6):
            return None
        lengths = noise(batch, torch.int64, self.getrandbits(32)) % (size + size // 4 + 3) - 1
        return lengths.to(self.choice(INDEX_DTYPES))

    def index_dtype(self, name, *unindexed):
        return {} if name in unindexed else {"index_dtype": self.choice(INDEX_DTYPES)}

    def laid_out(self, x):
        """Most tensors stay contiguous, as the fastest paths need."""
        if isinstance(x, list):
            return [self.laid_out(each) for each in x]
        if not isinstance(x, torch.Tensor) or self.flag(0.65):
            return x
        order = self.sample(range(x.dim()), x.dim()) if self.flag(0.3) else None
        step, padding = self.choice([(1, 0), (1, 0), (1, 1), (2, 0)])
        return embed(x, dense_strides(x.shape, order, step, padding), self.randrange(16))


def _along_any_dim(draw):
    length = draw.size()
    batch = draw.batch(length)
    dim = draw.randint(0, len(batch)) if draw.flag(0.4) else len(batch)
    return draw.keys((*batch[:dim], length, *batch[dim:]), dim), batch, dim


def _topk(draw, name):
    x, batch, dim = _along_any_dim(draw)
    k = min(draw.randint(0, 20) if draw.flag() else draw.size(), x.shape[dim])
    options = {
        "lengths": draw.lengths(batch, x.shape[dim]),
        **draw.index_dtype(name, "topk_values"),
    }
    if name != "topk_values" and draw.flag(0.2):
        options["ids"] = random_ids(x.shape, options["index_dtype"])
    forced = {"algorithm": draw.choice(CUDA_ALGORITHMS)} if draw.flag() else {}
    return (x, k, dim, draw.flag(), draw.flag()), options, forced


def _reduction(draw, name):
    x, _, dim = _along_any_dim(draw)
    dim = None if name not in ("max", "min") and draw.flag(0.3) else dim
    return (x, dim, draw.flag()), draw.index_dtype(name, "amax", "amin"), {}


def _segments(draw, name):
    longest = draw.size()
    count = draw.randint(1, min(50000 // longest + 1, 300))
    sizes = [int((longest + 1) ** draw.random()) - draw.flag() for _ in range(count)]
    offsets = offsets_of(sizes, draw.choice([0, 0, -2, draw.size()]), draw.choice(INDEX_DTYPES))
    x = draw.keys((max(int(offsets[-1]) + draw.choice([0, 0, -2, draw.size()]), 0),))
    if name == "segment_sort":
        return (x, offsets, draw.flag()), draw.index_dtype(name), {}
    k = min(draw.size(), longest + 2)
    return (x, offsets, k, draw.flag(), draw.flag()), draw.index_dtype(name), {}


def _two_sides(draw):
    n = draw.size_or_zero()
    m = draw.size_or_zero() if draw.flag() else int(n * draw.uniform(0.5, 1.5))
    return *draw.batch(n + m), n, m


def _merge(draw, name):
    descending = draw.flag()
    args = sorted_pair(draw.kind, _two_sides(draw), draw.dtype, descending, draw.data_seed)
    if name == "merge_by_key":
        args += values_for(*args, *draw.fields())
    limit = draw.size_or_zero() if draw.flag(0.3) else None
    forced = {"tile": 2 ** draw.randint(5, 13)} if draw.flag(0.3) else {}
    return (*args, descending, limit), draw.index_dtype(name, "merge", "merge_by_key"), forced


def _sets(draw, name):
    *batch, n, m = shape = _two_sides(draw)
    descending, run = draw.flag(), draw.choice([1, 2, 5, draw.size()])
    a, b = pooled_pair(draw.kind, shape, draw.dtype, descending, run, draw.data_seed)
    options = {"descending": descending, "unique": draw.flag(), "pad": draw.flag(0.8)}
    options.update(a_lengths=draw.lengths(batch, n), b_lengths=draw.lengths(batch, m))
    if name.endswith("_with_indices"):
        options.update(draw.index_dtype(name))
    return (a, b, *set_values(name, *values_for(a, b, *draw.fields()))), options, {}


def _isin(draw, name):
    *batch, _, m = shape = _two_sides(draw)
    descending = draw.flag()
    args = elements_and_keys(draw.kind, shape, draw.dtype, descending, draw.data_seed)
    return (*args, descending, draw.flag()), {"lengths": draw.lengths(batch, m)}, {}


def _compaction(draw, name):
    length = draw.size_or_zero()
    batch = draw.batch(length)
    shape, options = (*batch, length), draw.index_dtype(name, *MASK_OPS)
    if not name.startswith("partition"):
        options["pad"] = draw.flag(0.8)
    if name in MASK_OPS:
        dtype, *record = draw.field()
        mask = mask_of(draw.choice(MASKS), shape, draw.data_seed)
        return (noise((*shape, *record), dtype), mask), options, {}
    x = draw.keys(shape)
    if name == "unique_sorted":
        return (reference.sort(x, draw.flag()), draw.lengths(batch, length)), options, {}
    first = draw.choice(COMPARISONS) if name in THRESHOLD_OPS else thresholds_in(x, 1)
    return (x, first, thresholds_in(x)), options, {}


# How to draw a call, the ops that it is for, and its share of the calls.
_GROUPS = (
    (_topk, TOPK_OPS, 4),
    (_reduction, REDUCTIONS, 1),
    (_segments, ("segment_topk", "segment_sort"), 3),
    (_merge, MERGE_OPS, 2),
    (_sets, SET_OPS, 6),
    (_isin, ("isin_sorted",), 1),
    (_compaction, COMPACTION_OPS, 4),
)


def random_call(seed):
    """The algorithm that it forces may refuse the call."""
    draw = _Draw(seed)
    ((make, names, _),) = draw.choices(_GROUPS, [share for *_, share in _GROUPS])
    name = draw.choice(names)
    args, options, forced = make(draw, name)
    options = {key: draw.laid_out(value) for key, value in options.items()}
    return Arguments(name, tuple(map(draw.laid_out, args)), options, forced)
