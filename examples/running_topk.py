"""Each query's k best documents in a corpus too large to score at once.

    python examples/running_topk.py

Only one chunk's scores and the k best so far are ever held. A merge puts the earlier chunk first on
a tie, so the answer is exactly that of one top-k of all the scores, however the corpus is cut.
"""

import argparse
from collections.abc import Iterable

import torch
from torch import Tensor

import torch_selectops


def search(queries: Tensor, chunks: Iterable[Tensor], k: int) -> tuple[Tensor, Tensor]:
    """The k highest dot products of each query, or all if there are fewer, and their documents.

    `queries` is [queries, features]. Each chunk is [documents, features], on any device.
    """
    best_scores = queries.new_empty(len(queries), 0)
    best_ids = torch.empty_like(best_scores, dtype=torch.int64)
    seen = 0
    for chunk in chunks:
        scores = queries @ chunk.to(queries.device).T
        top = torch_selectops.topk(scores, min(k, len(chunk)))
        best_scores, (best_ids,) = torch_selectops.merge_by_key(
            best_scores, top.values, [best_ids], [top.indices + seen], descending=True, limit=k
        )
        seen += len(chunk)
    return best_scores, best_ids


def main() -> None:
    parser = argparse.ArgumentParser(description="A running top-k over a random corpus.")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(parser.parse_args().device)
    torch.manual_seed(0)
    # Quantized embeddings: their dot products are exact in any order of summation, and often tie.
    corpus = torch.randint(-8, 9, (100_030, 32), dtype=torch.float32)
    queries = torch.randint(-8, 9, (16, 32), dtype=torch.float32, device=device)
    k, chunks = 100, corpus.split(10_000)  # the last chunk is shorter than k

    scores, ids = search(queries, chunks, k)
    at_once = torch_selectops.topk(queries @ corpus.to(device).T, k)
    torch.testing.assert_close((scores, ids), tuple(at_once), rtol=0, atol=0)
    print(f"the first query's best documents: {ids[0, :5].tolist()}")
    print(f"{len(chunks)} chunks on {device}; the result equals one top-{k} of all the scores")


if __name__ == "__main__":
    main()
