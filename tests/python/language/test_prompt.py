"""`prompt` against transformers and Captum."""

import shutil

import pytest
import torch
from device_support import simulate
from language_support import PARTS, model_cases
from support import assert_close, cli, recipe, refused

TEXT = "The <b>miller</b> rowed to the café, and"


def assert_best(listed, probabilities, tokenizer):
    values, ids = probabilities.topk(len(listed))
    assert [entry["id"] for entry in listed] == ids.tolist()
    assert [entry["text"] for entry in listed] == [tokenizer.decode([i]) for i in ids.tolist()]
    assert [entry["probability"] for entry in listed] == pytest.approx(values.tolist(), 1e-3)


@model_cases("llama", "gpt2", "t5")
def test_a_prompt_is_answered_as_by_transformers(subject):
    folder, model, tokenizer = subject
    options = ["--top", 3, "--lens", "--generate", 6, "--attribute"]
    answer, ids = cli("prompt", folder, "--text", TEXT, *options), subject.ids(TEXT)
    logs = model(ids, **subject.start()).logits[0].log_softmax(-1)
    tokens = [(token["id"], token["text"]) for token in answer["tokens"]]
    assert tokens == [(i, tokenizer.decode([i])) for i in ids[0].tolist()]
    if subject.kind != "t5":
        expected = [None, *logs[:-1].gather(1, ids[0, 1:, None]).flatten().tolist()]
        assert [t["log_probability"] for t in answer["tokens"]] == pytest.approx(expected, abs=1e-3)
    assert_best(answer["next"], logs[-1].exp(), tokenizer)

    lens = subject.lens(ids)
    assert [row["path"] for row in answer["lens"]] == list(lens)
    for row in answer["lens"]:
        assert_best(row["next"], lens[row["path"]][-1], tokenizer)

    whole = model.generate(ids, attention_mask=ids * 0 + 1, max_new_tokens=6, do_sample=False)
    new = whole[0, 1 if subject.kind == "t5" else ids.shape[1] :].tolist()
    assert answer["generated"] == {"ids": new, "text": tokenizer.decode(new)}
    assert_close(torch.tensor(answer["attribution"]), subject.attribution(ids), 1e-2)


@model_cases("llama", slow=["gpt2", "t5"], pretrained=["smollm2"])
def test_ablated_heads_give_nothing_in_a_chat(subject, monkeypatch):
    folder, model, tokenizer = subject
    block = list(subject.blocks())[1]
    steps = recipe({"op": "ablate", "select": f"{block}.{PARTS[subject.kind][1]}", "heads": [1, 2]})
    chat, ids = [], subject.ids(TEXT)
    if tokenizer.chat_template:
        turn = [{"role": "user", "content": TEXT}]
        text = tokenizer.apply_chat_template(turn, add_generation_prompt=True, tokenize=False)
        chat, ids = ["--chat"], subject.ids(text)
    with subject.without_heads(block, [1, 2]):
        expected = model(ids, **subject.start()).logits[0, -1].softmax(-1)
    assert_best(cli("prompt", folder, "--text", TEXT, *chat, *steps)["next"], expected, tokenizer)

    count = model.config.num_attention_heads
    steps = recipe({"op": "ablate", "select": block, "heads": [count]})
    assert f"there is no head {count}" in refused("inspect", folder, *steps)


def test_ablated_channels_are_0_on_a_gpu_too(subject, monkeypatch):
    folder, model, tokenizer = subject
    path, channels = "model.layers.0.mlp.down_proj", torch.tensor([0, 5, 6, 7])
    steps = recipe({"op": "ablate", "select": path, "channels": channels.tolist()})
    blank = lambda _, __, output: output.index_fill(-1, channels, 0)  # noqa: E731
    with model.get_submodule(path).register_forward_hook(blank):
        lens, weights = subject.lens(subject.ids(TEXT)), subject.attribution(subject.ids(TEXT))
    simulate(monkeypatch)
    answer = cli("prompt", folder, "--text", TEXT, "--lens", "--generate", 2, "--attribute", *steps)
    assert answer["device"] == "simulated:0"
    for row in answer["lens"]:
        assert_best(row["next"], lens[row["path"]][-1], tokenizer)
    assert_close(torch.tensor(answer["attribution"]), weights, 1e-2)


@model_cases("bert", pretrained=[])
def test_a_masked_model_fills_in_each_mask(subject):
    folder, model, tokenizer = subject
    text = "The[MASK] rose in the[MASK]."
    ids = subject.ids(text.replace("[MASK]", tokenizer.mask_token))
    places = (ids[0] == tokenizer.mask_token_id).nonzero().flatten().tolist()
    answer = cli("prompt", folder, "--text", text, "--lens")
    assert [mask["position"] for mask in answer["masks"]] == places
    for mask in answer["masks"]:
        assert_best(mask["next"], model(ids).logits[0, mask["position"]].softmax(-1), tokenizer)
    assert answer["lens"][-1]["next"] == answer["next"] == answer["masks"][0]["next"]


@model_cases(slow=["t5"], pretrained=["t5-small"])
def test_a_target_is_scored_and_continued(subject):
    folder, model, tokenizer = subject
    answer = cli("prompt", folder, "--text", TEXT, "--target", "The cat")
    ids = torch.tensor([[token["id"] for token in answer["target"]]])
    assert ids[0, 1:].tolist() == tokenizer("The cat", add_special_tokens=False).input_ids
    logits = model(subject.ids(TEXT), decoder_input_ids=ids).logits
    assert_best(answer["next"], logits[0, -1].softmax(-1), tokenizer)


def test_prompts_that_cannot_be_answered(subject):
    assert "the prompt is empty" in refused("prompt", subject.folder, "--text", "")
    long = "cat " * 70
    count = subject.ids(long).shape[1]
    message = refused("prompt", subject.folder, "--text", long)
    assert f"has {count} tokens, but the model takes 64 at most" in message
    shutil.copytree(subject.folder, "bare", ignore=shutil.ignore_patterns("tok*", "chat*"))
    assert "--tokenizer" in refused("prompt", "bare", "--text", "cat")
