"""Dijkstra's search, a block of vertices at a time, checked against SciPy.

    pip install scipy
    python examples/shortest_paths.py

Each step takes the nearest vertices from the queue and relaxes all their edges at once. A vertex
may leave the queue before its distance is final; when the distance improves, it enters again.
"""

import argparse
import math
from typing import NamedTuple

import torch
from priority_queue import PriorityQueue
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from torch import Tensor


class Graph(NamedTuple):
    """Directed. The edges that leave vertex v are offsets[v] up to offsets[v + 1]."""

    offsets: Tensor
    targets: Tensor
    weights: Tensor  # not negative


def random_graph(vertices: int, edges: int, device: torch.device) -> Graph:
    """Repeated edges are dropped."""
    pairs = torch.randint(vertices * vertices, (edges,), device=device).unique()
    offsets = torch.searchsorted(pairs, torch.arange(vertices + 1, device=device) * vertices)
    weights = torch.rand(len(pairs), dtype=torch.float64, device=device)
    return Graph(offsets, pairs % vertices, weights)


def edges_from(graph: Graph, vertices: Tensor) -> tuple[Tensor, Tensor]:
    """Every edge that leaves one of `vertices`, and the vertex that it leaves."""
    ends = graph.offsets[vertices + 1]
    degrees = ends - graph.offsets[vertices]
    owners = torch.repeat_interleave(degrees)
    edges = torch.arange(len(owners), device=owners.device) + (ends - degrees.cumsum(0))[owners]
    return edges, vertices[owners]


def shortest_distances(graph: Graph, source: int, block_size: int = 1024) -> Tensor:
    """The distance from `source` to each vertex: infinite where there is no path."""
    distances = graph.weights.new_full((len(graph.offsets) - 1,), math.inf)
    distances[source] = 0
    start = graph.targets.new_tensor([source])
    queue = PriorityQueue(distances[start], start, block_size)
    while queue:
        queued_at, vertices = queue.delete_min()
        edges, origins = edges_from(graph, vertices[queued_at == distances[vertices]])
        targets, offers = graph.targets[edges], distances[origins] + graph.weights[edges]
        improved = targets[offers < distances[targets]].unique()
        distances.scatter_reduce_(0, targets, offers, "amin")
        queue.insert(distances[improved], improved)
    return distances


def scipy_distances(graph: Graph, source: int) -> Tensor:
    offsets, targets, weights = (x.cpu() for x in graph)
    vertices = len(offsets) - 1
    # Older releases of SciPy search only with 32-bit indices.
    arrays = weights.numpy(), targets.int().numpy(), offsets.int().numpy()
    return torch.from_numpy(dijkstra(csr_array(arrays, (vertices, vertices)), indices=source))


def main() -> None:
    parser = argparse.ArgumentParser(description="Shortest paths in a random graph.")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(parser.parse_args().device)
    torch.manual_seed(0)
    graph = random_graph(vertices=50_000, edges=250_000, device=device)
    source = int(graph.offsets.diff().argmax())

    distances = shortest_distances(graph, source)
    torch.testing.assert_close(distances.cpu(), scipy_distances(graph, source), rtol=0, atol=0)
    reached = distances[distances.isfinite()]
    print(f"reached {len(reached)} of {len(distances)} vertices on {device}")
    print(f"the farthest is at {reached.max():.3f}; every distance equals SciPy's")


if __name__ == "__main__":
    main()
