import csv
import json
import shutil
from pathlib import Path

import pytest
import timm
import torch
import transformers
from architectures import ImageLogits
from huggingface_hub import hf_hub_download
from support import assert_close, capture, cli, save, save_exported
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


def imported(spec):
    result = cli("import", spec, "-o", "imported.pt2")
    assert (result["runnable"], result["warnings"]) == (True, [])
    return Path("imported.pt2")


def assert_needs_no_settings(path, logits_of, transform, samples):
    # A copy without the folder's own list of names.
    shutil.copytree(samples / "photos", "photos", ignore=shutil.ignore_patterns("*.json"))
    folder = datasets.ImageFolder("photos", transform)
    images = torch.stack([image for image, _ in folder])
    with torch.no_grad():
        logits = torch.cat([logits_of(x) for x in images.split(8)])
    assert_close(capture(path, images[:3])["output"], logits[:3])
    result = cli("eval", path, "--data", "photos", "--predictions", "p.csv")
    rows = list(csv.DictReader(Path("p.csv").read_text().splitlines()))
    assert [int(row["predicted"]) for row in rows] == logits.argmax(1).tolist()
    assert result["accuracy"] > 0.7


def test_import_from_timm(samples):
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    assert_needs_no_settings(imported("timm:resnet18.a1_in1k"), model, transform, samples)


def test_import_of_vit(samples):
    name = "google/vit-base-patch16-224"
    model = transformers.AutoModelForImageClassification.from_pretrained(name)
    processor = transformers.AutoImageProcessor.from_pretrained(name, backend="pil")
    transform = lambda image: processor(image, return_tensors="pt").pixel_values[0]  # noqa: E731
    path = imported(f"hf:{name}")
    assert_needs_no_settings(path, ImageLogits(model), transform, samples)
    original = hf_hub_download(name, "model.safetensors")
    rows = cli("inspect", path, "--compare", original)["comparison"]
    assert (rows[0]["verdict"], rows[0]["parameters"]["tensors"]) == (
        "unchanged",
        len(list(model.parameters())),
    )


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("distilbert/distilbert-base-uncased-finetuned-sst-2-english", "Sequence"),
        ("dslim/bert-base-NER", "Token"),
    ],
)
def test_import_of_text_models(name, kind):
    model = getattr(transformers, f"AutoModelFor{kind}Classification").from_pretrained(name)
    tokenizer, path = transformers.AutoTokenizer.from_pretrained(name), imported(f"hf:{name}")
    for texts in (
        ["Fine."],
        ["No.", "Ada Lovelace wrote to Babbage in London. " * 5, "A dull film"],
    ):
        inputs = dict(tokenizer(texts, padding=True, return_tensors="pt"))
        assert_close(capture(path, inputs)["output"], model(**inputs).logits)
    contents = {entry["key"]: entry["value"] for entry in cli("inspect", path)["contents"]}
    assert contents["tokenizer"] == repr(name)
    assert contents["class_names"].startswith(repr(model.config.id2label[0]))
