"""Files of weights that run as the models that they belong to."""

import json
import shutil
import zipfile
from pathlib import Path

import peft
import pytest
import torch
import torchvision
import transformers as hf
from checkpoint_support import own_model, stripes, tuned_on_stripes
from safetensors.torch import load_file
from sklearn.metrics import confusion_matrix
from support import ROOT, assert_close, capture, cli, recipe, refused
from torch import nn

TEXT = {
    "input_ids": torch.tensor([[5, 9, 7, 3], [8, 4, 6, 0]]),
    "attention_mask": torch.tensor([[1] * 4, [1, 1, 1, 0]]),
}
SIZES = {
    "hidden_size": 16,
    "intermediate_size": 24,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "vocab_size": 120,
}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


def output(path, inputs, *options):
    return next(iter(capture(path, inputs, *options).values()))


def test_a_changed_classifier_runs_and_its_next_checkpoint_needs_no_python(monkeypatch):
    def checkpoint(name):
        model = torchvision.models.resnet18()
        model.conv1 = nn.Conv2d(1, 64, 7, 2, 3, bias=False)
        model.fc = nn.Sequential(nn.Dropout(), nn.Linear(512, 5))
        state = nn.DataParallel(model).state_dict() | {"criterion.weight": torch.ones(5)}
        torch.save({"epoch": len(name), "state_dict": state}, name)
        return model.eval(), state

    images = torch.randn(3, 1, 28, 40)
    model, _ = checkpoint("first.pth")
    assert_close(output("first.pth", images), model(images))

    monkeypatch.setenv("MODUSCOPE_PYTHON", "/no/python")
    model, state = checkpoint("second.pth")
    Path("args.yaml").write_text("model: [unclosed")
    assert "args.yaml beside it records was not used" in str(
        cli("layers", "second.pth")["warnings"]
    )
    assert_close(output("second.pth", images), model(images))
    for name in ("layer1", "module.layer1"):
        cli("export", "second.pth", "--freeze", name, "-o", "out.pt2")
        program = torch.export.load("out.pt2")
        frozen = {n for n, p in program.named_parameters() if not p.requires_grad}
        assert frozen == {f"layer1.{n}" for n, _ in model.layer1.named_parameters()}
    assert_close(program.module()(images), model(images))

    # Weights go back under the file's names, with what the model has no use for.
    steps = recipe({"op": "mode", "training": False}, {"op": "scale", "select": "fc", "factor": 2})
    cli("export", "second.pth", *steps, "-o", "out.pth")
    doubled = {
        key: 2 * value if key.endswith("fc.1.weight") else value for key, value in state.items()
    }
    torch.testing.assert_close(dict(torch.load("out.pth")), doubled, rtol=0, atol=0)


def test_a_class_of_one_s_own():
    torch.save(own_model("relu").state_dict(), "best.pth")
    assert "--arg num_classes=3" in refused("layers", "best.pth", "--as", "own.py:Net")
    options, x = ("--as", "own.py:Net", "--arg", "num_classes=3"), torch.randn(3, 4)
    for activation in ("relu", "tanh"):  # the cached graph must follow the code
        model = own_model(activation)
        assert_close(output("best.pth", x, *options), model(x))


def test_a_project_runs_no_code_unasked():
    Path("nets.py").write_text("open('ran', 'w')")
    torch.save(nn.Linear(2, 2).state_dict(), "best.pth")
    with zipfile.ZipFile(next((ROOT / "tests/released/version1").glob("*.moduscope"))) as released:
        index = json.loads(released.read("project.json"))
    built = {"spec": f"{Path('nets.py').absolute()}:Net"}
    index |= {
        "model": {"path": str(Path("best.pth").absolute()), "architecture": built},
        "runs": [],
    }
    with zipfile.ZipFile("p.moduscope", "w") as project:
        project.writestr(
            "project.json", json.dumps(index | {"recipe": {"version": 1, "steps": []}})
        )
    assert "would have Python run" in refused("layers", "p.moduscope")
    assert not Path("ran").exists()


def test_a_folder_has_its_ties_and_types(monkeypatch):
    sizes = {
        "d_model": 16,
        "d_ff": 24,
        "d_kv": 8,
        "num_layers": 1,
        "num_heads": 2,
        "vocab_size": 120,
    }
    model = hf.T5ForConditionalGeneration(hf.T5Config(**sizes, decoder_start_token_id=0))
    model.save_pretrained("t5")
    model.encoder.requires_grad_(False)
    result = cli("inspect", "t5", "--freeze", "encoder")
    assert result["parameters"] == {
        "total": model.num_parameters(),
        "trainable": model.num_parameters(True),
    }
    types = [(name, type(m).__name__) for name, m in model.named_modules(remove_duplicate=False)]
    assert [(module["path"], module["type"]) for module in result["modules"]] == types

    monkeypatch.setenv("MODUSCOPE_PYTHON", "/no/python")
    shutil.copytree("t5", "checkpoint-2")
    cli("export", "checkpoint-2", "--freeze", "encoder", "-o", "t5/model.safetensors")
    assert (
        load_file("t5/model.safetensors").keys()
        == load_file("checkpoint-2/model.safetensors").keys()
    )
    assert cli("inspect", "t5")["parameters"] == result["parameters"]


def test_an_adapter_runs_on_its_base_with_its_own_head():
    hf.BertModel(hf.BertConfig(**SIZES)).save_pretrained("base")
    base = hf.BertForSequenceClassification.from_pretrained("base", num_labels=3)
    config = peft.LoraConfig(task_type="SEQ_CLS", r=2, lora_alpha=5, init_lora_weights=False)
    model = peft.get_peft_model(base, config).eval()
    model.save_pretrained("adapter")
    Path("base").rename("moved")
    assert "--base" in refused("layers", "adapter")
    assert_close(output("adapter", TEXT, "--base", "moved"), model(**TEXT).logits)

    Path("moved").rename("base")
    result = cli("export", "adapter", "-o", "out.safetensors")
    assert result["parameters"]["trainable"] == model.get_nb_trainable_parameters()[0]
    torch.testing.assert_close(
        load_file("out.safetensors"), load_file("adapter/adapter_model.safetensors")
    )


@pytest.mark.slow
def test_merged_experts_in_bfloat16():
    config = hf.MixtralConfig(**SIZES, num_key_value_heads=2, num_local_experts=3)
    hf.MixtralForCausalLM(config).bfloat16().save_pretrained("moe")
    expected = hf.MixtralForCausalLM.from_pretrained("moe")(**TEXT).logits
    assert_close(output("moe", TEXT), expected, 2e-2)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["test_resnet", "tf_mobilenetv3_small_100"])
def test_the_data_tells_the_size_the_normalisation_and_the_architecture(name):
    model, expected = tuned_on_stripes(name)
    torch.save(model.state_dict(), "best.pth")
    result = cli("eval", "best.pth", "--data", "stripes")
    assert result["confusion"] == expected
    assert any(f"timm:{name}" in note for note in result["notes"])
    assert any("resize to 32 " in note for note in result["notes"])


@pytest.mark.slow
def test_wrappers_inside_the_names():
    model = torchvision.models.shufflenet_v2_x0_5(num_classes=4).eval()
    wrapped = "conv5._fsdp_wrapped_module._checkpoint_wrapped_module."
    torch.save({k.replace("conv5.", wrapped): v for k, v in model.state_dict().items()}, "best.pth")
    images = torch.randn(2, 3, 64, 64)
    assert_close(output("best.pth", images, "--input-shape", "1,3,64,64"), model(images))


@pytest.mark.slow
def test_a_graph_of_one_size_asks_about_images_of_another():
    # Its loop keeps the exporter from freeing the size.
    code = """
import torch

class Bands(torch.nn.Conv2d):
    def __init__(self):
        super().__init__(3, 3, 1)

    def forward(self, x):
        bands = [x[:, :, row] for row in range(0, x.shape[2], 8)]
        return super().forward(torch.stack(bands, 2)).amax((2, 3))
"""
    Path("bands.py").write_text(code)
    exec(code, names := {})
    torch.save((model := names["Bands"]()).state_dict(), "best.pth")
    stripes("stripes", 0)
    data = torchvision.datasets.ImageFolder("stripes", torchvision.transforms.ToTensor())
    images, labels = next(iter(torch.utils.data.DataLoader(data, len(data))))
    call = "eval", "best.pth", "--as", "bands.py:Bands", "--data", "stripes"
    call += "--normalisation", "none"
    assert "--input-shape 1,3,40,40 or 1,3," in refused(*call)
    result = cli(*call, "--input-shape", "1,3,40,40")
    assert result["confusion"] == confusion_matrix(labels, model(images).argmax(1)).tolist()
