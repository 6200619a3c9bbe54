"""The check of includes, on trees that have one fault each."""

import runpy
from pathlib import Path

import pytest

faults = runpy.run_path(Path(__file__).parents[2] / "tools/layering.py")["faults"]


def faults_of(path, include):
    Path(path).parent.mkdir(parents=True)
    Path(path).write_text(f"#include {include}\n")
    return list(faults(Path(), ["base", "eval"]))


@pytest.mark.parametrize(
    ("path", "include", "cause"),
    [
        ("model/base/text.h", '"model/eval/tally.h"', "above it"),
        ("model/eval/tasks/task.cpp", '"model/document/jobs.h"', "above it"),
        ("widgets/plots/view.cpp", '"app/gui/main_window.h"', "above it"),
        ("model/eval/tally.cpp", "<QString>", "Qt for the rest"),
        ("model/document/jobs.h", "<ATen/core/Tensor.h>", "Torch is for the engine"),
        ("model/analysis/health.h", "<vector>", "no layer"),
    ],
)
def test_a_wrong_include_is_named(path, include, cause):
    (fault,) = faults_of(path, include)
    assert fault.startswith(path)
    assert cause in fault


def test_an_include_may_point_down():
    assert faults_of("model/eval/tally.cpp", '"model/base/text.h"') == []
