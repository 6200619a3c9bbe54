"""Writes torch-X.Y.pt2 beside this file, in the layout of the PyTorch that runs it.

Tests call `build()` and `example()` to get the same model and input under any other PyTorch.
"""

from pathlib import Path

import torch
from torch import nn


def pattern(*shape, phase=0):
    """Multiples of 1/16 from -0.5 to 0.5: exact in every version, which random numbers are not."""
    steps = torch.arange(torch.Size(shape).numel()) * 7 + phase * 3
    return ((steps % 17 - 8) / 16).reshape(shape)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 4, 3, padding=1)
        self.norm = nn.BatchNorm2d(4)
        self.block = nn.Sequential(nn.ReLU(), nn.Sequential(nn.Conv2d(4, 4, 1), nn.Tanh()))
        self.fc = nn.Linear(4, 5)
        self.register_buffer("scale", torch.ones(5), persistent=False)

    def forward(self, x):
        x = self.norm(self.conv(x))
        x = x + self.block(x)
        return self.fc(x.mean((2, 3))) * self.scale


def build():
    model = Net().eval()
    with torch.no_grad():
        for phase, tensor in enumerate([*model.parameters(), model.norm.running_mean]):
            tensor.copy_(pattern(*tensor.shape, phase=phase))
        model.norm.running_var.copy_(pattern(4) + 1)
        model.scale.copy_(pattern(5) + 2)
    model.fc.bias.requires_grad_(False)
    return model


def example():
    return pattern(2, 3, 4, 4)


def main():
    program = torch.export.export(build(), (example(),))
    for node in program.graph.nodes:
        # A trace would put the writer's folders into the repository.
        node.meta.pop("stack_trace", None)
    major, minor = torch.__version__.split(".")[:2]
    torch.export.save(program, Path(__file__).with_name(f"torch-{major}.{minor}.pt2"))


if __name__ == "__main__":
    main()
