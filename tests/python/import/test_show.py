"""`moduscope.show`, with a script in place of the window that evaluates its files."""

import json
import os
import sys
import tempfile
from pathlib import Path

import pytest
import torch
from sklearn.metrics import confusion_matrix
from support import CLI, ROOT
from torch import nn
from torch.utils.data import DataLoader, Subset, TensorDataset

sys.path.insert(0, str(ROOT / "resources/importer"))
import moduscope


@pytest.fixture(autouse=True)
def window(monkeypatch):
    Path("temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(Path("temporary").absolute()))
    Path("moduscope").write_text(
        f"#!/bin/sh\nuntil [ -e go ]; do sleep 0.05; done\n"
        f'shift\n{CLI} eval "$@" --json >result.json'
    )
    Path("moduscope").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}{os.pathsep}{os.environ['PATH']}")


def result_of(process):
    assert process.poll() is None
    Path("go").touch()
    assert process.wait() == 0
    return json.loads(Path("result.json").read_text())


@pytest.mark.parametrize("wrap", [lambda d: d, lambda d: DataLoader(Subset(d, range(50)), 7)])
def test_the_data_comes_through_its_own_transform(wrap):
    class Negated(TensorDataset):
        classes = ("cat", "dog", "owl")

        def __getitem__(self, index):
            x, label = super().__getitem__(index)
            return -x, int(label)

    model, x, labels = nn.Linear(4, 3), torch.randn(50, 4), torch.arange(50) % 3
    result = result_of(moduscope.show(model, x[:2], data=wrap(Negated(x, labels))))
    assert result["confusion"] == confusion_matrix(labels, model(-x).argmax(1)).tolist()
    assert "owl" in json.dumps(result)
    assert model.training


def test_batches_of_text_have_their_own_lengths():
    class Bag(nn.Embedding):
        def forward(self, input_ids, attention_mask):
            return (super().forward(input_ids) * attention_mask[..., None]).sum(1)

    model = Bag(20, 3)
    texts = [torch.randint(20, (9, length)) for length in (4, 7, 2)]
    inputs = [{"input_ids": ids, "attention_mask": torch.ones_like(ids)} for ids in texts]
    batches = [one | {"label": torch.arange(9) % 3, "text": ["a"] * 9} for one in inputs]
    predicted = torch.cat([model(**one).argmax(1) for one in inputs])
    result = result_of(moduscope.show(model, inputs[0], batches))
    assert result["confusion"] == confusion_matrix(torch.arange(27) % 3, predicted).tolist()


def test_a_failure_leaves_nothing_behind():
    with pytest.raises(moduscope.ExportError, match="no samples"):
        moduscope.show(nn.Linear(4, 3), torch.ones(2, 4), [])
    assert not list(Path("temporary").glob("moduscope-*"))
