"""The examples in moduscope-cli --help: every command has some, and they work."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import torch
import torchvision
from language_support import STORY, Subject
from PIL import Image
from support import call, recipe, save

NETS = """
from torchvision.models.resnet import BasicBlock, ResNet

def Net():
    return ResNet(BasicBlock, [1, 1, 1, 1], num_classes=2)
"""


def examples(*command):
    text = call(*command, "--help").stdout
    return [shlex.split(line) for line in re.findall(r"^  moduscope-cli (.+)", text, re.MULTILINE)]


def commands():
    return re.search(r"use one of (.+), or --help", call().stderr)[1].split(", ")


@pytest.mark.slow
def test_every_command_has_examples_that_work():
    Path("nets.py").write_text(NETS)
    block = torchvision.models.resnet.BasicBlock
    model = torchvision.models.ResNet(block, [1, 1, 1, 1], num_classes=2).eval()
    save(model, "pt2", torch.rand(2, 3, 32, 32), dynamic=True)
    torch.save(model.state_dict(), "last.ckpt")
    random = np.random.default_rng(0)
    for index in range(24):
        folder = Path("photos", ["cat", "dog"][index % 2])
        folder.mkdir(parents=True, exist_ok=True)
        image = Image.fromarray(random.integers(0, 255, (32, 32, 3), dtype=np.uint8))
        image.save(folder / f"{index}.png")
    image.save("cat.jpg")
    Path(recipe({"op": "prune", "amount": 0.5})[1]).rename("pruned.json")
    Path(recipe({"op": "quantize", "bits": 4})[1]).rename("4bit.json")
    Path(recipe({"op": "lora", "select": "**.q_proj"})[1]).rename("lora.json")
    for kind in ("llama", "gpt2"):
        Subject.make(kind, kind)
    Path("book.txt").write_text(STORY)
    Path("predictions.csv").write_text("true,predicted\ncat,cat\ndog,cat\n")
    Path("names.txt").write_text("cat\ndog\n")
    np.save("true.npy", [0, 1])
    np.save("predicted.npy", [0, 0])

    shown = {command: examples(command) for command in commands()}
    for command, listed in shown.items():
        assert {words[0] for words in listed} == {command}
        for words in listed:
            if not words[1].startswith(("timm:", "hf:")):  # those download
                result = call(*words)
                assert result.returncode == (1 if command == "check" else 0), (words, result.stderr)
    overview = examples()
    assert overview
    assert all(words in shown[words[0]] for words in overview)
