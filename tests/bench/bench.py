"""Time Moduscope against Python: interleaved, on the same files."""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path

import beside
import checkpoints
import detecting
import evaluation
import freezing
import hooks
import language
import large_models
import mapping
import probing
import responsiveness
import review
import segmenting
import shrinking
import stalls
from processes import CLI, HERE, Cost, measure
from workloads import MODELS


def report_inspect(folder: Path, rounds: int, images: int) -> None:
    """Whole process against whole process."""
    model = evaluation.prepared(folder, "resnet50", images).file("pt2")
    script: list[str | Path] = [sys.executable, HERE / "usual_script.py", "inspect", model]
    pairs = [(measure([CLI, "inspect", model])[0], measure(script)[0]) for _ in range(rounds)]
    mine, theirs = (
        Cost(*(statistics.median(values) for values in zip(*side, strict=True)))
        for side in zip(*pairs, strict=True)
    )
    print("\n| ResNet-50 | Moduscope | Python | Times as fast | Share of its memory |")
    print("|---|---|---|---|---|")
    print(
        f"| inspect | {mine.seconds:.2f} s, {mine.megabytes:.0f} MB "
        f"| {theirs.seconds:.2f} s, {theirs.megabytes:.0f} MB "
        f"| {theirs.seconds / mine.seconds:.1f} | {mine.megabytes / theirs.megabytes:.2f} |",
        flush=True,
    )


def add_list(parser: argparse.ArgumentParser, flag: str, known: Collection[str]) -> None:
    def names(text: str) -> list[str]:
        if unknown := set(text.split(",")) - set(known):
            raise argparse.ArgumentTypeError(f"{min(unknown)!r} is none of {', '.join(known)}")
        return text.split(",")

    parser.add_argument(
        flag, type=names, default=list(known), metavar="NAME[,NAME]", help=", ".join(known)
    )


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def main() -> None:
    sections: dict[str, Callable[[], None]] = {
        "inspect": lambda: report_inspect(kept, rounds, images),
        "checkpoints": lambda: checkpoints.report(scratch, rounds),
        "evaluation": lambda: evaluation.report(
            kept, rounds, images, arguments.models, arguments.peers
        ),
        "compression": lambda: shrinking.report(kept, rounds, images, arguments.models),
        "what-if": lambda: evaluation.report_what_if(kept, rounds, images),
        "memory": lambda: evaluation.report_memory(kept, images),
        "responsiveness": lambda: responsiveness.report(kept, rounds, images),
        "stalls": lambda: stalls.report(kept, rounds),
        "probing": lambda: probing.report(kept, rounds, images, arguments.models),
        "language": lambda: language.report(kept, rounds),
        "segmenting": lambda: segmenting.report(scratch, rounds, max(1, images // 4)),
        "detecting": lambda: detecting.report(scratch, rounds),
        "mapping": lambda: mapping.report(scratch, rounds),
        "large-models": lambda: large_models.report(scratch, rounds),
        "hooks": lambda: hooks.report(scratch),
        "review": lambda: review.report(scratch, rounds),
        "freezing": lambda: freezing.report(scratch, rounds),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    add_list(parser, "--only", sections)
    add_list(parser, "--models", MODELS)
    add_list(parser, "--peers", evaluation.PEERS)
    parser.add_argument("--rounds", type=positive, default=3)
    parser.add_argument(
        "--images", type=positive, default=256, help="for ResNet-50; the others in proportion"
    )
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="reuse inputs, tuning and compiled code from here"
    )
    parser.add_argument(
        "--beside",
        type=Path,
        metavar="BUILD",
        help="compare with this build folder, not with Python",
    )
    arguments = parser.parse_args()
    rounds: int = arguments.rounds
    images: int = arguments.images

    with tempfile.TemporaryDirectory() as name:
        scratch: Path = Path(name)
        kept: Path = (arguments.keep or scratch).resolve()
        kept.mkdir(parents=True, exist_ok=True)
        if arguments.beside:
            beside.report(arguments.beside.resolve(), kept, rounds, images, arguments.models)
            return
        for section in arguments.only:
            sections[section]()


if __name__ == "__main__":
    main()
