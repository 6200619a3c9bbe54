"""From files to a confusion matrix: Moduscope and its peers in turn, on the same files."""

import contextlib
import csv
import importlib.util
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from processes import CLI, HERE, measure
from workloads import MEAN, MODELS, STD, Workload

PEERS = {
    "usual": "The usual script",
    "tuned": "Hand-tuned",
    "compile": "torch.compile",
    "onnx": "ONNX Runtime",
    "openvino": "OpenVINO",
}
EDITS = {
    "An edit to `fc`": {"op": "prune", "select": "fc", "amount": 0.3},
    "An edit to `layer4`": {"op": "prune", "select": "layer4", "amount": 0.3},
    "A freeze": {"op": "freeze", "select": "!fc"},
}
# Freed memory stays with the process, as with the tcmalloc or jemalloc that tuning guides advise.
ALLOCATOR = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1),
    "MALLOC_TOP_PAD_": str(2**26),
}


class Run(NamedTuple):
    seconds: float
    megabytes: float
    predicted: list[int]


class Contender(NamedTuple):
    run: Callable[[], Run]
    setting: str = ""
    flops: float = 0


def prepared(folder: Path, name: str, images: int) -> Workload:
    work = Workload(folder, name, max(2, round(images * MODELS[name].samples)))
    work.prepare()
    return work


def command(verb: str, work: Workload) -> list[str | Path]:
    words: list[str | Path] = [CLI, verb, work.file("pt2"), "--data", work.data, "--json"]
    if work.is_text:
        return [*words, "--tokenizer", work.tokenizer]
    mean, std = (",".join(map(str, values)) for values in (MEAN, STD))
    return [*words, "--resize", "256", "--crop", "224", "--mean", mean, "--std", std]


def moduscope(work: Workload, *options: str) -> Run:
    file = work.folder / "predictions.csv"
    cost, output = measure([*command("eval", work), "--predictions", file, *options])
    with file.open(newline="") as rows:
        predicted = [int(row["predicted"]) for row in csv.DictReader(rows)]
    return Run(json.loads(output)["seconds"], cost.megabytes, predicted)


def warm_moduscope(work: Workload, *options: str) -> Contender:
    """As for the peers, a first run in the same process is not timed. It keeps no activations."""
    predicted = moduscope(work, *options).predicted
    recipe = work.folder / "no-change.json"
    recipe.write_text(json.dumps({"version": 1, "steps": [{"op": "freeze"}]}))
    words = [*command("compare", work), "--cache-size", "0", "--variant", recipe, *options]

    def run() -> Run:
        cost, output = measure(words)
        second = json.loads(output)["runs"][1]
        assert not second["reused"]
        return Run(second["seconds"], cost.megabytes, predicted)

    return Contender(run)


@contextlib.contextmanager
def started(peer: str, work: Workload) -> Iterator[Contender | str]:
    """A peer that is ready to run, or the package that it lacks."""
    environment = os.environ | ({} if peer == "usual" else ALLOCATOR)
    environment |= {"CI": "true", "NNCF_CI": "1"}  # which stop OpenVINO's and NNCF's telemetry
    environment["TORCHINDUCTOR_FREEZING"] = "1"
    environment["TORCHINDUCTOR_CACHE_DIR"] = str(work.folder / "inductor")
    words = [sys.executable, "-W", "ignore", str(HERE / "peers.py"), peer, *work.words()]
    log, pipe = work.folder / f"{peer}.log", subprocess.PIPE
    with (
        log.open("w") as errors,
        subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=errors, env=environment) as process,
    ):

        def answer() -> bytes:
            assert process.stdout is not None
            if line := process.stdout.readline():
                return line
            raise SystemExit(f"{PEERS.get(peer, peer)} failed on {work.name}:\n{log.read_text()}")

        def run() -> Run:
            assert process.stdin is not None
            os.write(process.stdin.fileno(), b"\n")
            return Run(**json.loads(answer()))

        greeting = json.loads(answer())
        yield greeting.get("missing") or Contender(run, **greeting)


def race(work: Workload, rounds: int, peak: float, peers: list[str], has_gpu: bool) -> None:
    contenders = {
        "Moduscope": warm_moduscope(work),
        "Its first run": Contender(lambda: moduscope(work)),
        "`--exact`": warm_moduscope(work, "--exact"),
    }
    for precision in ("tf32", "bfloat16") if has_gpu else ():
        contenders[f"`--precision {precision}`"] = warm_moduscope(work, "--precision", precision)
    skipped = []
    with contextlib.ExitStack() as stack:
        for peer in dict.fromkeys(["usual", *peers]):
            title = PEERS[peer]
            found = stack.enter_context(started(peer, work))
            if isinstance(found, str):
                skipped.append(f"| {title} | skipped: no {found} | | | | |")
            else:
                contenders[title] = found
        results = [{title: each.run() for title, each in contenders.items()} for _ in range(rounds)]

    flops = contenders[PEERS["usual"]].flops
    exact = results[0]["`--exact`"].predicted
    ours = statistics.median(runs["Moduscope"].seconds for runs in results)
    what = f"{work.samples} {'sentences' if work.is_text else 'JPEG files'}"
    print(
        f"\n| {MODELS[work.name].title}, {what} | Samples a second (range) | Times Moduscope's time"
        " | Share of the peak | Memory | Predictions unlike `--exact` |\n|---|---|---|---|---|---|"
    )
    for title, contender in contenders.items():
        runs = [each[title] for each in results]
        times = sorted(run.seconds for run in runs)
        seconds = statistics.median(times)
        rates = [work.samples / value for value in (seconds, times[-1], times[0])]
        unlike = max(sum(a != b for a, b in zip(r.predicted, exact, strict=True)) for r in runs)
        print(
            f"| {title}{contender.setting and f' ({contender.setting})'} "
            f"| {rates[0]:.1f} ({rates[1]:.1f} to {rates[2]:.1f}) | {seconds / ours:.2f} "
            f"| {flops / seconds / peak:.0%} "
            f"| {statistics.median(run.megabytes for run in runs):.0f} MB | {unlike} |"
        )
    summary = (
        f"{flops / work.samples / 1e9:.2f} GFLOP a sample; {len(set(exact))} classes predicted"
    )
    print(*skipped, f"\n{summary}.", sep="\n", flush=True)


def report(folder: Path, rounds: int, images: int, models: list[str], peers: list[str]) -> None:
    machine = json.loads(measure([sys.executable, HERE / "peers.py"])[1])
    print(f"\nOn {machine['device']}, the float32 peak is {machine['peak'] / 1e9:.0f} GFLOP/s.")
    for name in models:
        if missing := [p for p in MODELS[name].packages if not importlib.util.find_spec(p)]:
            print(f"\n{MODELS[name].title} is skipped: no {missing[0]}.")
        else:
            race(prepared(folder, name, images), rounds, machine["peak"], peers, machine["has_gpu"])


def what_if_command(folder: Path, work: Workload) -> list[str | Path]:
    words = command("compare", work)
    for index, step in enumerate(EDITS.values()):
        recipe = folder / f"variant-{index}.json"
        recipe.write_text(json.dumps({"version": 1, "steps": [step]}))
        words += ["--variant", recipe]
    return words


def report_what_if(folder: Path, rounds: int, images: int) -> None:
    if not importlib.util.find_spec("torchvision"):
        print("\nWhat-if is skipped: no torchvision.")
        return
    work = prepared(folder, "resnet50", images)
    words = what_if_command(folder, work)
    results = [measure(words) for _ in range(rounds)]
    times = [[run["seconds"] for run in json.loads(output)["runs"]] for _, output in results]
    medians = [statistics.median(column) for column in zip(*times, strict=True)]
    print(f"\n| ResNet-50, {work.samples} JPEG files | Time | Times as fast |\n|---|---|---|")
    for title, seconds in zip(["The first run", *EDITS], medians, strict=True):
        print(f"| {title} | {1000 * seconds:.0f} ms | {medians[0] / seconds:.1f} |")
    print(f"\nPeak memory: {max(cost.megabytes for cost, _ in results):.0f} MB.", flush=True)


def report_memory(folder: Path, images: int) -> None:
    print("\n| MobileNetV3-Large | Peak memory |\n|---|---|")
    for count in (images, 10 * images):
        work = Workload(folder, "mobilenet_v3", count)
        work.prepare()
        print(f"| {count:,} JPEG files | {moduscope(work).megabytes:.0f} MB |", flush=True)
