"""Real architectures with random weights. Those that have a size setting are made small."""

import timm
import torch
import torchvision.models as tv
import transformers as hf
from nets import Recurrent, unsettled
from torch import nn


class Logits(nn.Module):
    """A transformers model with plain inputs and outputs, which tracing needs."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, input_ids, attention_mask):
        return self.model(input_ids=input_ids, attention_mask=attention_mask).logits


class ImageLogits(Logits):
    def forward(self, x):
        return self.model(pixel_values=x).logits


def images(size):
    return lambda batch: {"x": torch.randn(batch, 3, size, size)}


def tokens(batch):
    mask = torch.ones(batch, 12, dtype=torch.long)
    mask[-1, 9:] = 0
    return {"input_ids": torch.randint(3, 100, (batch, 12)), "attention_mask": mask}


SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
TEXT = {**SMALL, "intermediate_size": 64, "vocab_size": 100}
BOTH = ("traced", "scripted")
TRACED = ("traced",)  # transformers' code cannot be scripted

# name: (model, inputs for a batch size, the TorchScript forms that Python can write)
ARCHITECTURES = {
    "torchvision-resnet18": (tv.resnet18, images(64), BOTH),
    "torchvision-mobilenet_v3": (tv.mobilenet_v3_small, images(64), BOTH),
    "torchvision-shufflenet": (tv.shufflenet_v2_x0_5, images(64), BOTH),
    "torchvision-squeezenet": (tv.squeezenet1_1, images(64), BOTH),
    "torchvision-densenet": (lambda: tv.DenseNet(8, (2, 2, 2), 16), images(64), BOTH),
    "torchvision-vit": (lambda: tv.VisionTransformer(32, 8, 2, 4, 32, 64), images(32), BOTH),
    "torchvision-swin": (
        lambda: tv.SwinTransformer([4, 4], 16, [2, 2], [2, 4], [4, 4]),
        images(64),
        BOTH,
    ),
    "torchvision-lraspp": (
        lambda: tv.segmentation.lraspp_mobilenet_v3_large(weights_backbone=None),
        lambda batch: {"input": torch.randn(batch, 3, 64, 64)},
        BOTH,
    ),
    "timm-efficientnet": (lambda: timm.create_model("test_efficientnet"), images(64), BOTH),
    "timm-convnext": (lambda: timm.create_model("test_convnext"), images(64), BOTH),
    "timm-nfnet": (lambda: timm.create_model("test_nfnet"), images(64), BOTH),
    "timm-vit": (lambda: timm.create_model("test_vit"), images(160), BOTH),
    "timm-mixer": (
        lambda: timm.models.MlpMixer(img_size=32, patch_size=8, num_blocks=2, embed_dim=32),
        images(32),
        BOTH,
    ),
    "transformers-bert": (
        lambda: Logits(hf.BertForMaskedLM(hf.BertConfig(**TEXT))),
        tokens,
        TRACED,
    ),
    "transformers-distilbert": (
        lambda: Logits(
            hf.DistilBertForSequenceClassification(hf.DistilBertConfig(**TEXT, hidden_dim=64))
        ),
        tokens,
        TRACED,
    ),
    "transformers-gpt2": (
        lambda: Logits(hf.GPT2LMHeadModel(hf.GPT2Config(**TEXT, use_cache=False))),
        tokens,
        TRACED,
    ),
    "transformers-llama": (
        lambda: Logits(
            hf.LlamaForCausalLM(hf.LlamaConfig(**TEXT, num_key_value_heads=2, use_cache=False))
        ),
        tokens,
        TRACED,
    ),
    "transformers-vit": (
        lambda: ImageLogits(hf.ViTForImageClassification(hf.ViTConfig(**TEXT, image_size=32))),
        images(32),
        TRACED,
    ),
    "lstm": (Recurrent, lambda batch: {"x": torch.randint(50, (batch, 6))}, BOTH),
}
CASES = [(name, fmt) for name, entry in ARCHITECTURES.items() for fmt in ("pt2", *entry[2])]


def build(name):
    make, inputs, _ = ARCHITECTURES[name]
    return unsettled(make()), inputs
