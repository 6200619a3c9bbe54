"""This build and another, such as that of the last release, in turn on the same files."""

import json
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import evaluation
import freezing
import hooks
import large_models
import review
from processes import CLI, measure
from workloads import MODELS

Figures = dict[str, float]
# Takes the folder of a build's programs.
Case = Callable[[Path], Figures]


def timed(words: list[str | Path]) -> Case:
    """The seconds that a command reports for each of its runs, or else those of the process."""

    def run(programs: Path) -> Figures:
        cost, output = measure([programs / CLI.name, *words[1:]])
        result = json.loads(output)
        seconds = [one.get("seconds", cost.seconds) for one in result.get("runs", [result])]
        names = ["s"] if len(seconds) == 1 else [f"run {i + 1}, s" for i in range(len(seconds))]
        return dict(zip(names, seconds, strict=True)) | {"MB": cost.megabytes}

    return run


def in_window(keys: list[str], *arguments: str | Path) -> Case:
    def run(programs: Path) -> Figures:
        figures = json.loads(measure([programs / large_models.WINDOW.name, *arguments])[1])
        return {f"{key}, ms": 1000 * figures[key] for key in keys}

    return run


def tapped(folder: Path, tap: str) -> Case:
    def run(programs: Path) -> Figures:
        plain, one, every = hooks.seconds(hooks.command(programs, folder, tap))
        return {"plain, ms": 1000 * plain, "one tap": one / plain, "every node": every / plain}

    return run


def cases(folder: Path, images: int, models: list[str]) -> Iterator[tuple[str, Case]]:
    for name in models:
        work, title = evaluation.prepared(folder, name, images), MODELS[name].title
        yield f"{title}, eval", timed(evaluation.command("eval", work))
        yield f"{title}, exact", timed([*evaluation.command("eval", work), "--exact"])
        yield f"{title}, probe", timed(evaluation.command("probe", work))
    work = evaluation.prepared(folder, "resnet50", images)
    model = work.file("pt2")
    yield "ResNet-50, inspect", timed([CLI, "inspect", model, "--json"])
    yield "ResNet-50, what-if", timed(evaluation.what_if_command(folder, work))
    yield "Window, evaluating", in_window(["run", "rerun", "during"], "--run", model, work.data)
    for title, tap in hooks.TAPS.items():
        hooks.seconds(hooks.peer_command(title, folder))
        yield f"{title}, taps", tapped(folder, tap)
    files = review.inputs(folder)[1]
    yield "Window, review", in_window(["open", *review.ACTIONS], "--review", *files)
    subprocess.run([sys.executable, freezing.__file__, folder / "gpt2.pt2"], check=True)
    yield "Window, GPT-2", in_window(["freeze", "undo"], folder / "gpt2.pt2", "--undo")
    experts = folder / "experts.safetensors"
    large_models.write_experts(experts)
    yield "Window, experts", in_window(["open", "filter", "freeze"], experts, *large_models.FILTERS)


def report(other: Path, folder: Path, rounds: int, images: int, models: list[str]) -> None:
    def spread(values: list[float]) -> str:
        return f"{statistics.median(values):.4g} ({min(values):.4g} to {max(values):.4g})"

    print("\n| Less is better | This build | The other | Ratio |\n|---|---|---|---|")
    for title, run in cases(folder, images, models):
        pairs = [(run(CLI.parent), run(other / "bin")) for _ in range(rounds)]
        for key in pairs[0][0]:
            ours, theirs = ([figures[key] for figures in side] for side in zip(*pairs, strict=True))
            ratio = statistics.median(ours) / statistics.median(theirs)
            print(
                f"| {title}: {key} | {spread(ours)} | {spread(theirs)} | {ratio:.2f} |", flush=True
            )
