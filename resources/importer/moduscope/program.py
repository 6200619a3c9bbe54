"""The Python half of `moduscope-cli import`, and of reading text.

Standard output carries only JSON lines: stages, and last either notes and warnings (status 0) or an
error (status 2).
"""

from __future__ import annotations

import argparse
import ast
import contextlib
import json
import os
import re
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from moduscope.examples import choose_example, fit_metadata
from moduscope.exporting import isolated, write
from moduscope.hugging_face import from_hf
from moduscope.local import from_file
from moduscope.messages import ExportError, describe
from moduscope.source import Json, Shape, Source
from moduscope.tokenising import tokenise
from moduscope.vision import from_timm, from_torchvision
from moduscope.weights import load_weights


def open_source(spec: str, args: Json, shapes: list[Shape], has_weights: bool) -> Source:
    libraries = {"torchvision": from_torchvision, "timm": from_timm, "hf": from_hf}
    library, _, name = spec.partition(":")
    if library in libraries and name:
        return libraries[library](name, args, shapes, has_weights)
    file, _, name = spec.rpartition(":")
    if file.endswith(".py") and name:
        return from_file(Path(file).expanduser(), name, args, has_weights)
    raise ExportError(f"'{spec}' is not torchvision:NAME, timm:NAME, hf:NAME or FILE.py:NAME")


def parse_shape(text: str) -> Shape:
    if not re.fullmatch(r"[1-9]\d*([,x] ?[1-9]\d*)*(:\w+)?", text):
        raise ExportError(f"--input-shape takes sizes like 1,3,224,224 or 1,16:int64, not '{text}'")
    sizes, _, dtype = text.partition(":")
    return tuple(map(int, re.split("[,x]", sizes))), dtype


def parse_argument(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals or not name.isidentifier():
        raise ExportError(f"--arg takes NAME=VALUE, not '{text}'")
    for parse in (ast.literal_eval, json.loads):
        with contextlib.suppress(ValueError, SyntaxError):
            return name, parse(value)
    return name, value


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ExportError(message)


def convert(words: Sequence[str], send: Callable[[Json], None]) -> None:
    parser = Parser(add_help=False)
    parser.add_argument("spec")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--skip", action="append", default=[])
    parser.add_argument("--input-shape", type=parse_shape, action="append", default=[])
    parser.add_argument("--arg", type=parse_argument, action="append", default=[])
    parser.add_argument("--reference", type=Path)
    options = parser.parse_args(words)
    # The model's code may change the working directory.
    output, weights, reference = (
        path and path.absolute() for path in (options.output, options.weights, options.reference)
    )

    def stage(name: str, done: int) -> None:
        send({"stage": name, "done": done, "total": 4})

    stage("Starting PyTorch", 0)
    import torch

    if torch.__version__ < "2.11":
        raise ExportError(f"{sys.executable} has PyTorch {torch.__version__}; 2.11 is needed")
    with isolated():
        stage("Loading the model", 1)
        source = open_source(options.spec, dict(options.arg), options.input_shape, bool(weights))
        if weights:
            load_weights(source, weights, options.skip)
        source.model.eval()
        example, first_output = choose_example(source, options.input_shape)
        fit_metadata(source.metadata, example, first_output)
        stage("Exporting", 2)
        metadata = {"source": options.spec, **source.metadata}
        outputs, cautions = write(
            source.model, example, output, metadata, lambda: stage("Checking the file", 3)
        )
    if reference:
        with reference.open("wb") as file:
            torch.save({str(i): tensor.contiguous() for i, tensor in enumerate(outputs)}, file)
    send({"notes": source.notes, "warnings": source.warnings + cautions})


def main() -> int:
    # Descriptors, not sys.stdout, because native code and child processes print too.
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.dont_write_bytecode = True
    # A script that parses its command line on import stops at this option, and so neither takes
    # our options for its own nor starts training with its defaults.
    words, sys.argv[1:] = sys.argv[1:], ["--imported-by-moduscope"]

    def send(message: Json) -> None:
        print(json.dumps(message), file=channel, flush=True)

    try:
        if words[:1] == ["--tokenise"]:
            tokenise(Path(words[1]), Path(words[2]), send)
        else:
            convert(words, send)
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        send({"error": describe(error)})
        return 2
    return 0
