"""Files for the Qt suites of the Activations tab, and the tensors that PyTorch says it shows."""

import os
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from support import assert_close, save
from torch import nn
from torch.nn import functional as F


class Seer(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Conv2d(3, 6, 3, padding=1)
        self.twice = nn.Conv2d(6, 6, 3, stride=2, padding=1)
        self.pool = nn.AdaptiveAvgPool2d(1)
        self.fc = nn.Linear(6, 7)

    def forward(self, x):
        return self.fc(self.pool(self.twice(self.twice(self.first(x)).tanh())).flatten(1))


class Heads(nn.Module):
    def forward(self, x):
        heads = x.unflatten(2, (2, 4)).transpose(1, 2)
        return F.scaled_dot_product_attention(heads, heads, heads, is_causal=True)


class Reader(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(11, 8)
        self.attend = Heads()
        self.head = nn.Linear(8, 11)

    def forward(self, ids):
        return self.head(self.attend(self.embed(ids)).transpose(1, 2).flatten(2))


class Echo(nn.Module):
    def forward(self, x):
        return x * 1


def seen_by_seer(model, x, label):
    first = model.first(x)
    once = model.twice(first)
    between = once.tanh()
    again = model.twice(between)
    scores = model.fc(model.pool(again).flatten(1))

    def gradient(of):
        return torch.autograd.grad(of, first, retain_graph=True)[0]

    top = gradient(scores.max())
    cam = (top.mean((2, 3), keepdim=True) * first).sum(1).relu()
    at_last = torch.autograd.grad(scores.max(), again, retain_graph=True)[0]
    last_cam = (at_last.mean((2, 3), keepdim=True) * again).sum(1).relu()
    third_filter = model.first.weight[2]
    best = scores[0].softmax(0).topk(5)
    return {
        "first": first,
        "between": between,
        "again": again,
        "scores": scores,
        "topClasses": best.indices,
        "topShares": best.values,
        "topGradient": top,
        "secondGradient": gradient(scores[0, best.indices[1]]),
        "lossGradient": gradient(F.cross_entropy(scores, label)),
        "cam": cam / cam.max(),
        "lastCam": last_cam / last_cam.max(),
        "filterCorner": (127.5 * (1 + third_filter[:, 0, -1] / third_filter.abs().max())).round(),
        "histogram": torch.tensor(np.histogram(first.detach().double().numpy(), 60)[0]),
    }


def seen_by_reader(model, ids):
    tokens = model.embed(ids)
    heads = tokens.unflatten(2, (2, 4)).transpose(1, 2)
    causal = torch.full((5, 5), -torch.inf).triu(1)
    return {
        "tokens": tokens,
        "attention": (heads @ heads.mT / 2 + causal).softmax(-1),
        "nextToken": model(ids)[0, -1].argmax(),
    }


def generate_activations():
    torch.manual_seed(3)
    seer, images, labels = Seer().eval(), torch.rand(3, 3, 12, 12), torch.tensor([4, 2, 6])
    save(seer, "pt2", images[:1].clone(), name="seer")
    save(seer, "scripted", name="seer")
    np.savez("seer.npz", x=images.numpy(), labels=labels.numpy())
    Image.new("RGB", (12, 12), (200, 100, 50)).save("orange.png")
    reader, ids = Reader().eval(), torch.tensor([[3, 1, 4, 1, 5]])
    save(reader, "pt2", ids, name="reader")

    rigid = nn.Sequential(nn.Conv2d(3, 2, 3), nn.Flatten(), nn.Linear(72, 4))
    save(rigid, "scripted", name="rigid")
    save(Echo(), "scripted", name="echo")
    special = np.array([np.nan, np.inf, 1, 3], np.float32)
    np.save("special.npy", special.reshape(1, 1, 2, 2))
    np.save("special_row.npy", special.reshape(1, 4))
    np.save("constant.npy", np.full((1, 1, 4, 4), 7, np.float32))
    np.save("counting.npy", np.arange(240, dtype=np.float32).reshape(1, 2, 4, 5, 6))
    emptying = type("Emptying", (nn.Module,), {"forward": lambda _, x: x[:, :0] * 2})
    save(emptying(), "pt2", torch.ones(1, 3, 4), name="emptying")

    seen = seen_by_seer(seer, images[:1], labels[:1]) | seen_by_reader(reader, ids)
    seen["nextFirst"] = seer.first(images[1:2])
    torch.manual_seed(5)
    seen["random"] = seer(torch.randn(1, 3, 9, 10))
    tensors = {name: tensor.detach().contiguous().clone() for name, tensor in seen.items()}
    save_file(tensors, "seen.safetensors")


def confirm_activations(folder):
    """What the suite has saved, read by NumPy, safetensors and Pillow."""
    seen = load_file(Path(os.environ["MODUSCOPE_FIXTURES"], "seen.safetensors"))
    assert_close(torch.from_numpy(np.load(f"{folder}/one.npy")), seen["first"], 1e-5)
    assert_close(load_file(f"{folder}/one.safetensors")["first"], seen["first"], 1e-5)
    pinned = load_file(f"{folder}/all.safetensors")
    assert sorted(pinned) == ["first", "first/grad"]
    assert_close(pinned["first/grad"], seen["topGradient"], 1e-5)
    assert Image.open(f"{folder}/one.png").width > 500
