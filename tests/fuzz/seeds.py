"""Write the fuzzers' first inputs, a folder for each target: seeds.py FOLDER."""

import io
import json
import pickle
import sys
import warnings
import zipfile
from collections import OrderedDict
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save as safetensors_bytes
from torch import nn

HERE = Path(__file__).resolve().parent
Seeds = Iterator[bytes | str]


class Small(nn.Module):
    """The model.pt2 that selectors, steps and data are tried on."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(1, 2, 1), nn.BatchNorm2d(2), nn.ReLU())
        self.mix = nn.Linear(8, 8)
        self.fc = nn.Linear(8, 3)

    def forward(self, x: torch.Tensor) -> object:
        x = self.stem(x).flatten(1)
        return self.fc(x + self.mix(x).tanh())


class Lambda(nn.Module):
    def __init__(self, function: Callable[[Any, torch.Tensor], Any]) -> None:
        super().__init__()
        self.function = function
        self.fc = nn.Linear(2, 2)

    def forward(self, x: torch.Tensor) -> object:
        return self.function(self, x)


def written(write: Callable[..., Any], *values: object, **options: object) -> bytes:
    stream = io.BytesIO()
    write(*values, stream, **options)
    return stream.getvalue()


def without_traces(value: dict[str, Any]) -> dict[str, Any]:
    """They are long, and name this machine's folders."""
    return {k: v for k, v in value.items() if k not in ("stack_trace", "from_node", "torch_fn")}


def entries(archive: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        found = {name: opened.read(name) for name in opened.namelist()}
    for name, content in found.items():
        if name.endswith("/model.json"):
            graph = json.loads(content, object_hook=without_traces)
            found[name] = json.dumps(graph, separators=(",", ":")).encode()
    return {name: content for name, content in found.items() if ".data/" not in name}


def bundle(archive: bytes, without: str = "\0") -> bytes:
    """See bundle.h."""
    kept = {name: content for name, content in entries(archive).items() if without not in name}
    return b"\n".join(b"@@%s\n%s" % (name.encode(), content) for name, content in kept.items())


def exported(model: nn.Module, x: torch.Tensor, dynamic: bool = False) -> bytes:
    shapes = [{0: torch.export.Dim.DYNAMIC}] if dynamic else None
    program = torch.export.export(model.eval(), (x,), dynamic_shapes=shapes)
    notes = {"class_names": ["a", "b", "c"], "preprocessing": {"resize": 2, "mean": [0.5]}}
    return written(torch.export.save, program, extra_files={"moduscope.json": json.dumps(notes)})


def graphs() -> Seeds:
    def without_gradients(m: Lambda, x: torch.Tensor) -> object:
        with torch.no_grad(), torch.autocast("cpu"):
            return m.fc(x)

    def loop(_: Lambda, x: torch.Tensor) -> object:
        start = (torch.tensor(0), x)
        return torch.while_loop(lambda i, y: i < 2, lambda i, y: (i + 1, y * 2), start)

    yield bundle(exported(Small(), torch.ones(2, 1, 2, 2)), "sample_inputs")
    functions: list[Callable[[Any, torch.Tensor], Any]] = [
        lambda m, x: {"a": m.fc(x), "b": x.to(torch.float64).split(1, 1)},
        lambda m, x: torch.cat([x, x]).view(x.size(0) * 4 // 2, -1)[: x.size(0) - 1],
        lambda m, x: torch.cond(x.sum() > 0, torch.sin, m.fc, (x,)),
        without_gradients,
        loop,
    ]
    for index, function in enumerate(functions):
        archive = exported(Lambda(function), torch.ones(3, 2), dynamic=index == 1)
        yield bundle(archive, "sample_inputs" if index else "\0")


def pickles() -> Seeds:
    matrix = torch.eye(2)
    scales, zeros = torch.ones(2), torch.zeros(2, dtype=torch.long)
    values = [
        nn.BatchNorm1d(2).state_dict(),
        nn.Sequential(nn.Linear(1, 2), nn.ReLU()),
        {"epoch": 2**70, "model": OrderedDict(w=matrix, t=matrix.t()), "tags": {1.5, b"x", None}},
        {"coo": matrix.to_sparse(), "csr": matrix.to_sparse_csr()},
        {"q": torch.quantize_per_tensor(matrix, 0.1, 0, torch.qint8)},
        {"q": torch.quantize_per_channel(matrix, scales, zeros, 0, torch.quint8)},
        [matrix.to(torch.float8_e4m3fn), matrix.to(torch.cfloat).conj(), matrix.to("meta")],
        {"a": np.eye(2, dtype=">f4"), "f": np.ones((2, 3), "c8", order="F"), "s": np.float32(1)},
        (torch.ones(2, 4), [0, 1]),
    ]
    for value in values:
        yield bundle(written(torch.save, value))
        yield written(torch.save, value, _use_new_zipfile_serialization=False)
    yield written(torch.save, values[0])
    for protocol in range(6):
        yield pickle.dumps([values[2], values[7]], protocol)
    yield bundle((HERE.parent / "python/old_exports/torch-2.7.pt2").read_bytes())


def safetensors() -> Seeds:
    tensors = {"a.weight": torch.ones(2, 2), "a.running_mean": torch.ones(2), "b": torch.ones(0)}
    notes = {
        "frozen": ["a.weight"],
        "buffers": ["b"],
        "order": list(tensors),
        "tied": [["a.weight", "b"]],
        "lora_alpha": {"a": 2},
        "class_names": ["x"],
    }
    yield safetensors_bytes(tensors, {"format": "pt", "moduscope": json.dumps(notes)})
    sizes = {"F4": 2, "F6_E2M3": 3, "BOOL": 4, "F8_E8M0": 4, "BF16": 8, "C64": 32, "U64": 32}
    for dtype, size in sizes.items():
        header = json.dumps({"t": {"dtype": dtype, "shape": [1, 4], "data_offsets": [0, size]}})
        yield len(header).to_bytes(8, "little") + header.encode() + bytes(range(size))


def arrays() -> Seeds:
    x = np.ones((2, 1, 2, 2), "f4")
    for array in (x, x.astype(">i2"), np.asfortranarray(x), np.array(["a"]), np.array(1j)):
        yield written(lambda value, stream: np.save(stream, value), array)
    for labels in (np.arange(2), np.eye(2, 3), np.zeros((2, 2, 2), "u1")):
        yield bundle(written(lambda y, stream: np.savez(stream, x=x, labels=y), labels))
    yield written(lambda stream: np.savez_compressed(stream, x=x, labels=np.arange(2)))


def tables() -> Seeds:
    yield "a,b,c,d,label\n1,2,3,4,0\n1.5,-2,3e1,4,2\n"
    yield 'sep=;\r\nTitle\r\nid;a;b;c;d;class\r\n1;"1,5";2;3;4;b\r\n2;1;2;3;4;"a ""x"""\r\n'
    yield "0\t1\t2\t3\t1\n4\t5\t6\t7\t0\n"
    yield "\ufeffindex,true,predicted,confidence\n0,cat,dog,0.5\n1,dog,dog,1\n"
    yield "y_true|y_pred\n0|1\n2|2\n-100|1\n".encode("utf-16")
    yield '{"a": 1, "b": 2, "c": 3, "d": 4, "label": "a"}\n{"a": 0, "label": 1}\n'
    yield "-DOCSTART- O\n\nEU B-ORG\nrejects O\n\nPeter B-PER\n"


def selectors() -> Seeds:
    yield from ["stem.0", "s*.?,**.fc", "type:Conv2d !mix", "op:tanh", "param:**.bias", "."]
    yield from ["frozen,trainable dtype:float32", r"a\,b", "wrap_fn_*", "fc.weight"]


def formulas() -> Seeds:
    yield "w * (abs(w) > 0.01)"
    yield "where(isnan(w) | ~isfinite(w), mean(w), clamp(w, -1e-1, quantile(w, .9)))"
    yield "round(w / std(w)) % 2 ** -pi + max(w) - min(w, norm(w)) * (w <= 0 & w != sum(w))"


def recipes() -> Seeds:
    steps: list[dict[str, Any]] = [
        {"op": "freeze", "select": "!fc", "statistics": False, "leaf_only": True},
        {"op": "unfreeze", "enabled": False},
        {"op": "mode", "training": True},
        {"op": "cast", "precision": 16, "megatron_amp_O2": True},
        {"op": "scale", "factor": 0.5, "tensor": "bias"},
        {"op": "expression", "formula": "w + 1"},
        {"op": "reinit", "seed": 1},
        {"op": "prune", "amount": 0.5},
        {"op": "quantize", "bits": 4},
        {"op": "remove_bias", "select": "mix"},
        {"op": "bypass", "select": "mix"},
        {"op": "fold_batchnorm"},
        {"op": "activation", "name": "swiglu", "onnx_safe": True},
        {"op": "head", "select": "fc", "classes": 2},
        {"op": "lora", "select": "mix", "rank": 1, "alpha": 2},
        {"op": "merge_lora"},
        {"op": "load_weights", "path": "w.pth", "rename": {"a": "b"}, "skip": ["fc"]},
    ]
    for pair in pairwise(steps):
        yield json.dumps({"version": 1, "steps": pair})


def projects() -> Seeds:
    settings = {"optimiser": "AdamW", "batch_size": 8, "held_out": 0.25}
    step = {"version": 1, "steps": [{"op": "prune", "amount": 0.5}]}
    studies = {
        "settings": settings,
        "sweep": {"step": step, "paths": ["fc"], "points": [{"lost": 0.1, "p": 1}]},
        "trials": [{"run": 4, "settings": settings, "losses": [1], "keep": step | {"steps": []}}],
    }
    for path in sorted(HERE.parent.glob("released/*/project.moduscope")):
        yield bundle(path.read_bytes())
        yield bundle(path.read_bytes()) + b"\n@@studies.json\n" + json.dumps(studies).encode()


def write_model() -> None:
    """It is committed, so that the regression inputs are replayed without Python."""
    with zipfile.ZipFile(HERE / "model.pt2", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries(exported(Small(), torch.ones(2, 1, 2, 2))).items():
            archive.writestr(name, content)


def main() -> None:
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    if not (HERE / "model.pt2").exists():
        write_model()
    targets = {
        "csv": tables,
        "formula": formulas,
        "numpy": arrays,
        "pickle": pickles,
        "project": projects,
        "pt2": graphs,
        "recipe": recipes,
        "safetensors": safetensors,
        "selector": selectors,
    }
    for target, seeds in targets.items():
        folder = Path(sys.argv[1]) / target
        folder.mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(seeds()):
            (folder / f"seed-{index}").write_bytes(seed.encode() if isinstance(seed, str) else seed)


if __name__ == "__main__":
    main()
