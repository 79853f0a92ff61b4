"""The scripts in examples/. Nothing here downloads a model."""

import runpy
import sys
from pathlib import Path

import pytest
import torch

from benchmarks.harness.loader import load_tensor

EXAMPLES = Path(__file__).parents[1] / "examples"


def definitions(script):
    return runpy.run_path(str(EXAMPLES / script))


def run(monkeypatch, script, *args):
    monkeypatch.setattr(sys, "argv", [script, *map(str, args)])
    runpy.run_path(str(EXAMPLES / script), run_name="__main__")


def test_quick_start_trains_its_router(monkeypatch, capsys):
    run(monkeypatch, "quick_start.py")
    first, _, last = capsys.readouterr().out.split()[-3:]
    assert float(last) < float(first) / 2


def test_quick_start_samples_among_the_likeliest(device):
    torch.manual_seed(0)
    logits = torch.tensor([0.9, 1.0, 0.8, 1.0, 0.7], device=device).expand(200, 5)
    assert set(definitions("quick_start.py")["sample"](logits, 2).tolist()) == {1, 3}


def test_save_logits_writes_a_file_that_the_benchmark_reads(tmp_path, monkeypatch):
    transformers = pytest.importorskip("transformers")
    vocabulary = {"<|endoftext|>": 0, "a": 1, "b": 2, "c": 3}
    transformers.GPT2Tokenizer(vocab=vocabulary, merges=[]).save_pretrained(tmp_path)
    config = transformers.GPT2Config(vocab_size=4, n_embd=8, n_layer=1, n_head=1)
    transformers.GPT2LMHeadModel(config).save_pretrained(tmp_path)
    (tmp_path / "page.txt").write_text("abcab")

    output = tmp_path / "logits.safetensors"
    run(monkeypatch, "save_logits.py", output, "--model", tmp_path, "--text", tmp_path / "page.txt")
    logits = load_tensor(output)
    assert (logits.shape, logits.dtype) == ((5, 4), torch.float32)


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
        run(monkeypatch, "save_logits.py", *args.split())
    assert message in capsys.readouterr().err
