"""Models, data and Python's own training loop, for the tests of probes and trials."""

import copy

import torch
from nets import Block, unsettled
from safetensors.torch import load_file
from support import cli, relative_error, tensor_file
from torch import nn
from torch.nn import functional as F


class Stages(nn.Module):
    def __init__(self, classes=4):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU())
        self.early = Block()
        self.late = nn.Sequential(
            nn.Dropout(0.3), nn.Conv2d(4, 24, 3, bias=False), nn.BatchNorm2d(24), nn.ReLU(True)
        )
        self.fc = nn.Linear(24, classes)

    def forward(self, x):
        return self.fc(self.late(self.early(self.stem(x))).mean((2, 3)))


def stages(classes=4):
    return unsettled(Stages(classes))


def coloured(count=200, classes=4, size=8):
    """Noisy images whose class shows in their colour, and their labels."""
    labels = torch.arange(count) % classes
    colours = 0.4 * torch.randn(classes, 3, 1, 1)
    return colours[labels] + torch.randn(count, 3, size, size), labels


def data_file(x, labels):
    return tensor_file("data", x=x, labels=labels)


def trial(path, data, *options):
    """Its JSON, and the tuned tensors."""
    result = cli("trial", path, "--data", data, *options, "-o", "tuned.safetensors")
    return result, {name: value.clone() for name, value in load_file("tuned.safetensors").items()}


def trained_in_python(model, inputs, labels, result, make_optimiser, frozen=(), held=()):
    """The usual loop over the trial's batches, without dropout. Returns a model and its losses."""
    model = copy.deepcopy(model).train()
    for name in frozen:
        model.get_submodule(name).requires_grad_(False)
    for name, module in model.named_modules():
        if isinstance(module, nn.Dropout) or name in (*frozen, *held):
            module.eval()
    optimiser = make_optimiser([p for p in model.parameters() if p.requires_grad])
    losses = []
    for index in result["training"]["order"]:
        batch = result["training"]["batches"][index]
        scores = model(*(tensor[batch] for tensor in inputs))
        loss = F.cross_entropy(scores.reshape(-1, scores.shape[-1]), labels[batch].flatten())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return model.eval(), losses


def assert_trained_alike(tuned, expected, original, tolerance=1e-3):
    """Compares the updates, which is stricter than the weights. What Python left is the same."""
    before = original.state_dict()
    for name, value in expected.state_dict().items():
        if torch.equal(value, before[name]):
            assert torch.equal(tuned[name], value), name
        elif relative_error(value, before[name]) < 1e-4:  # such as a bias before BatchNorm
            assert relative_error(tuned[name], value) <= tolerance, name
        else:
            error = relative_error(tuned[name] - before[name], value - before[name])
            assert error <= tolerance * 10, name
            assert relative_error(tuned[name], value) <= tolerance, name
