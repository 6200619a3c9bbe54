"""How long the real window stalls while ResNet-50 is evaluated, and how long cancelling takes."""

from pathlib import Path

from evaluation import prepared
from large_models import WINDOW, medians

STALL_SECONDS = 0.05
CANCEL_SECONDS = 0.5
# figure: its title and its limit
ROWS = {
    "during": ("Longest stall during a run", STALL_SECONDS),
    "end": ("Longest stall as its result is shown", STALL_SECONDS),
    "live": ("Longest stall from an edit to its live result", STALL_SECONDS),
    "cancel": ("Slowest of three cancels", CANCEL_SECONDS),
}


def report(folder: Path, rounds: int, images: int = 128) -> None:
    work = prepared(folder, "resnet50", images)
    (ours,) = medians([[WINDOW, "--run", work.file("pt2"), work.data]], rounds)
    print("\n| ResNet-50 in the window | Measured | Limit |\n|---|---|---|")
    for name, (title, limit) in ROWS.items():
        print(f"| {title} | {1000 * ours[name]:.0f} ms | {1000 * limit:.0f} ms |")
    print(f"| From Evaluate to the painted matrix | {1000 * ours['run']:.0f} ms | |")
    print(f"| From pruning `fc` to the live matrix | {1000 * ours['rerun']:.0f} ms | |", flush=True)
    if missed := [title for name, (title, limit) in ROWS.items() if ours[name] > limit]:
        raise SystemExit(f"over the limit: {'; '.join(missed)}")
