"""The commands of the wheel, which start its native programs with the LibTorch beside them."""

import importlib.util
import os
import sys
from pathlib import Path


def start(name: str) -> None:
    if (torch := importlib.util.find_spec("torch")) and torch.origin:
        os.environ["TORCH_ROOT"] = str(Path(torch.origin).parent)
    program = Path(__file__).with_name("native") / "bin" / name
    os.execv(program, [name, *sys.argv[1:]])


def window() -> None:
    start("moduscope")


def command_line() -> None:
    start("moduscope-cli")
