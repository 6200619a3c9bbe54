"""Files for the Qt suites of the Freeze plan tab, and the check of what they export."""

import os
import runpy
from pathlib import Path

import numpy as np
import torch
from nets import twins
from PIL import Image
from safetensors.torch import load_file


def generate_tuning():
    """Colours that even random features tell apart. Only "a" is a class of named.pt2."""
    random = np.random.default_rng(0)
    for channel, name in enumerate(["a", "<b>green", "blue"]):
        Path("colours", name).mkdir(parents=True, exist_ok=True)
        for index in range(60):
            pixels = random.integers(0, 100, (8, 8, 3), dtype=np.uint8)
            pixels[..., channel] += 150
            Image.fromarray(pixels).save(f"colours/{name}/{index}.png")
    x = random.standard_normal((9, 3, 8, 8), dtype=np.float32)
    np.savez("one_class.npz", x=x, labels=np.full(9, 2))
    np.savez("lone_sample.npz", x=x, labels=np.arange(9) // 4)


def confirm_tuned(folder):
    """The plan gives the original model the weights that were tuned after blocks.0."""
    torch.manual_seed(0)
    model, _ = twins()
    before = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    runpy.run_path(f"{folder}/plan.py")["apply"](model)
    exported = load_file(f"{folder}/out.safetensors")
    for name, tensor in model.state_dict().items():
        assert torch.equal(tensor, exported[name]), name
    for name, parameter in model.named_parameters():
        is_tuned = name.startswith(("blocks.1", "fc"))
        assert parameter.requires_grad == is_tuned, name
        if name.endswith("weight"):
            assert torch.equal(parameter, before[name]) != is_tuned, name


def confirm_tutorial(folder):
    """timm's own ResNet-18, given the plan, is the tuned model and tells the clothes apart."""
    import timm
    from torchvision.datasets import ImageFolder

    model = timm.create_model("resnet18.a1_in1k", pretrained=True)
    runpy.run_path(f"{folder}/plan.py")["apply"](model)
    exported = load_file(f"{folder}/out.safetensors")
    for name, tensor in model.state_dict().items():
        assert torch.equal(tensor, exported[name]), name
    for name, parameter in model.named_parameters():
        assert parameter.requires_grad == name.startswith(("layer4", "fc")), name
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    images = ImageFolder(Path(os.environ["MODUSCOPE_FIXTURES"], "fashion"), prepare)
    x, labels = torch.utils.data.default_collate([images[i] for i in range(0, len(images), 20)])
    with torch.no_grad():
        assert (model.eval()(x).argmax(1) == labels).float().mean() > 0.85
