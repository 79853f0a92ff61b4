"""Each user's k best recommendations among the items that they have not seen.

    python examples/unseen_items.py

Histories are sorted rows of different lengths, in one padded tensor. No step waits for the GPU or
builds a users x items mask, so `recommend` can be compiled whole or captured in a CUDA graph.
"""

import argparse
import math

import torch
from torch import Tensor

import torch_selectops


def recommend(
    candidates: Tensor, scores: Tensor, seen: Tensor, seen_counts: Tensor, k: int
) -> Tensor:
    """The best k unseen candidates of each user, then -1 if fewer remain.

    `candidates` and their finite `scores` are [users, candidates], in any order. The first
    `seen_counts[user]` items of `seen[user]` are that user's history, ascending.
    """
    is_seen = torch_selectops.isin_sorted(candidates, seen, lengths=seen_counts)
    unseen = candidates.masked_fill(is_seen, -1)
    return torch_selectops.argtopk(scores.masked_fill(is_seen, -math.inf), k, ids=unseen)


def main() -> None:
    parser = argparse.ArgumentParser(description="Filters random recommendations.")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(parser.parse_args().device)
    torch.manual_seed(0)
    users, items, k = 128, 5000, 10
    candidates = torch.rand(users, items).argsort()[:, :500]
    scores = torch.rand(candidates.shape)
    seen = torch.randint(items, (users, 2000)).sort().values
    seen_counts = torch.randint(seen.shape[1] + 1, (users,))

    histories = seen.to(device), seen_counts.to(device)
    best = recommend(candidates.to(device), scores.to(device), *histories, k).tolist()
    for user in range(users):
        history = set(seen[user, : seen_counts[user]].tolist())
        ranked = candidates[user, scores[user].argsort(descending=True, stable=True)].tolist()
        if best[user] != [item for item in ranked if item not in history][:k]:
            raise SystemExit(f"user {user} has the wrong recommendations")
    print(f"the first user's recommendations: {best[0]}")
    print(f"{users} users on {device}; the result equals that of a loop over Python sets")


if __name__ == "__main__":
    main()
