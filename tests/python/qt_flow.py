"""Files and expected values for the suites of the Dataflow and Layers tabs."""

import copy

import numpy as np
import torch
from nets import Forward
from support import save
from torch import nn
from torch.nn import functional as F


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(6, 6)

    def forward(self, x):
        return x + F.relu(self.fc(x))


class Gate(nn.Module):
    def forward(self, x, gate):
        return x * gate


class Routes(nn.Module):
    """A container, a module called twice, one with two inputs, an identity and a reshape."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Linear(4, 6)
        self.steps = nn.ModuleList([nn.Linear(6, 6), nn.Linear(6, 6)])
        self.cell = Residual()
        self.side = nn.Linear(4, 1)
        self.gate = Gate()
        self.skip = nn.Identity()
        self.head = nn.Linear(3, 5)

    def forward(self, x):
        y = self.stem(x)
        for step in self.steps:
            y = step(y)
        y = self.gate(self.cell(self.cell(y)), self.side(x))
        return self.head(self.skip(y).view(-1, 2, 3))


class Forked(nn.Module):
    def __init__(self):
        super().__init__()
        self.rare = nn.Linear(4, 4)
        self.usual = nn.Linear(4, 4)

    def forward(self, x):
        return self.rare(x) if x.size(0) > 100 else self.usual(x)


def densely(_model, x):
    features = [x]
    for _ in range(48):
        features.append(torch.stack(features).sum(0))
    return features[-1]


def generate_routes():
    model, x = Routes().eval(), torch.randn(2, 4)
    for fmt in ("pt2", "scripted", "traced"):
        save(model, fmt, x, name=f"routes_{fmt}")
    np.save("routes.npy", x.numpy())
    save(nn.Sequential(*(nn.Tanh() for _ in range(400))), "traced", x, name="long")
    save(Forward(densely), "traced", x, name="dense")
    save(Forked(), "scripted", name="routes_forked")
    rooted = lambda m, x: m.last(torch.sqrt(m.first(x) - 100))  # noqa: E731
    save(Forward(rooted, first=nn.Linear(4, 4), last=nn.Linear(4, 4)), "pt2", x, name="rooted")

    shapes = {"input": x.shape}
    for name in ("stem", "side"):
        module = model.get_submodule(name)
        module.register_forward_hook(lambda _m, _i, y, name=name: shapes.update({name: y.shape}))
    model.head.register_forward_hook(lambda _, i, y: shapes.update(view=i[0].shape, head=y.shape))
    model(x)
    return [str(list(shapes[name])) for name in ("input", "stem", "side", "view", "head")]


def innermost_outputs(model, x):
    """What each leaf and functional call of Twins gives, with nothing done in place."""
    outputs = [model.stem(x)]
    for block in model.blocks:
        given = outputs[-1]
        outputs.append(block.conv(given))
        outputs.append(block.bn(outputs[-1]))
        outputs.append(F.relu(outputs[-1]))
        outputs.append(outputs[-1] - given)
        outputs.append(F.relu(outputs[-1]))
    outputs.append(outputs[-1].mean((2, 3)))
    outputs.append(model.drop(outputs[-1]))
    return [*outputs, model.fc(outputs[-1])]


def first_reduced(stem, x):
    """The first node that autocast changes. On a CPU it leaves a traced convolution alone."""
    with torch.autocast("cpu", torch.bfloat16), torch.jit.optimized_execution(False):
        return "stem" if stem(x).dtype == torch.bfloat16 else "fc"


def generate_flow(model, x):
    """`model` is Twins."""
    outputs = innermost_outputs(model, x)
    scores = outputs[-1]

    def norms(objective, tensors):
        gradients = torch.autograd.grad(objective, tensors, retain_graph=True)
        return [gradient.norm().item() for gradient in gradients]

    edited = copy.deepcopy(model)
    edited.blocks[1].conv.weight.data *= 3
    pairs = zip(innermost_outputs(edited, x), outputs, strict=True)
    loss = F.cross_entropy(scores, torch.full((len(x),), 3), reduction="sum")
    return {
        "routeShapes": generate_routes(),
        "firstReduced": [first_reduced(m, x) for m in (model.stem, torch.jit.trace(model.stem, x))],
        "layerMeans": [y.mean().item() for y in outputs],
        "layerSpreads": [y.std().item() for y in outputs],
        "layerZeros": [100 * (y == 0).double().mean().item() for y in outputs],
        "layerDrift": [((a - b).abs().max() / b.abs().max()).item() for a, b in pairs],
        "layerGradients": norms(scores.max(1).values.sum(), outputs),
        "parameterGradients": norms(loss, list(model.parameters())),
    }
