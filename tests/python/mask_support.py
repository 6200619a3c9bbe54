"""Images with masks, and what Pillow, PyTorch and scikit-learn make of them."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from sklearn import metrics
from torch import nn
from torchvision.transforms import functional as TF

COLOURS = np.array([[20, 20, 20], [220, 40, 40], [40, 200, 60], [50, 60, 230]])


def painter(classes=4):
    """Picks the nearest colour after a blur, so that it errs along edges."""
    colours = torch.tensor(COLOURS[:classes] / 255).float()
    layer = nn.Conv2d(3, classes, 3, padding=1).requires_grad_(False)
    layer.weight.copy_(20 * colours[:, :, None, None] / 9)
    layer.bias.copy_(-10 * colours.square().sum(1))
    return layer


def scenes(sizes, classes=4):
    """By name, an image of noisy rectangles and its class ids."""
    random, found = np.random.default_rng(0), {}
    for number, (width, height) in enumerate(sizes):
        mask = np.zeros((height, width), np.uint8)
        for label in range(1, classes):
            top, left = random.integers(0, height - 5), random.integers(0, width - 5)
            mask[top : top + height // 2, left : left + width // 3] = label
        pixels = COLOURS[mask] + random.normal(0, 40, (height, width, 3))
        found[f"scene {number}"] = Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), mask
    return found


def with_palette(mask):
    image = Image.fromarray(mask, "P")
    image.putpalette(np.random.default_rng(1).integers(0, 256, 768).tolist())
    return image


def write_scenes(
    found, images="data/images", masks="data/masks", ending=".png", encode=with_palette
):
    for folder in (images, masks):
        Path(folder).mkdir(parents=True, exist_ok=True)
    for name, (image, mask) in found.items():
        image.save(f"{images}/{name}.png")
        encode(mask).save(f"{masks}/{name}{ending}")


def pixels_of(model, found, fit=lambda image, is_mask: image):
    """The true and the predicted class of each pixel that is not 255."""
    truth, predicted = [], []
    for image, mask in found.values():
        scores = model(TF.to_tensor(fit(image, False))[None])[0]
        predicted.append(scores.argmax(0).flatten() if len(scores) > 1 else scores.flatten() > 0)
        truth.append(np.asarray(fit(Image.fromarray(mask), True)).flatten())
    truth, predicted = np.concatenate(truth), np.concatenate(predicted).astype(int)
    return truth[truth != 255], predicted[truth != 255]


def generate_masks():
    """For the Qt suite `masks`."""
    found, model = scenes([(40, 30)] * 12), painter()
    found = dict(sorted(found.items()))
    write_scenes(found, "scenes/images", "scenes/masks")
    torch.jit.script(model).save("painter.pt")
    truth, predicted = pixels_of(model, found)
    return {
        "scene_iou": metrics.jaccard_score(truth, predicted, average=None).tolist(),
        "scene_pixels": [truth.reshape(12, -1).tolist(), predicted.reshape(12, -1).tolist()],
    }
