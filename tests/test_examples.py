"""The scripts in examples/ that need no model."""

import heapq
import math
import random

import pytest
import torch
from support.examples import EXAMPLES, definitions, run


@pytest.mark.parametrize(
    "script", sorted(path.name for path in EXAMPLES.glob("*.py") if "__main__" in path.read_text())
)
def test_help_is_printed_and_nothing_runs(script, capsys):
    if script == "shortest_paths.py":
        pytest.importorskip("scipy")
    with pytest.raises(SystemExit) as stop:
        run(script, "--help")
    assert stop.value.code == 0
    assert capsys.readouterr().out.startswith("usage:")


def test_quick_start_trains_its_router(capsys):
    run("quick_start.py")
    first, _, last = capsys.readouterr().out.split()[-3:]
    assert float(last) < float(first) / 2


def test_quick_start_samples_among_the_likeliest(device):
    torch.manual_seed(0)
    logits = torch.tensor([0.9, 1.0, 0.8, 1.0, 0.7], device=device).expand(200, 5)
    assert set(definitions("quick_start.py")["sample"](logits, 2).tolist()) == {1, 3}


@pytest.mark.parametrize("block_size", [1, 4, 33])
@pytest.mark.parametrize(
    ("dtype", "pool"),
    [
        (torch.float32, [-math.inf, math.inf, math.nan, 0.0, -0.0] * 4 + list(range(-30, 30))),
        (torch.int8, range(-128, 128)),
    ],
    ids=["float32", "int8"],
)
def test_priority_queue_agrees_with_heapq(device, block_size, dtype, pool):
    def rank(key):
        return (1, 0) if math.isnan(key) else (0, key)

    def tensors(keys, first_id):
        ids = torch.arange(first_id, first_id + len(keys), device=device)
        return torch.tensor(keys, dtype=dtype, device=device), ids

    queue = definitions("priority_queue.py")["PriorityQueue"](*tensors([], 0), block_size)
    draw, heap, inserted, deleted = random.Random(0), [], [], []

    def delete_min():
        keys, ids = (x.tolist() for x in queue.delete_min())
        expected = [heapq.heappop(heap) for _ in range(min(block_size, len(heap)))]
        assert list(map(rank, keys)) == [inserted[i] for i in ids] == expected
        deleted.extend(ids)

    for _ in range(70):
        if draw.random() < 0.6:
            keys = draw.choices(pool, k=draw.randint(0, 3 * block_size))
            queue.insert(*tensors(keys, len(inserted)))
            for key in keys:
                inserted.append(rank(key))
                heapq.heappush(heap, rank(key))
        else:
            delete_min()
        assert len(queue) == len(heap)
    assert len(heap) >= 16 * block_size  # five levels
    while heap:
        delete_min()
    delete_min()
    assert sorted(deleted) == list(range(len(inserted)))


def test_priority_queue_refuses_bad_arguments():
    queue_type = definitions("priority_queue.py")["PriorityQueue"]
    with pytest.raises(ValueError, match="block_size must be positive, got 0"):
        queue_type(torch.ones(2), torch.ones(2), 0)
    with pytest.raises(ValueError, match="2 keys and 3 values"):
        queue_type(torch.ones(2), torch.ones(3), 4)


def test_shortest_paths_agrees_with_scipy(device, capsys):
    run("shortest_paths.py", "--device", device)
    words = capsys.readouterr().out.split()
    assert 45_000 < int(words[1]) < 50_000


@pytest.mark.parametrize("block_size", [1, 8, 500])
def test_shortest_paths_takes_ties_and_free_edges(device, block_size):
    example = definitions("shortest_paths.py")
    torch.manual_seed(0)
    graph = example["random_graph"](100, 300, torch.device("cpu"))
    graph = graph._replace(weights=(graph.weights * 4).floor())
    expected = example["scipy_distances"](graph, 0)
    assert 50 < expected.isfinite().sum() < 100
    moved = graph._make(x.to(device) for x in graph)
    assert torch.equal(example["shortest_distances"](moved, 0, block_size).cpu(), expected)


def test_running_topk_agrees_with_one_topk(device, capsys):
    run("running_topk.py", "--device", device)
    assert f"11 chunks on {device}" in capsys.readouterr().out


@pytest.mark.parametrize("sizes", [[3, 0, 40, 1, 10, 25], [2] * 20, [3, 4], []], ids=str)
def test_running_topk_does_not_depend_on_the_chunks(device, sizes):
    torch.manual_seed(0)
    queries, corpus = (torch.randint(-2, 3, (n, 4)).float() for n in (5, sum(sizes)))
    chunks = corpus.split(sizes) if sizes else []
    scores, ids = definitions("running_topk.py")["search"](queries.to(device), chunks, 10)
    expected = (queries @ corpus.T).sort(descending=True, stable=True)
    assert torch.equal(scores.cpu(), expected.values[:, :10])
    assert torch.equal(ids.cpu(), expected.indices[:, :10])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_save_logits_reads_text_as_editors_save_it(encoding, tmp_path):
    (tmp_path / "page.txt").write_bytes("café\r\nau lait".encode(encoding))
    assert definitions("save_logits.py")["read_text"](tmp_path / "page.txt") == "café\nau lait"


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("logits.txt", "must end in .safetensors"),
        ("absent/logits.safetensors", "existing folder"),
        ("logits.safetensors --text absent.txt", "cannot read absent.txt"),
    ],
)
def test_save_logits_refuses_bad_paths_at_once(args, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit):
        run("save_logits.py", *args.split())
    assert message in capsys.readouterr().err


def test_sparse_add_agrees_with_torch(device, capsys):
    run("sparse_add.py", "--device", device)
    first, _, second, *_, total = capsys.readouterr().out.split()[:7]
    assert int(second) < int(total) < int(first) + int(second)


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.0, 0.5), (1.0, 0.0), (0.0, 0.0)], ids=str)
@pytest.mark.parametrize("sparse_dim", [1, 2, 3])
def test_sparse_add_takes_dense_dims_and_empty_operands(device, shares, sparse_dim):
    torch.manual_seed(0)
    x, y = (torch.randn(4, 5, 3).mul(torch.rand(4, 5, 1) < p).to(device) for p in shares)
    total = definitions("sparse_add.py")["add"](x.to_sparse(sparse_dim), y.to_sparse(sparse_dim))
    assert torch.equal(total.to_dense(), x + y)
    assert torch.equal(total.indices(), (x + y).to_sparse(sparse_dim).indices())


def test_sparse_add_passes_gradients_and_refuses_other_shapes():
    add = definitions("sparse_add.py")["add"]
    x, y = (torch.tensor(v).requires_grad_() for v in ([1.0, 0.0, 2.0], [0.0, 3.0, 4.0]))
    add(x.to_sparse(), y.to_sparse()).values().square().sum().backward()
    assert (x.grad.tolist(), y.grad.tolist()) == ([2, 0, 12], [0, 6, 12])
    with pytest.raises(ValueError, match=r"cannot add shape \[3\].*\[2\]"):
        add(x.to_sparse(), y[:2].to_sparse())


def test_unseen_items_agrees_with_python_sets(device, capsys):
    run("unseen_items.py", "--device", device)
    assert f"128 users on {device}" in capsys.readouterr().out


def test_unseen_items_ignores_padding_and_marks_a_shortfall(device):
    candidates = torch.tensor([7, 3, 9, 5], device=device).expand(3, 4)
    scores = torch.tensor([0.1, 0.4, 0.3, 0.2], device=device).expand(3, 4)
    seen = torch.tensor([3, 5, 9], device=device).expand(3, 3)
    counts = torch.tensor([0, 1, 3], device=device)
    best = definitions("unseen_items.py")["recommend"](candidates, scores, seen, counts, 2)
    assert best.tolist() == [[3, 9], [9, 5], [7, -1]]
