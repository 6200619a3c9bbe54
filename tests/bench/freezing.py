"""A freeze and its undo on GPT-2: the real window against the eager model in Python."""

import copy
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from large_models import WINDOW, medians

if TYPE_CHECKING:
    import torch

FRAME_SECONDS = 0.016
REPEATS = 9


def gpt2() -> "torch.nn.Module":
    """With random weights, so that nothing is downloaded."""
    import transformers

    model: torch.nn.Module = transformers.GPT2LMHeadModel(transformers.GPT2Config(use_cache=False))
    return model.eval()


def write(path: str) -> None:
    import torch

    ids = torch.randint(50257, (1, 16))
    torch.export.save(torch.export.export(gpt2(), (ids,), {"return_dict": False}), path)


def resident_megabytes() -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0]) / 1024


def peer() -> None:
    """An undo that could follow any edit keeps a copy. For a freeze alone, the flags would do."""
    model = gpt2()
    times: dict[str, list[float]] = {"freeze": [], "copy": []}
    for _ in range(REPEATS):
        model.requires_grad_(True)
        start = time.perf_counter()
        model.requires_grad_(False)
        times["freeze"].append(time.perf_counter() - start)
    before, start = resident_megabytes(), time.perf_counter()
    kept = copy.deepcopy(model)
    times["copy"].append(time.perf_counter() - start)
    figures = {name: statistics.median(seconds) for name, seconds in times.items()}
    print(json.dumps(figures | {"megabytes": resident_megabytes() - before}))
    del kept


def report(folder: Path, rounds: int) -> None:
    model = folder / "gpt2.pt2"
    subprocess.run([sys.executable, __file__, model], check=True)
    ours, theirs = medians([[WINDOW, model, "--undo"], [sys.executable, __file__]], rounds)

    def took(key: str) -> str:
        return f"{1000 * ours[key]:.1f} ms (slowest {1000 * ours[key + '_worst']:.1f})"

    print("\n| GPT-2 | Moduscope, click to painted window | Python, no window |\n|---|---|---|")
    print(f"| Freeze all | {took('freeze')} | {1000 * theirs['freeze']:.1f} ms (requires_grad_) |")
    print(f"| Undo | {took('undo')} | {1000 * theirs['copy']:.0f} ms (deepcopy) |")
    print(f"| Memory added | {ours['added']:.1f} MB | {theirs['megabytes']:.0f} MB (deepcopy) |")
    print(f"| Tensors copied | {ours['copied']:.0f} of {ours['tensors']:.0f} | all (deepcopy) |")
    if ours["copied"] > 0 or max(ours["freeze"], ours["undo"]) >= FRAME_SECONDS:
        raise SystemExit("a freeze and its undo must each take under 16 ms and copy no weights")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        write(sys.argv[1])
    else:
        peer()
