"""Compaction, partition and segment_sort reject what the host can see, on real or meta tensors."""

import torch
from support.checker import COMPARISONS, MASK_OPS, THRESHOLD_OPS


def with_thresholds(x, good, bad):
    """(op, its arguments, the name of the bad one), for each place that takes a threshold."""
    for name in THRESHOLD_OPS:
        yield name, (x, "lt", bad), "threshold"
    yield "partition_three_way", (x, bad, good), "low"
    yield "partition_three_way", (x, good, bad), "high"


def test_a_mask_is_bool_and_begins_the_inputs_shape(empty, rejects):
    x = empty(3, 5, 2)
    for name in MASK_OPS:
        rejects(name, x, empty(3, 5, dtype=torch.uint8), saying=["mask", "uint8", "bool"])
        rejects(name, x, empty(dtype=torch.bool), saying=["mask", []])
        for shape in ((5,), (1, 5), (3, 1), (3, 6), (5, 2), (3, 5, 2, 1)):
            mask = empty(*shape, dtype=torch.bool)
            rejects(name, x, mask, saying=["mask", list(shape), [3, 5, 2]])


def test_an_unknown_comparison_lists_the_known_ones(empty, rejects):
    for name in THRESHOLD_OPS:
        for x, word in ((empty(4), "<"), (empty(0), "less"), (empty(4), "")):
            rejects(name, x, word, empty(), saying=["comparison", f"'{word}'", *COMPARISONS])


def test_a_threshold_has_the_inputs_dtype_and_one_element_a_row(empty, rejects):
    x = empty(3, 5)
    for name, args, bad in with_thresholds(x, empty(), empty(dtype=torch.float64)):
        rejects(name, *args, saying=[bad, "float64", "float32"])
    for shape in ((3,), (5,), (3, 5), (2, 1), (1, 3, 1)):
        for name, args, bad in with_thresholds(x, empty(), empty(*shape)):
            rejects(name, *args, saying=[bad, list(shape), [3, 1]])


def test_the_input_needs_a_dim(empty, rejects):
    for name, args, _ in with_thresholds(empty(), empty(), empty()):
        rejects(name, *args, saying=[[]])
    rejects("unique_sorted", empty(), saying=[[]])


def test_lengths_are_int32_or_int64_with_the_batchs_shape(empty, rejects):
    x = empty(3, 5)
    for shape in ((4,), (1,), (3, 1), ()):
        lengths = empty(*shape, dtype=torch.int32)
        rejects("unique_sorted", x, lengths, saying=["lengths", list(shape), [3]])
    rejects("unique_sorted", x, empty(3), saying=["lengths", "float32", "int32", "int64"])


def test_bad_segments(empty, rejects):
    for shape in ((3, 3), ()):
        rejects("segment_sort", empty(*shape), empty(2, dtype=torch.int64), saying=[list(shape)])
    for shape in ((0,), (2, 2), ()):
        offsets = empty(*shape, dtype=torch.int64)
        rejects("segment_sort", empty(9), offsets, saying=["offsets", list(shape)])
    rejects("segment_sort", empty(9), empty(3), saying=["offsets", "float32", "int32", "int64"])


def test_sparse_arguments(rejects):
    x, mask = torch.ones(4), torch.ones(4, dtype=torch.bool)
    rejects("compact", x.to_sparse(), mask, saying=["layout", "strided"])
    rejects("partition", x, mask.to_sparse(), saying=["mask", "strided"])
    rejects("compact_if", x, "lt", x[:1].to_sparse(), saying=["threshold", "strided"])


def test_tensors_on_different_devices(gpu, rejects):
    for here, there in ((gpu, "cpu"), ("cpu", gpu)):
        x, devices = torch.zeros(2, 4).to(here), ["cpu", "cuda"]
        stray, numbers = torch.zeros(2, 1).to(there), torch.tensor([1, 2]).to(there)
        for name in MASK_OPS:
            rejects(name, x, x.bool().to(there), saying=["mask", *devices])
        for name, args, bad in with_thresholds(x, x[:, :1], stray):
            rejects(name, *args, saying=[bad, *devices])
        rejects("unique_sorted", x, numbers, saying=["lengths", *devices])
        rejects("segment_sort", x[0], numbers, saying=["offsets", *devices])


def test_a_result_too_large_to_address(empty, rejects):
    x = empty(1, dtype=torch.bool).expand(2**62)
    rejects("compact", x, x, saying=[2**62])
    rejects("unique_sorted", x, saying=[2**62])
