"""Train the demo network on Fashion-MNIST and write the two files that the window embeds.

Run it with `./dev demo`. Fashion-MNIST is by Zalando Research (MIT licence); the IDX files come
from Debian's dataset-fashion-mnist package.
"""

import argparse
import gzip
import json
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

CLASS_NAMES = [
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
SOURCE = Path("/usr/share/datasets/fashion-mnist")
REQUIRED_ACCURACY = 0.90
EMBEDDED_IMAGES = 1000
BATCH_SIZE = 128


class Block(nn.Module):
    """A residual block whose activations and skip connection are functional calls."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample: nn.Module | None = None
        if stride != 1 or inputs != outputs:
            self.downsample = nn.Sequential(
                nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)
            )

    def forward(self, x: Tensor) -> Tensor:
        y = self.bn2(self.conv2(functional.relu(self.bn1(self.conv1(x)))))
        return functional.relu(y + (x if self.downsample is None else self.downsample(x)))


class FashionResNet(nn.Module):
    """Takes grey 28x28 images scaled to 0..1."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(1, 16, 3, 1, 1, bias=False), nn.BatchNorm2d(16), nn.ReLU()
        )
        self.layer1 = nn.Sequential(Block(16, 32, 2), Block(32, 32))
        self.layer2 = nn.Sequential(Block(32, 64, 2), Block(64, 64))
        self.fc = nn.Linear(64, len(CLASS_NAMES))

    def forward(self, image: Tensor) -> Tensor:
        features = self.layer2(self.layer1(self.stem(image)))
        logits: Tensor = self.fc(functional.adaptive_avg_pool2d(features, 1).flatten(1))
        return logits


def read_split(folder: Path, split: str) -> tuple[Tensor, Tensor]:
    def read(name: str, header_bytes: int) -> Tensor:
        raw = gzip.decompress((folder / f"{split}-{name}-ubyte.gz").read_bytes())
        return torch.tensor(np.frombuffer(raw, np.uint8, offset=header_bytes))

    return read("images-idx3", 16).view(-1, 1, 28, 28) / 255, read("labels-idx1", 8).long()


def train(model: nn.Module, images: Tensor, labels: Tensor, epochs: int) -> None:
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05)
    steps = epochs * -(-len(images) // BATCH_SIZE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=steps)
    model.train()
    for epoch in range(1, epochs + 1):
        total = 0.0
        for batch in torch.randperm(len(images)).split(BATCH_SIZE):
            loss = functional.cross_entropy(model(images[batch]), labels[batch])
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
            schedule.step()
            total += loss.item() * len(batch)
        print(f"epoch {epoch}: loss {total / len(images):.4f}", flush=True)
    model.eval()


def accuracy(model: nn.Module, images: Tensor, labels: Tensor) -> float:
    with torch.no_grad():
        predicted = torch.cat([model(batch).argmax(1) for batch in images.split(BATCH_SIZE)])
    return (predicted == labels).float().mean().item()


def save(model: nn.Module, example: Tensor, path: Path) -> None:
    program = torch.export.export(model, (example,), dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}])
    for node in program.graph.nodes:
        # The traces hold absolute paths of the machine that ran this script.
        node.meta.pop("stack_trace", None)
    notes = {"version": 1, "class_names": CLASS_NAMES}
    torch.export.save(program, path, extra_files={"moduscope.json": json.dumps(notes)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=SOURCE)
    parser.add_argument("--output", type=Path, default=Path(__file__).parent)
    parser.add_argument("--epochs", type=int, default=6)
    arguments = parser.parse_args()

    torch.manual_seed(0)
    model = FashionResNet()
    train(model, *read_split(arguments.data, "train"), arguments.epochs)
    images, labels = read_split(arguments.data, "t10k")
    reached = accuracy(model, images, labels)
    print(f"accuracy on {len(images)} test images: {reached:.4f}")
    if reached < REQUIRED_ACCURACY:
        raise SystemExit(f"below {REQUIRED_ACCURACY:.0%}: nothing was written")

    save(model, images[:2].clone(), arguments.output / "fashion_resnet.pt2")
    np.savez_compressed(
        arguments.output / "fashion_test.npz",
        image=images[:EMBEDDED_IMAGES].numpy(),
        labels=labels[:EMBEDDED_IMAGES].numpy(),
    )


if __name__ == "__main__":
    main()
