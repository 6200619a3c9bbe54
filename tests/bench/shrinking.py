"""What int8 and the removal of channels gain: in Moduscope, in plain PyTorch and in OpenVINO."""

import contextlib
import json
import statistics
from pathlib import Path

from evaluation import Contender, command, prepared, started, warm_moduscope
from processes import measure
from workloads import MODELS, Workload


def edited(work: Workload, name: str, step: dict[str, object]) -> Contender:
    """Also exports it, as NAME.pt2."""
    recipe = work.folder / f"{name}.json"
    recipe.write_text(json.dumps({"version": 1, "steps": [step]}))
    words = command("export", work)
    del words[3:5]  # --data
    measure([*words, "--recipe", recipe, "-o", work.file(f"{name}.pt2")])
    return warm_moduscope(work, "--recipe", str(recipe))


def race(work: Workload, rounds: int) -> None:
    contenders = {
        "Moduscope, float32": warm_moduscope(work),
        "Moduscope, int8": edited(
            work, "int8", {"op": "int8", "data": str(work.data), "samples": 16}
        ),
        "Moduscope, half the channels": edited(
            work, "half", {"op": "prune_channels", "amount": 0.5}
        ),
    }
    peers = {
        "OpenVINO, NNCF's int8": "nncf",
        "Plain PyTorch, float32": "pt2",
        "Plain PyTorch, half the channels": "half.pt2",
    }
    with contextlib.ExitStack() as stack:
        for title, peer in peers.items():
            found = stack.enter_context(started(peer, work))
            if not isinstance(found, str):
                contenders[title] = found
        results = [{title: each.run() for title, each in contenders.items()} for _ in range(rounds)]
    seconds = {
        title: statistics.median(runs[title].seconds for runs in results) for title in contenders
    }
    print(f"\n| {MODELS[work.name].title} | Samples a second | Times as fast |\n|---|---|---|")
    usual = seconds["Moduscope, float32"]
    for title, taken in seconds.items():
        print(f"| {title} | {work.samples / taken:.1f} | {usual / taken:.2f} |")
    whole, narrow = (work.file(name).stat().st_size for name in ("pt2", "int8.pt2"))
    print(f"\nThe int8 file is {whole / narrow:.2f} times smaller.", flush=True)


def report(folder: Path, rounds: int, images: int, models: list[str]) -> None:
    has_vnni = "vnni" in Path("/proc/cpuinfo").read_text()
    print(f"\nThis processor has {'' if has_vnni else 'no '}VNNI.")
    for name in models:
        race(prepared(folder, name, images), rounds)
