"""The Python half of `moduscope-cli import`, and of reading text.

Standard output carries only JSON lines: stages, and last either notes and warnings (status 0) or an
error (status 2).
"""

from __future__ import annotations

import argparse
import ast
import contextlib
import copy
import dataclasses
import functools
import json
import os
import re
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from moduscope.examples import choose_example, fit_metadata
from moduscope.exporting import isolated, write
from moduscope.hugging_face import from_hf
from moduscope.local import from_file
from moduscope.messages import ExportError, describe
from moduscope.processing import prove, serve
from moduscope.source import Example, Json, Shape, Source
from moduscope.tokenising import tokenise
from moduscope.vision import from_timm, from_torchvision
from moduscope.weights import Weights, load_weights

if TYPE_CHECKING:
    from torch import Tensor


def open_source(spec: str, args: Json, shapes: list[Shape], weights: Weights | None) -> Source:
    libraries = {"timm": from_timm, "hf": from_hf}
    has_weights = weights is not None
    library, _, name = spec.partition(":")
    if library == "torchvision" and name:
        return from_torchvision(name, args, shapes, weights)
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


def complete_metadata(
    source: Source, example: Example, output: Tensor, options: argparse.Namespace
) -> None:
    fit_metadata(source, example, output)
    if options.proof:
        prove(source, example, options.proof, options.library_processor)
    # Weights that Moduscope has exported know better than the library how they are used.
    usage = json.loads(options.usage.read_bytes()) if options.usage and not options.skip else {}
    if "class_names" in usage:
        source.metadata.pop("class_aliases", None)
    if "preprocessing" in usage and options.proof:
        options.proof.unlink(missing_ok=True)
    source.metadata = {"source": options.spec, **source.metadata, **usage}


def convert(words: Sequence[str], send: Callable[[Json], None]) -> None:
    parser = Parser(add_help=False)
    parser.add_argument("spec")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--weights-name", default="")
    parser.add_argument("--usage", type=Path)
    parser.add_argument("--proof", type=Path)
    parser.add_argument("--library-processor", action="store_true")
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
        given = weights and Weights(weights, options.weights_name, options.skip)
        source = open_source(options.spec, dict(options.arg), options.input_shape, given)
        if given and not source.has_published_weights:
            load_weights(source, given)
        source.model.eval()
        example, first_output = choose_example(source, options.input_shape)

        def save(source: Source) -> tuple[list[Tensor], list[str]]:
            complete_metadata(source, example, first_output, options)
            stage("Exporting", 2)
            on_check = functools.partial(stage, "Checking the file", 3)
            return write(
                source.model, example, output, source.metadata, on_check, source.has_free_sides
            )

        for_one_size = dataclasses.replace(
            source,
            metadata=copy.deepcopy(source.metadata),
            notes=list(source.notes),
            has_free_sides=False,
        )
        try:
            outputs, cautions = save(source)
        except Exception:
            if not source.has_free_sides:
                raise
            outputs, cautions = save(source := for_one_size)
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
            tokenise(Path(words[1]), Path(words[2]), words[3] == "online", send)
        elif words == ["--process-images"]:
            serve(os.fdopen(channel.fileno(), "wb", closefd=False))
        else:
            convert(words, send)
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        send({"error": describe(error)})
        return 2
    return 0
