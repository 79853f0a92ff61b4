"""A few valid and invalid calls for each path through the kernels, to run under compute-sanitizer.

No tail that `pad=False` leaves is read.
"""

import pytest
import torch
from support.bounds import check_in_bounds
from support.checker import MERGE_OPS, SET_OPS, noting, tensors_in
from support.data import sample
from support.dtypes import INDEX_DTYPES, ONE_PER_WIDTH
from support.families import each_family, each_large_family
from support.gpu import forced_on
from support.runs import garbage_lengths

SORTED_ARGUMENTS = {
    **dict.fromkeys((*MERGE_OPS, *SET_OPS), (0, 1)),
    "isin_sorted": (1,),
    "unique_sorted": (0,),
}
EXTENTS = ("lengths", "a_lengths", "b_lengths", "offsets")


def check_valid(device, family, kind, seed, dtype):
    job = family(device, kind, seed, dtype=dtype)
    with noting(f"data: {kind}, seed {seed}"):
        job.verify(job.run())


def check_invalid(device, family, kind, seed, dtype):
    """Unsorted keys where the op needs sorted ones, then garbage lengths or offsets as well."""
    name, args, options, forced = family.arguments(kind, seed, False, dtype)
    options.pop("pad", None)
    options.update(forced_on(device, forced))
    args = list(args)
    for at in SORTED_ARGUMENTS.get(name, ()):
        args[at] = sample(kind, args[at].shape, dtype, seed=seed + at)
    if name in SORTED_ARGUMENTS:
        check_in_bounds(device, name, *args, **options)
    size = max(max(x.shape, default=0) for x in tensors_in(args))
    garbage = {
        key: garbage_lengths(options[key].shape, size, INDEX_DTYPES[seed % 2], seed + at)
        for at, key in enumerate(EXTENTS)
        if key in options
    }
    if garbage:
        check_in_bounds(device, name, *args, **{**options, **garbage})


@each_family
def test_specials_are_right_and_invalid_data_stays_in_bounds(device, family):
    check_valid(device, family, "specials", 2, torch.float32)
    check_invalid(device, family, "any_bits", 0, torch.float32)


@pytest.mark.stress
@each_family
def test_every_key_width(gpu, family):
    """Random keys take the usual paths, and a few distinct ones those for ties and long runs."""
    for seed, dtype in enumerate(ONE_PER_WIDTH):
        check_valid(gpu, family, "random", 0, dtype)
        check_valid(gpu, family, ("few_distinct", "ascending")[seed == 3], seed + 1, dtype)
        if dtype != torch.float32:
            check_invalid(gpu, family, ("limits", "any_bits")[seed % 2], seed + 1, dtype)


@pytest.mark.stress
@each_large_family
def test_the_largest_tiles(gpu, family):
    check_valid(gpu, family, "random", 0, torch.float32)
    check_invalid(gpu, family, "any_bits", 0, torch.float32)
