"""Builds the model that a file of weights belongs to, without reading any of its weights.

The request has their names and shapes. The result says which of them each of the model's tensors
is, and `model/import/binder.cpp` puts them there.
"""

from __future__ import annotations

import functools
import hashlib
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from moduscope import hollow, local, recorded
from moduscope.examples import choose_example, fit_metadata
from moduscope.exporting import isolated, require_torch
from moduscope.graphs import write_graph
from moduscope.heads import refit
from moduscope.messages import ExportError, abridged, describe, go_offline, is_users_file
from moduscope.modules import noting_modules
from moduscope.processing import prove
from moduscope.source import Json, Shape, Source, parse_argument, parse_shape
from moduscope.stored import Places, Stored
from moduscope.vision import from_timm, from_torchvision
from moduscope.weights import Match, find_cure

if TYPE_CHECKING:
    from torch import nn

# A larger model is neither given values nor run, so its graph goes unchecked.
LARGEST_RUN = 1_500_000_000


def from_library(request: Json, args: Json, shapes: list[Shape], stored: Stored) -> Source:
    library, _, name = request["spec"].partition(":")
    activation = args.pop("head_activation", None)
    settings = recorded.parse(request["recorded"])
    if library == "timm":
        name, args = recorded.known_name(name), recorded.arguments(settings) | args
        make = functools.partial(from_timm, name, shapes=shapes, has_weights=True)
    else:
        make = functools.partial(from_torchvision, name, shapes=shapes, has_weights=True)
    source = make(dict(args))
    tensors = stored.below(stored.match(source).strip)
    stem = request["stems"][0] if request["stems"] else ""
    own = source.model.state_dict()
    if stem in tensors and stem in own and tensors[stem].shape[1] != own[stem].shape[1]:
        channels = args.get("in_chans", 3) * tensors[stem].shape[1] // own[stem].shape[1]
        if library == "timm":
            source = make(args | {"in_chans": channels})
        elif not shapes and source.example:
            source.example = (source.example[0][0][:, :1].repeat(1, channels, 1, 1),), {}
    refit(source, tensors, request["stems"], request["heads"], activation)
    if steps := source.metadata.get("preprocessing"):
        steps["normalisation_assumed"] = not settings["is_complete"]
    if names := recorded.class_names(settings):
        source.metadata["class_names"] = names
    return source


def from_class(spec: str, args: Json, stored: Stored) -> Source:
    file, _, name = spec.rpartition(":")
    code = local.load(Path(file))
    source, fit, cure = try_class(local.member(code, name), name, args, stored)
    if source and fit and not fit.faults():
        return source
    complaint = fit.complaint() if fit else f"{name} needs arguments"
    if not cure:
        raise ExportError(complaint if fit else f"{complaint}; set them with --arg NAME=VALUE")
    settings = [f"{key}={value}" for key, value in cure.items()]
    raise ExportError(
        f"{complaint}. They fit with --arg {' --arg '.join(settings)}",
        answers={"\n".join(settings): f"Use {', '.join(settings)}"},
    )


def try_class(
    maker: object, name: str, args: Json, stored: Stored
) -> tuple[Source | None, Match | None, Json]:
    """The model and how the weights fit it, unless it lacks arguments, and the ones that fit."""
    make = functools.partial(local.construct, maker, name)
    sizes = local.sizes_taken(maker, args)
    source = None if None in sizes.values() else make(args)
    fit = stored.match(source) if source else None
    if fit and not fit.faults():
        return source, fit, {}
    return source, fit, find_cure(lambda more: stored.match(make(args | more)), sizes)


def survey(request: Json, send: Callable[[Json], None]) -> None:
    """Tells how the weights fit each model that a Python file defines."""
    require_torch()
    stored, args = Stored.of(request), dict(map(parse_argument, request["arguments"]))
    models = []
    for name, maker in local.models_in(local.load(Path(request["spec"]))).items():
        try:
            _, fit, cure = try_class(maker, name, local.accepted(maker, args), stored)
            fault = "" if cure else fit.faults() if fit else "it needs arguments"
        except (Exception, SystemExit) as error:
            cure, fault = {}, describe(error)
        settings = (local.accepted(maker, args) | cure).items()
        models.append(
            {"name": name, "fault": fault, "arguments": [f"{k}={v!r}" for k, v in settings]}
        )
    send({"notes": [], "result": models})


def require_same_classes(model: nn.Module, request: Json, prefix: str) -> None:
    """A pickled model says what its modules are, and its author may have replaced some."""
    own = dict(model.named_modules(remove_duplicate=False))
    changed = [
        f"{path} ({kind} for the model's {type(own[bare]).__name__})"
        for path, kind in request["classes"].items()
        if (bare := path.removeprefix(prefix)) in own
        and bare
        and kind != type(own[bare]).__name__
        and not any(f"{bare}.".startswith(f"{head}.") for head in request["heads"])
    ]
    if changed:
        raise ExportError(f"the file has other modules than the model: {abridged(changed)}")


def open_source(request: Json, shapes: list[Shape]) -> tuple[Source, Places]:
    spec, stored = request["spec"], Stored.of(request)
    args = dict(map(parse_argument, request["arguments"]))
    if spec.startswith("hf:"):
        return hollow.from_hf(spec[3:], args, shapes, stored, request)
    if spec.startswith(("timm:", "torchvision:")):
        source = from_library(request, args, shapes, stored)
    else:
        source = from_class(spec, args, stored)
    fit = stored.match(source)
    if fit.faults():
        raise ExportError(fit.complaint())
    require_same_classes(source.model, request, fit.strip)
    places = stored.places(source.model, fit)
    source.model.to(stored.common_dtype(fit))
    if source.example:
        source.example = tuple(x.to(stored.common_dtype(fit)) for x in source.example[0]), {}
    return source, places


def code_files(spec: str) -> Json:
    """The hashes of the user's files that the model came from, which may yet change."""
    file = Path(spec.rpartition(":")[0])
    if file.suffix != ".py":
        return {}
    loaded = (getattr(module, "__dict__", {}).get("__file__") for module in sys.modules.values())
    files = {file, *(Path(name) for name in loaded if name and is_users_file(name))}
    return {
        str(f): hashlib.sha256(f.read_bytes()).hexdigest()
        for f in files
        if f.is_file() and f.stat().st_size
    }


def build(request: Json, send: Callable[[Json], None]) -> None:
    def stage(name: str, done: int) -> None:
        send({"stage": name, "done": done, "total": 3})

    require_torch()
    import torch

    if not request["may_download"]:
        go_offline()
    folder, shapes = Path(request["folder"]), list(map(parse_shape, request["shapes"]))
    with isolated():
        stage("Building the model", 1)
        source, places = open_source(request, shapes)
        model = source.model.eval()
        runs = request["graph"] and sum(p.nbytes for p in model.parameters()) <= LARGEST_RUN
        if runs and source.is_hollow:
            hollow.fill(model, places)
        with noting_modules(model) as modules:
            if runs or (request["graph"] and not source.example):
                source.example, output = choose_example(source, shapes)
                classes = [*output.shape[1:2], *output.shape[-1:]]
            else:
                classes = [len(p) for p in model.parameters() if p.ndim > 1][-1:]
        example = source.example or ((), {})
        if request["graph"]:
            stage("Exporting its graph", 2)
            source.has_free_sides &= write_graph(
                source,
                example,
                places.names_in(model),
                folder / "graph.pt2",
                runs,
                frees_sides=not shapes,
            )
        fit_metadata(source, example, classes)
        prove(source, example, folder / "proof.pth", uses_library=False)

    tensors, own = places.describe(model)
    torch.save(own, folder / "own.pth")
    known = {key: value for key, value in source.metadata.items() if value}
    homes = {Path(request["home"]).resolve(): "model"}
    if request["adapter"]:
        homes[Path(request["adapter"]["folder"]).resolve()] = "adapter"
    result = {
        "annotations": {"version": 1, **known, "modules": modules},
        "order": list(modules),
        "tensors": tensors,
        "has_graph": request["graph"],
        "tokenizer_with": homes.get(Path(known["tokenizer"]).resolve())
        if "tokenizer" in known
        else None,
        "processor": source.processor,
        "is_size_arbitrary": source.is_size_arbitrary,
        "code": code_files(request["spec"]),
        "notes": source.notes,
        "warnings": source.warnings,
    }
    (folder / "model.json").write_text(json.dumps(result))
    send({"notes": []})
