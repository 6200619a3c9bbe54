"""Predictions made elsewhere, and the files that `eval` and `report` write."""

import csv
import json
import re
import shutil
import signal
import subprocess
import time
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import support
import torch
from metrics_support import assert_metrics
from nets import twins
from PIL import Image
from sklearn.metrics import confusion_matrix
from support import cli, refused, save, tensor_file
from torch import nn

TRUTH, PREDICTED = [0, 3, 3, 10, 0], [0, 3, 10, 10, 2]
HOSTILE = ["=1+1", "<script>alert(1)</script>", 'a,"b"&c']


def table(header="true,predicted", row="{},{}", end="\n"):
    return end.join([header, *map(row.format, TRUTH, PREDICTED)]) + end


def write(content, name="p.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


SAVED = {
    "German Excel": table(
        "Run 3;;\r\n;;\r\nTarget;Y_Pred;Confidence", "{},0;{},0;0,5\r\n;;", "\r\n"
    ).encode("utf-8-sig"),
    "Unicode text": table("Y TRUE\tPrediction", " {}.0\t{}e0 ", "\r").encode("utf-16"),
    "pandas, with a title": table('Results, run 3, final, v2\n\n,"label","pred"', '7,"{}","{}"'),
    "named separator": table("sep=|\nnote|pred|true", '"a|\n""b"""|{1}|{0}|'),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_tables_as_people_save_them(content):
    assert_metrics(cli("report", write(content)), TRUTH, PREDICTED)


UNCLEAR = {
    "no header": ("0,1\n1,1\n", "needs a header"),
    "twice": ("true,pred,Pred\n0,1,1\n", "several columns are named"),
    "unquoted decimal commas": ("true,pred\n1,0,2,0\n3,0,1,0\n", "line 2 has 4 cells"),
    "row names": ('"true","pred"\n"1",0,2\n"2",1,1\n', "line 2 has 3 cells"),
    "gap": ("true,pred\n0,1\n\n1,\n", "line 4 has no predicted label"),
    "score": ("true,pred\n0,1\n1,0.7\n", "line 3 has the predicted label '0.7'"),
    "names against ids": ("true,pred\ncat,1\ndog,0\n", "--labels"),
    "units": ("true,pred\n-,-\na,b\nb,b\n", "line 2 looks like a row of units"),
    "totals": ("id,true,pred\n1,0,1\n2,1,1\nTotal,1,2\n", "line 4 looks like a row of totals"),
    "no rows": ("true,pred\n", "no predictions"),
}


@pytest.mark.parametrize(("content", "cause"), UNCLEAR.values(), ids=UNCLEAR)
def test_unclear_tables(content, cause):
    message = refused("report", write(content))
    assert "p.csv" in message
    assert cause in message


def test_names_and_label_maps():
    write("true,pred\ndog,cat\nwolf,dog\nbee,wolf\ncat,cat\n")
    assert_metrics(
        cli("report", "p.csv"), [2, 3, 0, 1], [1, 2, 3, 1], ["bee", "cat", "dog", "wolf"]
    )
    labels = "--labels", write("wolf\ndog\ncat\nbee", "names.txt")
    merge = "--label-map", write("from;to\nwolf;canine\n1;canine\nbee;-100\nelk;cat", "map.csv")
    result = cli("report", "p.csv", *labels, *merge)
    assert_metrics(result, [0, 0, 2], [2, 0, 2], ["canine", "", "cat"])
    assert result["ignored"] == 1
    assert any("'elk'" in warning for warning in result["warnings"])
    write("true,pred\ndog,2\ndog,4\n")
    assert "line 3 has the predicted label '4'" in refused("report", "p.csv", *labels)


def test_imagenet_predictions(samples):
    truth, predicted = sorted((samples / "predictions").glob("*.npy"))
    result = cli("report", truth, predicted, "--labels", samples / "photos/index_to_name.json")
    assert np.trace(result["confusion"]) == 36366
    assert result["confusion"] == confusion_matrix(np.load(truth), np.load(predicted)).tolist()
    assert result["names"][0] == "tench"
    np.save("short.npy", np.zeros(3))
    assert "50,000 rows and the other 3" in refused("report", truth, "short.npy")


def test_matrix_files(monkeypatch):
    write(table())
    monkeypatch.setenv("DISPLAY", ":999")
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    arguments = "report", "p.csv", "--matrix", "new/folder", "--normalize", "--prefix", "run_"
    result = cli(*arguments, "--matrix-format", "png,pdf,csv")
    if len(result["matrix_files"]) == 1:
        pytest.skip("this build has no Qt")
    sheet, document, picture = map(Path, result["matrix_files"])
    assert re.fullmatch(r"run_Normalized_Confusion_matrix_\d{8}-\d{6}\.png", picture.name)
    assert len(Image.open(picture).getcolors(1 << 24)) > 100
    assert document.read_bytes().startswith(b"%PDF")
    shares = np.loadtxt(sheet, delimiter=",", skiprows=1)[:, 1:]
    assert np.array_equal(shares, confusion_matrix(TRUTH, PREDICTED, normalize="true"))

    monkeypatch.setattr(support, "CLI", Path(shutil.copy(support.CLI, "alone")).resolve())
    result = cli(*arguments)
    assert "saved as CSV" in result["warnings"][0]
    assert len(list(Path("new/folder").iterdir())) == 4


@pytest.mark.parametrize(("ours", "theirs"), [("columns", "pred"), ("total", "all")])
def test_other_normalisations(ours, theirs):
    options = "--matrix", ".", "--matrix-format", "csv", "--normalize-by", ours
    (sheet,) = cli("report", write(table()), *options)["matrix_files"]
    shares = np.loadtxt(sheet, delimiter=",", skiprows=1)[:, 1:]
    assert np.array_equal(shares, confusion_matrix(TRUTH, PREDICTED, normalize=theirs))


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_names_stay_text_in_pages_and_spreadsheets():
    model, x = twins()
    names = [*HOSTILE, "d", "e"]
    truth = torch.arange(10) % 5
    data = tensor_file(x=torch.randn(10, *x.shape[1:]), labels=truth)
    options = "--labels", write(json.dumps(names), "names.json"), "--html", "page.html"
    options += "--report", "r.csv", "--matrix", ".", "--matrix-format", "csv"
    result = cli("eval", save(model, "traced", x), "--data", data, *options)

    page = Page("page.html")
    assert "script" not in page.tags
    assert all(name in page.text for name in HOSTILE)
    assert f"Accuracy {100 * result['accuracy']:.2f}%" in page.text
    assert len(page.links) == 10 - np.trace(result["confusion"])
    assert all(link.startswith("data:image/png;base64,iVBOR") for link in page.links)

    matrix = list(csv.reader(Path(result["matrix_files"][0]).read_text().splitlines()))
    assert matrix[0][1:] == [row[0] for row in matrix[1:]] == ["'=1+1", *names[1:]]
    report = list(csv.DictReader(Path("r.csv").read_text().splitlines()))
    assert report[0]["class"] == "'=1+1 (label id: 0)"
    assert float(report[-1]["recall"]) == result["report"]["weighted avg"]["recall"]


def test_the_page_has_the_label_map():
    model, x = twins()
    data = tensor_file(x=torch.randn(5, *x.shape[1:]), labels=torch.arange(5))
    options = "--label-map", write('{"4": 3}', "map.json"), "--html", "page.html"
    cli("eval", save(model, "traced", x), "--data", data, *options)
    assert "Label map\n4 → 3" in Page("page.html").text


def test_bad_targets_cost_no_run_and_no_input():
    write(table())
    assert "overwritten" in refused("report", "p.csv", "--predictions", "p.csv")
    assert ".txt, .json or .csv" in refused("eval", "no.pt2", "--data", "no", "--report", "r.xls")
    assert "cannot create the folder" in refused(
        "eval", "no.pt2", "--data", "no", "--matrix", "p.csv/x"
    )
    assert Path("p.csv").read_text() == table()


class Endless(nn.Module):
    def forward(self, x):
        while bool(x[0, 0] > 5):
            x = x + 0
        return x


def test_an_interrupted_run_is_partial():
    x = torch.tensor([[0.0, 1], [1, 0], [0, 1], [9, 0], [0, 1]])
    data = tensor_file(x=x, labels=torch.ones(5))
    options = "--data", data, "--batch-size", "1", "--predictions", "p.csv", "--json"
    command = [support.CLI, "eval", save(Endless(), "scripted"), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        # Two seconds of its processor time are far more than three samples take.
        while sum(map(int, Path(f"/proc/{process.pid}/stat").read_text().split()[13:15])) < 200:
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, result["partial"]) == (130, True)
    assert_metrics(result, [1, 1, 1], [1, 0, 1])
    assert not Path("p.csv").exists()
