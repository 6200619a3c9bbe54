"""Time moduscope-cli against the usual Python script: whole processes, interleaved, same files."""

import argparse
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import freezing
import hooks
import large_models
import review

HERE = Path(__file__).resolve().parent
CLI = HERE.parents[1] / "build/bin/moduscope-cli"


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def write_inputs(folder: Path, images: int) -> None:
    """ResNet-50 with random weights, and JPEG files of a photo's size with smooth content."""
    import numpy as np
    import torch
    import torchvision
    from PIL import Image

    torch.manual_seed(0)
    program = torch.export.export(
        torchvision.models.resnet50().eval(),
        (torch.randn(2, 3, 224, 224),),
        dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}],
    )
    torch.export.save(program, folder / "resnet50.pt2")
    random = np.random.default_rng(0)
    for index in range(images):
        path = folder / f"images/{index % 8}/{index}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        coarse = Image.fromarray(random.integers(256, size=(94, 125, 3), dtype=np.uint8))
        coarse.resize((500, 375)).save(path, quality=90)


def measure(command: list[str | Path]) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def compare(title: str, ours: list[str | Path], peer: list[str | Path], rounds: int) -> None:
    pairs = [(measure(ours), measure(peer)) for _ in range(rounds)]
    mine, theirs = (
        Cost(*(statistics.median(values) for values in zip(*side, strict=True)))
        for side in zip(*pairs, strict=True)
    )
    print(
        f"| {title} | {mine.seconds:.2f} s, {mine.megabytes:.0f} MB "
        f"| {theirs.seconds:.2f} s, {theirs.megabytes:.0f} MB "
        f"| {theirs.seconds / mine.seconds:.1f} | {mine.megabytes / theirs.megabytes:.2f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--images", type=int, default=128)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In a process of its own: a child's peak memory starts from its parent's.
        writer = multiprocessing.Process(target=write_inputs, args=(folder, arguments.images))
        writer.start()
        writer.join()

        model, images = folder / "resnet50.pt2", folder / "images"
        python: list[str | Path] = [sys.executable, HERE / "usual_script.py"]
        print("| ResNet-50 | Moduscope | Python | Times as fast | Share of its memory |")
        print("|---|---|---|---|---|")
        compare("inspect", [CLI, "inspect", model], [*python, "inspect", model], arguments.rounds)
        compare(
            f"eval, {arguments.images} JPEG files",
            [CLI, "eval", model, "--data", images],
            [*python, "eval", model, images],
            arguments.rounds,
        )
        large_models.report(folder, arguments.rounds)
        hooks.report(folder)
        review.report(folder, arguments.rounds)
        freezing.report(folder, arguments.rounds)


if __name__ == "__main__":
    main()
