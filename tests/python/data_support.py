"""Tiny tokenizers and text models, and image files that Pillow cannot write."""

import csv
import json
import struct
from pathlib import Path

import tokenizers
import torch
from support import cli, save_exported
from torch import nn

WORDS = ["the", "film", "is", "good", "bad", "ann", "bo", "met", "in", "paris", "##s", "##ly"]
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *WORDS, ",", '"', "#"]
TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]


def write_tokenizer(folder="tokenizer"):
    """A BERT tokenizer as its files, and the same in the library that transformers wraps."""
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "vocab.txt").write_text("\n".join(VOCABULARY))
    settings = {"tokenizer_class": "BertTokenizer", "do_lower_case": True}
    Path(folder, "tokenizer_config.json").write_text(json.dumps(settings))
    return tokenizers.BertWordPieceTokenizer(f"{folder}/vocab.txt")


class Reader(nn.Module):
    """Every position sees the mean of those that the mask allows, so padding can do harm."""

    def __init__(self, classes, per_token=False):
        super().__init__()
        self.words = nn.Embedding(len(VOCABULARY), 8)
        self.types = nn.Embedding(2, 8)
        self.head = nn.Linear(8, classes)
        self.per_token = per_token

    def forward(self, input_ids, attention_mask=None, token_type_ids=None):
        x = self.words(input_ids)
        if token_type_ids is not None:
            x = x + self.types(token_type_ids)
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        mean = (x * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return self.head(x + mean[:, None] if self.per_token else mean)


def save_reader(model, names, inputs=3, length=None, name="reader"):
    example = tuple(torch.ones(2, length or 5, dtype=torch.long) for _ in range(inputs))
    free = dict.fromkeys([0] if length else [0, 1], torch.export.Dim.DYNAMIC)
    program = torch.export.export(model.eval(), example, dynamic_shapes=[free] * inputs)
    notes = {"class_names": names, "tokenizer": str(Path("tokenizer").resolve())}
    return save_exported(program, name, extra_files={"moduscope.json": json.dumps(notes)})


def evaluated(model, data, *options):
    """The result, and the rows of its predictions."""
    result = cli("eval", model, "--data", data, "--predictions", "p.csv", *options)
    with Path("p.csv").open(newline="") as file:
        return result, list(csv.DictReader(file))


def column(rows, name):
    return [int(row[name]) for row in rows]


def bmp(width, height, bits, pixels, compression=0, table=b"", core=False):
    if core:
        header = struct.pack("<IHHHH", 12, width, height, 1, bits)
    else:
        header = struct.pack("<IiiHHI20x", 40, width, height, 1, bits, compression)
    start = 14 + len(header) + len(table)
    return struct.pack("<2sI4xI", b"BM", start + len(pixels), start) + header + table + pixels


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()
