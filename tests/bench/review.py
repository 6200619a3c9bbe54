"""Reviewing 50,000 predictions of 1,000 classes: the real window against scikit-learn."""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from large_models import WINDOW, medians

OPEN_SECONDS = 0.5
FRAME_SECONDS = 0.016
ACTIONS = {"zoom": "Zoom", "pan": "Pan", "normalise": "Renormalise"}


def inputs(folder: Path) -> tuple[str, list[Path]]:
    """ImageNet's validation set if the samples are at hand, or else seeded ones like it."""
    if samples := os.environ.get("MODUSCOPE_SAMPLES"):
        files = [
            Path(samples, "predictions/imagenet_val_set_original_labels.npy"),
            Path(samples, "predictions/imagenet_val_set_pyx_argmax_predicted_labels.npy"),
            Path(samples, "photos/index_to_name.json"),
        ]
        if all(file.exists() for file in files):
            return "ImageNet", files
    import numpy as np

    random = np.random.default_rng(0)
    truth = np.repeat(np.arange(1000), 50)
    near = (truth + random.geometric(0.05, truth.size)) % 1000
    files = [folder / "true.npy", folder / "predicted.npy", folder / "names.txt"]
    np.save(files[0], truth)
    np.save(files[1], np.where(random.random(truth.size) < 0.73, truth, near))
    files[2].write_text("".join(f"class number {index}\n" for index in range(1000)))
    return "seeded", files


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def peer(true_path: str, predicted_path: str) -> None:
    """Timed after its imports, and drawing neither counts nor class names."""
    import matplotlib as mpl
    import numpy as np
    from sklearn import metrics

    mpl.use("agg")
    import matplotlib.pyplot as plt

    start = time.perf_counter()
    truth, predicted = np.load(true_path), np.load(predicted_path)
    matrix = metrics.confusion_matrix(truth, predicted)
    metrics.classification_report(truth, predicted, digits=4, zero_division=0)
    figures = {"metrics": time.perf_counter() - start, "correct": int(matrix.trace())}
    figure, axes = plt.subplots(figsize=(10, 7))
    image = axes.imshow(matrix, interpolation="nearest")
    figure.colorbar(image)
    figure.canvas.draw()
    figures["open"] = time.perf_counter() - start

    times: dict[str, list[float]] = {name: [] for name in ACTIONS}
    for step in range(0, 26, 3):
        half = 500 * 0.85**step
        for name, centre in (("zoom", 500), ("pan", 500 - half / 10)):
            axes.set(xlim=(centre - half, centre + half), ylim=(centre + half, centre - half))
            times[name].append(timed(figure.canvas.draw))
        seconds = timed(lambda: image.set_data(matrix / matrix.sum(1, keepdims=True)))
        times["normalise"].append(seconds + timed(figure.canvas.draw))
    print(json.dumps(figures | {name: statistics.median(each) for name, each in times.items()}))


def report(folder: Path, rounds: int) -> None:
    kind, files = inputs(folder)
    ours, theirs = medians(
        [[WINDOW, "--review", *files], [sys.executable, __file__, *files[:2]]], rounds
    )
    print(f"\n| 50,000 {kind} predictions | Moduscope | scikit-learn and matplotlib |")
    print("|---|---|---|")
    print(f"| Correct | {ours['correct']:,.0f} | {theirs['correct']:,.0f} |")
    print(
        f"| Open, to the painted matrix | {1000 * ours['open']:.0f} ms "
        f"| {1000 * theirs['open']:.0f} ms ({1000 * theirs['metrics']:.0f} without drawing) |"
    )
    for name, title in ACTIONS.items():
        print(
            f"| {title} | {1000 * ours[name]:.1f} ms (slowest {1000 * ours[name + '_worst']:.1f}) "
            f"| {1000 * theirs[name]:.0f} ms |"
        )
    if ours["correct"] != theirs["correct"]:
        raise SystemExit("the window and scikit-learn count differently")
    if ours["open"] >= OPEN_SECONDS or max(ours[name] for name in ACTIONS) >= FRAME_SECONDS:
        raise SystemExit("predictions must open in under 0.5 s, and redraw in under 16 ms")


if __name__ == "__main__":
    peer(*sys.argv[1:])
