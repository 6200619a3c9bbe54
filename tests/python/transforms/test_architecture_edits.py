"""The steps that change the graph, on real architectures."""

import copy

import pytest
import torch
from architectures import ARCHITECTURES, build
from edit_support import adapt_by_hand
from support import assert_close, export, leaves, load, recipe, save
from torch import nn

# name: (a block to bypass, the classifier)
PARTS = {
    "torchvision-resnet18": ("layer2.1", "fc"),
    "torchvision-mobilenet_v3": ("features.3", "classifier.3"),
    "torchvision-shufflenet": ("stage2.1", "fc"),
    "torchvision-squeezenet": ("classifier.0", "classifier.1"),
    "torchvision-densenet": ("features.relu0", "classifier"),
    "torchvision-vit": ("encoder.layers.encoder_layer_0", "heads.head"),
    "torchvision-swin": ("features.1.1", "head"),
    "timm-efficientnet": ("blocks.0.0.bn1", "classifier"),
    "timm-convnext": ("stages.1.blocks.1", "head.fc"),
    "timm-nfnet": ("final_act", "head.fc"),
    "timm-vit": ("blocks.1", "head"),
    "timm-mixer": ("blocks.0.mlp_channels", "head"),
    "transformers-bert": ("model.bert.encoder.layer.0", "model.cls.predictions.decoder"),
    "transformers-distilbert": ("model.distilbert.transformer.layer.0", "model.classifier"),
    "transformers-gpt2": ("model.transformer.h.0", "model.lm_head"),
    "transformers-llama": ("model.model.layers.0", "model.lm_head"),
    "transformers-vit": ("model.vit.layernorm", "model.classifier"),
}
USUAL = ["torchvision-resnet18", "torchvision-vit", "transformers-gpt2", "transformers-llama"]
CASES = [
    pytest.param(name, fmt, marks=[] if name in USUAL else [pytest.mark.slow])
    for name in PARTS
    for fmt in ("pt2", *ARCHITECTURES[name][2])
]


class Skip(nn.Module):
    def forward(self, x, *_, **__):
        return x


@pytest.mark.parametrize(("name", "fmt"), CASES)
def test_edits_of_an_architecture(name, fmt):
    model, make_inputs = build(name)
    block, head = PARTS[name]
    inputs = list(make_inputs(2).values())
    path = save(model, fmt, *inputs)
    run = torch.no_grad()(lambda module, values=inputs: leaves(module(*values))[0])
    edited = lambda *steps: load(export(path, *recipe(*steps)))  # noqa: E731

    in_bfloat16 = [x.bfloat16() if x.is_floating_point() else x for x in inputs]
    expected = run(copy.deepcopy(model).bfloat16(), in_bfloat16).float()
    assert_close(run(edited({"op": "cast", "precision": "bf16"})), expected, 3e-2)

    has_norms = any(isinstance(module, nn.BatchNorm2d) for module in model.modules())
    reloaded = edited(
        {"op": "bypass", "select": block},
        {"op": "remove_bias", "select": f"!{head}", "enabled": "llama" not in name},
        {"op": "head", "classes": 3},
        {"op": "lora", "select": "type:Linear,type:Conv1D,type:MultiheadAttention," + head},
        {"op": "expression", "select": "**.lora_B", "formula": "w + 0.01"},
        {"op": "fold_batchnorm", "enabled": has_norms},
    )
    state = reloaded.state_dict()
    model.set_submodule(block, Skip())
    last = model.get_submodule(head)
    for tensor, parameter in model.named_parameters():
        if tensor.endswith((".bias", ".in_proj_bias")):
            parameter.data.zero_()
    for own, _ in list(last.named_parameters()):
        setattr(last, own, nn.Parameter(state[f"{head}.{own}"].detach()))
    assert_close(run(reloaded), run(adapt_by_hand(model, state, scale=1)), 1e-3)
    assert not any("running_var" in tensor for tensor in state) or "densenet" in name
