"""The CPU set operations seek the keys of a far shorter side in groups."""

import pytest
import torch
from support.checker import check_sets
from support.dtypes import short_name


@pytest.mark.parametrize("dtype", [torch.int16, torch.float32, torch.int64], ids=short_name)
@pytest.mark.parametrize(
    ("few", "low", "high"),
    [
        (1, 0, 9000),
        (32, 0, 9000),
        (33, -3000, 12000),
        (200, 0, 9000),
        (200, 4000, 4050),
        (70, -90, 1),
        (70, 8999, 9090),
    ],
)
def test_a_few_keys_are_found_wherever_they_lie_among_many(dtype, few, low, high):
    generator = torch.Generator().manual_seed(few)
    a = torch.randint(low, high, (few,), generator=generator).sort().values.to(dtype)
    b = torch.randint(0, 9000, (15001,), generator=generator).sort().values.to(dtype)
    check_sets("cpu", a, b, forms=["_with_indices"])
    check_sets("cpu", b, a, forms=["_with_indices"])


def test_seeking_among_unsorted_keys_stays_in_bounds():
    generator = torch.Generator().manual_seed(0)
    few, many = (torch.randint(50, (40, size), generator=generator) for size in (70, 9001))
    for a, b in ((few, many), (many, few)):
        _, in_a, in_b, counts = torch.ops.selectops.set_union_with_indices(a, b)
        assert 0 < counts.min() <= counts.max() <= 70 + 9001
        for indices, side in ((in_a, a), (in_b, b)):
            assert -1 <= indices.min() <= indices.max() < side.shape[-1]
