class TensorSpec:
    def __init__(
        self, sizes: list[int], strides: list[int], dtype: str, device: str, layout: str, /
    ) -> None: ...

class TopkSpec:
    def __init__(
        self,
        input: TensorSpec,
        k: int,
        dim: int,
        largest: bool,
        sorted: bool,
        lengths: TensorSpec | None,
        ids: TensorSpec | None,
        index_dtype: str | None,
        algorithm: str | None,
        /,
    ) -> None: ...

class DeviceLimits:
    multiprocessors: int
    shared_bytes_per_block: int

def explain_cpu(spec: TopkSpec, threads: int, /) -> str: ...
def explain_cuda(spec: TopkSpec, limits: DeviceLimits, /) -> str: ...
def algorithms() -> dict[str, list[str]]: ...
def build_info() -> dict[str, str]: ...
