"""The longest that the real window stalls with many modules, many steps or many classes."""

import json
import warnings
from pathlib import Path

from large_models import WINDOW, medians
from responsiveness import STALL_SECONDS


def write_model(path: Path, blocks: int) -> None:
    """Each block is four modules and a residual sum."""
    import torch
    from torch import nn

    class Block(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.norm, self.fc, self.act = nn.LayerNorm(8), nn.Linear(8, 8), nn.Tanh()

        def forward(self, x: torch.Tensor) -> torch.Tensor:
            change: torch.Tensor = self.act(self.fc(self.norm(x)))
            return x + change

    torch.manual_seed(0)
    model = nn.Sequential()
    model.add_module("blocks", nn.Sequential(*(Block() for _ in range(blocks))))
    model.add_module("fc", nn.Linear(8, 4))
    with warnings.catch_warnings(action="ignore"):
        torch.export.save(torch.export.export(model.eval(), (torch.randn(1, 8),)), path)


def cases(folder: Path) -> dict[str, list[Path]]:
    import numpy as np

    random = np.random.default_rng(0)
    deep, shallow, data = folder / "deep.pt2", folder / "shallow.pt2", folder / "features.npz"
    if not deep.exists():
        write_model(deep, 1250)
    write_model(shallow, 12)
    np.savez(data, x=random.normal(size=(32, 8)).astype("float32"), labels=np.arange(32) % 4)
    steps = [{"op": "scale", "select": f"blocks.{i % 12}.fc", "factor": -1} for i in range(1000)]
    recipe = folder / "steps.json"
    recipe.write_text(json.dumps({"version": 1, "steps": steps}))

    truth = np.repeat(np.arange(10_000), 5)
    arrays = [folder / f"{name}.npy" for name in ("true", "before", "after")]
    np.save(arrays[0], truth)
    for path in arrays[1:]:
        near = (truth + random.geometric(0.05, truth.size)) % 10_000
        np.save(path, np.where(random.random(truth.size) < 0.7, truth, near))
    return {
        "5,000 modules": [deep, data],
        "1,000 steps": [shallow, data, recipe],
        "10,000 classes": arrays,
    }


def report(folder: Path, rounds: int) -> None:
    print("\n| In the window | Longest stall | While | Limit |\n|---|---|---|---|")
    missed = []
    for title, files in cases(folder).items():
        (stalls,) = medians([[WINDOW, "--stalls", *files]], rounds)
        action = max(stalls, key=lambda name: stalls[name])
        longest, limit = 1000 * stalls[action], 1000 * STALL_SECONDS
        print(f"| {title} | {longest:.0f} ms | {action} | {limit:.0f} ms |", flush=True)
        if longest > limit:
            missed.append(title)
    if missed:
        raise SystemExit(f"over the limit: {'; '.join(missed)}")
