"""A model that is right only under its own normalisation and order of classes, and its images."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn
from torchvision import transforms

NORMALISATIONS = {
    "none": ([0, 0, 0], [1, 1, 1]),
    "half": ([0.5] * 3, [0.5] * 3),
    "imagenet": ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    "bytes": ([0, 0, 0], [1 / 255] * 3),
}
# In the model's order, which is not the sorted one.
SHADES = {"night": (35, 40, 50), "dusk": (95, 85, 110), "fog": (150, 155, 150)}
SHADES["snow"] = (215, 210, 225)
SORTED = sorted(SHADES)


def pictures(each=12):
    """Bytes as [image, height, width, channel], and the model's class of each."""
    labels = np.arange(each * len(SHADES)) % len(SHADES)
    random = np.random.default_rng(0)
    noise = random.normal(0, 4, (len(labels), 1, 1, 3)) + random.normal(
        0, 6, (len(labels), 8, 8, 3)
    )
    colours = np.array(list(SHADES.values()))[labels, None, None]
    return (colours + noise).clip(0, 255).astype("uint8"), labels


def normalised(images, normalisation):
    x = torch.from_numpy(images).permute(0, 3, 1, 2) / 255
    return transforms.Normalize(*NORMALISATIONS[normalisation])(x)


class Shades(nn.Module):
    """Names the nearest mean colour, and has the running statistics that training would leave."""

    def __init__(self, normalisation="half", order=SHADES, statistics=True):
        super().__init__()
        self.stem = nn.Conv2d(3, 3, 1)
        self.norm = nn.BatchNorm2d(3, momentum=1.0) if statistics else nn.Identity()
        self.fc = nn.Linear(3, len(SHADES))
        images, labels = pictures()
        with torch.no_grad():
            features = self.norm(self.stem(normalised(images, normalisation))).mean((2, 3))
            ids = [list(SHADES).index(name) for name in order]
            centres = torch.stack([features[labels == i].mean(0) for i in ids])
            sharpness = 8 / torch.pdist(centres).min().square()
            self.fc.weight.copy_(2 * sharpness * centres)
            self.fc.bias.copy_(-sharpness * centres.square().sum(1))
        self.eval()

    def forward(self, x):
        return self.fc(self.norm(self.stem(x)).mean((2, 3)))


def write_folders(root="images", names=SHADES):
    for index, (image, label) in enumerate(zip(*pictures(), strict=True)):
        if (name := list(SHADES)[label]) in names:
            Path(root, name).mkdir(parents=True, exist_ok=True)
            Image.fromarray(image).save(f"{root}/{name}/{index}.png")
    return root
