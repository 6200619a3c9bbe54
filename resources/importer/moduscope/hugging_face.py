"""Models from a Hugging Face repository or folder."""

from __future__ import annotations

import contextlib
import inspect
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from moduscope.examples import made_up
from moduscope.messages import ExportError, abridged, describe
from moduscope.processing import build, features_of, fixed_size_of, levels_of, of_transformers
from moduscope.source import Example, Json, Shape, Source
from moduscope.tokenising import has_vocabulary
from moduscope.vision import timm_preprocessing

if TYPE_CHECKING:
    from transformers import PreTrainedModel

PILLOW_FILTERS = {0: "nearest", 1: "lanczos", 2: "bilinear", 3: "bicubic"}


def repository_or_folder(name: str) -> str:
    folder = Path(name).expanduser()
    return str(folder.resolve()) if folder.is_dir() else name


def hf_renamer(model: PreTrainedModel) -> Callable[[str], str | None]:
    """Names a checkpoint's tensors as `from_pretrained` does, which has no public way to tell."""
    from transformers import conversion_mapping, core_model_loading

    rules = conversion_mapping.get_model_conversion_mapping(model)
    renamings = [rule for rule in rules if isinstance(rule, core_model_loading.WeightRenaming)]
    live = model.state_dict()
    # Published checkpoints hold buffers that are now computed, and leftovers of pre-training.
    unused = ["position_ids$", "inv_freq$", r"\.pooler\.", r"\.seq_relationship\."]
    unused += model._keys_to_ignore_on_load_unexpected or ()

    def rename(key: str) -> str | None:
        if key in live:
            return key
        name, _ = core_model_loading.rename_source_key(
            key, renamings, [], model.base_model_prefix, live
        )
        return None if name not in live and re.search("|".join(unused), key) else name

    return rename


def hf_checkpoint_keys(name: str, hub: Json) -> list[str]:
    import torch
    from safetensors import safe_open
    from transformers.utils.hub import cached_file

    for stem in ("model.safetensors", "pytorch_model.bin"):
        for file in (stem, f"{stem}.index.json"):
            with contextlib.suppress(OSError):
                if not (path := cached_file(name, file, **{**hub, "local_files_only": True})):
                    continue
                if file.endswith(".json"):
                    return list(json.loads(Path(path).read_bytes())["weight_map"])
                if file.endswith(".bin"):
                    return list(torch.load(path, map_location="meta", weights_only=True))
                return list(safe_open(path, "pt").keys())
    return []


def hf_sizing(settings: Json) -> Json:
    def sides(key: str) -> int | list[int] | None:
        size = dict(settings.get(key) or {})
        return [size["height"], size["width"]] if size.get("height") else size.get("shortest_edge")

    steps: Json = {}
    if settings.get("do_resize") and (size := sides("size")):
        steps["resize"] = size
        # ConvNeXt's processor, which ResNet shares, squashes from 384 pixels up.
        if settings.get("crop_pct") and isinstance(size, int):
            resize = int(size / settings["crop_pct"]) if size < 384 else [size, size]
            steps = {"resize": resize, "crop": [size, size]}
        if settings.get("resample") in PILLOW_FILTERS:
            steps["interpolation"] = PILLOW_FILTERS[settings["resample"]]
    if settings.get("do_center_crop"):
        steps["crop"] = sides("crop_size")
    return {**steps, "crop_rounding": "down"}


def add_preprocessing(source: Source, processor: Any, channels: int) -> Json:  # noqa: ANN401
    if config := getattr(processor, "data_config", None):
        source.processor = {"timm": config}
        source.process = build(source.processor)
        steps = timm_preprocessing(config)
    else:
        settings = json.loads(processor.to_json_string())
        source.processor = {"class": type(processor).__name__, "config": settings}
        source.process = of_transformers(processor)
        steps = hf_sizing(settings) | levels_of(source.process, channels)
    source.metadata["preprocessing"] = steps
    return steps


def sound_sizes(source: Source, name: str, options: Json) -> list[int]:
    """Those of the input for a second of sound, if known. It records the feature extractor."""
    import numpy as np
    import transformers as hf

    model: Any = source.model
    try:
        extractor = hf.AutoFeatureExtractor.from_pretrained(name, **options)
        sizes = features_of(extractor, np.zeros(extractor.sampling_rate, np.float32)).shape[1:]
    except (OSError, ValueError, ImportError, LookupError, AttributeError) as error:
        source.warnings.append(f"The feature extractor is not known: {describe(error)}")
    else:
        settings = json.loads(extractor.to_json_string())
        source.metadata["sound"] = {"class": type(extractor).__name__, "config": settings}
        return list(sizes)
    if not hasattr(model.config, "num_mel_bins"):
        return [16000] if model.main_input_name == "input_values" else []
    if model.main_input_name == "input_values":
        return [model.config.max_length, model.config.num_mel_bins]
    return [model.config.num_mel_bins, 2 * model.config.max_source_positions]


def hf_example(source: Source, name: str, shapes: list[Shape], options: Json) -> Example | None:
    """One shape stands for token ids together with their mask and token types."""
    import torch
    import transformers as hf

    model: Any = source.model
    config, accepted = model.config, inspect.signature(model.forward).parameters
    remaining = list(shapes)
    inputs: Json = {}

    def add(key: str, *sizes: int, dtype: str = "") -> None:
        batch = shapes[0][0][0] if shapes else 1
        given, given_dtype = remaining.pop(0) if remaining else ((batch, *sizes), "")
        inputs[key] = made_up(model, (given, given_dtype or dtype))

    if "input_ids" in accepted:
        add("input_ids", 16, dtype="int64")
        ids = inputs["input_ids"]
        if "attention_mask" in accepted:
            inputs["attention_mask"] = torch.ones_like(ids)
        try:
            tokenizer = hf.AutoTokenizer.from_pretrained(name, **options)
        except (OSError, ValueError, TypeError, ImportError):
            tokenizer = None
        if tokenizer is not None and has_vocabulary(tokenizer):
            source.metadata["tokenizer"] = name
            if place := {k: str(options[k]) for k in ("revision", "subfolder") if k in options}:
                source.metadata["tokenizer_options"] = place
            text = "The quick brown fox jumps over the lazy dog. " * ids.shape[-1]
            encoded = tokenizer([text] * len(ids), truncation=True, max_length=ids.shape[-1])
            inputs.update({k: torch.tensor(v) for k, v in encoded.items() if k in accepted})
        else:
            source.warnings.append("No tokenizer could be loaded, so the model takes token ids.")
        remaining = [shape for shape in remaining if shape[0] != ids.shape]
    if "pixel_values" in accepted:
        vision = getattr(config, "vision_config", None) or getattr(config, "encoder", config)
        size = getattr(vision, "image_size", 224)
        channels = getattr(vision, "num_channels", 3)
        try:
            processor = hf.AutoImageProcessor.from_pretrained(name, **options)
            steps = add_preprocessing(source, processor, channels)
            size = steps.get("crop") or steps.get("resize") or size
            if source.process and (found := fixed_size_of(source.process, channels)):
                size = found
                steps.update({} if "resize" in steps else {"resize": size})
            else:
                source.has_free_sides = not remaining
        except (OSError, ValueError, ImportError, LookupError, RuntimeError) as error:
            source.warnings.append(f"The preprocessing is not known: {describe(error)}")
        if remaining:
            source.process = None  # the steps are fitted to another size
        size = [size] * 2 if isinstance(size, int) else size
        add("pixel_values", channels, *size)
    if model.main_input_name in ("input_values", "input_features") and (
        sizes := sound_sizes(source, name, options)
    ):
        add(model.main_input_name, *sizes)
    if not inputs and remaining:
        add(model.main_input_name)
    if "decoder_input_ids" in accepted and not re.search("Classif|Question", type(model).__name__):
        add("decoder_input_ids", 8, dtype="int64")
    if not inputs and source.is_hollow:
        return None  # enough for the tree; a graph then asks for --input-shape
    if remaining or not inputs:
        raise ExportError(f"give one --input-shape for {abridged(list(inputs) or ['the input'])}")
    return (), inputs


def locate(name: str, args: Json) -> tuple[str, Json, Json]:
    """The folder or repository, and the arguments that say where in it and whether it may run."""
    name = repository_or_folder(name)
    if not Path(name).is_dir() and not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name):
        raise ExportError(f"'{name}' is neither a folder nor the name of a Hugging Face model")
    if Path(name).is_dir() and not Path(name, args.get("subfolder", ""), "config.json").exists():
        raise ExportError(f"{name} has no config.json")
    hub: Json = {k: args.pop(k) for k in ("revision", "subfolder", "cache_dir") if k in args}
    # Left unset, transformers asks on the terminal.
    return name, hub, {"trust_remote_code": args.pop("trust_remote_code", False)}


def read_config(name: str, options: Json) -> tuple[Any, Json]:
    """The configuration, and the options that it has no use for."""
    import transformers as hf

    try:
        config, rest = hf.AutoConfig.from_pretrained(name, return_unused_kwargs=True, **options)
    except OSError as error:
        reason = str(error).partition("\n")[0]
        raise ExportError(f"cannot open '{name}' (is the name right?): {reason}") from error
    rest.pop("name_or_path", None)
    # Any other is a kernel for a GPU, or code to download.
    if config._attn_implementation not in (None, "eager", "sdpa"):
        config._attn_implementation = None
    # The default for a mixture of experts is an operator of transformers' own.
    config._experts_implementation = "batched_mm"
    return config, rest


def class_for(config: Any, trust: Json) -> tuple[Any, Json, list[str]]:  # noqa: ANN401
    """The model's class, the options that it needs, and a warning if it is a substitute."""
    import transformers as hf

    architecture = (config.architectures or ["AutoModel"])[0]
    remote = {code.rpartition(".")[2]: a for a, code in getattr(config, "auto_map", {}).items()}
    if trust["trust_remote_code"]:
        architecture = remote.get(architecture, architecture)
    kind = getattr(hf, architecture, hf.AutoModel)
    lack = f"transformers has no {architecture}, so its base model is used."
    options = trust if kind.__name__.startswith("Auto") else {}
    return kind, options, [] if hasattr(hf, architecture) else [lack]


def from_config(config: Any, trust: Json, **args: object) -> Source:  # noqa: ANN401
    kind, options, warnings = class_for(config, trust)
    model = (kind.from_config if options else kind._from_config)(config, **options, **args)
    return Source(model, rename=hf_renamer(model), warnings=warnings)


def language_of(model: Any, name: str, options: Json) -> Json:  # noqa: ANN401
    """How many tokens the model takes, and with which ones it starts and ends a text."""
    import transformers as hf

    config = model.config.get_text_config(decoder=True)
    try:
        place = {key: value for key, value in options.items() if key != "trust_remote_code"}
        generation = hf.GenerationConfig.from_pretrained(name, **place)
    except (OSError, ValueError):
        generation = config

    def setting(key: str) -> Any:  # noqa: ANN401
        values = (getattr(holder, key, None) for holder in (generation, config))
        return next((value for value in values if value is not None), None)

    context = max(0, getattr(config, "max_position_embeddings", 0) or 0)
    for path, module in model.named_modules():
        # RoBERTa counts its positions from behind the id of its padding.
        if path.endswith(".position_embeddings") and getattr(module, "padding_idx", None):
            context -= module.padding_idx + 1
    ends = setting("eos_token_id")
    return {
        "context": context,
        "decoder_start": setting("decoder_start_token_id"),
        "ends": [ends] if isinstance(ends, int) else ends or [],
    }


def complete(source: Source, places: list[str], shapes: list[Shape], options: Json) -> None:
    """Adds the example and the metadata. The first of `places` that has a processor gives it."""
    model: Any = source.model
    config = model.config
    for module in model.modules():
        if hasattr(getattr(module, "config", None), "use_cache"):
            module.config.use_cache = False
    # Without a padding token, a decoder's classifier reads the last token but refuses batches. No
    # text has this id, so with it the classifier reads the same token in any batch.
    text_config = config.get_text_config()
    if (
        "SequenceClassification" in type(model).__name__
        and getattr(text_config, "pad_token_id", 0) is None
    ):
        text_config.pad_token_id = -1
    if getattr(config, "problem_type", None) == "regression":
        source.metadata["scores"] = "regression"
    if getattr(config, "problem_type", None) == "multi_label_classification":
        source.metadata["task"] = "multi-label"
    if type(model).__name__.endswith("ForObjectDetection"):
        source.metadata["task"] = "detection"
    named = config.id2label or {}
    labels = [str(named.get(id_, id_)) for id_ in range(max(named, default=-1) + 1)]
    if not all(re.fullmatch(r"LABEL_\d+", label) for label in labels):
        source.metadata["class_names"] = labels
    own = ("tokenizer_config.json", "preprocessor_config.json", "processor_config.json")
    name = next((p for p in places if any(Path(p, file).exists() for file in own)), places[-1])
    source.example = hf_example(source, name, shapes, options)
    if model.main_input_name == "input_ids":
        source.metadata["language"] = language_of(model, places[-1], options)


def from_hf(name: str, args: Json, shapes: list[Shape], has_weights: bool) -> Source:
    import torch

    name, hub, trust = locate(name, args)
    dtype = args.pop("dtype", torch.float32)
    config, args = read_config(name, hub | trust | args)
    if has_weights:
        source = from_config(config, trust, dtype=dtype, **args)
    else:
        kind, options, warnings = class_for(config, trust)
        args.setdefault("ignore_mismatched_sizes", True)
        model, report = kind.from_pretrained(
            name, config=config, dtype=dtype, output_loading_info=True, **hub, **options, **args
        )
        source = Source(model, warnings=warnings)
        rename, live = hf_renamer(model), model.state_dict()
        names = {rename(key): key for key in hf_checkpoint_keys(name, hub)}
        source.metadata["checkpoint_names"] = {n: names[n] for n in live if names.get(n, n) != n}
        if new := sorted([*report["missing_keys"], *(k for k, *_ in report["mismatched_keys"])]):
            source.warnings.append(f"Random, as the checkpoint has none that fit: {abridged(new)}.")
            source.note_random(new)
    complete(source, [name], shapes, hub | trust)
    return source


def download(repository: str, send: Callable[[Json], None]) -> None:
    """Puts a model into the Hugging Face cache, with its weights in one format."""
    import huggingface_hub as hub

    send({"stage": f"Downloading {repository}"})
    files = [file for file in hub.list_repo_files(repository) if "/" not in file]
    has_safetensors = any(re.fullmatch(r"model.*\.safetensors", file) for file in files)
    weights = "model*.safetensors" if has_safetensors else "pytorch_model*.bin"
    hub.snapshot_download(
        repository,
        allow_patterns=[weights, "*.json", "*.txt", "*.model", "*.jinja"],
        ignore_patterns="*/*",
    )
    send({"notes": []})
