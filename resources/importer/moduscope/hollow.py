"""Models of transformers and PEFT whose weights take no memory, because nothing touches them."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from moduscope import hugging_face
from moduscope.conversions import converted
from moduscope.messages import ExportError, abridged
from moduscope.source import Json, Shape, Source
from moduscope.stored import Places, Stored, named_tensors, on_meta

if TYPE_CHECKING:
    from torch import Tensor, nn

TASKS = {
    "SEQ_CLS": "AutoModelForSequenceClassification",
    "TOKEN_CLS": "AutoModelForTokenClassification",
    "QUESTION_ANS": "AutoModelForQuestionAnswering",
    "CAUSAL_LM": "AutoModelForCausalLM",
    "SEQ_2_SEQ_LM": "AutoModelForSeq2SeqLM",
    "FEATURE_EXTRACTION": "AutoModel",
}


def allocate(model: nn.Module, names: set[str], zeroed: bool) -> None:
    """Moves these tensors from the meta device to the CPU. Ties hold, as they stay the objects."""
    import torch

    for name, tensor in named_tensors(model).items():
        if name in names and tensor.is_meta:
            data = (torch.zeros_like if zeroed else torch.empty_like)(tensor, device="cpu")
            if isinstance(tensor, torch.nn.Parameter):
                data = torch.nn.Parameter(data, tensor.requires_grad)
            torch.utils.swap_tensors(tensor, data)


def fill(model: nn.Module, places: Places) -> None:
    """Random values in place of the file's, good enough to check a graph with."""
    filled = places.names_in(model)
    for name, tensor in named_tensors(model).items():
        if name in filled and tensor.is_floating_point() and tensor.ndim > 1:
            bound = max(1, tensor.shape[1:].numel()) ** -0.5
            tensor.detach().uniform_(-bound, bound)
        elif name in filled and tensor.is_floating_point():
            tensor.detach().uniform_(*((-0.1, 0.1) if "bias" in name else (0.5, 1.0)))


class Adapter:
    """A PEFT folder: its configuration, and the tensors of its file."""

    def __init__(self, request: Json) -> None:
        import peft

        self.folder = request["folder"]
        self.tensors = on_meta(request["tensors"])
        self.config: Any = peft.PeftConfig.from_pretrained(self.folder)
        self.config.inference_mode = False
        if re.match("pissa|olora|corda|loftq", str(getattr(self.config, "init_lora_weights", ""))):
            raise ExportError(
                f"the adapter was made with {self.config.init_lora_weights}, which changed its "
                "base's weights; merge it with PEFT"
            )
        # PEFT imports the module that this names.
        if getattr(self.config, "megatron_config", None):
            raise ExportError("the adapter is for Megatron's parallel layers")

    def class_name(self) -> str | None:
        named = (self.config.auto_mapping or {}).get("base_model_class")
        return TASKS.get(self.config.task_type, named)

    def resize(self, config: Any) -> None:  # noqa: ANN401
        """Gives the base's configuration the classes and the tokens that the adapter has."""
        for key, tensor in self.tensors.items():
            if tensor.ndim != 2 or "lora_" in key:
                continue
            if re.search(r"\.(classifier|score|out_proj)\.weight$", key):
                if config.num_labels != len(tensor) and re.search(r"classifi|score", key):
                    config.num_labels = len(tensor)
            elif re.search(r"\.(embed_tokens|wte|word_embeddings|shared|lm_head)\.", key):
                config.get_text_config().vocab_size = len(tensor)

    def wrap(self, source: Source, places: Places) -> None:
        import peft

        source.model = model = peft.get_peft_model(source.model, self.config)
        live = named_tensors(model)
        names = {id(tensor): name for name, tensor in reversed(live.items())}
        saved = peft.get_peft_model_state_dict(
            model, state_dict=model.state_dict(keep_vars=True), save_embedding_layers=False
        )
        found = {key: names[id(tensor)] for key, tensor in saved.items() if id(tensor) in names}
        found |= {key: key for key in self.tensors if key in live}
        faults = {
            "missing": [key for key in found if key not in self.tensors],
            "unexpected": [key for key in self.tensors if key not in found],
            "wrong shape": [
                key
                for key, tensor in self.tensors.items()
                if key in found and tensor.shape != live[found[key]].shape
            ],
        }
        if listed := [f"{fault}: {abridged(keys)}" for fault, keys in faults.items() if keys]:
            raise ExportError(f"the adapter does not fit its base; {'; '.join(listed)}")
        for key, name in found.items():
            places.sources[slot := Places.slot(model, name)] = key
            places.of_adapter.add(slot)


def may_lack(model: Any, name: str) -> bool:  # noqa: ANN401
    """Whether the model does without this tensor of the file, as `from_pretrained` has it."""
    made = [r"\.original_module\.", "num_batches_tracked$", "masked_spec_embed$"]
    return bool(re.search("|".join([*made, *(model._keys_to_ignore_on_load_missing or ())]), name))


def from_hf(
    name: str, args: Json, shapes: list[Shape], stored: Stored, request: Json
) -> tuple[Source, Places]:
    import torch

    adapter = Adapter(request["adapter"]) if request["adapter"] else None
    name, hub, trust = hugging_face.locate(name, args)
    dtypes = stored.sizes_by_dtype(stored.tensors).most_common(1)
    dtype = args.pop("dtype", dtypes[0][0] if dtypes else torch.float32)
    config, args = hugging_face.read_config(name, hub | trust | args)
    if getattr(config, "quantization_config", None):
        raise ExportError("its weights are quantised, and need kernels that LibTorch lacks")
    if adapter and Path(adapter.folder, "config.json").exists():
        config, _ = hugging_face.read_config(adapter.folder, trust)
    if adapter:
        adapter.resize(config)
        config.architectures = [adapter.class_name() or (config.architectures or ["AutoModel"])[0]]
    with torch.device("meta"):
        source = hugging_face.from_config(config, trust, dtype=dtype, **args)
    model: Any = source.model
    source.is_hollow = True
    for pattern, kept in model._get_dtype_plan(model.dtype).items():
        for key, tensor in model.named_parameters():
            if re.search(pattern.replace("*", ".*"), key):
                tensor.data = tensor.data.to(kept)

    tensors, formulas = converted(model, stored.tensors)
    fit = Stored(tensors, stored.prefixes).match(source)
    if adapter:
        # What its own modules replace need not fit, and a base may have had another head.
        fit.found = {n: key for n, key in fit.found.items() if key not in fit.sizes}
    elif fit.sizes:
        raise ExportError(fit.complaint())
    places = stored.places(model, fit)
    places.sources = {slot: formulas.get(key, key) for slot, key in places.sources.items()}
    if adapter:
        adapter.wrap(source, places)
    filled = places.names_in(source.model)
    live: dict[str, Tensor] = source.model.state_dict()
    if missing := [key for key in live if key not in filled and not may_lack(model, key)]:
        raise ExportError(f"the weights do not fit the model; missing: {abridged(missing)}")
    spare = [key for key in fit.unexpected if not key.endswith(".num_batches_tracked")]
    if spare and not adapter:
        source.warnings.append(f"The model has no place for {abridged(spare)}.")

    # As in from_pretrained, the model sets what the file lacks while the rest is still on meta.
    everything = named_tensors(source.model)
    own = {n for n, t in everything.items() if n not in filled or not t.is_floating_point()}
    allocate(source.model, own, zeroed=True)
    model.initialize_weights()
    allocate(source.model, filled, zeroed=False)

    wrapper, source.model = source.model, model
    hugging_face.complete(
        source, [adapter.folder, name] if adapter else [name], shapes, hub | trust
    )
    source.model = wrapper
    return source, places
