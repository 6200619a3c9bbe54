"""`moduscope-cli import`, from end to end. test_importer.py has the details of the Python half."""

import contextlib
import json
import os
import runpy
import select
import signal
import subprocess
import sys
import time
import venv
from pathlib import Path

import moduscope
import numpy as np
import pytest
import torch
from nets import twins
from PIL import Image
from support import CLI, assert_close, capture, cli, recipe, refused, save_exported
from torch import nn
from torchvision import transforms
from weights_support import assert_same, saved, values_of

NET = """
from torch import nn

class Net(nn.Module):
    def __init__(self, classes):
        super().__init__()
        print("building")
        self.layers = nn.ModuleList([nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.Identity()])
        self.fc = nn.Linear(4, classes)

    def forward(self, image):
        for layer in self.layers:
            image = layer(image)
        return self.fc(image.mean((2, 3)))
"""


class Payload:
    def __reduce__(self):
        return os.system, ("touch ran",)


def test_local_class_with_a_prefixed_training_checkpoint():
    Path("my net.py").write_text(NET)
    model = runpy.run_path("my net.py")["Net"](7).eval()
    state = {**nn.DataParallel(model).state_dict(), "module.loss.weight": torch.ones(7)}
    weights = saved({"epoch": 3, "state_dict": state, "callback": Payload()})
    options = [
        "--weights",
        weights,
        "--arg",
        "classes=7",
        "--skip",
        "lo*",
        "--input-shape",
        "1,3,8,8",
    ]
    result = cli("import", "my net.py:Net", *options, "--python", sys.executable, "-o", "net.pt2")
    assert (result["runnable"], result["relative_error"]) == (True, 0)
    assert any("'module.'" in note for note in result["notes"])
    assert sorted(path.name for path in Path().iterdir()) == ["my net.py", "net.pt2", "weights.pth"]

    x = torch.randn(5, 3, 8, 8)
    assert_close(capture("net.pt2", x)["output"], model(x))
    listed = [m for m in cli("inspect", "net.pt2", "--details")["modules"] if m["kind"] == "module"]
    assert [(m["path"], m["type"], m["hyperparameters"]) for m in listed] == [
        (name, type(module).__name__, module.extra_repr()) for name, module in model.named_modules()
    ]
    assert listed[4]["source"].endswith("my net.py:13  image = layer(image)")


def test_failures_name_the_cause_and_keep_the_old_file():
    Path("net.pt2").write_text("old")
    Path("needy.py").write_text("import a_package_nobody_has")
    Path("dying.py").write_text("import os; os.kill(os.getpid(), 9)")
    venv.create("bare")
    cases = {
        "pip install a_package_nobody_has": ["needy.py:Net"],
        "has no package 'torch'": ["timm:resnet18", "--python", "bare/bin/python"],
        "cannot run the Python interpreter nowhere": ["timm:resnet18", "--python", "nowhere"],
        "ended without a result (signal 9)": ["dying.py:Net"],
        "names no model": ["resnet18"],
        "gone.pth: no such file": ["timm:resnet18", "--weights", "gone.pth"],
    }
    for cause, words in cases.items():
        assert cause in refused("import", *words, "-o", "net.pt2")
    assert "must end in .pt2" in refused("import", "timm:resnet18", "-o", "net.pt")
    assert Path("net.pt2").read_text() == "old"
    assert not list(Path().glob(".moduscope*"))


def test_interrupting_ends_python_and_leaves_nothing():
    Path("slow.py").write_text(
        "import os, time\nos.symlink(str(os.getpid()), 'pid')\ntime.sleep(600)"
    )
    Path("tmp").mkdir()
    command = [CLI, "import", "slow.py:Net", "-o", "net.pt2"]
    with subprocess.Popen(
        command, env={**os.environ, "TMPDIR": "tmp"}, stderr=subprocess.DEVNULL
    ) as process:
        while not Path("pid").is_symlink() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    # Killed with the server that forked it, it stays a zombie until init gets to it.
    with contextlib.suppress(ProcessLookupError):
        assert select.select([os.pidfd_open(int(str(Path("pid").readlink())))], [], [], 60)[0]
    assert sorted(path.name for path in Path().iterdir()) == ["pid", "slow.py", "tmp"]
    assert not list(Path("tmp").glob("moduscope*"))


@pytest.mark.parametrize("interpolation", ["bicubic", "lanczos", "nearest"])
@pytest.mark.parametrize("resize", [20, [18, 50]], ids=["side", "exact"])
def test_stored_preprocessing_equals_torchvision(interpolation, resize):
    steps = {
        "resize": resize,
        "crop": [16, 18],
        "interpolation": interpolation,
        "mean": [0.5] * 3,
        "std": [0.2, 0.3, 0.4],
    }
    program = torch.export.export(nn.Identity(), (torch.randn(1, 3, 16, 18),))
    path = save_exported(
        program, extra_files={"moduscope.json": json.dumps({"preprocessing": steps})}
    )
    image = Image.fromarray(
        np.random.default_rng(0).integers(256, size=(61, 43, 3), dtype=np.uint8)
    )
    image.save("in.png")
    sized = transforms.Resize(resize, transforms.InterpolationMode(interpolation))(image)
    expected = transforms.Normalize(steps["mean"], steps["std"])(
        transforms.ToTensor()(transforms.CenterCrop((16, 18))(sized))
    )
    cli("capture", path, "--input", "in.png", "-o", "o.safetensors")
    assert_same(values_of("o.safetensors"), {"output": expected[None]})


def test_a_saved_live_model_evaluates_without_settings():
    model, x = twins()
    names = ["e", "d", "c", "b", "a"]
    moduscope.save(model, x, "live.pt2", class_names=names, preprocessing={"resize": 8, "crop": 8})
    for name in "ad":
        Path("photos", name).mkdir(parents=True)
        Image.new("RGB", (20, 30), "teal").save(f"photos/{name}/0.png")
    result = cli("eval", "live.pt2", "--data", "photos")
    predicted = model(transforms.ToTensor()(Image.new("RGB", (8, 8), "teal"))[None]).argmax().item()
    assert result["labels"] == sorted({1, 4, predicted})
    assert result["names"] == [names[label] for label in result["labels"]]
    assert "resize to 8, centre crop 8" in " ".join(result["notes"])


def test_checkpoint_names_let_the_original_file_load():
    model, donor = nn.Sequential(nn.Linear(2, 2)), nn.Linear(2, 2)
    names = {"checkpoint_names": {"0.weight": "dense.kernel", "0.bias": "dense.offset"}}
    program = torch.export.export(model, (torch.randn(1, 2),))
    path = save_exported(program, extra_files={"moduscope.json": json.dumps(names)})
    file = saved({"dense.kernel": donor.weight.data, "dense.offset": donor.bias.data})
    values = values_of(path, *recipe({"op": "load_weights", "path": str(file)}))
    assert_same(values, nn.Sequential(donor).state_dict())
