"""Checks that checkpoints of many architectures are recognised, built and equal to Python.

It takes the smallest member of each family of timm and torchvision, and tiny models of
transformers, all with random weights. It takes about an hour on two cores.
"""

import argparse
import concurrent.futures
import contextlib
import json
import multiprocessing
import os
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import timm
import torch
import transformers as hf
from safetensors.torch import load_file, save_file
from torch import nn
from torchvision import models

ROOT = Path(__file__).parents[2]
CLI = os.environ.get("MODUSCOPE_CLI", ROOT / "build/bin/moduscope-cli")
TRANSFORMERS = {
    "AutoModelForSequenceClassification": "albert bert big_bird camembert convbert data2vec-text "
    "deberta deberta-v2 distilbert electra ernie megatron-bert modernbert mpnet roberta roformer "
    "xlm-roberta",
    "AutoModelForCausalLM": "bloom cohere falcon gemma gemma2 gemma3_text gpt2 gpt_bigcode "
    "gpt_neox granite llama mistral mixtral olmo olmo2 opt phi phi3 qwen2 qwen2_moe qwen3 "
    "stablelm starcoder2",
    "AutoModelForSeq2SeqLM": "bart marian mbart mt5 pegasus t5",
    "AutoModelForImageClassification": "beit convnext deit dinov2 mobilenet_v2 resnet swin vit",
    "AutoModelForAudioClassification": "wav2vec2",
}
TINY = {
    32: "hidden_size d_model n_embd dim embedding_size word_embed_proj_dim pooler_hidden_size",
    48: "intermediate_size d_ff hidden_dim ffn_dim encoder_ffn_dim decoder_ffn_dim "
    "moe_intermediate_size shared_expert_intermediate_size",
    2: "num_hidden_layers n_layer n_layers num_layers num_decoder_layers encoder_layers "
    "decoder_layers num_attention_heads n_head n_heads num_key_value_heads encoder_attention_heads "
    "decoder_attention_heads num_experts_per_tok",
    4: "num_experts num_local_experts",
    16: "head_dim d_kv",
    200: "vocab_size decoder_vocab_size",
    1: "pad_token_id bos_token_id eos_token_id decoder_start_token_id cls_token_id sep_token_id",
}


def smallest_of_each_family() -> Iterator[str]:
    """Goes by the number of tensors in the index, and then by that of parameters."""
    rows = [line.split("\t") for line in (ROOT / "resources/architectures/index.tsv").open()]
    families: dict[str, list[list[str]]] = {}
    for row in rows:
        library, _, name = row[0].partition(":")
        builder = timm.models.model_entrypoint if library == "timm" else models.get_model_builder
        families.setdefault(builder(name).__module__, []).append(row)
    for members in families.values():
        shallowest = sorted(members, key=lambda row: (row[5] != "1", int(row[2])))[:4]
        yield min((row[0] for row in shallowest if row[5] == shallowest[0][5]), key=size_of)


def classifier(spec: str) -> nn.Module:
    library, _, name = spec.partition(":")
    make: Callable[..., nn.Module] = timm.create_model if library == "timm" else models.get_model
    return make(name, num_classes=7)


def size_of(spec: str) -> int:
    with contextlib.suppress(NotImplementedError, RuntimeError), torch.device("meta"):
        return sum(p.numel() for p in classifier(spec).parameters())
    return sum(p.numel() for p in classifier(spec).parameters())


def saved_classifier(spec: str, folder: Path) -> tuple[Path, dict[str, Any], torch.Tensor]:
    model = classifier(spec)
    library, _, name = spec.partition(":")
    if library == "timm":
        size = timm.data.resolve_model_data_config(model)["input_size"]
    else:
        size = (3, *models.get_model_weights(name)["DEFAULT"].transforms().crop_size * 2)
    images = torch.randn(2, *size)
    # As they are initialised, whole branches give 0 or all fades away, which would hide faults.
    for parameter in model.parameters():
        if not parameter.any():
            parameter.uniform_(0, 0.1)
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 0.9
    model(images)
    torch.save(model.eval().state_dict(), folder / "best.pth")
    return folder / "best.pth", {"x": images}, model(images)


def saved_transformer(spec: str, folder: Path) -> tuple[Path, dict[str, Any], torch.Tensor]:
    kind = spec.partition(":")[2]
    auto = next(auto for auto, kinds in TRANSFORMERS.items() if kind in kinds.split())
    usual = hf.AutoConfig.for_model(kind).to_dict()
    sizes = {name: size for size, names in TINY.items() for name in names.split() if name in usual}
    if kind in ("swin", "convnext", "resnet"):
        sizes = {}
    if "Seq2Seq" in auto:
        sizes["decoder_start_token_id"] = 1
    config = hf.AutoConfig.for_model(kind, **sizes, architectures=[])
    getattr(hf, auto).from_config(config).save_pretrained(folder / "model")
    model = getattr(hf, auto).from_pretrained(folder / "model")
    if "Image" in auto:
        side = getattr(config, "image_size", 224)
        inputs = {"pixel_values": torch.randn(2, 3, side, side)}
    elif "Audio" in auto:
        inputs = {"input_values": torch.randn(2, 16000)}
    else:
        inputs = {
            "input_ids": torch.randint(3, 100, (3, 11)),
            "attention_mask": torch.ones(3, 11).long(),
        }
        inputs["attention_mask"][0, 8:] = 0
        if "Seq2Seq" in auto:
            inputs["decoder_input_ids"] = torch.randint(3, 100, (3, 5))
    return folder / "model", inputs, model(**inputs).logits


def command(*words: object) -> Any:  # noqa: ANN401
    result = subprocess.run([CLI, *map(str, words), "--json"], capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(result.stderr.strip())
    return json.loads(result.stdout)


@torch.no_grad()
def outcome_of(spec: str, folder: Path) -> str:
    torch.manual_seed(0)
    os.environ["XDG_CACHE_HOME"] = str(folder)
    is_hub = spec.startswith("hf:")
    path, inputs, expected = (saved_transformer if is_hub else saved_classifier)(spec, folder)
    answer = []
    if not is_hub:
        found = command("inspect", path)["architecture"]
        if spec not in found["candidates"]:
            return f"FAILED: recognised as {found['candidates']}"
        answer = [] if found["spec"] else ["--as", spec]
    save_file(inputs, source := folder / "input.safetensors")
    command("capture", path, *answer, "--input", source, "-o", folder / "o.safetensors")
    outputs = load_file(folder / "o.safetensors")
    actual = next(outputs[key] for key in sorted(outputs) if outputs[key].shape == expected.shape)
    error = float((actual - expected).abs().max() / expected.abs().max())
    if not error < 1e-4:
        return f"FAILED: a relative error of {error:.1g}"
    return "equal after a question" if answer else "equal"


def check(spec: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        try:
            outcome = outcome_of(spec, Path(folder))
        except Exception as error:
            outcome = f"FAILED: {str(error)[:400]!r}"
    print(f"{spec}: {outcome}", flush=True)
    return outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="*", help="only these, such as timm:resnet18 or hf:bert")
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    hf.logging.set_verbosity_error()
    hf.logging.disable_progress_bar()
    specs = parser.parse_args().specs or [
        *(f"hf:{kind}" for kinds in TRANSFORMERS.values() for kind in kinds.split()),
        *smallest_of_each_family(),
    ]
    context = multiprocessing.get_context("fork")
    with concurrent.futures.ProcessPoolExecutor(mp_context=context) as pool:
        outcomes = list(pool.map(check, specs))
    for library in ("timm", "torchvision", "hf"):
        own = [o for spec, o in zip(specs, outcomes, strict=True) if spec.startswith(f"{library}:")]
        equal, asked = own.count("equal"), own.count("equal after a question")
        print(f"{library}: {equal + asked} of {len(own)} equal, {asked} of them after a question")
    if sum(outcome.startswith("equal") for outcome in outcomes) < 0.95 * len(specs):
        raise SystemExit("fewer than 95% are equal")


if __name__ == "__main__":
    main()
