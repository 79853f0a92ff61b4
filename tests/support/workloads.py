"""The shapes that the library is tuned for first, and the promise about extra memory."""

from typing import NamedTuple

import torch

from support.dtypes import short_name

MEGABYTE = 2**20


class Workload(NamedTuple):
    shape: tuple[int, ...]
    k: int = 1
    dim: int = -1
    dtype: torch.dtype = torch.float32

    def __str__(self):
        shape = "x".join(map(str, self.shape))
        return f"{shape}-k{self.k}-dim{self.dim}-{short_name(self.dtype)}"


_CUBE = (32, 512, 4095)

CORE_WORKLOADS = [
    *(Workload(_CUBE, k) for k in (1, 2, 3, 5)),
    Workload((1, 128256), 50),
    Workload((64, 128256), 50),
    Workload((256, 151936), 50, dtype=torch.bfloat16),
    Workload((64, 256), 8),
    Workload((16384, 256), 8),
    Workload((16384, 128), 8, dtype=torch.bfloat16),
    Workload((16384, 8), 2, dtype=torch.bfloat16),
    Workload(_CUBE, dim=1),
    Workload(_CUBE, dim=0),
    Workload(_CUBE, dtype=torch.bfloat16),
    Workload((1, 151936)),
    Workload((64, 151936), dtype=torch.bfloat16),
    Workload((1, 2**26)),
    Workload((2**20, 16)),
    Workload((16, 21, 512, 512), dim=1, dtype=torch.float16),
]


def memory_allowance(input_bytes, output_bytes):
    """The most that any algorithm may allocate beside its outputs."""
    return input_bytes + 3 * output_bytes + MEGABYTE
