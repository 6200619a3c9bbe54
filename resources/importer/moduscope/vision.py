"""Models by name from torchvision and timm."""

from __future__ import annotations

import inspect
import math
from unittest import mock

from moduscope.examples import made_up
from moduscope.messages import ExportError, describe, unknown
from moduscope.processing import build
from moduscope.source import Json, Shape, Source
from moduscope.weights import Weights


def from_torchvision(
    name: str, args: Json, shapes: list[Shape], has_weights: bool, file: Weights | None = None
) -> Source:
    from torchvision import models

    if name.lower() not in models.list_models():
        raise unknown(f"torchvision has no model '{name}'", name, models.list_models())
    choices = models.get_model_weights(name)
    choice = args.pop("weights", "DEFAULT")
    if choice and choice not in choices.__members__:
        raise ExportError(f"{name} has the weights {', '.join(choices.__members__)}, not {choice}")
    weights = choices[choice or "DEFAULT"]
    # Its builders set up some models otherwise for the published weights, such as GoogLeNet with
    # transform_input, so a file of those goes through them.
    is_plain = file and not file.skip and "num_classes" not in args
    published = [w for w in choices if file and is_plain and w.url.endswith(f"/{file.name}")]
    weights = published[0] if published else weights
    pretrained = bool(published) or (choice and not has_weights)
    if "weights_backbone" in inspect.signature(models.get_model_builder(name)).parameters:
        args.setdefault("weights_backbone", None)
    try:
        if file and published:
            with mock.patch.object(choices, "get_state_dict", return_value=file.read()):
                source = Source(models.get_model(name, weights=weights, **args))
            source.has_published_weights = True
        else:
            source = Source(models.get_model(name, weights=weights if pretrained else None, **args))
    except OSError as error:
        raise ExportError(
            f"the pretrained weights cannot be downloaded ({error}); give a checkpoint with "
            "--weights, or --arg weights=None for random ones"
        ) from error
    if not choice and not has_weights:
        source.warnings.append("The weights are random.")
        source.metadata["untrained_head"] = True
    source.metadata["class_names"] = weights.meta.get("categories")
    transform = weights.transforms()
    if args.get("num_classes") not in (None, len(source.metadata["class_names"] or ())):
        source.metadata["class_names"] = None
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
            source.process = transform
            source.example = (made_up(source.model, ((1, 3, *size), "")),), {}
    return source


def timm_preprocessing(config: Json) -> Json:
    """The steps of `timm.data.create_transform` for a data configuration."""
    _, *size = config["input_size"]
    resize = [math.floor(side / config["crop_pct"]) for side in size]
    steps = {"resize": resize, "crop": size, **{key: config[key] for key in ("mean", "std")}}
    if config["interpolation"] in ("bilinear", "bicubic", "lanczos", "nearest"):
        steps["interpolation"] = config["interpolation"]
    if config["crop_mode"] == "border":
        fill = [round(255 * value) for value in config["mean"]]
        steps.update(sizing="contain", fill=(fill * 3)[:3])
    elif config["crop_mode"] != "squash":
        steps.update({"resize": resize[0]} if size[0] == size[1] else {"sizing": "cover"})
    return steps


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
        source.metadata["untrained_head"] = True
    if pretrained and args.get("num_classes") not in (None, 0, model.pretrained_cfg["num_classes"]):
        source.warnings.append("The classifier's weights are random.")
        head = model.pretrained_cfg.get("classifier") or ()
        source.note_random(f"{h}.weight" for h in ([head] if isinstance(head, str) else head))

    names = model.pretrained_cfg.get("label_names")
    if not names and (subset := timm.data.infer_imagenet_subset(model)):
        info = timm.data.ImageNetInfo(subset)
        names = [info.label_name_to_description(label) for label in info.label_names()]
    config = timm.data.resolve_model_data_config(model)
    channels, *size = config["input_size"]
    source.metadata["class_names"] = names
    source.metadata["preprocessing"] = timm_preprocessing(config)
    if not shapes:
        size = args.get("img_size", size)
        sizes = (1, args.get("in_chans", channels), *([size] * 2 if type(size) is int else size))
        source.example = (made_up(model, (sizes, "")),), {}
        if sizes[1:] == tuple(config["input_size"]):
            source.processor = {"timm": config}
            source.process = build(source.processor)
    return source
