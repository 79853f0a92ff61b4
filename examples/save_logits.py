"""Saves a language model's logits for a page of text, as real input for the comparison.

    pip install transformers safetensors
    python examples/save_logits.py logits.safetensors
    python -m benchmarks compare --input logits.safetensors --k 50

The result is float32, [tokens, vocabulary]. The default model is a download of about 350 MB.
"""

import argparse
import codecs
from pathlib import Path

import torch
from torch import Tensor

PAGE = """\
The ferry left at six every morning, whether or not anyone was waiting for it. In winter there was \
often nobody but the baker, who carried two baskets of bread to the far shore and came back with \
eggs. The pilot had made the crossing for thirty years. He knew where the sand moved after a \
storm, and he could tell the depth of the water from its colour.

One spring the county sent an engineer to plan a bridge. She rented a room above the post office \
and spent her days on the bank with a notebook, measuring the current. People expected the pilot \
to dislike her, but he took her across whenever she asked, and showed her the places where the \
river had changed its mind. By the end of the summer she had moved the bridge half a mile upstream.

It took four years to build. On the day it opened there was a band, and the children were let out \
of school. The next morning, a little before six, the baker walked down to the landing as usual. \
The bridge was very fine, he said, but it was a long way to carry bread.
"""


def read_text(path: Path) -> str:
    """UTF-8, or UTF-16 with a byte-order mark. Line ends become newlines."""
    utf16 = path.read_bytes().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = path.read_text(encoding="utf-16" if utf16 else "utf-8-sig")
    if not text.strip():
        raise ValueError("it is empty")
    return text


def compute_logits(model_name: str, text: str) -> Tensor:
    """Text beyond the model's context is left out."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model_name)
    model = AutoModelForCausalLM.from_pretrained(model_name, dtype=torch.float32)
    with torch.no_grad():
        logits: Tensor = model(**tokenizer(text, return_tensors="pt", truncation=True)).logits
    return logits[0].contiguous()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("output", type=Path, help="a .safetensors file")
    parser.add_argument("--text", type=Path, metavar="FILE", help="default: a built-in page")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name or a folder")
    args = parser.parse_args()
    if args.output.suffix != ".safetensors" or not args.output.parent.is_dir():
        parser.error(f"{args.output} must end in .safetensors and be in an existing folder")
    try:
        text = read_text(args.text) if args.text else PAGE
    except (OSError, ValueError) as error:
        parser.error(f"cannot read {args.text} as UTF-8 text: {error}")

    try:
        from safetensors.torch import save_file

        logits = compute_logits(args.model, text)
    except ImportError as error:
        parser.error(f"{error}; run `pip install transformers safetensors`")
    except OSError as error:
        parser.error(f"cannot load {args.model}: {error}")
    save_file({"logits": logits}, args.output)
    print(f"Saved logits of shape {list(logits.shape)} to {args.output}")


if __name__ == "__main__":
    main()
