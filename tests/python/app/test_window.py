"""The arguments of the window, judged by the picture that --screenshot saves."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from install_support import DEMO_DATA, DEMO_MODEL, needs_window, output_of
from PIL import Image
from support import CLI, ROOT

pytestmark = needs_window
MODEL = ROOT / "tests/released/version1/model.pt2"


def start(*arguments):
    command = [CLI.with_name("moduscope"), MODEL, "--screenshot", "window.png", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


def picture(*arguments):
    result = start(*arguments)
    assert result.returncode == 0, result.stderr
    return np.asarray(Image.open("window.png").convert("L"), dtype=int)


def test_layout_theme_and_size():
    explore = picture("--theme", "light", "--layout", "explore", "--size", "1200x700")
    freeze = picture("--theme", "light", "--layout", "freeze", "--size", "1200x700")
    dark = picture("--theme", "dark", "--layout", "evaluate", "--size", "1366x768")
    assert explore.shape == freeze.shape == (700, 1200)
    assert dark.shape == (768, 1366)
    assert np.median(dark) < 70
    assert np.median(explore) > 200
    assert (abs(explore - freeze) > 20).mean() > 0.1


@pytest.mark.parametrize(
    ("option", "value"),
    [("--layout", "review"), ("--theme", "blue"), ("--size", "1366"), ("--size", "0x768")],
)
def test_a_value_that_means_nothing_is_refused(option, value):
    result = start(option, value)
    assert result.returncode == 2
    assert option in result.stderr
    assert f"'{value}'" in result.stderr


def test_temporary_files_are_taken_over_and_others_left():
    Path("shown").mkdir()
    shutil.copy(DEMO_MODEL, "shown/Net.pt2")
    shutil.copy(DEMO_DATA, "mine.npz")
    words = ["--temporary", "shown/Net.pt2", "--data", "mine.npz", "--screenshot", "window.png"]
    output_of(CLI.with_name("moduscope"), *words)
    assert sorted(path.name for path in Path().iterdir()) == ["mine.npz", "window.png"]
