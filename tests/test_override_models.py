"""An unmodified Hugging Face model generates the same text inside `override()`."""

import os

import pytest
import torch

from torch_selectops import override

PRETRAINED = os.environ.get("SELECTOPS_TEST_MODEL")
STEPS = 12
SEARCHES = {"beams": {"num_beams": 4, "num_return_sequences": 2}, "greedy": {}}
each_search = pytest.mark.parametrize("search", SEARCHES.values(), ids=SEARCHES)


@pytest.fixture(scope="module")
def transformers():
    import transformers  # takes seconds, so not while the tests are collected

    return transformers


@pytest.fixture
def tiny_model(transformers, device):
    """Its weights are large enough that the next token depends on those before."""
    config = transformers.GPT2Config(
        vocab_size=500, n_positions=32, n_embd=32, n_layer=2, n_head=2, initializer_range=0.5
    )
    config.bos_token_id = config.eos_token_id = 0
    torch.manual_seed(0)
    return transformers.GPT2LMHeadModel(config).eval().to(device)


def generated_both_ways(model, prompts, search):
    def generate():
        return model.generate(
            prompts,
            attention_mask=torch.ones_like(prompts),
            min_new_tokens=STEPS,
            max_new_tokens=STEPS,
            pad_token_id=model.config.eos_token_id,
            **search,
        )

    with override() as block:
        got = generate()
    assert block.calls >= STEPS
    return got.tolist(), generate().tolist()


@each_search
def test_a_tiny_model_generates_the_same_tokens(tiny_model, device, search):
    prompts = torch.tensor([[5, 80, 311], [499, 7, 7]], device=device)
    got, expected = generated_both_ways(tiny_model, prompts, search)
    assert got == expected
    assert len({token for row in got for token in row}) > STEPS


@pytest.mark.graphs
def test_a_whole_model_still_compiles_to_one_graph(tiny_model, device):
    def step(tokens):
        return tiny_model(tokens, use_cache=False).logits[:, -1].topk(3).indices

    torch.compiler.reset()
    tokens = torch.tensor([[5, 80, 311]], device=device)
    with torch.no_grad(), override() as block:
        got = torch.compile(step, fullgraph=True, backend="eager")(tokens)
    assert block.calls == 1
    assert got.tolist() == step(tokens).tolist()


@pytest.mark.skipif(not PRETRAINED, reason="set SELECTOPS_TEST_MODEL=distilbert/distilgpt2")
@each_search
def test_a_pretrained_model_generates_the_same_text(transformers, device, search):
    tokenizer = transformers.AutoTokenizer.from_pretrained(PRETRAINED)
    model = transformers.AutoModelForCausalLM.from_pretrained(PRETRAINED).to(device)
    prompts = tokenizer("The quickest way to sort a list is", return_tensors="pt").input_ids
    got, expected = generated_both_ways(model, prompts.to(device), search)
    assert tokenizer.batch_decode(got) == tokenizer.batch_decode(expected)
