"""Saves the TorchScript model that search.cpp runs. It needs a torch that has TorchScript.

    python examples/cpp/save_model.py model.pt
    torch=$(python -c 'import torch; print(torch.utils.cmake_prefix_path)')
    ours=$(python -c 'import torch_selectops; print(torch_selectops.cmake_prefix_path)')
    cmake -S examples/cpp -B build/search -DCMAKE_PREFIX_PATH="$torch;$ours"
    cmake --build build/search
    build/search/search model.pt cpu 3 -1 4 2

The program prints the best documents for that query, each with its score.
"""

import argparse

import torch
from torch import Tensor

import torch_selectops


class Search(torch.nn.Module):
    def __init__(self, corpus: Tensor, k: int) -> None:
        super().__init__()
        self.corpus = torch.nn.Buffer(corpus)
        self.k = k

    def forward(self, query: Tensor) -> tuple[Tensor, Tensor]:
        best = torch_selectops.topk(self.corpus @ query, self.k)
        return best.values, best.indices


def main() -> None:
    parser = argparse.ArgumentParser(description="Saves a search over a random corpus.")
    parser.add_argument("output", help="the file to write")
    output = parser.parse_args().output
    torch.manual_seed(0)
    corpus = torch.randint(-8, 9, (100_000, 4), dtype=torch.float32)
    torch.jit.script(Search(corpus, k=10)).save(output)


if __name__ == "__main__":
    main()
