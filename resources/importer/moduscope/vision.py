"""Models by name from torchvision and timm."""

from __future__ import annotations

import inspect
import math

from moduscope.examples import made_up
from moduscope.messages import ExportError, describe, unknown
from moduscope.source import Json, Shape, Source


def from_torchvision(name: str, args: Json, shapes: list[Shape], has_weights: bool) -> Source:
    from torchvision import models

    if name.lower() not in models.list_models():
        raise unknown(f"torchvision has no model '{name}'", name, models.list_models())
    choices = models.get_model_weights(name)
    choice = args.pop("weights", "DEFAULT")
    if choice and choice not in choices.__members__:
        raise ExportError(f"{name} has the weights {', '.join(choices.__members__)}, not {choice}")
    weights = choices[choice or "DEFAULT"]
    pretrained = choice and not has_weights
    if "weights_backbone" in inspect.signature(models.get_model_builder(name)).parameters:
        args.setdefault("weights_backbone", None)
    try:
        source = Source(models.get_model(name, weights=weights if pretrained else None, **args))
    except OSError as error:
        raise ExportError(
            f"the pretrained weights cannot be downloaded ({error}); give a checkpoint with "
            "--weights, or --arg weights=None for random ones"
        ) from error
    if not choice and not has_weights:
        source.warnings.append("The weights are random.")
    source.metadata["class_names"] = weights.meta.get("categories")
    transform = weights.transforms()
    if len(getattr(transform, "resize_size", None) or ()) == 1:
        size = getattr(transform, "crop_size", transform.resize_size) * 2
        source.metadata["preprocessing"] = {
            "resize": transform.resize_size[0],
            "crop": size,
            "interpolation": transform.interpolation.value,
            "mean": transform.mean,
            "std": transform.std,
        }
        if not shapes:
            source.example = (made_up(source.model, ((1, 3, *size), "")),), {}
    return source


def from_timm(name: str, args: Json, shapes: list[Shape], has_weights: bool) -> Source:
    import timm

    known = [*timm.list_models(), *timm.list_pretrained()]
    if name not in known and ":" not in name and ("." in name or not timm.is_model(name)):
        raise unknown(f"timm has no model '{name}'", name, known)
    pretrained = args.pop("pretrained", True) and not has_weights
    try:
        source = Source(model := timm.create_model(name, pretrained=pretrained, **args))
    except Exception as error:
        if not pretrained or isinstance(error, TypeError | AssertionError):
            raise
        raise ExportError(
            f"the pretrained weights cannot be loaded ({describe(error)}); give a checkpoint with "
            "--weights, or --arg pretrained=False for random ones"
        ) from error
    if not pretrained and not has_weights:
        source.warnings.append("The weights are random.")
    if pretrained and args.get("num_classes") not in (None, 0, model.pretrained_cfg["num_classes"]):
        source.warnings.append("The classifier's weights are random.")

    names = model.pretrained_cfg.get("label_names")
    if not names and (subset := timm.data.infer_imagenet_subset(model)):
        info = timm.data.ImageNetInfo(subset)
        names = [info.label_name_to_description(label) for label in info.label_names()]
    config = timm.data.resolve_model_data_config(model)
    channels, *size = config["input_size"]
    resize = [math.floor(side / config["crop_pct"]) for side in size]
    source.metadata["class_names"] = names
    source.metadata["preprocessing"] = {
        "resize": resize if config["crop_mode"] == "squash" else min(resize),
        "crop": size,
        **{key: config[key] for key in ("interpolation", "mean", "std")},
    }
    if config["crop_mode"] == "border":
        source.warnings.append("timm pads this model's images; Moduscope crops them instead.")
    if not shapes:
        size = args.get("img_size", size)
        sizes = (1, args.get("in_chans", channels), *([size] * 2 if type(size) is int else size))
        source.example = (made_up(model, (sizes, "")),), {}
    return source
