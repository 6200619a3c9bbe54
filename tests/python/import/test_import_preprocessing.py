"""The preprocessing that an import stores, against the library's own processor."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
import transformers as hf
from metrics_support import Same
from moduscope.hugging_face import add_preprocessing
from moduscope.source import Source
from moduscope.vision import timm_preprocessing
from PIL import Image
from safetensors.torch import load_file
from support import assert_close, cli
from torch import nn

SIZES = (131, 90), (61, 102), (45, 44), (19, 70)


@pytest.fixture
def pictures():
    Path("images/a").mkdir(parents=True)
    random = np.random.default_rng(0)
    made = [Image.fromarray(random.integers(256, size=(h, w, 3), dtype="uint8")) for w, h in SIZES]
    for index, picture in enumerate(made):
        picture.save(f"images/a/{index}.png")
    return made


def outputs(model):
    cli("capture", model, "--data", "images", "-o", "o.safetensors")
    return next(iter(load_file("o.safetensors").values()))


def inputs_by(steps):
    notes = {"moduscope.json": json.dumps({"preprocessing": steps})}
    torch.jit.script(Same()).save("same.pt", _extra_files=notes)
    return outputs("same.pt")


CROP = {"size": {"shortest_edge": 40}, "crop_size": {"height": 31, "width": 33}}


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("ConvNext", {"size": {"shortest_edge": 32}, "crop_pct": 0.8}),
        ("ConvNext", {"size": {"shortest_edge": 384}}),
        ("Bit", CROP),
        ("MobileViT", CROP),  # swaps the channels
        ("ViT", {"size": {"height": 24, "width": 32}, "do_rescale": False}),
        (
            "EfficientNet",
            {"size": {"height": 24, "width": 24}, "include_top": True},
        ),  # scales twice
    ],
)
def test_transformers(kind, settings, pictures):
    processor = getattr(hf, f"{kind}ImageProcessorPil")(**settings)
    expected = processor(pictures, return_tensors="pt")["pixel_values"]
    assert_close(inputs_by(add_preprocessing(Source(nn.Identity()), processor, 3)), expected)


@pytest.mark.parametrize("size", [(32, 32), (24, 41)])
@pytest.mark.parametrize("mode", ["center", "squash", "border"])
def test_timm(mode, size, pictures):
    config = {"input_size": (3, *size), "interpolation": "bicubic", "crop_pct": 0.9}
    config |= {"crop_mode": mode, "mean": (0.4, 0.5, 0.6), "std": (0.2, 0.3, 0.4)}
    transform = timm.data.create_transform(**config)
    assert_close(inputs_by(timm_preprocessing(config)), torch.stack([*map(transform, pictures)]))


@pytest.mark.slow
def test_a_processor_that_the_steps_cannot_follow_is_used_itself(pictures):
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = hf.ViTForImageClassification(hf.ViTConfig(**sizes, image_size=32, patch_size=8)).eval()
    processor = hf.DonutImageProcessorPil(size={"height": 32, "width": 32})  # pads, and turns
    model.save_pretrained("vit")
    processor.save_pretrained("vit")
    result = cli("import", "hf:vit", "--python", sys.executable, "-o", "vit.pt2")
    assert any("library's own processor" in note for note in result["notes"])
    processor = hf.AutoImageProcessor.from_pretrained("vit")
    assert_close(outputs("vit.pt2"), model(**processor(pictures, return_tensors="pt")).logits)


@pytest.mark.slow
@pytest.mark.parametrize("size", [{"shortest_edge": 48}, {"shortest_edge": 48, "longest_edge": 80}])
def test_a_processor_that_keeps_proportions_gets_a_model_for_any_size(size, pictures):
    config = hf.ResNetConfig(embedding_size=8, hidden_sizes=[8], depths=[1], num_labels=4)
    model = hf.ResNetForImageClassification(config).eval()
    processor = hf.DetrImageProcessorPil(size={"longest_edge": 9999} | size)
    model.save_pretrained("net")
    processor.save_pretrained("net")
    assert not cli("import", "hf:net", "--python", sys.executable, "-o", "net.pt2")["warnings"]
    processor = hf.AutoImageProcessor.from_pretrained("net")
    inputs = (processor(picture, return_tensors="pt")["pixel_values"] for picture in pictures)
    # The library resizes with torchvision, which is a grey level off Pillow here and there.
    assert_close(outputs("net.pt2"), torch.cat([model(one).logits for one in inputs]), 1e-3)


@pytest.mark.slow
def test_a_model_for_one_size_gets_its_images_cropped_to_that(pictures):
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = hf.ViTForImageClassification(hf.ViTConfig(**sizes, image_size=32, patch_size=8))
    model.save_pretrained("vit")
    hf.DetrImageProcessorPil(size={"shortest_edge": 32, "longest_edge": 64}).save_pretrained("vit")
    (warning,) = cli("import", "hf:vit", "--python", sys.executable, "-o", "vit.pt2")["warnings"]
    assert "exports only for [3, 32, 32]" in warning
    assert outputs("vit.pt2").shape == (len(pictures), 2)


@pytest.mark.slow
def test_own_weights_do_not_get_the_librarys_normalisation_unmeasured():
    torch.save(timm.create_model("test_resnet").state_dict(), "own.pth")
    options = "--weights", "own.pth", "--python", sys.executable, "-o", "own.pt2"
    cli("import", "timm:test_resnet", *options)
    notes = {"moduscope.json": ""}
    torch.export.load("own.pt2", extra_files=notes)
    assert json.loads(notes["moduscope.json"])["preprocessing"]["normalisation_assumed"]
