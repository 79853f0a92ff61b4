"""The examples that run or train a model. Models are made here, so nothing is downloaded."""

import socket

import pytest
import torch
from support.examples import EXAMPLES, definitions, run
from support.ranks import python_output

from benchmarks.harness.loader import load_tensor


@pytest.fixture
def transformers():
    torch.manual_seed(0)
    return pytest.importorskip("transformers")


@pytest.fixture
def language_model(transformers, tmp_path):
    """A folder with a model of texts in the letters a, b and c."""
    vocabulary = {"<|endoftext|>": 0, "a": 1, "b": 2, "c": 3}
    transformers.GPT2Tokenizer(vocab=vocabulary, merges=[]).save_pretrained(tmp_path)
    config = transformers.GPT2Config(
        vocab_size=4, n_embd=8, n_layer=1, n_head=1, initializer_range=1.0
    )
    transformers.GPT2LMHeadModel(config).save_pretrained(tmp_path)
    return tmp_path


def test_save_logits_writes_a_file_that_the_benchmark_reads(language_model, tmp_path):
    text, output = tmp_path / "page.txt", tmp_path / "logits.safetensors"
    text.write_text("abcab")
    run("save_logits.py", output, "--model", language_model, "--text", text)
    logits = load_tensor(output)
    assert (logits.shape, logits.dtype) == ((5, 4), torch.float32)


@pytest.mark.parametrize(
    ("k", "p", "shares"),
    [(3, 1.0, [0, 4, 0, 2, 3]), (5, 0.65, [0, 4, 0, 0, 3]), (5, 0.01, [0, 1, 0, 0, 0])],
)
def test_sample_text_draws_by_the_kept_probabilities(device, k, p, shares):
    torch.manual_seed(0)
    logits = torch.tensor([0.06, 0.4, 0.04, 0.2, 0.3], device=device).log().expand(20_000, 5)
    counts = definitions("sample_text.py")["sample"](logits, k, p).flatten().bincount(minlength=5)
    assert (counts > 0).tolist() == [share > 0 for share in shares]
    expected = [share / sum(shares) for share in shares]
    assert (counts / len(logits)).tolist() == pytest.approx(expected, abs=0.02)


def test_sample_text_is_greedy_when_k_is_1(device, transformers, language_model, capsys):
    run(
        "sample_text.py",
        "abc",
        "--model",
        language_model,
        "-k",
        1,
        "--tokens",
        8,
        "--device",
        device,
    )
    model, tokens = transformers.GPT2LMHeadModel.from_pretrained(language_model), [1, 2, 3]
    for _ in range(8):
        tokens.append(int(model(torch.tensor([tokens])).logits[0, -1].argmax()))
    expected = "".join(["", "a", "b", "c"][token] for token in tokens)
    assert capsys.readouterr().out.splitlines()[-1] == expected


def test_the_router_learns_to_beat_a_frozen_one(device, capsys):
    run("mixture_of_experts.py", "--device", device)
    frozen, trained = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines())
    assert trained < frozen / 3


def test_the_mixture_has_the_output_and_gradients_of_a_dense_one(device):
    torch.manual_seed(0)
    layer = definitions("mixture_of_experts.py")["MixtureOfExperts"](4, 6, 2).to(device).double()
    tokens = torch.randn(20, 4, dtype=torch.float64, device=device)
    scores = layer.router(tokens)
    weights = scores.masked_fill(scores < scores.sort().values[:, -2:-1], -torch.inf).softmax(-1)
    dense = sum(weights[:, [i]] * expert(tokens) for i, expert in enumerate(layer.experts))
    ours, expected = (
        (output, *torch.autograd.grad(output.square().sum(), [*layer.parameters()]))
        for output in (layer(tokens)[0], dense)
    )
    torch.testing.assert_close(ours, expected)


def test_semantic_search_finds_a_line_among_many_batches(device, transformers, tmp_path, capsys):
    words = [f"w{number}" for number in range(600)]
    vocabulary = {word: i for i, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *words])}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(tmp_path)
    sizes = {"hidden_size": 32, "intermediate_size": 8, "num_hidden_layers": 1}
    config = transformers.BertConfig(vocab_size=len(vocabulary) + 1, num_attention_heads=1, **sizes)
    transformers.BertModel(config).save_pretrained(tmp_path)
    text = tmp_path / "lines.txt"
    text.write_text("\n\n".join([*words, "w1 w2 w3"]))  # the last pads the others of its batch

    options = "--text", text, "--model", tmp_path, "-k", 1, "--device", device
    run("semantic_search.py", "w7", "w590", *options)
    assert capsys.readouterr().out.split() == ["w7", "1.00", "w7", "w590", "1.00", "w590"]


@pytest.mark.skipif(not torch.distributed.is_available(), reason="no torch.distributed")
def test_sharded_knn_runs_under_torchrun(device):
    ranks = 2 if device == "cpu" else min(torch.cuda.device_count(), 4)
    gpus = {"CUDA_VISIBLE_DEVICES": ""} if device == "cpu" else {}
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = "--master-addr=127.0.0.1", f"--master-port={free.getsockname()[1]}"
    torchrun = "-m", "torch.distributed.run", f"--nproc-per-node={ranks}", *address
    output = python_output(*torchrun, EXAMPLES / "sharded_knn.py", **gpus)
    assert f"{ranks} ranks on {device}; the result equals" in output
