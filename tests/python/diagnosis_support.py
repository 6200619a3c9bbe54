"""The demo's images as files, with planted wrong labels and planted copies."""

import json
import shutil
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from support import ROOT, load

DEMO_MODEL = ROOT / "resources/demo/fashion_resnet.pt2"
DEMO_DATA = ROOT / "resources/demo/fashion_test.npz"
NAMES = [
    "T-shirt/top",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
]
# Sneakers that are labelled as bags, which makes theirs the worst cell.
SNEAKER, BAG, PLANTED = 7, 8, 10


def flipped(labels, classes, seed, share=0.05):
    """The labels with some moved to any other class, and which those are."""
    random = np.random.default_rng(seed)
    wrong = random.random(len(labels)) < share
    others = (labels + random.integers(1, classes, len(labels))) % classes
    return np.where(wrong, others, labels), wrong


def f1_of(indices, wrong):
    return 2 * wrong[indices].sum() / (len(indices) + wrong.sum())


def demo_logits(images):
    model = load(DEMO_MODEL)
    with torch.no_grad():
        return torch.cat([model(part) for part in torch.as_tensor(images).split(500)]).numpy()


def write_planted(count=300):
    """A list whose camera "b" takes dark pictures, and a second set with three of its images."""
    arrays = np.load(DEMO_DATA)
    pixels, labels = (255 * arrays["image"][:, 0]).round().astype(np.uint8), arrays["labels"].copy()
    planted = np.flatnonzero(labels[:count] == SNEAKER)[:PLANTED]
    labels[planted] = BAG
    is_dark = (np.arange(count) % 10 == 3) & ~np.isin(np.arange(count), planted)
    pixels[:count][is_dark] //= 12
    Path("planted/second").mkdir(parents=True, exist_ok=True)
    lines = ["image,label,camera"]
    for index in range(count):
        Image.fromarray(pixels[index]).save(f"planted/{index}.png")
        lines.append(f"{index}.png,{NAMES[labels[index]]},{'b' if is_dark[index] else 'a'}")
    Path("planted/list.csv").write_text("\n".join(lines))
    lines = ["image,label"]
    for index in [*range(count, 2 * count), 0, 1, 2]:
        Image.fromarray(pixels[index]).save(f"planted/second/{index}.jpg", quality=95)
        lines.append(f"{index}.jpg,{NAMES[labels[index]]}")
    Path("planted/second/list.csv").write_text("\n".join(lines))
    return pixels[:count, None] / np.float32(255), labels[:count], planted, is_dark


def generate_planted():
    """For the Qt suite."""
    images, labels, planted, is_dark = write_planted()
    shutil.copy(DEMO_MODEL, "fashion.pt2")
    tops, shoes = [NAMES[i] for i in (0, 2, 4, 6)], [NAMES[i] for i in (5, 7, 9)]
    Path("groups.json").write_text(json.dumps({"tops": tops, "shoes": shoes}))
    logits = torch.tensor(demo_logits(images))
    losses = torch.nn.functional.cross_entropy(logits, torch.tensor(labels), reduction="none")
    return {
        "planted": planted.tolist(),
        "planted_labels": labels.tolist(),
        "planted_predicted": logits.argmax(1).tolist(),
        "planted_dark": np.flatnonzero(is_dark).tolist(),
        "planted_by_loss": losses.argsort(descending=True)[:5].tolist(),
    }
