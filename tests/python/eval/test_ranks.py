"""`eval` as several processes on loopback, against the same command as one."""

import json
import os
import time
from pathlib import Path

import pytest
import torch
from data_support import TAGS, Reader, save_reader, write_tokenizer
from metrics_support import Same
from PIL import Image
from rank_support import place, result_of, scores
from support import call, cli, free_port, refused, save, tensor_file
from torch import nn


def assert_as_one_process(ranks, size, *arguments):
    # With a batch for each sample, the arithmetic is the same to the bit.
    arguments += "--curves", "--batch-size", 1
    alone = cli("eval", *arguments, "--predictions", "alone.csv")
    together = result_of(
        [ranks.start(r, size, *arguments, "--predictions", f"{r}.csv") for r in range(size)]
    )
    assert together.pop("ranks") == size
    together["notes"].remove(f"The samples were shared among {size} ranks.")
    assert {**together, "seconds": 0} == {**alone, "seconds": 0}
    assert [path.name for path in Path().glob("?.csv")] == [f"{size - 1}.csv"]
    assert Path(f"{size - 1}.csv").read_text() == Path("alone.csv").read_text()
    return together


def test_shares_that_are_uneven_unlabelled_or_broken(ranks):
    x, labels = torch.randn(11, 7), torch.randint(7, (11,))
    labels[:3], x[4, 2] = -100, torch.nan
    data = tensor_file(x=x, labels=labels)
    result = assert_as_one_process(ranks, 3, save(Same(), "scripted"), "--data", data)
    assert (result["samples"], result["ignored"]) == (8, 3)
    assert result["curves"]
    assert "top5_accuracy" in result


def test_more_ranks_than_samples(ranks):
    assert assert_as_one_process(ranks, 3, *scores(2))["samples"] == 2


def test_localhost_is_served_on_loopback_alone(ranks):
    arguments = scores()
    first = ranks.start(0, 2, *arguments, MASTER_ADDR="localhost")

    def listeners():
        tables = (Path("/proc/net", name) for name in ("tcp", "tcp6"))
        rows = [row.split() for t in tables if t.exists() for row in t.read_text().splitlines()]
        return [row[1] for row in rows if row[1].endswith(f":{ranks.port:04X}") and row[3] == "0A"]

    while not listeners() and first.poll() is None:
        time.sleep(0.05)
    assert listeners() == [f"0100007F:{ranks.port:04X}"]
    second = ranks.start(1, 2, *arguments, MASTER_ADDR="localhost")
    assert result_of([first, second])["ranks"] == 2


def test_a_share_with_nothing_readable(ranks):
    for index in range(6):
        Path(f"images/{index // 3}").mkdir(parents=True, exist_ok=True)
        path = Path(f"images/{index // 3}/{index}.png")
        Image.fromarray(torch.randint(256, (4, 4, 3), dtype=torch.uint8).numpy()).save(path)
        if index in (0, 1, 2, 4):
            path.write_bytes(path.read_bytes()[:40])
    model = nn.Sequential(nn.Conv2d(3, 2, 4), nn.Flatten())
    options = "--data", "images", "--normalisation", "none"
    result = assert_as_one_process(ranks, 2, save(model, "scripted"), *options)
    assert (result["samples"], len(result["unreadable"])) == (2, 4)


def test_entities(ranks):
    labels = torch.randint(-1, len(TAGS), (7, 9))
    data = tensor_file(x=torch.randn(7, 9, len(TAGS)), labels=labels.where(labels >= 0, -100))
    Path("tags.txt").write_text("\n".join(TAGS))
    options = "--data", data, "--labels", "tags.txt"
    assert assert_as_one_process(ranks, 2, save(Same(), "scripted"), *options)["entities"]


def test_pixels_whose_scores_take_several_messages(ranks):
    # Few distinct scores keep the curves short.
    x, labels = torch.randint(3, (5, 3, 256, 256)).float(), torch.randint(-1, 3, (5, 256, 256))
    data = tensor_file(x=x, labels=labels.where(labels >= 0, -100))
    result = assert_as_one_process(ranks, 2, save(Same(), "scripted"), "--data", data)
    assert (result["unit"], len(result["curves"])) == ("pixel", 3)


@pytest.mark.slow
def test_curves_of_many_pixels_come_from_the_same_ones(ranks):
    labels = torch.randint(-1, 3, (3, 2000, 2000), dtype=torch.int8)
    x = torch.randint(3, (3, 3, 2000, 2000), dtype=torch.float16)
    data = tensor_file(x=x, labels=labels.where(labels >= 0, -100))
    assert assert_as_one_process(ranks, 2, save(Same(), "scripted"), "--data", data)["curves"]


@pytest.mark.slow
def test_text_with_truncated_words(ranks):
    write_tokenizer()
    sentences = (["ann B-PER", "bo I-PER", "in O", "paris B-LOC"] * n for n in (1, 3, 2, 1, 4))
    Path("data.txt").write_text("\n\n".join(map("\n".join, sentences)))
    model = save_reader(Reader(len(TAGS), per_token=True), TAGS)
    result = assert_as_one_process(ranks, 2, model, "--data", "data.txt", "--max-length", 12)
    assert result["truncated_words"] == 8


def test_only_the_whole_set_of_variables_switches_it_on():
    arguments = "eval", *scores()
    stray = place(1, 2, free_port())
    del stray["LOCAL_RANK"]
    for environment in ({**os.environ, "RANK": "1"}, stray):
        assert json.loads(call(*arguments, "--json", env=environment).stdout)["samples"] == 10
    assert "RANK is '2'" in refused(*arguments, env=place(2, 2, free_port()))
