import csv
import json
from pathlib import Path

import pytest
import timm
import torch
import transformers
from architectures import ImageLogits
from support import cli, save, save_exported
from torchvision import datasets, transforms

pytestmark = pytest.mark.pretrained


def assert_predictions(path, logits_of, samples, resize, mean, std):
    photos = samples / "photos"
    steps = [transforms.Resize(resize), transforms.CenterCrop(224), transforms.ToTensor()]
    folder = datasets.ImageFolder(
        photos, transforms.Compose([*steps, transforms.Normalize(mean, std)])
    )
    with torch.no_grad():
        batches = torch.stack([image for image, _ in folder]).split(8)
        confidence, predicted = torch.cat([logits_of(x) for x in batches]).softmax(1).max(1)
    names = photos / "index_to_name.json"
    ids = {entry[0]: int(key) for key, entry in json.loads(names.read_text()).items()}
    truth = torch.tensor([ids[folder.classes[target]] for target in folder.targets])

    options = ["--resize", resize, "--crop", 224, "--labels", names, "--predictions", "p.csv"]
    options += ["--mean", ",".join(map(str, mean)), "--std", ",".join(map(str, std))]
    result = cli("eval", path, "--data", photos, *options)
    rows = list(csv.DictReader(Path("p.csv").read_text().splitlines()))
    assert [int(row["predicted"]) for row in rows] == predicted.tolist()
    assert [float(row["confidence"]) for row in rows] == pytest.approx(confidence.tolist(), 1e-3)
    assert result["accuracy"] == (predicted == truth).double().mean().item()
    assert result["accuracy"] > 0.7


def test_resnet18(samples, fmt):
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    path = save(model, fmt, torch.randn(1, 3, 224, 224))
    assert_predictions(path, model, samples, 235, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


def test_vit_with_its_own_output_class(samples):
    model = transformers.ViTForImageClassification.from_pretrained("google/vit-base-patch16-224")
    example = {"pixel_values": torch.randn(1, 3, 224, 224)}
    path = save_exported(torch.export.export(model.eval(), (), example))
    assert_predictions(path, ImageLogits(model), samples, 224, (0.5,) * 3, (0.5,) * 3)
