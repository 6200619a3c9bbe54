"""What int8 costs real models, by their exported files in plain PyTorch."""

from pathlib import Path

import pytest
import timm
import torch
import transformers
from support import cli, export, leaves, load, recipe
from torchvision import datasets

pytestmark = pytest.mark.pretrained


def whole_and_int8(spec, data):
    cli("import", spec, "-o", "model.pt2")
    whole = Path("model.pt2")
    narrow = export(whole, *recipe({"op": "int8", "data": str(data)}))
    assert whole.stat().st_size > 3.5 * narrow.stat().st_size
    return load(whole), load(narrow)


@torch.no_grad()
def test_resnet18(samples, record_property):
    models = whole_and_int8("timm:resnet18.a1_in1k", samples / "photos")
    settings = timm.data.resolve_model_data_config(timm.create_model("resnet18.a1_in1k"))
    photos = datasets.ImageFolder(samples / "photos", timm.data.create_transform(**settings))
    # Mirrored, they are not what was calibrated on. One photo of 64 is more than a point, so the
    # probability of the float model's class is the finer measure.
    images = torch.stack([image for image, _ in photos]).flip(-1)
    before, after = (model(images).softmax(1) for model in models)
    confidence, predicted = before.max(1)
    lost = (confidence - after.gather(1, predicted[:, None])[:, 0]).mean().item()
    agreeing = (after.argmax(1) == predicted).sum().item()
    record_property("figures", (lost, agreeing))
    assert agreeing >= 62
    assert lost < 0.02


@torch.no_grad()
def test_distilbert(samples, record_property):
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    data = samples / "text/sst2-dev.tsv"
    texts, labels = zip(*(line.split("\t") for line in data.read_text().splitlines()), strict=True)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
    accuracies = []
    for model in whole_and_int8(f"hf:{name}", data):
        right = 0
        for part in torch.tensor(order).split(64):
            batch = tokenizer([texts[i] for i in part], padding=True, return_tensors="pt")
            scores = leaves(model(input_ids=batch.input_ids, attention_mask=batch.attention_mask))[
                0
            ]
            right += sum(
                int(labels[i]) == one
                for i, one in zip(part, scores.argmax(1).tolist(), strict=True)
            )
        accuracies.append(right / len(texts))
    record_property("figures", accuracies)
    assert accuracies[1] > accuracies[0] - 0.01 > 0.88
