"""The window on very large models, against the Python that would do the same job."""

import json
import math
import statistics
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
WINDOW = HERE.parents[1] / "build/bin/window-bench"
FILTERS = ["**.up", "layers.3*.experts.1?", "gate", "param:**.down.weight", "!layers.0", "nothing"]

Shapes = dict[str, list[int]]


def write_sparse(path: Path, shapes: Shapes) -> None:
    """A safetensors file of bfloat16 zeros, which take no room on the disk."""
    header, size = {}, 0
    for name, shape in shapes.items():
        end = size + 2 * math.prod(shape)
        header[name] = {"dtype": "BF16", "shape": shape, "data_offsets": [size, end]}
        size = end
    text = json.dumps(header).encode()
    with path.open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        file.truncate(file.tell() + size)


def write_sharded(folder: Path) -> None:
    """The tensors of a language model of 7 billion parameters: 14.5 GB in four shards."""
    layer = {f"attention.{name}": [4096, 4096] for name in "qo"}
    layer |= {f"attention.{name}": [1024, 4096] for name in "kv"}
    layer |= {f"mlp.{name}": [14336, 4096] for name in ("gate", "up", "down")}
    layer |= {"norm1": [4096], "norm2": [4096]}
    folder.mkdir()
    places: dict[str, str] = {}
    for shard in range(4):
        numbers = range(8 * shard, 8 * shard + 8)
        shapes = {f"layers.{i}.{name}.weight": layer[name] for i in numbers for name in layer}
        if shard == 0:
            shapes |= {f"{name}.weight": [32000, 4096] for name in ("embed", "head")}
        write_sparse(folder / f"model-{shard}.safetensors", shapes)
        places |= dict.fromkeys(shapes, f"model-{shard}.safetensors")
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))


def write_experts(path: Path) -> None:
    """A mixture of experts with 100,000 nodes."""
    experts = [f"layers.{i}.experts.{j}" for i in range(100) for j in range(250)]
    write_sparse(path, {f"{e}.{n}.weight": [8, 8] for e in experts for n in ("gate", "up", "down")})


def medians(commands: list[list[str | Path]], rounds: int) -> list[dict[str, float]]:
    """Runs the commands in turn. Each prints a JSON object of figures."""
    runs = [[json.loads(subprocess.check_output(c)) for c in commands] for _ in range(rounds)]
    return [
        {key: statistics.median(figures[key] for figures in side) for key in side[0]}
        for side in zip(*runs, strict=True)
    ]


def report(folder: Path, rounds: int) -> None:
    sharded, experts = folder / "sharded", folder / "experts.safetensors"
    write_sharded(sharded)
    write_experts(experts)
    python: list[str | Path] = [sys.executable, HERE / "usual_script.py"]

    def row(title: str, mine: float, theirs: float, unit: str) -> None:
        print(f"| {title} | {mine:.0f} {unit} | {theirs:.0f} {unit} | {mine / theirs:.2f} |")

    print("\n| In the window | Moduscope | Python | Share of Python's |\n|---|---|---|---|")
    ours, peer = medians([[WINDOW, sharded], [*python, "shards", sharded]], rounds)
    row("14.5 GB in shards: time to the tree", 1000 * ours["open"], 1000 * peer["open"], "ms")
    row("14.5 GB in shards: memory added", ours["megabytes"], peer["megabytes"], "MB")
    ours, peer = medians([[WINDOW, experts, *FILTERS], [*python, "tree", experts]], rounds)
    for key, title in [("filter", "slowest filter"), ("freeze", "freezing all")]:
        row(f"{ours['nodes']:,.0f} nodes: {title}", 1000 * ours[key], 1000 * peer[key], "ms")
