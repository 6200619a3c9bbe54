"""Comparing an evaluation with scikit-learn's."""

import csv
from pathlib import Path

import pytest
from sklearn.metrics import classification_report, confusion_matrix
from torch import nn


class Same(nn.Module):
    def forward(self, x):
        return x.clone()


def assert_metrics(result, truth, predicted, names=None):
    present = sorted({*truth, *predicted})
    rows = names and [f"{names[i]} (label id: {i})" for i in present]
    report = classification_report(truth, predicted, target_names=rows, output_dict=True)
    assert result["samples"] == len(truth)
    assert result["labels"] == present
    assert result["names"] == [names[i] if names else str(i) for i in present]
    assert result["confusion"] == confusion_matrix(truth, predicted).tolist()
    assert result["accuracy"] == report["accuracy"]
    assert list(result["report"]) == list(report)
    for key, expected in report.items():
        assert result["report"][key] == pytest.approx(expected, abs=1e-12)
    return classification_report(truth, predicted, target_names=rows, digits=4)


def predictions():
    with Path("p.csv").open(newline="") as file:
        return list(csv.DictReader(file))
