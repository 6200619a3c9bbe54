"""Project files on the command line, what version 1 has stored, and writes that are killed."""

import json
import os
import shutil
import struct
import subprocess
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from install_support import needs_window
from safetensors.torch import load, load_file, save_file
from sklearn.metrics import accuracy_score
from support import CLI, ROOT, cli, recipe, refused
from weights_support import assert_same, values_of

RELEASED = ROOT / "tests/released/version1"
PREDICTION = np.dtype(
    [(name, "<i8") for name in ("sample", "true", "predicted")]
    + [("confidence", "<f4")]
    + [(name, "<i4") for name in ("first", "last", "count")]
)


@pytest.fixture
def entries():
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    with zipfile.ZipFile("project.moduscope") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def written(entries, change=lambda index: None):
    index = json.loads(entries["project.json"])
    change(index)
    with zipfile.ZipFile("changed.moduscope", "w") as archive:
        for name, content in (entries | {"project.json": json.dumps(index)}).items():
            archive.writestr(name, content)
    return "changed.moduscope"


def split_run(content):
    (length,) = struct.unpack_from("<Q", content)
    return json.loads(content[8 : 8 + length]), content[8 + length :]


def edited_in_python(entries):
    model = torch.export.load("model.pt2").module()
    tuned = load(next(content for name, content in entries.items() if name.startswith("files/")))
    assert not model.load_state_dict(tuned, strict=False).unexpected_keys
    return model


@pytest.mark.parametrize(
    "arguments", [["project.moduscope"], ["model.pt2", "--recipe", "recipe.json"]]
)
def test_version_one_gives_the_model_that_it_did(entries, arguments):
    assert cli("export", *arguments, "-o", "out.safetensors")["warnings"] == []
    exported = load_file("out.safetensors")
    for name, tensor in edited_in_python(entries).state_dict().items():
        assert torch.equal(exported[name], tensor), name
    tensors = cli("inspect", *arguments)["tensors"]
    frozen = [t["name"] for t in tensors if t["kind"] == "parameter" and not t["requires_grad"]]
    assert frozen == ["stem.weight", "stem.bias"]


def test_version_one_still_passes_over_unknown_names(entries):
    def misspell(index):
        index["recipe"]["steps"][0]["select"] = "stem,fcc"

    expected = cli("inspect", "project.moduscope")["tensors"]
    assert cli("inspect", written(entries, misspell))["tensors"] == expected
    later = written(entries, lambda index: misspell(index) or index.update(version=2))
    assert "fcc" in refused("inspect", later)


def test_a_run_has_the_documented_layout(entries):
    header, rest = split_run(entries["runs/4"])
    rows, classes = header["score_rows"], header["score_classes"]
    predictions = np.frombuffer(rest, PREDICTION, header["predictions"])
    scores = np.frombuffer(rest, "<f4", offset=predictions.nbytes + 4 * rows)
    data = np.load("data.npz")
    model = edited_in_python(entries)
    with torch.no_grad():
        expected = torch.cat([model(x) for x in torch.from_numpy(data["x"]).split(2)]).softmax(1)
    np.testing.assert_allclose(scores.reshape(rows, classes), expected, atol=1e-4)
    assert predictions["true"].tolist() == data["labels"].tolist()
    result = cli("eval", "project.moduscope", "--data", "data.npz")
    assert result["accuracy"] == accuracy_score(predictions["true"], predictions["predicted"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda p: p.update(version=3), "needs a newer Moduscope"),
        (lambda p: p.update(model=3), "must be an object"),
        (lambda p: p["model"].update(path=""), "names no model"),
        (lambda p: p["model"].update(path="./gone.pt2"), "gone.pt2"),
        (lambda p: p["model"].update(path="project:files/.."), "is no name for a file"),
        (lambda p: p["pins"][0].update(role="all"), "'role' must be one of"),
        (lambda p: p["data"].update(resize=-1), "'resize' must be a whole number"),
        (lambda p: p["recipe"]["steps"][0].update(op="melt"), "its recipe: step 1"),
        (lambda p: p["runs"][1].update(number=1), "that of no other run"),
        (lambda p: p["runs"][1].update(steps_before=9), "'steps_before'"),
    ],
)
def test_a_bad_index_is_refused(entries, change, cause):
    assert cause in refused("inspect", written(entries, change))


def test_the_runs_are_not_read(entries):
    expected = cli("inspect", "project.moduscope")["tensors"]
    entries["runs/2"] = b"damaged"
    assert cli("inspect", written(entries))["tensors"] == expected


def test_a_report_does_not_overwrite_the_recipe(entries):
    arguments = "eval", "model.pt2", "--data", "data.npz", "--recipe", "recipe.json"
    assert "overwritten" in refused(*arguments, "--report", "recipe.json")


def test_no_entry_leads_out_of_its_folder(entries, tmp_path):
    (tmp_path / "tmp").mkdir()
    name = "../../../../escaped.pt2"
    entries[name] = Path("model.pt2").read_bytes()
    project = written(entries, lambda p: p["model"].update(path=f"project:{name}"))
    environment = os.environ | {"TMPDIR": str(tmp_path / "tmp")}
    subprocess.run([CLI, "inspect", project], env=environment, check=True, capture_output=True)
    assert not [*tmp_path.rglob("escaped.pt2"), *tmp_path.parent.glob("escaped.pt2")]


def test_the_edited_model_in_its_place_is_not_edited_again(entries):
    expected = values_of("project.moduscope")
    cli("export", "model.pt2", "--recipe", "recipe.json", "-o", "edited.pt2")
    Path("edited.pt2").replace("model.pt2")
    assert_same(values_of("project.moduscope"), expected)


def test_another_model_in_its_place_is_a_warning(entries):
    cli("export", "model.pt2", *recipe({"op": "scale", "factor": 3}), "-o", "other.pt2")
    Path("other.pt2").replace("model.pt2")
    assert "model.pt2 is not what it was" in cli("inspect", "project.moduscope")["warnings"][0]


def test_a_killed_export_leaves_the_old_file_and_no_litter_for_long():
    save_file({"fc.weight": torch.zeros(6000, 6000)}, "large.safetensors")
    target = Path("out.safetensors")
    target.write_bytes(b"old")
    with subprocess.Popen([CLI, "export", "large.safetensors", "-o", target]) as export:
        while not any(file.stat().st_size for file in Path().glob(".moduscope-*")):
            assert export.poll() is None
        export.kill()
    assert target.read_bytes() == b"old"

    (litter,) = Path().glob(".moduscope-*")
    save_file({"fc.weight": torch.zeros(2)}, "small.safetensors")
    cli("export", "small.safetensors", "-o", target)
    assert litter.exists()  # its writer may be about to lock it
    os.utime(litter, (time.time() - 100,) * 2)
    cli("export", "small.safetensors", "-o", target)
    assert not litter.exists()


@needs_window
@pytest.mark.parametrize(
    ("studies", "cause"),
    [
        ({"settings": {"optimiser": "AdamW", "batch_size": 0}}, "'batch_size' must be above 0"),
        ({"probes": {"cuts": []}}, "its probes: 'cuts' must not be empty"),
        ({"trials": [{"losses": "many"}]}, "trial 1: 'losses'"),
    ],
)
def test_damaged_studies_are_refused(entries, studies, cause):
    usual = {"settings": {"optimiser": "AdamW", "batch_size": 8, "held_out": 0.25}}
    damaged = entries | {"studies.json": json.dumps(usual | studies)}
    # The command line has no use for them, and does not read them.
    command = [CLI.with_name("moduscope"), written(damaged), "--screenshot", "window.png"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == 2
    assert f"studies.json: {cause}" in result.stderr
