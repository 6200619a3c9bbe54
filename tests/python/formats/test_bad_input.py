"""Status 2 and one line that names the file and the cause; existing files stay as they are."""

import json
import os
import random
import resource
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from nets import Forward, twins
from support import call, cli, refused, rewrite_zip, save, tensor_file
from torch import nn
from torch.export.pt2_archive._package import package_pt2


def write_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("notes.txt", "hello")


FOREIGN = {
    "no such file": lambda path: None,
    "empty": Path.touch,
    "folder": Path.mkdir,
    "not a regular file": os.mkfifo,
    "not a PyTorch model": lambda path: path.write_text("hello"),
    "Git LFS": lambda path: path.write_text("version https://git-lfs.github.com/spec/v1\n"),
    "HTML": lambda path: path.write_text("\n<!DOCTYPE html><title>404</title>"),
    "something else": write_zip,
    "not an index of shards": lambda path: path.write_text("{}"),
}


@pytest.mark.parametrize("cause", FOREIGN)
def test_foreign_files(cause):
    FOREIGN[cause](Path("odd.pt2"))
    message = refused("inspect", "odd.pt2")
    assert "odd.pt2" in message
    assert cause in message


@pytest.mark.parametrize("kept", [0.0001, 0.5, 0.999])
def test_truncated_model(fmt, kept):
    model, x = twins()
    path = save(model, fmt, x)
    path.write_bytes(path.read_bytes()[: max(2, int(path.stat().st_size * kept))])
    assert f"{path}: the archive is truncated" in refused("inspect", path)


def test_flipped_weight_is_noticed(fmt):
    model, x = twins()
    path = save(model, fmt, x)
    weights = model.stem.weight.detach().numpy().tobytes()
    path.write_bytes(path.read_bytes().replace(weights, weights[::-1]))
    assert "damaged" in refused("inspect", path)


def test_missing_entries_never_crash(fmt):
    model, x = nn.Sequential(nn.Linear(2, 2)), torch.randn(1, 2)
    path = save(model, fmt, x)
    statuses = set()
    for missing in zipfile.ZipFile(path).namelist():
        rewrite_zip(path, lambda n, content, gone=missing: None if n == gone else content, "cut")
        result = call("inspect", "cut")
        statuses.add(result.returncode)
        assert result.returncode == 0 or result.stderr.startswith("moduscope-cli: cut: "), missing
        assert len(result.stderr.splitlines()) <= 1
    assert statuses == {0, 2}


def places(value):
    """Every (container, key) in a JSON value."""
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.slow
def test_damaged_graphs_never_crash():
    model, x = twins()
    path, source = save(model, "pt2", x, dynamic=True), tensor_file(x=x)
    generator = random.Random(0)

    def damage(name, content):
        if not name.endswith(("/model.json", "weights_config.json")) or generator.random() < 0.3:
            return content
        document = json.loads(content)
        container, key = generator.choice(list(places(document)))
        container[key] = generator.choice([None, -1, 2**40, "x", [], {}, [[]], {"as_int": -7}])
        return json.dumps(document)

    statuses = []
    for _ in range(40):
        rewrite_zip(path, damage, "bad.pt2")
        statuses.append(
            call("capture", "bad.pt2", "--input", source, "-o", "o.safetensors").returncode
        )
    assert set(statuses) == {0, 2}


def suppress(_, boxes):
    return torch.ops.elsewhere.pick(boxes)


def test_unknown_operator_in_an_export_leaves_the_tree_usable():
    boxes = torch.rand(3, 4)
    path = save(Forward(suppress, fc=nn.Linear(2, 2)), "pt2", boxes)
    listed = cli("inspect", path)
    assert (listed["runnable"], listed["parameters"]["total"]) == (False, 6)
    assert "elsewhere::pick" in listed["warnings"][0]
    message = refused("capture", path, "--input", tensor_file(x=boxes), "-o", "o.safetensors")
    assert "model.pt2 cannot run: unknown operator elsewhere::pick" in message
    cli("export", path, "--freeze", "fc", "-o", "out.pt2")
    assert not any(p.requires_grad for p in torch.export.load("out.pt2").parameters())


class WritesOnLoad(nn.Module):
    @torch.jit.export
    def __getstate__(self):
        return torch.ones(1), self.training

    @torch.jit.export
    def __setstate__(self, state: tuple[torch.Tensor, bool]):
        torch.save(state[0], "written")
        self.training = state[1]

    def forward(self, x):
        return x


def test_code_that_writes_files_is_refused_before_loading():
    assert "reaches files" in refused("inspect", save(WritesOnLoad(), "scripted"))
    assert not Path("written").exists()


def test_native_package_is_refused():
    with zipfile.ZipFile("aoti.pt2", "w") as archive:
        archive.writestr("m/archive_format", "pt2")
        archive.writestr("m/data/aotinductor/model/model.so", "")
    assert "native code" in refused("inspect", "aoti.pt2")


def test_an_export_does_not_replace_an_archive_of_two_models():
    model, x = twins()
    program = torch.export.export(model, (x,))
    package_pt2("two.pt2", exported_programs={"model": program, "other": program})
    before = Path("two.pt2").read_bytes()
    assert "was opened from this file" in refused("export", "two.pt2", "-o", "two.pt2")
    assert Path("two.pt2").read_bytes() == before
    cli("export", "two.pt2", "-o", "one.pt2")


def test_data_of_the_wrong_shape(fmt):
    model, x = twins()
    np.savez("data.npz", x=np.zeros((4, 2, 8, 8), "float32"), labels=np.zeros(4, int))
    message = refused("eval", save(model, fmt, x), "--data", "data.npz")
    assert "data.npz" in message
    assert "2, 8, 8]" in message
    assert ("[?, 3, 8, 8]" if fmt == "pt2" else "failed in stem") in message


GOOD = np.zeros((4, 3, 8, 8), "float32")
BAD_DATA = {
    "'labels'": {"x": GOOD},
    "labels of shape [4, 4]": {"x": GOOD, "labels": np.eye(4)},
    "4 samples": {"x": GOOD, "labels": np.zeros(3)},
    "row 1 is 0.5": {"x": GOOD, "labels": [0, 0.5, 1, 1]},
    "row 2 is -1": {"x": GOOD, "labels": [0, 0, -1, 1]},
    "label 5, but the model has only 5": {"x": GOOD, "labels": [0, 0, 5, 1]},
    "no samples": {"x": GOOD[:0], "labels": []},
    "no tensor named 'x'": {"a": GOOD, "b": GOOD, "labels": [0] * 4},
}


@pytest.mark.parametrize("cause", BAD_DATA)
def test_bad_data(cause):
    np.savez("data.npz", **BAD_DATA[cause])
    Path("p.csv").write_text("earlier")
    path = save(twins()[0], "scripted")
    message = refused("eval", path, "--data", "data.npz", "--predictions", "p.csv")
    assert "data.npz" in message
    assert cause in message
    assert Path("p.csv").read_text() == "earlier"


def test_unusable_data_paths():
    path = save(twins()[0], "scripted")
    np.savez("cut.npz", x=GOOD, labels=[0] * 4)
    Path("cut.npz").write_bytes(Path("cut.npz").read_bytes()[:900])
    Path("flat").mkdir()
    Path("broken/a").mkdir(parents=True)
    Path("broken/a/1.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    causes = {
        "gone": "no such",
        "cut.npz": "truncated",
        "flat": "no class folders",
        "broken": "a/1.png",
    }
    for data, cause in causes.items():
        message = refused("eval", path, "--data", data)
        assert f"{data}: " in message
        assert cause in message


def test_model_without_class_scores():
    x = torch.randn(4, 3)
    path = save(nn.Sequential(nn.Linear(3, 6), nn.Unflatten(1, (2, 3))), "pt2", x)
    assert "[4, 2, 3]" in refused("eval", path, "--data", tensor_file(x=x, labels=torch.zeros(4)))


def test_unwritable_targets(fmt):
    model, x = twins()
    path = save(model, fmt, x)
    folder = Path("folder" + path.suffix)
    folder.mkdir()
    causes = {f"gone/m{path.suffix}": "does not exist", folder: "folder", "m.bin": path.suffix}
    for target, cause in {**causes, f"/proc/m{path.suffix}": "cannot write"}.items():
        message = refused("export", path, "-o", target)
        assert f"{target}: " in message
        assert cause in message


def test_failed_write_keeps_the_old_file(fmt, tmp_path):
    model, x = twins()
    path = save(model, fmt, x)
    old = path.with_stem("old")
    old.write_text("old")
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))  # noqa: E731
    message = refused("export", path, "--freeze", ".", "-o", old, preexec_fn=limit)
    assert f"{old}: cannot write there: file too large" in message
    assert old.read_text() == "old"
    assert {file.name for file in tmp_path.iterdir()} == {path.name, old.name}


def test_one_file_does_not_take_two_results():
    Path("p.csv").write_text("true,pred\n0,1\n")
    message = refused("report", "p.csv", "--predictions", "a.csv", "--report", "./a.csv")
    assert "two results" in message
    assert not Path("a.csv").exists()


def test_inputs_are_not_overwritten():
    model, x = twins()
    source = tensor_file(x=x)
    assert "overwritten" in refused(
        "capture", save(model, "scripted"), "--input", source, "-o", source
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["polish", "m"], "unknown command 'polish'"),
        (["inspect"], "MODEL"),
        (["inspect", "m", "--bogus"], "--bogus"),
        (["capture", "m", "-o", "o.safetensors"], "--input or --data"),
        (["eval", "m", "--data", "d", "--batch-size", "0"], "--batch-size"),
        (["eval", "m", "--data", "d", "--mean", "1,x"], "--mean"),
        (["eval", "m", "--data", "d", "--device", "tpu"], "unknown device"),
        (["eval", "m", "--data", "d", "--device", "cuda:99"], "'cuda:99' is not available"),
    ],
)
def test_bad_usage(arguments, cause):
    assert cause in refused(*arguments)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 1, "steps": [', "not valid JSON"),
        ('{"version": 2, "steps": []}', "newer Moduscope"),
        ('{"version": 1}', "a recipe looks like"),
        ("[" * 100_000, "nested"),
    ],
    ids=range(4),
)
def test_bad_recipes(text, cause):
    Path("r.json").write_text(text)
    message = refused("inspect", "m", "--recipe", "r.json")
    assert "r.json: " in message
    assert cause in message
