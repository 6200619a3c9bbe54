"""What taps cost beside a plain forward pass, in Moduscope and in TorchLens."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from freezing import gpt2
from processes import CLI

if TYPE_CHECKING:
    import torch

# title: the module that gets the one tap
TAPS = {"ResNet-18": "layer3", "GPT-2": "model.transformer.h.6"}
REPEATS = 21


def build(title: str) -> "tuple[torch.nn.Module, torch.Tensor]":
    import torch
    import torchvision

    class Logits(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = gpt2()

        def forward(self, ids: torch.Tensor) -> object:
            return self.model(ids).logits

    if title == "GPT-2":
        return Logits(), torch.randint(50257, (1, 64))
    return torchvision.models.resnet18().eval(), torch.randn(1, 3, 224, 224)


def peer(title: str, folder: Path) -> None:
    """Writes the model and its input, and prints TorchLens's seconds for the same three passes."""
    import numpy as np
    import torch
    import torchlens

    model, x = build(title)
    torch.export.save(torch.export.export(model, (x,)), folder / "tapped.pt2")
    np.save(folder / "tapped.npy", x.numpy())

    def median_seconds(run: Callable[[], object], repeats: int) -> float:
        times = []
        for _ in range(repeats + 1):
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
        return statistics.median(times[1:])

    # The plain pass comes first: TorchLens wraps torch's functions once it has been used.
    with torch.no_grad():
        plain = median_seconds(lambda: model(x), REPEATS)
        one = median_seconds(
            lambda: torchlens.record(model, x, save=torchlens.in_module(TAPS[title])), 3
        )
        every = median_seconds(lambda: torchlens.trace(model, x), 3)
    print(json.dumps([plain, one, every]))


def peer_command(title: str, folder: Path) -> list[str | Path]:
    return [sys.executable, "-W", "ignore", __file__, title, folder]


def command(programs: Path, folder: Path, tap: str) -> list[str | Path]:
    """Moduscope's passes over the files that the peer has written."""
    files = [folder / "tapped.pt2", folder / "tapped.npy"]
    return [programs / "capture-bench", *files, tap, str(REPEATS)]


def seconds(words: list[str | Path]) -> list[float]:
    """Of a plain pass, one with one tap, and one that keeps every node."""
    return [float(each) for each in json.loads(subprocess.check_output(words).splitlines()[-1])]


def report(folder: Path) -> None:
    print("\n| Times a plain pass | Plain | One tap | Every node kept |\n|---|---|---|---|")
    for title, tap in TAPS.items():
        commands = {
            "TorchLens": peer_command(title, folder),
            "Moduscope": command(CLI.parent, folder, tap),
        }
        for tool, words in commands.items():
            plain, one, every = seconds(words)
            ratios = f"{one / plain:.2f} | {every / plain:.2f}"
            print(f"| {title}, {tool} | {1000 * plain:.0f} ms | {ratios} |", flush=True)


if __name__ == "__main__":
    peer(sys.argv[1], Path(sys.argv[2]))
