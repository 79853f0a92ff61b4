"""Two everyday uses of top-k: sampling from logits, and routing tokens to experts.

python examples/quick_start.py
"""

import argparse

import torch
from torch import Tensor

import torch_selectops


def sample(logits: Tensor, k: int) -> Tensor:
    """Draws one token for each row of `logits` from among its k likeliest."""
    best = torch_selectops.topk(logits, k)
    drawn = torch.multinomial(best.values.softmax(-1), 1)
    return best.indices.gather(-1, drawn).squeeze(-1)


def route(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Each token's k experts and their weights. Gradients reach the chosen scores."""
    best = torch_selectops.topk(scores, k)
    return best.indices, best.values.softmax(-1)


def train_router(device: torch.device, steps: int = 100) -> list[float]:
    """Teaches a router to mix two of eight fixed experts, and returns the loss at each step."""
    tokens = torch.randn(512, 16, device=device)
    expert_outputs = torch.linspace(-1, 1, 8, device=device)
    targets = tokens[:, 0].tanh()
    router = torch.nn.Linear(16, 8, device=device)
    optimizer = torch.optim.SGD(router.parameters(), lr=2.0)
    losses = []
    for _ in range(steps):
        experts, weights = route(router(tokens), k=2)
        predictions = (weights * expert_outputs[experts]).sum(-1)
        loss = (predictions - targets).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def main() -> None:
    argparse.ArgumentParser(description="Samples tokens, and trains a router.").parse_args()
    torch.manual_seed(0)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    logits = torch.randn(4, 50257, device=device)
    print("sampled tokens:", sample(logits, k=50).tolist())
    print("plan:", torch_selectops.explain(logits, 50))
    losses = train_router(device)
    print(f"router loss: {losses[0]:.3f} -> {losses[-1]:.3f}")


if __name__ == "__main__":
    main()
