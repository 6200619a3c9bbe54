"""Small models, each built around something that has to work."""

import torch
from torch import nn
from torch.nn import functional as F


def unsettled(model):
    """In eval mode, with no tensor left at a constant that would hide a mistake."""
    with torch.no_grad():
        for name, tensor in [*model.named_parameters(), *model.named_buffers()]:
            if tensor.is_floating_point() and tensor.numel() and tensor.min() == tensor.max():
                noise = torch.rand_like(tensor) if "var" in name else torch.randn_like(tensor)
                tensor += 0.1 * noise
    return model.eval()


class Block(nn.Module):
    """One activation as a module, one as a functional call."""

    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(4, 4, 3, padding=1)
        self.bn = nn.BatchNorm2d(4)
        self.act = nn.ReLU(inplace=True)

    def forward(self, x):
        return F.relu(self.act(self.bn(self.conv(x))) - x)


class EditedBlock(nn.Module):
    """A Block as one would rewrite it by hand."""

    def __init__(self, block, function):
        super().__init__()
        self.conv, self.bn, self.function = block.conv, block.bn, function

    def forward(self, x):
        return self.function(self.function(self.bn(self.conv(x))) - x)


class Twins(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2d(3, 4, 3)
        self.blocks = nn.Sequential(Block(), Block())
        self.drop = nn.Dropout(0.5)
        self.fc = nn.Linear(4, 5)

    def forward(self, x):
        return self.fc(self.drop(self.blocks(self.stem(x)).mean((2, 3))))


def twins():
    return unsettled(Twins()), torch.randn(2, 3, 8, 8)


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(7, 4)
        self.body = nn.Linear(4, 4)
        self.head = nn.Linear(4, 7)
        self.head.weight = self.embed.weight

    def forward(self, ids):
        return self.head(self.body(self.embed(ids)))


def tied():
    return Tied().eval(), torch.randint(7, (2, 3))


class Cell(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        return F.relu(self.fc(x))


class Twice(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = Cell()
        self.other = Cell()

    def forward(self, x):
        return self.other(self.cell(self.cell(x)))


class Forward(nn.Module):
    """forward(x) is function(self, x); keyword arguments become attributes. Not scriptable."""

    def __init__(self, function, **members):
        super().__init__()
        self.function = function
        for name, member in members.items():
            setattr(self, name, member)
        self.eval()

    def forward(self, x):
        return self.function(self, x)


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(50, 8)
        self.lstm = nn.LSTM(8, 16, num_layers=2, batch_first=True, bidirectional=True, dropout=0.2)
        self.fc = nn.Linear(32, 3)

    def forward(self, x):
        states, (hidden, cell) = self.lstm(self.embed(x))
        return self.fc(states[:, -1] + torch.cat([hidden[-1], cell[-1]], 1))


def two_heads():
    layers = {"body": nn.Linear(4, 3), "colour": nn.Linear(3, 3), "shape": nn.Linear(3, 3)}
    return Forward(lambda m, x: (h := m.body(x).tanh(), m.colour(h), m.shape(h)), **layers)


class Attending(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
        self.fc = nn.Linear(8, 3)

    def forward(self, x):
        return self.fc(self.layer(x))


@torch.library.custom_op("elsewhere::pick", mutates_args=())
def _pick(boxes: torch.Tensor) -> torch.Tensor:
    """An operator that only this process has."""
    return boxes.clone()


_pick.register_fake(torch.empty_like)
