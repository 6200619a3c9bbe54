"""The Python half of `moduscope-cli import`."""

from __future__ import annotations

import argparse
import copy
import dataclasses
import functools
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from moduscope import local
from moduscope.examples import choose_example, fit_metadata
from moduscope.exporting import isolated, require_torch, write
from moduscope.hugging_face import from_hf
from moduscope.messages import ExportError
from moduscope.processing import prove
from moduscope.source import Example, Json, Shape, Source, parse_argument, parse_shape
from moduscope.vision import from_timm, from_torchvision
from moduscope.weights import Weights, find_cure, load_weights, match

if TYPE_CHECKING:
    from torch import Tensor

Maker = Callable[[Json], Source]


def maker_for(
    spec: str, args: Json, shapes: list[Shape], weights: Weights | None
) -> tuple[Maker, Json]:
    """What makes the model from its arguments, and the sizes among those."""
    has_weights = weights is not None
    library, _, name = spec.partition(":")
    if library == "torchvision" and name:
        make = functools.partial(from_torchvision, name, shapes=shapes, has_weights=has_weights)
        return functools.partial(make, file=weights), {"num_classes": 1000} | args
    if library == "timm" and name:
        make = functools.partial(from_timm, name, shapes=shapes, has_weights=has_weights)
        return make, {"num_classes": 1000, "in_chans": 3} | args
    if library == "hf" and name:
        return functools.partial(from_hf, name, shapes=shapes, has_weights=has_weights), {}
    file, _, name = spec.rpartition(":")
    if file.endswith(".py") and name:
        maker = local.member(local.load(Path(file).expanduser()), name)
        return functools.partial(local.construct, maker, name), local.sizes_taken(maker, args)
    raise ExportError(f"'{spec}' is not torchvision:NAME, timm:NAME, hf:NAME or FILE.py:NAME")


def open_source(spec: str, args: Json, shapes: list[Shape], weights: Weights | None) -> Source:
    make, sizes = maker_for(spec, args, shapes, weights)
    source = make(dict(args))
    if not weights and ".py:" in spec:
        source.warnings.append("Without --weights, the weights are those that the code set.")
    if not weights or source.has_published_weights:
        return source
    tensors = weights.read()
    fit = match(source, tensors, weights.skip)
    if not fit.faults():
        load_weights(source, tensors, fit)
        return source
    if cure := find_cure(lambda more: match(make(args | more), tensors, weights.skip), sizes):
        advice = "They fit with " + " ".join(f"--arg {k}={v}" for k, v in cure.items())
    elif spec.startswith(("timm:", "torchvision:")):
        advice = (
            "If its head was replaced, open the file of weights itself, which rebuilds that. "
            "--key picks another network of the file, and --skip leaves tensors out"
        )
    else:
        advice = "--key picks another network of the file, and --skip leaves tensors out"
    raise ExportError(f"{fit.complaint()}. {advice}")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ExportError(message)


def complete_metadata(
    source: Source, example: Example, output: Tensor, options: argparse.Namespace
) -> None:
    fit_metadata(source, example, [*output.shape[1:2], *output.shape[-1:]])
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

    require_torch()
    import torch

    with isolated():
        stage("Loading the model", 1)
        given = weights and Weights(weights, options.weights_name, options.skip)
        source = open_source(options.spec, dict(options.arg), options.input_shape, given)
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
