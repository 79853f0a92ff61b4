"""A language model continues a prompt, by top-k and then top-p sampling.

    pip install transformers
    python examples/sample_text.py "The ferry left at six"

The k best logits arrive sorted, so top-p needs no sort of the vocabulary. `sample` never waits for
the GPU, so a CUDA graph can hold it. The default model is a download of about 350 MB.
"""

import argparse

import torch
from torch import Tensor

import torch_selectops


def sample(logits: Tensor, k: int, p: float) -> Tensor:
    """Draws a token per row, from the fewest of its k likeliest that hold p of their mass."""
    best = torch_selectops.topk(logits, k)
    chances = best.values.float().softmax(-1)
    chances = chances.masked_fill(chances.cumsum(-1) - chances >= p, 0)
    # The first of several exponential clocks to ring is a draw by their rates.
    drawn = torch_selectops.argmax(chances / torch.empty_like(chances).exponential_(), -1, True)
    return best.indices.gather(-1, drawn)


def main() -> None:
    parser = argparse.ArgumentParser(description="Continues a prompt.")
    parser.add_argument("prompt", nargs="?", default="The ferry left at six every morning,")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name or a folder")
    parser.add_argument("--tokens", type=int, default=40, help="the most to add")
    parser.add_argument("-k", type=int, default=50, help="draw among this many tokens at most")
    parser.add_argument("-p", type=float, default=0.9, help="and only those that hold this mass")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    args = parser.parse_args()
    if not args.prompt or args.k < 1 or not 0 < args.p <= 1:
        parser.error("the prompt must not be empty, k must be positive and p in (0, 1]")

    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(args.model)
    model = AutoModelForCausalLM.from_pretrained(args.model).to(args.device)

    def force_our_draw(_tokens: Tensor, logits: Tensor) -> Tensor:
        return torch.full_like(logits, -torch.inf).scatter(-1, sample(logits, args.k, args.p), 0)

    prompt = tokenizer(args.prompt, return_tensors="pt").to(args.device)
    tokens = model.generate(
        **prompt, logits_processor=[force_our_draw], do_sample=False, max_new_tokens=args.tokens
    )
    print(tokenizer.decode(tokens[0], skip_special_tokens=True))


if __name__ == "__main__":
    main()
