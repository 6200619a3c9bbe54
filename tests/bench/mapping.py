"""Mapping samples beside scikit-learn's t-SNE, and the window's answers with many of them."""

import json
import statistics
import sys
import time
from pathlib import Path

from large_models import WINDOW, medians
from processes import CLI, measure

COUNTS, FEATURES, CLASSES = (10_000, 25_000, 50_000), 512, 10


def prepare(folder: Path) -> None:
    """Overlapping classes that spread in 20 dimensions, and their classifier."""
    import numpy as np
    import torch

    torch.manual_seed(0)
    centres, axes = 0.8 * torch.randn(CLASSES, 20), torch.randn(20, FEATURES) / FEATURES**0.5
    model = torch.nn.Sequential(layer := torch.nn.Linear(FEATURES, CLASSES))
    layer.weight.data, layer.bias.data = centres @ axes, -centres.square().sum(1) / 2
    torch.jit.script(model).save(folder / "model.pt")
    for count in COUNTS:
        labels = torch.arange(count) % CLASSES
        features = (centres[labels] + torch.randn(count, 20)) @ axes
        np.savez(folder / f"{count}.npz", x=features.numpy(), labels=labels.numpy())


def usual_script(folder: Path) -> None:
    import numpy as np
    from sklearn.manifold import TSNE

    features = np.load(folder / f"{COUNTS[0]}.npz")["x"]
    start = time.perf_counter()
    TSNE(n_jobs=-1).fit_transform(features)
    print(json.dumps({"seconds": time.perf_counter() - start}))


def report(scratch: Path, rounds: int) -> None:
    (folder := scratch / "mapping").mkdir()
    script: list[str | Path] = [sys.executable, __file__, folder]
    measure([*script, "--prepare"])
    (peer,) = medians([script], rounds)
    print("\n| Mapping | `embed` | scikit-learn | First points | Lasso | Browser |")
    print("|---|---|---|---|---|---|")
    for count in COUNTS:
        model, data = folder / "model.pt", folder / f"{count}.npz"
        ours: list[str | Path] = [CLI, "embed", model, "--data", data, "-o", folder / "map.csv"]
        costs = [measure(ours)[0] for _ in range(rounds)]
        own = statistics.median(cost.seconds for cost in costs)
        (window,) = medians([[WINDOW, "--diagnose", model, data]], rounds)
        ratio = f"{peer['seconds']:.1f} s, {peer['seconds'] / own:.1f} times as long"
        answers = (
            f"{1000 * window[key]:.0f} ms (slowest {1000 * window[key + '_worst']:.0f})"
            for key in ("lasso", "browser")
        )
        print(
            f"| {count:,} | {own:.1f} s, {costs[0].megabytes:.0f} MB "
            f"| {ratio if count == COUNTS[0] else ''} | {window['first']:.1f} s "
            f"| {' | '.join(answers)} |",
            flush=True,
        )


if __name__ == "__main__":
    (prepare if len(sys.argv) > 2 else usual_script)(Path(sys.argv[1]))
