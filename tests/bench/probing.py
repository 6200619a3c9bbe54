"""What probing all stages costs, in evaluations of the same data."""

import json
import statistics
from pathlib import Path

from evaluation import command, prepared
from processes import measure
from workloads import MODELS

MOST_EVALUATIONS = 1.5


def report(folder: Path, rounds: int, images: int, models: list[str]) -> None:
    print(
        "\n| | Samples | Probes | Evaluating | Probing | Evaluations |\n|---|---|---|---|---|---|"
    )
    missed = []
    for name in models:
        work = prepared(folder, name, images)
        results = [
            [json.loads(measure(command(verb, work))[1]) for verb in ("eval", "probe")]
            for _ in range(rounds)
        ]
        evaluating, probing = (
            statistics.median(result["seconds"] for result in side)
            for side in zip(*results, strict=True)
        )
        print(
            f"| {MODELS[name].title} | {work.samples} | {len(results[0][1]['layers'])} "
            f"| {evaluating:.2f} s | {probing:.2f} s | {probing / evaluating:.2f} |",
            flush=True,
        )
        if probing > MOST_EVALUATIONS * evaluating:
            missed.append(MODELS[name].title)
    if missed:
        raise SystemExit(f"probing takes over {MOST_EVALUATIONS} evaluations: {', '.join(missed)}")
