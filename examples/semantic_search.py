"""Finds the lines of a text that are closest in meaning to each query.

    pip install transformers
    python examples/semantic_search.py "how do I make bread rise?" [--text FILE]

Lines are embedded a batch at a time into a running top-k, so the embeddings need not fit in memory.
The default model, sentence-transformers/all-MiniLM-L6-v2, is a download of about 90 MB.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import torch
from running_topk import search
from save_logits import read_text
from torch import Tensor

LINES = """\
Yeast turns sugar into gas, and the dough swells.
A cast-iron pan should be dried and oiled after washing.
Tides follow the pull of the moon on the oceans.
Leaves turn red in autumn as their chlorophyll breaks down.
A punctured inner tube can be mended with a rubber patch and glue.
Interest that is itself earning interest makes savings grow faster each year.
Swallows fly south before the first frosts.
A binary search halves the remaining range at every step.
"""
QUERIES = ["how do I make bread rise?", "my bike has a flat tyre", "bird migration"]
BATCH = 256


def load_embedder(name: str, device: str) -> Callable[[list[str]], Tensor]:
    """An embedding is the mean over a text's tokens, scaled to length 1."""
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    model.to(device)

    def embed(texts: list[str]) -> Tensor:
        inputs = tokenizer(texts, padding=True, truncation=True, return_tensors="pt").to(device)
        states = model(**inputs).last_hidden_state * inputs["attention_mask"].unsqueeze(-1)
        return torch.nn.functional.normalize(states.sum(1))

    return embed


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description="Searches a text by meaning.")
    parser.add_argument("queries", nargs="*", default=QUERIES)
    parser.add_argument("--text", type=Path, metavar="FILE", help="default: a few built-in lines")
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("-k", type=int, default=3, help="lines to show for each query")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    args = parser.parse_args()
    try:
        text = read_text(args.text) if args.text else LINES
    except (OSError, ValueError) as error:
        parser.error(f"cannot read {args.text} as UTF-8 text: {error}")

    lines = [line for line in text.splitlines() if line.strip()]
    embed = load_embedder(args.model, args.device)
    chunks = (embed(lines[start : start + BATCH]) for start in range(0, len(lines), BATCH))
    scores, ids = search(embed(args.queries), chunks, args.k)
    for query, its_scores, its_ids in zip(args.queries, scores.tolist(), ids.tolist(), strict=True):
        print(query)
        for score, line in zip(its_scores, its_ids, strict=True):
            print(f"  {score:5.2f}  {lines[line]}")


if __name__ == "__main__":
    main()
