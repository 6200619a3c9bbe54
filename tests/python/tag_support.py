"""Samples with several tags, and models that mostly get them right."""

import itertools
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from sklearn import metrics
from support import save
from torch import nn
from torchvision.transforms.functional import to_tensor

TAGS = ["bird", "cat", "dog", "fish"]


def tagged(count=60, noise=1.0):
    layer, x = nn.Linear(5, len(TAGS)), 4 * torch.randn(count, 5)
    logits = layer(x).detach()
    truth = (logits + noise * torch.randn_like(logits) > 0.5).long().numpy()
    return layer, x, truth, logits.sigmoid().numpy()


def tagger():
    """Tells which quarters of an image are bright, if it is scaled to -1..1."""
    layer = nn.Linear(12, 4, bias=False)
    layer.weight.data = 3 * torch.eye(4).repeat(1, 3)
    return nn.Sequential(nn.AdaptiveAvgPool2d(2), nn.Flatten(), layer)


def photos(count=80):
    random = np.random.default_rng(0)
    Path("photos").mkdir(exist_ok=True)
    truth, lines, images = random.random((count, 4)) < 0.4, ["image,tags"], []
    for number, row in enumerate(truth):
        levels = 100 + 55 * row.reshape(2, 2, 1) + random.normal(0, 28, (2, 2, 3))
        image = Image.fromarray(levels.clip(0, 255).astype(np.uint8)).resize((16, 16), 0)
        image.save(f"photos/{number}.png")
        images.append(to_tensor(image) * 2 - 1)
        lines.append(f"{number}.png,{' '.join(itertools.compress(TAGS, row))}")
    Path("photos/tags.csv").write_text("\n".join(lines))
    return truth.astype(int), tagger()(torch.stack(images)).sigmoid().detach().numpy()


def generate_tags():
    """For the Qt suite: each tag's matrix at two thresholds."""
    truth, probabilities = photos()
    save(tagger(), "pt2", torch.zeros(2, 3, 16, 16), name="quarters")
    return [
        metrics.multilabel_confusion_matrix(truth, probabilities >= cut).tolist()
        for cut in (0.5, 0.9)
    ]
