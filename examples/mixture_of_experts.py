"""A mixture-of-experts layer learns a function that is different in each cluster of its inputs.

    python examples/mixture_of_experts.py

Each token goes to the k experts that the router scores highest, and no other expert sees it. The
router learns through the gradient of `topk`'s values, and a second loss keeps every expert in use.
"""

import argparse

import torch
from torch import Tensor, nn

import torch_selectops


class MixtureOfExperts(nn.Module):
    def __init__(self, width: int, experts: int, k: int) -> None:
        super().__init__()
        self.router = nn.Linear(width, experts)
        self.experts = nn.ModuleList(nn.Linear(width, width) for _ in range(experts))
        self.k = k

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The output for [tokens, width], and an imbalance that is 1 when the load is even."""
        scores = self.router(tokens)
        best = torch_selectops.topk(scores, self.k)
        weights, chosen = best.values.softmax(-1).flatten(), best.indices.flatten()
        loads = chosen.bincount(minlength=len(self.experts))
        output = torch.zeros_like(tokens)
        for expert, jobs in zip(self.experts, chosen.argsort().split(loads.tolist()), strict=True):
            rows = jobs // self.k
            output.index_add_(0, rows, expert(tokens[rows]) * weights[jobs, None])
        return output, (loads * scores.softmax(-1).mean(0)).sum() * len(loads) / len(chosen)


def train(device: torch.device, steps: int = 300, trains_router: bool = True) -> list[float]:
    """Returns the squared error at each step."""
    torch.manual_seed(0)
    width, clusters = 16, 8
    centres = torch.randn(clusters, width).to(device)
    maps = torch.randn(clusters, width, width).to(device) / width**0.5
    layer = MixtureOfExperts(width, experts=8, k=2).to(device)
    layer.router.requires_grad_(trains_router)
    optimizer = torch.optim.Adam(layer.parameters(), lr=0.02)
    errors = []
    for _ in range(steps):
        cluster = torch.randint(clusters, (256,)).to(device)
        tokens = centres[cluster] + 0.5 * torch.randn(256, width).to(device)
        output, imbalance = layer(tokens)
        error = (output - torch.einsum("tij,tj->ti", maps[cluster], tokens)).square().mean()
        optimizer.zero_grad()
        (error + 0.1 * imbalance).backward()
        optimizer.step()
        errors.append(error.item())
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description="Trains a small mixture of experts.")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(parser.parse_args().device)
    for name, trains_router in (("frozen", False), ("trained", True)):
        errors = train(device, trains_router=trains_router)
        print(f"error with a {name} router: {errors[0]:.3f} -> {errors[-1]:.3f}")


if __name__ == "__main__":
    main()
