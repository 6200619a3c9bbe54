"""Fail on an include that points up the layers, which are given from the bottom up."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = re.compile(r'^#include [<"](.+)[>"]', re.MULTILINE)
TORCH = re.compile(r"(ATen|c10|caffe2|torch)/")
QT = re.compile(r"Q[A-Za-z]|qcustomplot")
WINDOW = [
    "model/document/",
    *(f"widgets/{name}/" for name in ("common", "plots", "dialogs", "panels", "shell")),
    "app/",
]
PANEL = re.compile(r"widgets/panels/\w+/")


def faults(root: Path, engine: list[str]) -> Iterator[str]:
    layers = [f"model/{name}/" for name in engine] + WINDOW

    def level(path: str) -> int | None:
        return next((at for at, layer in enumerate(layers) if path.startswith(layer)), None)

    for folder in ("model", "widgets", "app"):
        for file in sorted((root / folder).rglob("*")):
            if file.suffix not in (".cpp", ".h"):
                continue
            path = file.relative_to(root).as_posix()
            own = level(path)
            if own is None:
                yield f"{path} is in no layer"
                continue
            for name in INCLUDE.findall(file.read_text()):
                if (level(name) or 0) > own:
                    yield f"{path} includes {name}, which is above it"
                own_panel = PANEL.match(path)
                if own_panel and PANEL.match(name) and not name.startswith(own_panel[0]):
                    yield f"{path} includes {name}, which is another panel's"
                if name == "model/document/workspace.h" and re.match("widgets/(?!shell/)", path):
                    yield f"{path} takes the whole workspace instead of the parts that it needs"
                if (QT if own < len(engine) else TORCH).match(name):
                    yield f"{path} includes {name}; Torch is for the engine, and Qt for the rest"


if __name__ == "__main__":
    sys.exit("\n".join(faults(ROOT, sys.argv[1:])) or None)
