"""The devices that tests run on, and three kinds of model to run there.

Like the tests that use it, it needs only torch, NumPy and safetensors, for `./dev gpu-pack`.
"""

import copy
import csv
import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pytest
import torch
from nets import Recurrent, unsettled
from support import CLI, save, tensor_file
from torch import nn

SIMULATOR = CLI.with_name("libsimulated-gpu.so")
# Float32 means float32, as in Moduscope.
torch.backends.cudnn.allow_tf32 = False


def devices():
    """On the CPU the tests show that they are themselves right."""
    if chosen := os.environ.get("MODUSCOPE_TEST_DEVICE"):
        return [chosen]
    needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")
    cuda, cpu = pytest.param("cuda", marks=needs_cuda), pytest.param("cpu", marks=pytest.mark.slow)
    return ["simulated", cuda, cpu]


def simulate(monkeypatch):
    assert SIMULATOR.exists()
    monkeypatch.setenv("LD_PRELOAD", str(SIMULATOR))
    monkeypatch.setenv("SIMULATED_GPU_REPORT", "figures.txt")


def figures():
    """What the simulated GPU has counted during the last command."""
    lines = Path("figures.txt").read_text().splitlines()
    return Counter({name: int(value) for name, value in map(str.split, lines)})


def place_of(device):
    """Where PyTorch computes the expected values."""
    return "cuda" if device == "cuda" else "cpu"


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU())
        self.body = nn.Sequential(nn.Conv2d(8, 8, 3, padding=1), nn.BatchNorm2d(8))
        self.fc = nn.Linear(8, 3)

    def forward(self, x):
        x = self.stem(x)
        return self.fc((self.body(x) + x).relu().amax((2, 3)))


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.places = nn.Embedding(50, 16), nn.Embedding(6, 16)
        self.attend = nn.MultiheadAttention(16, 2)
        self.body = nn.Sequential(nn.LayerNorm(16), nn.Linear(16, 16), nn.GELU())
        self.fc = nn.Linear(16, 3)

    def forward(self, x):
        x = self.embed(x) + self.places(torch.arange(x.size(1), device=x.device))
        x = x.transpose(0, 1)
        x = x + self.attend(x, x, x, need_weights=False)[0]
        return self.fc(self.body(x).mean(0))


class Reader(Recurrent):
    """Without the last hidden state, whose shape PyTorch 2.11's exporter gets wrong."""

    def forward(self, x):
        return self.fc(self.lstm(self.embed(x))[0].mean(1))


class Case(NamedTuple):
    model: nn.Module
    path: Path
    x: torch.Tensor
    labels: torch.Tensor
    # Its first module.
    early: str

    def data(self, count=None):
        return "--data", tensor_file("data", x=self.x[:count], labels=self.labels[:count])

    def on(self, device):
        return copy.deepcopy(self.model).to(place_of(device)), self.x.to(place_of(device))

    def scores(self, device):
        model, x = self.on(device)
        return model(x).detach().cpu()


KINDS = {"cnn": (Residual, "stem"), "transformer": (Encoder, "embed"), "lstm": (Reader, "embed")}


def make_case(kind, fmt, folder):
    torch.manual_seed(0)
    make, early = KINDS[kind]
    model = unsettled(make())
    x = torch.randint(50, (300, 6))
    if kind == "cnn":
        x = torch.randn(300, 3, 8, 8) * torch.randn(300, 3, 1, 1)
    with torch.no_grad():  # so that every class is predicted
        model.fc.weight /= model(x).std(0).mean()
        model.fc.bias -= model(x).mean(0)
    path = save(model, fmt, x[:2].clone(), name=str(folder / "model"), dynamic=True)
    return Case(model, path, x, model(x).argmax(1), early)


def assert_predictions(scores, tolerance):
    """Of p.csv. Another class may win only where Python has it as good as the best."""
    with Path("p.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [int(row["index"]) for row in rows] == list(range(len(scores)))
    probabilities = scores.detach().float().softmax(1)
    chosen = probabilities[range(len(rows)), [int(row["predicted"]) for row in rows]].tolist()
    assert chosen == pytest.approx(probabilities.amax(1).tolist(), abs=tolerance)
    assert [float(row["confidence"]) for row in rows] == pytest.approx(chosen, abs=tolerance)
