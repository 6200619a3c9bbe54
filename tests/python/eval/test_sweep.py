"""`sweep` against a loop in Python that edits one module at a time."""

import copy

import pytest
import torch
from nets import twins
from scipy.stats import binomtest
from support import call, cli, recipe, refused, save, tensor_file
from torch import nn
from torch.nn.utils import prune

LAYERS = ["stem", "blocks.0.conv", "blocks.1.conv", "fc"]


def pruned(model, path, amount=0.6):
    prune.l1_unstructured(model.get_submodule(path), "weight", amount)


def quantized(model, path):
    weight = model.get_submodule(path).weight
    step = weight.abs().amax(tuple(range(1, weight.dim())), keepdim=True)
    weight.copy_((weight / step).round() * step)


def bypassed(model, path):
    model.set_submodule(path, nn.Identity())


class Case:
    """A model that is right on two thirds of its data, so a step can both fix and break."""

    def __init__(self, fmt):
        self.model, example = twins()
        self.inputs = 9 * torch.randn(120, 3, 8, 8) * torch.randn(120, 3, 1, 1)
        self.labels = self.model(self.inputs).argmax(1)
        self.labels[::3] = torch.randint(5, (40,))
        data = tensor_file(x=self.inputs, labels=self.labels)
        self.command = ("sweep", save(self.model, fmt, example), "--data", data)

    @torch.no_grad()
    def hits(self, edit=None, path=None):
        model = copy.deepcopy(self.model)
        if edit:
            edit(model, path)
        return model(self.inputs).argmax(1) == self.labels

    def confirm(self, result, edit, paths):
        before = self.hits()
        assert result["accuracy"] == pytest.approx(before.double().mean().item())
        measured = [module for module in result["modules"] if "refused" not in module]
        assert [module["path"] for module in measured] == paths
        assert any(module["broken"] for module in measured)
        for module in measured:
            after = self.hits(edit, module["path"])
            fixed, broken = int((after & ~before).sum()), int((before & ~after).sum())
            assert (module["fixed"], module["broken"]) == (fixed, broken)
            assert module["accuracy"] == pytest.approx(after.double().mean().item())
            assert module["accuracy_lost"] == pytest.approx((broken - fixed) / 120)
            chance = binomtest(fixed, fixed + broken).pvalue if fixed + broken else 1
            assert module["p_value"] == pytest.approx(chance)


def test_each_module_loses_what_it_does_in_python():
    case = Case("pt2")
    result = cli(*case.command, "--op", "prune", "--set", "amount=0.6")
    case.confirm(result, pruned, LAYERS)
    assert (result["options"], result["partial"]) == ({"amount": 0.6}, False)
    assert result["modules"][-1]["reused"]

    result = cli(*case.command, "--op", "bypass", "--select", "stem,blocks.*")
    case.confirm(result, bypassed, ["blocks.0", "blocks.1"])
    assert "cannot be skipped" in result["modules"][0]["refused"]


def test_it_goes_on_top_of_the_edits():
    case = Case("scripted")
    with torch.no_grad():
        case.model.stem.weight *= 0.5
    edit = recipe({"op": "scale", "select": "stem", "factor": 0.5})
    result = cli(*case.command, *edit, "--op", "quantize", "--set", "bits=2", "--exact")
    case.confirm(result, quantized, LAYERS)
    assert not any(module["reused"] for module in result["modules"])

    text = call(*case.command, "--op", "cast", "--set", "precision=16", "--select", "fc").stdout
    assert text.splitlines()[1].endswith("  fc")
    assert "cast on 1 module in turn (precision 16)" in text


def test_mistakes_are_named():
    command = Case("traced").command
    for options, cause in {
        "--op prune": "'amount' is missing",
        "--op prune --set amount=half": "'amount' must be a number",
        "--op prune --set amount=2": "from 0 to 1",
        "--op bypass --select param:fc.weight": "names tensors",
    }.items():
        assert cause in refused(*command, *options.split())
