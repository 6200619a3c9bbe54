"""Perplexity in `eval`, `compare`, `sweep` and `trial`, against transformers."""

import csv
import json
import math
from pathlib import Path

import pytest
import torch
from device_support import simulate
from language_support import STORY, model_cases
from support import cli, recipe, refused

TEXT = 3 * STORY
DATA = ["--data", "story.txt", "--max-length", 40]


@pytest.fixture(autouse=True)
def story(seeded_in_scratch_folder):
    Path("story.txt").write_text(TEXT)


@model_cases("llama", slow=["gpt2"], pretrained=["smollm2", "gpt2-124m"])
def test_plain_text_has_the_usual_perplexity(subject, monkeypatch):
    expected = {
        "task": "language-model",
        "samples": len(subject.losses(TEXT, 40)),
        "perplexity": pytest.approx(subject.perplexity(TEXT, 40), 1e-4),
    }

    def figures(*options):
        result = cli("eval", subject.folder, *DATA, *options)
        return {key: result[key] for key in expected}

    assert figures() == expected
    assert figures("--exact", "--batch-size", 3) == expected
    Path("story.txt").write_text(TEXT, "utf-8-sig", newline="\r\n")
    simulate(monkeypatch)
    assert figures("--device", "simulated") == expected


def test_text_that_cannot_be_scored(subject):
    Path("story.txt").write_text("T")
    assert "a first token is never scored" in refused("eval", subject.folder, *DATA)


def test_an_edit_is_compared_by_the_passages_that_it_hurts(subject):
    step = {"op": "ablate", "select": "model.layers.0.self_attn", "heads": [0, 3]}
    before = subject.perplexity(TEXT, 40)
    with subject.without_heads("model.layers.0", [0, 3]):
        after = subject.perplexity(TEXT, 40)
    runs = cli("compare", subject.folder, *DATA, "--variant", recipe(step)[1])["runs"]
    assert [run["perplexity"] for run in runs] == pytest.approx([before, after], 1e-4)
    factors = [passage["perplexity"] / passage["perplexity_before"] for passage in runs[1]["hurt"]]
    assert factors == sorted(factors, reverse=True)
    assert factors[-1] > 1
    assert all(passage["text"].strip("�") in TEXT for passage in runs[1]["hurt"])


def test_a_sweep_takes_each_head_in_turn(subject):
    expected = {}
    for block in subject.blocks():
        for head in range(4):
            with subject.without_heads(block, [head]):
                expected[f"{block}.self_attn", head] = subject.perplexity(TEXT, 40)
    points = cli("sweep", subject.folder, *DATA, "--op", "ablate")["modules"]
    found = {(point["path"], point["head"]): point["perplexity"] for point in points}
    assert found == pytest.approx(expected, 1e-4)


def test_a_trial_lowers_the_perplexity_of_held_out_text(subject):
    Path("story.txt").write_text(10 * STORY)
    options = ["--epochs", 3, "--lr", 0.01, "--batch-size", 4]
    result = cli("trial", subject.folder, *DATA, *options)
    assert result["perplexity"] < subject.perplexity(10 * STORY, 40) / 3


@model_cases("t5", slow=["bert"], pretrained=["t5-small"])
def test_pairs_of_texts(subject):
    folder, model, tokenizer = subject
    pairs = [('The "river", [MASK] rose', "in"), ("Nobody there had seen [MASK] cat.", "the")]
    if subject.kind == "t5":
        pairs = [(text.replace("[MASK]", ""), answer + " night" * 2) for text, answer in pairs]
    total, count = 0, 0
    for text, answer in pairs:
        ids = subject.ids(text.replace("[MASK]", tokenizer.mask_token or ""))
        labels = subject.ids(" " + answer if subject.kind == "bert" else answer)
        count += labels.numel()
        if subject.kind == "bert":
            labels = torch.where(ids == tokenizer.mask_token_id, labels.item(), -100)
        total += model(ids, labels=labels).loss.item() * (labels >= 0).sum().item()
    with Path("pairs.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("source", "target"), *pairs])
    lines = (json.dumps({"id": 7, "output": answer, "input": text}) for text, answer in pairs)
    Path("pairs.jsonl").write_text("\n".join(lines))
    for name in ("pairs.csv", "pairs.jsonl"):
        result = cli("eval", folder, "--data", name)
        assert result["samples"] == count
        assert result["perplexity"] == pytest.approx(math.exp(total / count), 1e-4)
