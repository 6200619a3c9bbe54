"""The Python importer by itself, offline. Most tests call it in this process, to save start-up."""

import json
import random
import subprocess
import sys
import threading
import urllib.error
import zipfile
from pathlib import Path

import moduscope
import pytest
import timm
import torch
import torchvision
import transformers as hf
from moduscope.examples import fit_metadata
from moduscope.messages import describe
from moduscope.program import convert as convert_words
from moduscope.program import parse_argument
from moduscope.source import Source
from PIL import Image
from safetensors.torch import load_file, save_file
from support import ROOT, assert_close, capture, leaves
from torch import nn
from torchvision import transforms

SCRIPT = ROOT / "resources/importer"
OUTPUT = Path(".moduscope-1.tmp")
SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
NETS = """
import torch
from torch import nn

class Net(nn.Module):
    def __init__(self, classes=3):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(4, 5), nn.BatchNorm1d(5), nn.Dropout())
        self.fc = nn.Linear(5, classes)

    def forward(self, features):
        return self.fc(self.body(features))

class Wrapped(nn.Module):
    def __init__(self):
        super().__init__()
        self.model = Net()

    def forward(self, x):
        return self.model(x)

class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.head = nn.Embedding(7, 4), nn.Linear(4, 7)
        self.head.weight = self.embed.weight
        self.head.bias.requires_grad_(False)

    def forward(self, ids):
        return self.head(self.embed(ids))

class Pair(Net):
    def forward(self, features, index):
        return self.fc(self.body(features)) + index

def digits():
    return nn.Sequential(nn.Conv2d(1, 2, 3), nn.Flatten(), nn.Linear(2 * 26 * 26, 3))

def sized(width):
    return nn.Linear(width, 2)

instance = nn.Linear(3, 2)
number = 3

if __name__ == "__main__":
    raise RuntimeError("training has begun")
"""


@pytest.fixture(autouse=True)
def nets(seeded_in_scratch_folder, monkeypatch):
    Path("local_nets.py").write_text(NETS)
    monkeypatch.setattr(sys, "path", list(sys.path))
    code = {}
    exec(NETS, code)
    yield code
    sys.modules.pop("local_nets", None)


def convert(*words, weights=None):
    """The closing message."""
    if weights is not None:
        torch.save(weights, "weights.tmp")
        words += ("--weights", "weights.tmp")
    messages = []
    convert_words([*words, "--output", str(OUTPUT)], messages.append)
    return messages[-1]


def failure(*words, **options):
    with pytest.raises(moduscope.ExportError) as caught:
        convert(*words, **options)
    return str(caught.value)


def program(path=OUTPUT):
    with Path(path).open("rb") as file:
        return torch.export.load(file)


def metadata(path=OUTPUT):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("archive/extra/moduscope.json"))


def run_script(*words, flags=()):
    """One job for the server. Returns what it logged, and the messages before the job's end."""
    job = [str(word).encode().hex() for word in (Path.cwd(), *words, "--output", OUTPUT)]
    with Path("stderr").open("a") as log:
        result = subprocess.run(
            [sys.executable, *flags, SCRIPT],
            input=json.dumps({"imports": [], "words": job, "forks": True}),
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            check=True,
        )
    *messages, end = map(json.loads, result.stdout.splitlines())
    assert end == {"ended": "exit status 0"}
    return Path("stderr").read_text(), messages


def photo():
    return Image.fromarray(torch.randint(256, (90, 130, 3), dtype=torch.uint8).numpy())


def preprocess(steps, image):
    mode = transforms.InterpolationMode(steps["interpolation"])
    image = transforms.Resize(steps["resize"], mode)(image)
    image = transforms.CenterCrop(steps.get("crop", steps["resize"]))(image)
    return transforms.Normalize(steps["mean"], steps["std"])(transforms.ToTensor()(image))


def test_the_program_prints_only_json_and_leaves_nothing_behind(monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    Path("project").mkdir()
    Path("project/layers.py").write_text(NETS)
    Path("project/net.py").write_text(
        "import os\nfrom layers import Net\nprint('from Python')\nos.write(1, b'from C')"
    )
    OUTPUT.touch()
    log, messages = run_script("project/net.py:Net", "--arg", "classes=6", "--reference", "r")
    assert [(m["done"], m["total"]) for m in messages[:-1]] == [(i, 4) for i in (1, 2, 3)]
    assert list(messages[-1]) == ["notes", "warnings"]
    assert "from Python" in log
    assert "from C" in log
    assert sorted(path.name for path in Path("project").iterdir()) == ["layers.py", "net.py"]
    exported = program()
    (example,), _ = exported.example_inputs
    assert torch.load("r")["0"].shape == (1, 6)
    assert_close(exported.module()(example), torch.load("r")["0"])


def test_missing_torch_is_named_with_the_cure():
    log, messages = run_script("timm:resnet18", flags=["-I", "-S"])
    assert messages[-1]["error"].endswith(f"{sys.executable} -m pip install torch")
    assert "Traceback" in log


def test_a_script_that_parses_its_command_line_ends_as_an_error():
    Path("train.py").write_text("import argparse\nargparse.ArgumentParser().parse_args()")
    _, messages = run_script("train.py:Net")
    assert "__main__" in messages[-1]["error"]
    assert messages[-1]["error"].endswith("(train.py, line 2)")


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import absent_package.layers", "-m pip install absent_package"),
        ("import sys\nsys.exit(0)", "sys.exit(0)"),
        ("\n\nundefined", "NameError: name 'undefined' is not defined (local_nets.py, line 3)"),
        ("def (", "SyntaxError"),
    ],
)
def test_faults_in_the_code_are_described(code, expected):
    Path("local_nets.py").write_text(code)
    with pytest.raises((ImportError, SystemExit, NameError, SyntaxError)) as caught:
        convert("local_nets.py:Net")
    assert expected in describe(caught.value)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("resnet18", "torchvision:NAME"),
        ("torchvision:resnet81", "did you mean resnet18"),
        ("torchvision:resnet18 --arg weights=BEST", "IMAGENET1K_V1"),
        ("timm:resnet18.a1_in1", "did you mean resnet18.a1_in1k"),
        ("hf:./absent", "neither a folder nor"),
        ("hf:.", "has no config.json"),
        ("local_net.py:Net", "did you mean local_nets.py"),
        ("local_nets.py:Nett", "did you mean Net"),
        ("local_nets.py:number", "not a torch.nn.Module"),
        ("local_nets.py:sized", "'width'; set arguments with --arg"),
        ("local_nets.py:instance --arg a=1", "--arg does not apply"),
        ("local_nets.py:Pair", "give --input-shape"),
        ("local_nets.py:Net --arg classes", "NAME=VALUE"),
        ("local_nets.py:Net --input-shape 1,9", "fails on input [1, 9]"),
        ("local_nets.py:Net --input-shape 1,0", "--input-shape takes"),
        ("local_nets.py:Net --input-shape 1,4:real", "not a dtype"),
        ("local_nets.py:Net --weights local_nets.py", "the weights cannot be read"),
    ],
)
def test_bad_requests(words, expected):
    assert expected in failure(*words.split())


def test_argument_values():
    texts = ["3", "(1, 2)", "None", "null", "[true]", "gelu", "a=b", ""]
    values = [parse_argument(f"name={text}")[1] for text in texts]
    assert values == [3, (1, 2), None, None, [True], "gelu", "a=b", ""]


@pytest.mark.parametrize(
    ("words", "shapes"),
    [
        ("digits", [(1, 1, 28, 28)]),
        ("instance", [(1, 3)]),
        ("Tied --input-shape 3,5", [(3, 5)]),
        ("Pair --input-shape 2,4 --input-shape 2,3:int64", [(2, 4), (2, 3)]),
    ],
)
def test_example_inputs(words, shapes):
    convert(*f"local_nets.py:{words}".split())
    assert [tensor.shape for tensor in leaves(program().example_inputs)] == shapes


@pytest.mark.parametrize("prefix", ["module.", "model._orig_mod.module."])
def test_prefixes_are_stripped(nets, prefix):
    model = nets["Net"]().eval()
    weights = {
        prefix + name.replace("body.", "body._orig_mod."): tensor
        for name, tensor in model.state_dict().items()
        if not name.endswith("num_batches_tracked")
    }
    notes = " ".join(convert("local_nets.py:Net", weights=weights)["notes"])
    assert f"'{prefix.replace('_orig_mod.', '')}'" in notes
    assert "'_orig_mod.'" in notes
    assert metadata()["checkpoint_names"]["fc.bias"] == f"{prefix}fc.bias"
    for batch in (1, 5):
        x = torch.randn(batch, 4)
        assert_close(capture(OUTPUT, {"features": x})["output"], model(x))


@pytest.mark.parametrize("prefix", ["", "module.model."])
def test_a_prefix_of_the_model_is_kept_or_added(nets, prefix):
    model = nets["Net"]()
    convert("local_nets.py:Wrapped", weights=model.state_dict(prefix=prefix))
    assert torch.equal(program().state_dict["model.fc.weight"], model.fc.weight)


def test_weights_that_do_not_fit_are_listed(nets):
    weights = nets["Net"](classes=9).state_dict() | {"extra": torch.ones(1)}
    del weights["body.0.bias"]
    assert failure("local_nets.py:Net", weights=weights) == (
        "the weights do not fit the model; missing: body.0.bias; unexpected: extra; wrong shape: "
        "fc.weight ([9, 5] for the model's [3, 5]), fc.bias ([9] for the model's [3])"
        ". --key picks another network of the file, and --skip leaves tensors out"
    )


def test_ties_flags_and_modules_are_kept(nets):
    model = nets["Tied"]()
    convert("local_nets.py:Tied", weights=dict(model.named_parameters()))
    exported = program()
    tensors = exported.state_dict
    assert tensors["head.weight"].data_ptr() == tensors["embed.weight"].data_ptr()
    frozen = [name for name, tensor in tensors.items() if not tensor.requires_grad]
    assert frozen == ["head.bias"]
    ids = torch.randint(7, (3, 30))
    assert_close(exported.module()(ids), model(ids))
    stored = metadata()
    for name in ("embed", "head"):
        assert stored["modules"][name].pop("called_at").endswith("self.head(self.embed(ids))")
    assert stored == {
        "version": 1,
        "source": "local_nets.py:Tied",
        "modules": {
            "": {"class": "local_nets.Tied"},
            "embed": {"class": "torch.nn.modules.sparse.Embedding", "details": "7, 4"},
            "head": {"class": "torch.nn.modules.linear.Linear", "details": model.head.extra_repr()},
        },
    }


def test_torchvision_with_a_checkpoint_of_other_classes():
    model = torchvision.models.squeezenet1_1(num_classes=4).eval()
    convert("torchvision:squeezenet1_1", "--arg", "num_classes=4", weights=model.state_dict())
    assert "class_names" not in metadata()
    image = photo()
    x = torchvision.models.SqueezeNet1_1_Weights.DEFAULT.transforms()(image)
    assert_close(preprocess(metadata()["preprocessing"], image), x)
    assert_close(capture(OUTPUT, x[None])["output"], model(x[None]))


def test_torchvision_without_a_network_names_both_ways_out(monkeypatch):
    def offline(*_, **__):
        raise urllib.error.URLError("no route")

    monkeypatch.setattr(torchvision.models.WeightsEnum, "get_state_dict", offline)
    message = failure("torchvision:squeezenet1_1")
    assert "--weights" in message
    assert "--arg weights=None" in message


def test_timm_gives_its_transform_and_imagenet_names():
    result = convert("timm:test_resnet", "--arg", "pretrained=false")
    assert result["warnings"] == ["The weights are random."]
    config = timm.data.resolve_model_data_config(timm.create_model("test_resnet"))
    found, image = metadata(), photo()
    expected = timm.data.create_transform(**config)(image)
    assert_close(preprocess(found["preprocessing"], image), expected)
    assert len(found["class_names"]) == len(found["class_aliases"]) == 1000
    assert found["class_aliases"][0] == ["n01440764", "tench", "Tinca tinca"]


def test_preprocessing_follows_the_input_shape():
    found = {"preprocessing": {"resize": 256, "crop": [224, 224], "mean": [0] * 3, "std": [1] * 3}}
    fit_metadata(
        Source(nn.Identity(), metadata=found), ((torch.ones(1, 1, 112, 112),), {}), torch.ones(1, 2)
    )
    assert found == {"preprocessing": {"resize": 128, "crop": [112, 112]}}


def test_hf_text_folder_with_old_names():
    config = hf.BertConfig(**SMALL, vocab_size=9, id2label={0: "no", 1: "yes"})
    model = hf.BertForTokenClassification(config).eval()
    model.save_pretrained("bert")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "quick", "fox", "dog"]
    hf.BertTokenizer(vocab={word: i for i, word in enumerate(words)}).save_pretrained("bert")
    weights = {k.replace("Norm.weight", "Norm.gamma"): v for k, v in model.state_dict().items()}
    save_file(weights, "bert/model.safetensors")

    assert convert("hf:bert") == {"notes": [], "warnings": []}
    found = metadata()
    assert (found["class_names"], found["tokenizer"]) == (["no", "yes"], str(Path.cwd() / "bert"))
    assert list(found["modules"]) == [name for name, _ in model.named_modules()]
    assert set(found["checkpoint_names"].values()) == {key for key in weights if "gamma" in key}
    for batch, length in ((1, 5), (4, 33)):
        ids = torch.randint(9, (batch, length))
        mask = (torch.arange(length) <= torch.arange(batch)[:, None] + 1).long()
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids % 2}
        assert_close(capture(OUTPUT, inputs)["output"], model(**inputs).logits)
    with zipfile.ZipFile(OUTPUT) as archive:
        graph = json.loads(archive.read("archive/models/model.json"))["graph_module"]
    assert "transformers" not in graph["module_call_graph"][0]["signature"]["out_spec"]


def test_hf_image_folder_with_weights_under_the_checkpoints_names():
    config = hf.ViTConfig(**SMALL, intermediate_size=8, image_size=32)
    hf.ViTForImageClassification(config).save_pretrained("vit")
    hf.ViTImageProcessor(size={"height": 32, "width": 32}).save_pretrained("vit")
    tuned = hf.ViTForImageClassification(config).eval()
    tuned.save_pretrained("tuned")
    weights = load_file("tuned/model.safetensors")

    convert("hf:vit", weights={f"module.{key}": value for key, value in weights.items()})
    assert "class_names" not in metadata()
    assert metadata()["preprocessing"]["resize"] == [32, 32]
    x = torch.randn(3, 3, 32, 32)
    assert_close(program().module()(pixel_values=x)["logits"], tuned(x).logits)


def test_hf_decoder_without_a_tokenizer():
    model = hf.GPT2LMHeadModel(hf.GPT2Config(**SMALL, vocab_size=50, n_positions=8)).eval()
    model.save_pretrained("gpt")
    result = convert("hf:gpt", "--input-shape", "1,8")
    assert result["warnings"] == ["No tokenizer could be loaded, so the model takes token ids."]
    assert "tokenizer" not in metadata()
    mask = torch.tensor([[1, 1, 1, 1], [1, 0, 1, 0]])
    inputs = {"input_ids": torch.randint(50, (2, 4)), "attention_mask": mask}
    output = program().module()(**inputs)
    assert list(output) == ["logits"]
    assert_close(output["logits"], model(**inputs).logits)


def test_hf_runs_no_code_from_the_folder_unless_asked():
    Path("custom").mkdir()
    Path("custom/code.py").write_text("open('ran', 'w')")
    config = {"model_type": "custom", "auto_map": {"AutoConfig": "code.Config"}}
    Path("custom/config.json").write_text(json.dumps(config))
    with pytest.raises(ValueError, match="custom code") as caught:
        convert("hf:custom")
    assert "--arg trust_remote_code=True" in describe(caught.value)
    assert not Path("ran").exists()


class Calls(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def test_save_leaves_the_live_model_alone(nets):
    model = nets["Net"]()
    model.body[2].eval()
    model.body[0].requires_grad_(False)
    model.lock, model.last = threading.Lock(), model.fc.weight * 2
    model.fc = torch.compile(model.fc)
    wrapped = nn.DataParallel(model)

    def state():
        modules = [(m, m.training, list(vars(m)), len(m._forward_hooks)) for m in model.modules()]
        tensors = {name: tensor.tolist() for name, tensor in model.state_dict().items()}
        return modules, tensors, torch.get_rng_state().tolist(), random.getstate()

    x = torch.randn(2, 4)
    before = state()
    with torch.inference_mode(), torch.autocast("cpu"):
        steps = {"mean": torch.tensor([0.5])}
        moduscope.save(wrapped, x, "model.pt2", class_names="abc", preprocessing=steps)
    assert state() == before
    found, exported = metadata("model.pt2"), program("model.pt2")
    assert (found["class_names"], found["preprocessing"]) == (["a", "b", "c"], {"mean": [0.5]})
    trainable = [name for name, tensor in exported.named_parameters() if tensor.requires_grad]
    assert sorted(trainable) == ["body.1.bias", "body.1.weight", "fc.bias", "fc.weight"]
    assert_close(exported.module()(x), model.fc._orig_mod(model.body.eval()(x)))


def test_save_takes_keyword_inputs_and_masks():
    layer = nn.TransformerEncoderLayer(8, 2, 8, batch_first=True)
    model = nn.TransformerEncoder(layer, 1).eval()
    padding = torch.tensor([[False, False, True], [False] * 3])
    inputs = {"src": torch.randn(2, 3, 8), "src_key_padding_mask": padding}
    moduscope.save(model, inputs, "model.pt2")
    assert_close(program("model.pt2").module()(**inputs), model(**inputs))


@pytest.mark.parametrize(
    ("function", "example", "expected"),
    [
        (lambda x: x.view(2, 3), torch.ones(2, 3), r"input sizes are fixed, as in \[2, 3\]"),
        (lambda x: x + torch.arange(3), torch.ones(2, 3).long(), "sequence length is fixed"),
        (lambda x: x if x.shape[0] == 1 else -x, torch.ones(1, 3), "input sizes are fixed"),
    ],
)
def test_sizes_that_cannot_vary_are_fixed_with_a_warning(function, example, expected):
    with pytest.warns(UserWarning, match=expected):
        moduscope.save(Calls(function), (example,), "model.pt2")
    assert_close(program("model.pt2").module()(example), function(example))


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: x + torch.compiler.is_exporting(), "differ from the original's"),
        (lambda x: x if x.sum() > 0 else -x, "branches on the values"),
        (lambda x: "text", "returns no tensor"),
    ],
)
def test_a_failed_save_keeps_the_old_file(function, expected):
    Path("out").mkdir()
    Path("out/model.pt2").write_text("old")
    with pytest.raises(moduscope.ExportError, match=expected):
        moduscope.save(Calls(function), torch.ones(2, 3), "out/model.pt2")
    assert [path.read_text() for path in Path("out").iterdir()] == ["old"]
