"""`moduscope-cli check`, against the same question asked of the eager model."""

import json

import pytest
from nets import twins
from support import call, refused, save
from weights_support import saved


def offenders(path, *words):
    result = call("check", path, *words, "--json")
    found = json.loads(result.stdout)
    assert (result.returncode, found["ok"]) == ((1, False) if found["offenders"] else (0, True))
    return found["offenders"]


def test_offenders_are_the_modules_with_a_trainable_parameter(fmt):
    model, x = twins()
    model.blocks.requires_grad_(False)
    model.blocks[1].bn.bias.requires_grad_()
    path = save(model, fmt, x)
    expected = [
        name
        for name, m in model.named_modules()
        if any(p.requires_grad for p in m.parameters(False))
    ]
    assert offenders(path, "--all", "frozen") == expected
    assert offenders(path, "--select", "blocks", "--all", "!trainable") == ["blocks.1.bn"]
    assert offenders(path, "--freeze", "blocks", "--select", "blocks", "--all", "frozen") == []


@pytest.mark.parametrize(
    ("select", "predicate", "expected"),
    [
        ("blocks.0", "frozen", ["blocks.0.conv", "blocks.0.bn"]),
        ("drop", "frozen", []),
        (".", "dtype:float32", ["fc"]),
        (".", "dtype:float32,fc", []),
        ("blocks", "!type:BatchNorm2d", ["blocks.0.bn", "blocks.1.bn"]),
        ("param:**.bias !blocks", "trainable dtype:float32", ["fc.bias"]),
    ],
)
def test_predicates(select, predicate, expected):
    model, _ = twins()
    model.fc.half()
    assert offenders(saved(model), "--select", select, "--all", predicate) == expected


def test_text_and_bad_usage():
    path = saved(twins()[0])
    result = call("check", path, "--select", "fc", "--all", "frozen")
    assert (result.returncode, result.stdout) == (1, "fc\n'frozen' holds for 0 of 1.\n")
    assert "Did you mean 'fc'" in refused("check", path, "--select", "fcc", "--all", "frozen")
    assert "--all" in refused("check", path)
