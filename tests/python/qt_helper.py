"""The Python side of the Qt suites: makes their files, and confirms what the window exported."""

import json
import os
import runpy
import sys
import warnings
from pathlib import Path

import numpy as np
import torch
from box_support import generate_boxes
from checkpoint_support import generate_checkpoints
from diagnosis_support import generate_planted
from mask_support import generate_masks
from nets import EditedBlock, Forward, tied, twins
from PIL import Image
from qt_activations import confirm_activations, generate_activations
from qt_data import generate_data
from qt_flow import generate_flow
from qt_language import confirm_handoff, generate_language
from qt_tuning import confirm_tuned, confirm_tutorial, generate_tuning
from safetensors.torch import load_file, save_file
from sklearn.metrics import confusion_matrix
from sound_support import generate_sounds
from support import assert_close, load, save, save_exported
from tag_support import generate_tags
from torch import nn
from torch.nn import functional as F
from torch.utils.flop_counter import FlopCounterMode
from weights_support import raw_safetensors, write_shards


class Endless(nn.Module):
    def forward(self, x):
        while x.size(0) > 1:  # one sample, as in a preview, passes
            x = x + 1
        return x.flatten(1)


class Winding(nn.Module):
    """Runs its modules in the reverse of the order that it lists them in."""

    def __init__(self):
        super().__init__()
        self.classifier = nn.Sequential(nn.Linear(8, 8), nn.ReLU(), nn.Linear(8, 3))
        self.late = nn.Sequential(nn.Linear(8, 8), nn.BatchNorm1d(8))
        self.slopes = nn.PReLU(8)
        self.norm = nn.RMSNorm(8)
        self.early = nn.Sequential(nn.Linear(4, 8), nn.LayerNorm(8))

    def forward(self, x):
        return self.classifier(self.late(self.slopes(self.norm(self.early(x)))))


def edited_twins():
    """What the window test's edits amount to."""
    torch.manual_seed(0)
    model, _ = twins()
    model.blocks[0].requires_grad_(False)
    model.blocks[1] = EditedBlock(model.blocks[1], F.silu)
    return model


def generate_weights(model, x):
    """Files of weights around the model, and what Python says about them."""
    state = model.state_dict()
    average = {**state, "fc.weight": state["fc.weight"] / 2}
    torch.save({"epoch": 12, "state_dict": state, "ema": average}, "training.ckpt")
    write_shards("shards", state)
    torch.save({"fc.weight": torch.ones(300, 300)}, "wide.pth")
    sick = {name: tensor.clone() for name, tensor in state.items()}
    sick["blocks.1.bn.running_var"][0] = torch.nan
    sick["fc.weight"][2] = 0
    torch.save(sick, "sick.pth")
    other = twins()[0]
    other.fc = nn.Linear(4, 9)
    stranger = {f"module.{n.replace('stem', 'first')}": t for n, t in other.state_dict().items()}
    torch.save(stranger, "stranger.pth")
    Path("sleepy.py").write_text("import time\ntime.sleep(600)\n")
    np.save("batch.npy", x.numpy())

    with FlopCounterMode(display=False) as counter:
        model.stem(x)
    weight = state["blocks.0.conv.weight"].numpy()
    return {
        "stem": [repr(model.stem), counter.get_total_flops()],
        "histogram": np.histogram(weight.astype(float), 60)[0].tolist(),
        "column": [str(value) for value in weight[:, 1, 0, 2]],
    }


def generate_presets():
    """A model in three formats, and the parameters that each preset should leave trainable."""
    model = Winding().eval()
    save(model, "pt2", torch.randn(2, 4), name="winding")
    torch.save(model.state_dict(), "winding.pth")
    save_file(model.state_dict(), "winding.safetensors")

    def names_in(*modules):
        kept = {p for module in modules for p in module.parameters()}
        return sorted(name for name, p in model.named_parameters() if p in kept)

    return {
        "allButHead": names_in(model.classifier),
        "allBefore": names_in(model.slopes, model.late, model.classifier),
        "onlyNormalisation": names_in(model.early[1], model.norm, model.late[1]),
        "onlyBiases": [name for name in names_in(model) if name.endswith("bias")],
    }


def generate_large():
    """Files with many modules and with Llama's proportions, and a sparse one of 1.2 GB."""
    save_file({f"experts.{i}.weight": torch.ones(2) for i in range(6000)}, "experts.safetensors")
    parts = {"self_attn.qkv_proj": 48, "mlp.up_proj": 44, "mlp.down_proj": 44}
    llama = {
        f"model.layers.{block}.{name}.weight": torch.ones(rows, 16)
        for block in range(32)
        for name, rows in parts.items()
    }
    ends = {f"{name}.weight": torch.ones(125, 16) for name in ("model.embed_tokens", "lm_head")}
    save_file(llama | ends, "blocks32.safetensors")
    size = 1_200_000_000
    header = {
        "fc.bias": {"dtype": "F32", "shape": [2], "data_offsets": [0, 8]},
        "fc.weight": {"dtype": "F32", "shape": [2, size // 8], "data_offsets": [8, 8 + size]},
    }
    path = raw_safetensors(header, name="large.safetensors")
    os.truncate(path, path.stat().st_size + 8 + size)


def adam_memory():
    """The bytes of gradients and of moments after one step of the tied model, its body frozen."""
    model, ids = tied()
    model.body.requires_grad_(False)
    adam = torch.optim.Adam(model.parameters())
    model(ids).sum().backward()
    adam.step()
    return [
        sum(p.grad.nbytes for p in model.parameters() if p.grad is not None),
        sum(state["exp_avg"].nbytes + state["exp_avg_sq"].nbytes for state in adam.state.values()),
    ]


@torch.no_grad()
def negated_head(model, x):
    """The largest difference, and the top class before and after, with fc scaled by -9."""
    before = model(x)
    after = -9 * before
    return [
        (after - before).abs().max().item(),
        before[0].argmax().item(),
        after[0].argmax().item(),
    ]


def generate(folder):
    Path(folder).mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    torch.manual_seed(0)
    model, x = twins()
    for fmt in ("pt2", "scripted", "traced"):
        save(model, fmt, x, name=fmt)
    names = {"moduscope.json": json.dumps({"class_names": list("edcba")})}
    save_exported(torch.export.export(model, (x,)), "named", extra_files=names)
    tied_model, ids = tied()
    save(tied_model, "pt2", ids, name="tied")
    save(tied_model, "traced", ids, name="tied")
    np.save("ids.npy", ids.numpy())
    save(Endless(), "scripted", name="endless")
    formula = lambda m, x: getattr(m, "<b>a, b")(x) * torch.sigmoid(1.702 * x)  # noqa: E731
    swish = type("Swish", (nn.Module,), {"forward": lambda _, x: x * x.sigmoid()})
    odd = nn.Sequential(Forward(formula, **{"<b>a, b": nn.Linear(4, 4)}), swish())
    save(odd, "pt2", torch.randn(2, 4), name="odd")

    inputs, truth = 9 * torch.randn(40, 3, 8, 8) * torch.randn(40, 3, 1, 1), torch.arange(40) % 5
    np.savez("data.npz", x=inputs.numpy(), labels=truth.numpy())
    np.savez("wrong.npz", x=inputs[:, :2].numpy(), labels=truth.numpy())
    for index in range(10):
        Path(f"images/{'abcde'[index % 5]}").mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (12, 10), (25 * index, 0, 9)).save(
            f"images/{'abcde'[index % 5]}/{index}.png"
        )

    edited = edited_twins()
    with torch.no_grad():
        expected = {
            "confusion": confusion_matrix(truth, edited(inputs).argmax(1)).flatten().tolist(),
            "block": edited.blocks(edited.stem(inputs[1:2])).flatten().tolist(),
        }
    expected |= generate_weights(model, x) | generate_presets()
    expected |= {"memory": adam_memory(), "negated": negated_head(model, x)}
    generate_activations()
    generate_data()
    generate_large()
    generate_tuning()
    expected |= generate_flow(model, x)
    expected |= generate_checkpoints() | generate_language() | generate_masks()
    expected |= {"tag_confusions": generate_tags(), "coco_map": [generate_boxes()]}
    expected |= generate_planted()
    generate_sounds()
    Path("expected.json").write_text(json.dumps(expected))


def confirm(path):
    expected, reloaded, x = edited_twins(), load(Path(path)), torch.randn(2, 3, 8, 8)
    flags = lambda model: {name: p.requires_grad for name, p in model.named_parameters()}  # noqa: E731
    assert flags(reloaded) == flags(expected)
    assert_close(reloaded(x), expected(x), 1e-5)


def confirm_plan(folder):
    torch.manual_seed(0)
    model, x = twins()
    features = model.blocks(model.stem(x)).mean((2, 3))
    runpy.run_path(f"{folder}/plan.py")["apply"](model)
    torch.manual_seed(0)
    assert_close(model(x), nn.Linear(4, 3)(features), 1e-5)
    assert sorted(model.state_dict()) == sorted(load_file(f"{folder}/out.safetensors"))
    frozen = [name for name, p in model.named_parameters() if not p.requires_grad]
    assert frozen == [*dict(model.blocks[0].named_parameters("blocks.0")), "blocks.1.conv.weight"]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    commands = {"generate": generate, "confirm": confirm, "confirm_plan": confirm_plan}
    commands["confirm_activations"] = confirm_activations
    commands["confirm_handoff"] = confirm_handoff
    commands["confirm_tuned"] = confirm_tuned
    commands["confirm_tutorial"] = confirm_tutorial
    commands[sys.argv[1]](sys.argv[2])
