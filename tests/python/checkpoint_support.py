"""Checkpoints as people make them, with what Python gets from them."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from sklearn.metrics import confusion_matrix
from torch import nn

NETS = """
from torch import nn

class Block(nn.Linear):
    pass

class Net(nn.Module):
    def __init__(self, width=8, num_classes=1000):
        super().__init__()
        self.body, self.fc = Block(4, width), nn.Linear(width, num_classes)

    def forward(self, x):
        return self.fc(self.body(x).ACTIVATION())
"""


def own_model(activation):
    """Writes own.py, and makes its model with three classes."""
    Path("own.py").write_text(code := NETS.replace("ACTIVATION", activation))
    exec(code, names := {})
    torch.manual_seed(0)
    return names["Net"](num_classes=3)


def stripes(folder, seed):
    """Writes pictures of 40 pixels, and reads them as a training script for 32 would."""
    from torchvision import datasets, transforms

    random = np.random.default_rng(seed)
    for index in range(120):
        frequency = 0.5 + 0.4 * (index % 3) + random.normal(0, 0.1)
        wave = np.sin(np.arange(40) * frequency + random.uniform(0, 6))
        pixels = 128 + 60 * wave[:, None, None] + random.normal(0, 25, (40, 40, 3))
        (path := Path(folder, str(index % 3), f"{index}.png")).parent.mkdir(
            parents=True, exist_ok=True
        )
        Image.fromarray(pixels.clip(0, 255).astype("uint8")).save(path)
    steps = [transforms.Resize((32, 32)), transforms.ToTensor(), transforms.Normalize(0.5, 0.5)]
    data = datasets.ImageFolder(folder, transforms.Compose(steps))
    return next(iter(torch.utils.data.DataLoader(data, len(data))))


def tuned_on_stripes(name):
    """A model of timm, and its matrix on the other pictures in the folder `stripes`."""
    import timm

    images, labels = stripes("training", 0)
    model = timm.create_model(name, num_classes=3)
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 0.5
    optimiser = torch.optim.AdamW(model.parameters(), 2e-3)
    for step in range(40):
        optimiser.param_groups[0]["lr"] *= 0.8 if step > 25 else 1
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(images), labels, label_smoothing=0.1).backward()
        optimiser.step()
    images, labels = stripes("stripes", 1)
    return model.eval(), confusion_matrix(labels, model(images).argmax(1)).tolist()


def generate_checkpoints():
    """For the Qt suite `building`. Returns the matrices, row by row."""
    model, matrix = tuned_on_stripes("test_resnet")
    torch.save(nn.DataParallel(model).state_dict(), "best.pth")
    model, x, labels = own_model("relu"), 9 * torch.randn(30, 4), torch.arange(30) % 3
    torch.save(model.state_dict(), "own.pth")
    np.savez("own.npz", x=x.numpy(), labels=labels.numpy())
    own = confusion_matrix(labels, model(x).argmax(1))
    return {"stripes": np.ravel(matrix).tolist(), "own": own.ravel().tolist()}
