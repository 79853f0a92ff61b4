"""The NumPy-style functions give NumPy's values, dtypes and shapes."""

import array
import collections
import inspect
import itertools
from math import inf, nan

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support.calls import Recorder, needs_torchscript
from support.checker import assert_same, moved, noting
from support.dtypes import DTYPES, FLOATS, short_name
from support.runs import elements_and_keys

import torch_selectops as so

NAMES = ("intersect1d", "union1d", "setdiff1d", "setxor1d", "isin")
NUMPY_DTYPES = [np.dtype(short_name(dtype)) for dtype in DTYPES if dtype != torch.bfloat16]
EDGES = [
    sign * 2**power + step
    for power in (0, 7, 8, 11, 13, 15, 16, 24, 31, 32, 53, 63, 64)
    for sign in (1, -1)
    for step in (-1, 0, 1, 2)
]

each_function = pytest.mark.parametrize("name", NAMES)
pytestmark = pytest.mark.filterwarnings("ignore:.*encountered in cast:RuntimeWarning")


def edges_of(dtype):
    if dtype.kind == "f":
        return np.array([*EDGES, -0.0, 0.1, inf, -inf, nan, -nan], np.float64).astype(dtype)
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.array([number for number in EDGES if low <= number <= high], dtype)


def option_sets(name, assume_unique):
    if name == "union1d":
        return [{}]
    flag = {"intersect1d": "return_indices", "isin": "invert"}.get(name)
    plain = {"assume_unique": assume_unique}
    return [plain, {**plain, flag: True}] if flag else [plain]


def assert_like_numpy(got, expected, device):
    pairs = zip(got, expected, strict=True) if isinstance(expected, tuple) else [(got, expected)]
    for ours, theirs in pairs:
        assert ours.device.type == device
        np.testing.assert_array_equal(ours.cpu().numpy(), theirs, strict=True)


def one_per_rounded_value(x, other):
    """NumPy takes two integers of one argument that round to the same float64 for a match."""
    if x.dtype.kind == "f" or np.result_type(x, other).kind != "f":
        return x
    _, first, inverse = np.unique(x.astype(np.float64), return_index=True, return_inverse=True)
    return x.ravel()[first][inverse.ravel()].reshape(x.shape)


def without_repeats(x):
    """In the same order. NaNs stay, as no two are equal."""
    return x.ravel()[np.sort(np.unique(x, return_index=True, equal_nan=False)[1])]


def check_against_numpy(device, name, x, y, assume_unique=False, assume_sorted=False):
    are_integers = x.dtype.kind != "f" and y.dtype.kind != "f"
    is_exact = are_integers and name in ("isin", "setdiff1d")
    if name != "union1d" and not is_exact:
        x, y = one_per_rounded_value(x, y), one_per_rounded_value(y, x)
    if assume_unique:
        x, y = without_repeats(x), without_repeats(y)
    if assume_sorted:
        x, y = x if name == "isin" else np.sort(x, None), np.sort(y, None)
    # Whether NumPy rounds uint64 and a signed dtype to float64 depends on the method that it picks.
    exact_y = y.astype(object) if is_exact else y
    tensors = moved((torch.from_numpy(x.copy()), torch.from_numpy(y.copy())), device)
    for options in option_sets(name, assume_unique):
        with noting(f"{name}({x!r}, {y!r}, {options}, assume_sorted={assume_sorted})"):
            got = getattr(so, name)(*tensors, **options, assume_sorted=assume_sorted)
            assert_like_numpy(got, getattr(np, name)(x, exact_y, **options), device)


@st.composite
def arrays(draw, dtype):
    edges = edges_of(dtype)
    shape = draw(st.lists(st.integers(0, 9), max_size=2))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    pool = edges[-draw(st.integers(1, len(edges))) :]
    return np.asarray(rng.choice(pool, shape))


@st.composite
def array_pairs(draw):
    dtypes = st.sampled_from([*NUMPY_DTYPES, *NUMPY_DTYPES[:3] * 3])
    first = draw(dtypes)
    return draw(arrays(first)), draw(arrays(draw(st.just(first) | dtypes)))


@each_function
@settings(max_examples=150)
@given(pair=array_pairs(), assume_unique=st.booleans(), assume_sorted=st.booleans())
def test_results_are_numpys(device, name, pair, assume_unique, assume_sorted):
    check_against_numpy(device, name, *pair, assume_unique, assume_sorted)


@each_function
def test_every_pair_of_dtypes_near_the_limits_of_each(device, name):
    rng = np.random.default_rng(0)
    for number, dtypes in enumerate(itertools.product(NUMPY_DTYPES, repeat=2)):
        x, y = (rng.choice(edges_of(dtype), 70) for dtype in dtypes)
        check_against_numpy(device, name, x, y, assume_unique=number % 3 == 0)


@each_function
@pytest.mark.parametrize("assume_unique", [False, True], ids=["repeats", "unique"])
def test_nans_on_either_side(device, name, assume_unique):
    rows = [[], [nan], [3, nan, -0.0, -nan], [0.0, 3, inf], [nan, 1, nan, nan, inf]]
    for x, y, assume_sorted in itertools.product(rows, rows, (False, True)):
        check_against_numpy(device, name, np.array(x), np.array(y), assume_unique, assume_sorted)


@each_function
def test_long_strided_arguments(device, name):
    pair = elements_and_keys("any_bits", (6000, 9000), torch.float16)
    x, y = (side.view(-1, 3).T for side in pair)
    expected = getattr(np, name)(x.numpy(), y.numpy())
    assert_like_numpy(getattr(so, name)(*moved((x, y), device)), expected, device)


@each_function
def test_numbers_lists_and_arrays_go_to_the_other_arguments_device(device, name):
    others = [2, 0.1, True, 2**63, [], [1, 300], [[0.1], [2]], (True, False), range(3)]
    others += [[1, 2**63], np.float32(0.1), np.arange(4, dtype=np.uint8)[::-1], [np.int8(1)]]
    for x in (np.array([2, 1], np.int8), np.array([0.1, 2], np.float32), np.array([True])):
        tensor = moved(torch.from_numpy(x), device)
        for other, order in itertools.product(others, (1, -1)):
            if name == "union1d" and type(other) is int and other > 127 and x.dtype != np.float32:
                continue  # which NumPy wraps or refuses
            with noting(f"{x!r} and {other!r} in order {order}"):
                expected = getattr(np, name)(*(x, other)[::order])
                assert_like_numpy(getattr(so, name)(*(tensor, other)[::order]), expected, device)
    assert_like_numpy(getattr(so, name)([3, 0.5], 3), getattr(np, name)([3, 0.5], 3), "cpu")


@each_function
def test_arrays_of_any_origin_keep_their_values(name):
    class Column:
        def __array__(self, dtype=None, copy=None):
            return np.array([0.1, 5])

    x = np.array([0.1, 2])
    others = [np.array([2, 7], dtype) for dtype in (">i2", ">f8", np.ulonglong)]
    for other in (*others, array.array("d", [0.1]), collections.deque([0.1]), Column()):
        with noting(repr(other)):
            assert_like_numpy(getattr(so, name)(x, other), getattr(np, name)(x, other), "cpu")


@pytest.mark.parametrize("name", ["union1d", "setxor1d"])
def test_a_number_takes_the_dtype_of_an_array_where_numpy_concatenates(name):
    options = option_sets(name, True)[0]
    others = (np.array([0.1, 2], np.float32), np.array([2, 1], np.int8), np.float32(0.1), [1], 3)
    for other, number, order in itertools.product(others, (2, 0.1), (1, -1)):
        pair = (other, number)[::order]
        with noting(repr(pair)):
            expected = getattr(np, name)(*pair, **options)
            assert_like_numpy(getattr(so, name)(*pair, **options), expected, "cpu")


def test_an_integer_is_never_wrapped_or_matched_with_its_own_argument(device):
    small, close = moved((torch.tensor([1]).char(), torch.tensor([2**53, 2**53 + 1])), device)
    assert so.union1d(small, 300).tolist() == [1, 300]
    assert so.intersect1d(close, [0.5]).tolist() == []
    assert so.setxor1d(close, [0.5]).tolist() == [0.5, 2**53]


@pytest.mark.parametrize("other", DTYPES, ids=short_name)
def test_bfloat16_promotes_to_a_dtype_that_holds_both(device, other):
    wider = {torch.float16: torch.float32, torch.float32: torch.float32}
    by_width = {1: torch.bfloat16, 2: torch.float32, 4: torch.float64, 8: torch.float64}
    dtype = other if other == torch.bfloat16 else wider.get(other, by_width[other.itemsize])
    x, y = torch.tensor([2.0**100, 1, nan]).bfloat16(), torch.ones(1, dtype=other)
    for pair in ((x, y), (y, x)):
        got = so.union1d(*moved(pair, device))
        torch.testing.assert_close(got.cpu(), x[[1, 0, 2]].to(dtype), equal_nan=True)


def test_cases_that_other_libraries_got_wrong(device):
    large, small = moved((torch.tensor([8193, 8194]).int(), torch.arange(1, 31).half()), device)
    assert so.isin(large, small).tolist() == [False, False]
    assert so.isin(large, small.new_tensor([8192])).tolist() == [False, False]
    x = torch.tensor([3, 5, 9], device=device)
    assert so.intersect1d(x, [9, 3], assume_unique=True).tolist() == [3, 9]
    true = torch.tensor([255, 3, 1], dtype=torch.uint8, device=device).view(torch.bool)
    assert so.union1d(true, true[:1]).tolist() == [True]
    assert so.union1d(true, x).tolist() == [1, 3, 5, 9]


@each_function
def test_the_arguments_start_with_numpys(name):
    ours, theirs = (inspect.signature(getattr(lib, name)).parameters.values() for lib in (so, np))
    expected = [*((each.name, each.default) for each in theirs), ("assume_sorted", False)]
    assert [(each.name, each.default) for each in ours] == expected


@each_function
@pytest.mark.parametrize("dtype", [torch.int32, torch.float32], ids=short_name)
def test_assume_sorted_leaves_one_op_that_reads_the_input(name, dtype):
    x, y = torch.arange(0, 10, dtype=dtype), torch.arange(5, 15, dtype=dtype)
    with Recorder() as recorder:
        getattr(so, name)(x, y, assume_sorted=True)
    calls = zip(recorder.ops, recorder.args, strict=True)
    readers = [op.namespace for op, args in calls if not op.is_view and args[0].numel() > 1]
    assert readers == ["selectops"]


@each_function
def test_bad_arguments_are_named(device, name):
    x, function = torch.ones(3, device=device), getattr(so, name)
    first, second = list(inspect.signature(function).parameters)[:2]
    with pytest.raises(RuntimeError, match=rf"{name}: {first} has dtype complex64"):
        function(x.cfloat(), x)
    with pytest.raises(RuntimeError, match=rf"{name}: {second} is on device meta"):
        function(x, x.to("meta"))
    for bad in ("text", None, [[1], [2, 3]], [2**64], {1, 2}):
        with pytest.raises(RuntimeError, match=rf"{name}: {second} is a \w+ that cannot become"):
            function(x, bad)


def test_isin_takes_numpys_kinds_and_may_be_mapped(device):
    x = torch.tensor([[1.0, nan], [2, 3]], device=device)
    for kind in ("sort", "table"):
        assert so.isin(x, [3, nan], kind=kind).tolist() == [[False, False], [False, True]]
    with pytest.raises(RuntimeError, match="isin: kind is 'hash'"):
        so.isin(x, x, kind="hash")
    assert torch.vmap(so.isin)(x, x.flip(1)).tolist() == [[True, False], [True, True]]


@pytest.mark.parametrize("dtype", FLOATS, ids=short_name)
def test_gradients_go_to_the_first_copy(device, dtype):
    x = torch.tensor([5.0, 2, 5, 7], dtype=dtype, device=device, requires_grad=True)
    for name, expected in {
        "intersect1d": [0, 0, 0, 1],
        "union1d": [1, 1, 0, 1],
        "setdiff1d": [1, 1, 0, 0],
        "setxor1d": [1, 1, 0, 0],
    }.items():
        assert torch.autograd.grad(getattr(so, name)(x, [7.0]).sum(), x)[0].tolist() == expected


@pytest.mark.graphs
@each_function
def test_one_compiled_graph_serves_any_sizes_with_or_without_nans(device, name):
    torch.compiler.reset()
    function = getattr(so, name)
    run = torch.compile(function, fullgraph=True, dynamic=True, backend="aot_eager")
    for number, rows in enumerate((([3.0, 1, 3], [9.0, 3]), ([nan, 1, 2, 4], [4, nan, 5, 6, 7]))):
        x, y = (torch.tensor(row, device=device) for row in rows)
        with torch.compiler.set_stance("fail_on_recompile" if number else "default"):
            assert_same(run(x, y), function(x, y))


@pytest.mark.graphs
@needs_torchscript
@each_function
def test_a_trace_serves_longer_arguments_with_nans(device, name):
    def function(x, y):
        return getattr(so, name)(x, y, **option_sets(name, False)[-1])

    x, y = moved((torch.tensor([9, nan, 1, 2, 4]), torch.tensor([7, nan, 5, 6, 4])), device)
    traced = torch.jit.trace(function, (x[2:], y[3:]), check_trace=False)
    assert_same(traced(x, y), function(x, y))
