"""The exact checker: run an op on a device and compare every output bit with the reference.

Arguments are CPU tensors in any layout. Each check also requires new contiguous outputs on the
right device and untouched inputs.
"""

from contextlib import contextmanager

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

import torch_selectops
from support import reference
from support.data import ragged_lengths, sample, values_for
from support.dtypes import bits
from support.layouts import storage_bytes, to_device
from support.plans import CUDA_ALGORITHMS, is_refusal
from support.runs import keys_headed_by, keys_split_by

ops = torch.ops.selectops

TOPK_OPS = ("topk", "topk_values", "argtopk")
REDUCTIONS = ("max", "min", "amax", "amin", "argmax", "argmin")
MERGE_OPS = ("merge", "merge_with_indices", "merge_by_key")
SET_OPERATIONS = tuple(reference.SET_OPERATIONS)
SET_FORMS = ("", "_with_indices", "_by_key")
SET_OPS = tuple(operation + form for operation in SET_OPERATIONS for form in SET_FORMS)
MASK_OPS = ("compact", "partition")
THRESHOLD_OPS = ("compact_if", "partition_if")
COMPACTION_OPS = (*MASK_OPS, *THRESHOLD_OPS, "partition_three_way", "unique_sorted")
COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
TILES = (None, 32, 512, 8192)  # the automatic choice, both extremes and one between
EVERY = "every"  # as `algorithm`: the automatic choice, then each one that can serve

# (largest, sorted, ragged): every pair of settings occurs.
VARIANTS = ((True, True, False), (False, False, False), (False, True, True), (True, False, True))


def tensors_in(tree):
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


def moved(tree, device):
    return tree_map_only(torch.Tensor, lambda x: to_device(x, device), tree)


def needing_gradients(tree):
    """Makes every tensor that can have a gradient require one, in place."""
    return tree_map_only(torch.Tensor, lambda x: x.requires_grad_(x.is_floating_point()), tree)


@contextmanager
def noting(note):
    """Adds a line to any failure inside. A callable is called only then."""
    __tracebackhide__ = True
    try:
        yield
    except (AssertionError, RuntimeError) as error:
        error.args = (f"{error}\n  {note() if callable(note) else note}",)
        raise


def _show(value):
    if isinstance(value, list):
        return f"[{', '.join(map(_show, value[:4]))}{', ...' * (len(value) > 4)}]"
    if not isinstance(value, torch.Tensor):
        return repr(value)
    text = f"{value.dtype}{list(value.shape)} strides={value.stride()}"
    text += f" offset={value.storage_offset()}"
    is_short_list = value.numel() <= 16 and value.dim() <= 1 and value.is_cpu
    return f"<{text} {value.tolist()}>" if is_short_list else f"<{text}>"


def describe_call(name, args, options):
    words = [*map(_show, args), *(f"{key}={_show(value)}" for key, value in options.items())]
    return f"call: {name}({', '.join(words)})"


def describe_plan(name, args, options):
    x, *rest = args
    if name in REDUCTIONS:
        dim = rest[0] if rest else options.get("dim")
        if dim is None:
            return "plan: that of the flattened input"
        rest, options = [1, dim], {}
    elif name not in TOPK_OPS:
        return "plan: not printable for this op"
    try:
        return f"plan: {torch_selectops.explain(x, *rest, **options)}"
    except (RuntimeError, IndexError) as error:
        return f"plan: none ({error})"


def _difference(got, expected):
    if got.is_complex():
        got, expected = torch.view_as_real(got), torch.view_as_real(expected)
    wrong = (bits(got) != bits(expected)).nonzero()
    slot = tuple(wrong[0].tolist())
    mask = 2 ** (8 * got.dtype.itemsize) - 1
    actual, wanted = (f"{x[slot].item()} ({int(bits(x)[slot]) & mask:#x})" for x in (got, expected))
    text = f"{len(wrong)} of {got.numel()} slots differ, first {list(slot)}"
    text += f" and last {wrong[-1].tolist()}: got {actual}, expected {wanted}"
    if slot:
        near = (*slot[:-1], slice(max(slot[-1] - 2, 0), slot[-1] + 6))
        text += (
            f"\n    near it, got {got[near].tolist()}\n        expected {expected[near].tolist()}"
        )
    return text


def assert_same(got, expected):
    """Requires equal shapes, dtypes and bits of two tensors, or two sequences of tensors."""
    __tracebackhide__ = True
    got, expected = tensors_in(got), tensors_in(expected)
    if len(got) != len(expected) or not got:
        raise AssertionError(f"got {len(got)} outputs, expected {len(expected)}")
    faults = []
    for number, pair in enumerate(zip(got, expected, strict=True)):
        actual, wanted = (x.detach().cpu() for x in pair)
        if (actual.dtype, actual.shape) != (wanted.dtype, wanted.shape):
            faults.append(f"output {number} is {_show(actual)}, expected {_show(wanted)}")
        elif not torch.equal(bits(actual), bits(wanted)):
            faults.append(f"output {number}: {_difference(actual, wanted)}")
    if faults:
        raise AssertionError("\n  ".join(faults))


def assert_result(got, expected, options):
    """As `assert_same`, but a call with `pad=False` is never read past its count."""
    __tracebackhide__ = True
    if options.get("pad", True):
        return assert_same(got, expected)
    (*arrays, count), (*wanted, wanted_count) = tensors_in(got), tensors_in(expected)
    assert_same(count, wanted_count)
    assert [(x.dtype, x.shape) for x in arrays] == [(x.dtype, x.shape) for x in wanted]
    written = torch.arange(wanted[0].shape[count.dim()]) < wanted_count.cpu()[..., None]
    slots = written.nonzero(as_tuple=True)
    with noting("the slots before each row's count are listed end to end"):
        assert_same(*([bits(x)[slots] for x in side] for side in (arrays, wanted)))


def _assert_new_and_contiguous(outputs, inputs):
    taken = {x.untyped_storage().data_ptr() for x in inputs}
    for out in outputs:
        assert out.device == inputs[0].device, f"an output is on {out.device}"
        assert out.is_contiguous(), f"an output has strides {out.stride()}"
        address = out.untyped_storage().data_ptr()
        assert out.numel() == 0 or address not in taken, "an output shares its memory"
        taken.add(address)


def _spoil(outputs, expected):
    """The next call may get this memory back, and must not inherit the right answer with it."""
    for out, wanted in zip(outputs, tensors_in(expected), strict=True):
        bits(out).copy_(~bits(wanted))


def _run(name, args, options, expected, may_refuse):
    __tracebackhide__ = True
    try:
        outputs = tensors_in(getattr(ops, name)(*args, **options))
    except RuntimeError as error:
        if may_refuse and is_refusal(error):
            return
        raise
    assert_result(outputs, expected, options)
    _assert_new_and_contiguous(outputs, tensors_in((args, options)))
    _spoil(outputs, expected)


def algorithms_to_run(device, algorithm=EVERY):
    """(name, may it refuse) pairs. A CUDA algorithm's name means `EVERY` on the CPU."""
    kind = torch.device(device).type
    if algorithm == EVERY or (algorithm in CUDA_ALGORITHMS and kind == "cpu"):
        return [(None, False), *((name, True) for name in torch_selectops.algorithms(kind))]
    return [(algorithm, False)]


def _settings(device, name, algorithm, tiles):
    """(options that must not change the result, may the op refuse them) pairs."""
    if name in MERGE_OPS:
        return [({} if tile is None else {"tile": tile}, False) for tile in tiles]
    runs = algorithms_to_run(device, algorithm if name in TOPK_OPS else None)
    return [({} if forced is None else {"algorithm": forced}, refuses) for forced, refuses in runs]


def check(device, name, *args, algorithm=EVERY, tiles=TILES, expected=None, **options):
    """Checks `torch.ops.selectops.<name>(*args, **options)` against the reference or `expected`.

    For the ops that take one, `algorithm` is `EVERY`, None for the automatic choice alone, or the
    name of a CUDA algorithm that must serve. On the CPU the planner alone is held to that.
    A merge runs once for each of `tiles`.
    """
    __tracebackhide__ = True
    if expected is None:
        expected = getattr(reference, name)(*args, **options)
    placed_args, placed_options = moved((args, options), device)
    with noting(lambda: f"{describe_call(name, args, options)} on {device}"):
        for forced, may_refuse in _settings(device, name, algorithm, tiles):
            given = {**placed_options, **forced}
            with (
                noting(f"forced: {forced or 'nothing'}"),
                noting(lambda given=given: describe_plan(name, placed_args, given)),
            ):
                _run(name, placed_args, given, expected, may_refuse)
        pairs = zip(
            tensors_in((placed_args, placed_options)), tensors_in((args, options)), strict=True
        )
        for after, before in pairs:
            is_intact = torch.equal(storage_bytes(after).cpu(), storage_bytes(before))
            assert is_intact, f"the input {_show(before)} was written"
        if algorithm in CUDA_ALGORITHMS and device == "cpu":
            meta_args, meta_options = tree_map_only(torch.Tensor, on_meta, (args, options))
            torch_selectops.explain(*meta_args, **meta_options, algorithm=algorithm)


def on_meta(x):
    return torch.empty_strided(x.shape, x.stride(), dtype=x.dtype, device="meta")


def check_variants(
    device, kind, shape, dtype, k, dim=-1, layout=None, name="topk", variants=VARIANTS, **options
):
    """Checks top-k on one kind of data in both directions, sorted or not, ragged or not."""
    __tracebackhide__ = True
    for seed, (largest, by_value, ragged) in enumerate(variants):
        x = sample(kind, shape, dtype, dim, largest, seed)
        lengths = ragged_lengths(shape, k, dim, seed=seed) if ragged else None
        with noting(f"data: {kind}, seed {seed}"):
            check(
                device,
                name,
                layout(x) if layout else x,
                k,
                dim=dim,
                largest=largest,
                sorted=by_value,
                lengths=lengths,
                **options,
            )


def check_merges(device, a, b, descending=False, limit=None, index_dtype=None, tiles=TILES):
    """Checks all three merge ops on one pair of keys, sorting for the reference only once."""
    __tracebackhide__ = True
    keys, indices = reference.merge_with_indices(a, b, descending, limit, index_dtype)
    a_values, b_values = values_for(a, b, (torch.int32,))
    values = reference.take_from_both(*a_values, *b_values, indices.long())
    calls = {
        "merge": ((descending, limit), keys),
        "merge_with_indices": ((descending, limit, index_dtype), (keys, indices)),
        "merge_by_key": ((a_values, b_values, descending, limit), (keys, values)),
    }
    for name, (rest, expected) in calls.items():
        check(device, name, a, b, *rest, tiles=tiles, expected=expected)


def set_values(name, a_values, b_values):
    """The arguments between the keys and the options of a set op."""
    if not name.endswith("_by_key"):
        return ()
    return (a_values, b_values) if reference.keeps_b(name) else (a_values,)


def check_sets(
    device, a, b, values=None, operations=SET_OPERATIONS, forms=SET_FORMS, uniques=(False, True),
    index_dtype=None, pad=True, **options,
):  # fmt: skip
    """Checks each operation in each form on one pair of keys, which the reference pairs up once.

    `values` are the lists for `a` and `b`. Two bytes an element is the default.
    """
    __tracebackhide__ = True
    values = values or values_for(a, b, (torch.int16,))
    for unique in uniques:
        pairs = reference.pair_up(a, b, unique=unique, **options)
        for operation in operations:
            keys, in_a, in_b, count = reference.choose_pairs(operation, a, b, pairs, index_dtype)
            for form in forms:
                given, between = {**options, "unique": unique, "pad": pad}, []
                if form == "_with_indices":
                    given["index_dtype"], between = index_dtype, [in_a, in_b]
                elif form == "_by_key":
                    sides = zip(*values, strict=True)
                    between = [reference.take_from_either(u, v, in_a, in_b) for u, v in sides]
                args = a, b, *set_values(operation + form, *values)
                check(device, operation + form, *args, expected=(keys, between, count), **given)


def check_splits(device, mask, dtype=torch.float32, layout=None, index_dtype=None, pad=True):
    """Checks every compaction and partition op on keys that each of them splits as `mask` does."""
    __tracebackhide__ = True
    arrange = layout or (lambda x: x)
    x, middle, high = keys_split_by(mask, dtype)
    x, runs = arrange(x), arrange(keys_headed_by(mask, dtype))
    check(device, "compact", x, mask, pad=pad)
    check(device, "compact_if", x, "lt", middle, pad=pad, index_dtype=index_dtype)
    check(device, "unique_sorted", runs, pad=pad, index_dtype=index_dtype)
    if pad:
        check(device, "partition", x, mask)
        check(device, "partition_if", x, "lt", middle, index_dtype)
        check(device, "partition_three_way", x, middle, high, index_dtype)
