"""What torch.save writes, in all its forms, read without Python."""

import argparse
import collections
import io
import os
import pickle
import random
import struct
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from nets import tied, twins
from safetensors.torch import load_file
from support import call, cli, recipe, refused, rewrite_zip, save, tensor_file
from torch import nn
from weights_support import assert_same, flattened, saved, tensors_of, values_of

FORMS = pytest.mark.parametrize("zipped", [True, False], ids=["zip", "legacy"])
SAMPLE_KEYS = {
    "checkpoint.pt": "model_state_dict",
    "complex_structure.pt": "state",
    "weights_with_config.pt": "my_model",
    "test_with_key.pt": "model_state_dict",
}


def contents_of(listed):
    return {entry["key"]: entry["value"] for entry in listed["contents"]}


def test_every_sample_has_the_values_that_python_reads(samples):
    files = [p for p in (samples / "checkpoints").glob("*/*.*") if p.suffix != ".npz"]
    assert len(files) > 30
    for path in sorted(files):
        if path.suffix == ".safetensors":
            expected = load_file(path)
        else:
            expected = torch.load(path, weights_only=False, map_location="cpu")
            expected = expected[SAMPLE_KEYS[path.name]] if path.name in SAMPLE_KEYS else expected
        assert_same(values_of(path), flattened(expected), ordered=False)


@FORMS
@pytest.mark.parametrize("protocol", [1, 2, 3, 4, 5])
def test_protocols(zipped, protocol):
    model, _ = twins()
    extras = {
        "epoch": 7,
        "big": 2**70,
        "negative": -(2**40),
        "best": np.float64(0.25),
        "done": True,
        "note": "naïve",
        "betas": (0.9, 1e-08),
        "tags": {3},
        "blob": b"\xff\x00",
        "args": argparse.Namespace(lr=0.1, layers=[2, 2], resume=None),
    }
    options = {"pickle_protocol": protocol, "_use_new_zipfile_serialization": zipped}
    path = saved({"model": model, **extras}, **options)
    assert_same(values_of(path), model.state_dict())
    listed = cli("inspect", path)
    types = {module["path"]: module["type"] for module in listed["modules"]}
    assert types == {name: type(module).__name__ for name, module in model.named_modules()}
    assert contents_of(listed) == {
        **{
            key: repr(extras[key]) for key in ("epoch", "negative", "done", "note", "betas", "tags")
        },
        "big": repr(float(2**70)),
        "best": "0.25",
        "blob": "<2 bytes>",
        "args": "argparse.Namespace",
        "args.lr": "0.1",
        "args.layers": "[2, 2]",
        "args.resume": "None",
    }


def test_state_dict_records_no_flags_and_marks_no_buffers():
    model, _ = twins()
    listed = cli("inspect", saved(model.state_dict()))
    assert (listed["format"], listed["runnable"], listed["order_known"]) == (
        "checkpoint",
        False,
        True,
    )
    assert listed["parameters"]["total"] == sum(p.numel() for p in model.parameters())
    assert [t["name"] for t in listed["tensors"]] == list(model.state_dict())
    assert {t["requires_grad"] for t in listed["tensors"]} == {None}
    buffers = [t["name"] for t in listed["tensors"] if t["kind"] == "buffer"]
    assert buffers == [name for name, _ in model.named_buffers()]
    assert "inferred by name: 6 tensors" in listed["notes"][0]


@FORMS
def test_whole_module_keeps_flags_ties_and_buffers(zipped):
    model, _ = tied()
    model.register_buffer("table", torch.rand(3))
    model.register_buffer("cache", torch.rand(2), persistent=False)
    model.extra = nn.Linear(2, 2)
    model.extra.bias.requires_grad_(False)
    path = saved(model, _use_new_zipfile_serialization=zipped)
    listed = cli("inspect", path)
    flags = {t["name"]: t["requires_grad"] for t in listed["tensors"] if t["kind"] == "parameter"}
    assert flags == {n: p.requires_grad for n, p in model.named_parameters(remove_duplicate=False)}
    assert listed["parameters"]["total"] == sum(p.numel() for p in model.parameters())
    assert listed["warnings"] == []
    assert_same(values_of(path), model.state_dict())


@FORMS
def test_dtypes_and_views(zipped):
    base = torch.arange(24.0).reshape(2, 3, 4)
    names = "float64 float16 bfloat16 int64 int32 int16 int8 uint8 bool complex64 complex128"
    if zipped:
        names += " float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e8m0fnu uint16 uint32 uint64"
    tensors = {name: base.to(getattr(torch, name)) for name in names.split()}
    tensors |= {
        "permuted": base.permute(2, 0, 1),
        "offset": base[1, 1:, ::2],
        "expanded": base[0, 0].expand(3, 4),
        "scalar": base[1, 2, 3],
        "empty": torch.empty(0, 3),
    }
    path = saved(tensors, _use_new_zipfile_serialization=zipped)
    assert_same(values_of(path), tensors)
    for name, listed in tensors_of(path, "--stats").items():
        values = tensors[name].abs() if tensors[name].is_complex() else tensors[name]
        assert listed["max"] == (values.double().max().item() if values.numel() else None), name


class Tagged(torch.Tensor):
    pass


def test_special_kinds_of_tensor():
    base = torch.randn(3, 4).relu()
    scales, zeros = torch.rand(3) + 0.1, torch.tensor([0, 1, 2])
    tensors = {
        "coo": base.to_sparse(),
        "csr": base.to_sparse_csr(),
        "quantised": torch.quantize_per_tensor(base, 0.1, 3, torch.quint8),
        "by_channel": torch.quantize_per_channel(base, scales, zeros, 0, torch.qint8),
        "conjugate": torch.complex(base, base).conj(),
        "subclass": base.clone().as_subclass(Tagged),
        "array": np.asfortranarray(base.numpy()),
    }
    expected = {
        name: t.dequantize() if t.is_quantized else torch.Tensor.to_dense(t).resolve_conj()
        for name, t in ((name, torch.as_tensor(value)) for name, value in tensors.items())
    }
    path = saved({**tensors, "later": torch.empty(2, device="meta")})
    assert_same(values_of(path), expected)
    assert "1 tensor saved from the meta device" in cli("inspect", path)["warnings"][0]


def test_plain_pickle_of_tensors_and_arrays():
    tensors = {"a.weight": torch.randn(2, 3), "b.weight": torch.randn(4)}
    held = {"a.weight": tensors["a.weight"], "b.weight": tensors["b.weight"].numpy()}
    for protocol in (1, 2, 5):
        Path("plain.pkl").write_bytes(pickle.dumps({"model": held}, protocol))
        assert_same(values_of("plain.pkl"), tensors)


def test_tar_form_of_the_first_releases():
    class Referring(pickle.Pickler):
        def persistent_id(self, value):
            return "2" if value is weight else None

    weight, root = torch.randn(2, 3), io.BytesIO()
    Referring(root, 2).dump(collections.OrderedDict({"fc.weight": weight}))
    dumps = lambda *values: b"".join(pickle.dumps(value, 2) for value in values)  # noqa: E731
    values = struct.pack("<q", 6) + weight.numpy().tobytes()
    members = {
        "storages": dumps(1, (1, "cpu", torch.FloatStorage)) + values + dumps([]),
        "tensors": dumps(1, (2, 1, torch.FloatTensor)) + struct.pack("<6q", 2, 2, 3, 3, 1, 0),
        "pickle": root.getvalue(),
    }
    with tarfile.open("old.pth", "w", format=tarfile.PAX_FORMAT) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    assert_same(values_of("old.pth"), torch.load("old.pth", weights_only=False))


def test_repacked_big_endian_and_cuda_files():
    tensors = {"w": torch.randn(3, 5), "z": torch.randn(2, dtype=torch.complex64)}
    path = saved(tensors)
    with (
        zipfile.ZipFile(path) as source,
        zipfile.ZipFile("z.pth", "w", zipfile.ZIP_DEFLATED) as out,
    ):
        for name in source.namelist():
            out.writestr(name, source.read(name))
    assert_same(values_of("z.pth"), tensors)

    def from_elsewhere(name, content):
        if "/data/" in name:
            return np.frombuffer(content, "u4").byteswap().tobytes()
        return (
            b"big"
            if name.endswith("byteorder")
            else content.replace(b"\x03\0\0\0cpu", b"\x06\0\0\0cuda:1")
        )

    assert_same(values_of(rewrite_zip(path, from_elsewhere)), tensors)


def training_state():
    model, x = twins()
    optimiser = torch.optim.Adam(model.parameters())
    model(x).sum().backward()
    optimiser.step()
    return model.state_dict(), twins()[0].state_dict(), optimiser.state_dict()


# For the model's, another network's and an optimiser's state: the checkpoint, and the model's key.
NESTINGS = {
    "usual": lambda m, e, o: ({"epoch": 1, "optimizer": o, "ema": e, "model": m}, "model"),
    "lightning": lambda m, e, o: (
        {
            "state_dict": m,
            "optimizer_states": [o],
            "callbacks": {"Best": {"score": torch.ones(())}},
        },
        "state_dict",
    ),
    "own names": lambda m, e, o: ({"G_ema": e, "G": m, "adam": o, "loss": torch.ones(3)}, "G"),
    "only an average": lambda m, e, o: (
        {"fitness": np.ones(1), "model": None, "ema": m, "optimizer": o},
        "ema",
    ),
    "twice nested": lambda m, e, o: (
        {"run": {"net": m, "rng_state": torch.get_rng_state()}},
        "run.net",
    ),
    "list": lambda m, e, o: ([m, o, 3], "0"),
}


@pytest.mark.parametrize("nesting", NESTINGS)
def test_the_model_is_picked(nesting):
    model, other, optimiser = training_state()
    checkpoint, key = NESTINGS[nesting](model, other, optimiser)
    assert cli("inspect", saved(checkpoint))["key"] == key
    assert_same(values_of("weights.pth"), model)


def test_other_contents_and_keys():
    model, average, optimiser = training_state()
    checkpoint = {"model": model, "ema": average, "optimizer": optimiser, "epoch": 12}
    path = saved(checkpoint)
    listed = cli("inspect", path)
    contents = contents_of(listed)
    assert (contents["epoch"], contents["optimizer.param_groups.0.lr"]) == ("12", "0.001")
    assert contents["ema"].startswith(f"{len(average)} tensors")
    assert "also has tensors under 'ema', 'optimizer'" in listed["warnings"][0]
    assert "epoch: 12" in call("inspect", path).stdout
    assert_same(values_of(path, "--key", "ema"), average)
    assert list(tensors_of(path, "--key", "ema.fc")) == ["weight", "bias"]
    assert set(tensors_of(path, "--key", ".")) == set(flattened(checkpoint))
    message = refused("inspect", path, "--key", "emma")
    assert "no tensors under the key 'emma'; it has some under 'model', 'ema'" in message


def test_several_networks_are_all_listed():
    first, second, optimiser = training_state()
    path = saved({"generator": first, "critic": second, "optimizer_g": optimiser})
    assert_same(values_of(path), flattened({"generator": first, "critic": second}))
    assert any("several networks" in text for text in cli("inspect", path)["warnings"])


def test_odd_names_and_cycles():
    odd = {"a..b": torch.ones(1), "": torch.ones(2), 1: torch.ones(3), "1": torch.ones(4)}
    odd["self"] = odd
    listed = cli("inspect", saved(odd))
    assert sorted(t["shape"] for t in listed["tensors"]) == [[1], [2], [3], [4]]
    assert len({t["name"] for t in listed["tensors"]}) == 4
    assert "'a..b' as 'a._.b'" in listed["warnings"][0]


def test_edits_and_exports():
    model, _ = twins()
    path = saved(model.state_dict())
    edits = ("--freeze", "blocks", *recipe({"op": "scale", "select": "fc", "factor": 2}))
    expected = {**model.state_dict(), "fc.weight": 2 * model.fc.weight}
    assert_same(values_of(path, *edits), expected)
    assert torch.load("passed_on.pth")._metadata == model.state_dict()._metadata
    cli("export", path, *edits, "-o", "out.safetensors")
    assert_same(load_file("out.safetensors"), expected, ordered=False)
    for exported in ("passed_on.pth", "out.safetensors"):
        listed = tensors_of(exported)
        assert list(listed) == list(expected)
        assert (
            listed["blocks.0.bn.bias"]["requires_grad"],
            listed["fc.bias"]["requires_grad"],
        ) == (False, None)
        assert listed["blocks.0.bn.running_var"]["held"]


def test_what_needs_a_forward_pass_offers_import():
    path, data = saved(twins()[0].state_dict()), tensor_file(x=torch.ones(1), labels=torch.ones(1))
    assert "moduscope-cli import" in refused("eval", path, "--data", data)
    assert "no forward pass" in refused("capture", path, "--input", data, "-o", "o.safetensors")
    assert "moduscope-cli import" in refused(
        "inspect", path, *recipe({"op": "activation", "name": "gelu"})
    )
    assert "must end in .pth or .safetensors" in refused("export", path, "-o", "out.pt2")


def test_export_never_replaces_its_source():
    path = saved({"model": twins()[0].state_dict(), "epoch": 3})
    before = path.read_bytes()
    Path("link.pth").symlink_to(path)
    os.link(path, "twin.pth")
    for target in (path, f"./{path}", "link.pth", "twin.pth"):
        assert "was opened from this file" in refused("export", path, "-o", target)
    assert path.read_bytes() == before


class Payload:
    def __reduce__(self):
        return os.system, ("touch ran",)


@FORMS
def test_pickles_run_nothing(zipped):
    path = saved({"w": torch.ones(2), "hook": Payload()}, _use_new_zipfile_serialization=zipped)
    listed = cli("inspect", path)
    assert [t["name"] for t in listed["tensors"]] == ["w"]
    assert contents_of(listed)["hook"] == "posix.system('touch ran')"
    assert not Path("ran").exists()


@pytest.mark.parametrize("protocol", [0, 1, 5])
def test_pickle_of_nothing_but_a_call_opens_as_data(protocol):
    Path("call.pkl").write_bytes(pickle.dumps(Payload(), protocol))
    listed = cli("inspect", "call.pkl")
    assert (listed["tensors"], list(contents_of(listed).values())) == (
        [],
        ["posix.system('touch ran')"],
    )
    assert not Path("ran").exists()


@FORMS
@pytest.mark.parametrize("kept", [0.01, 0.3, 0.99])
def test_truncated(zipped, kept):
    path = saved(twins()[0].state_dict(), _use_new_zipfile_serialization=zipped)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    message = refused("inspect", path)
    assert "weights.pth" in message
    assert "truncated" in message


def test_damaged_storages():
    weight = torch.randn(4, 4)
    path = saved({"fc.weight": weight})
    whole = path.read_bytes()
    path.write_bytes(whole.replace(weight.numpy().tobytes(), bytes(64)))
    assert "data/0 does not match its checksum" in refused("inspect", path)
    for content, cause in [(None, "has no values"), (bytes(60), "too few values")]:
        path.write_bytes(whole)
        rewrite_zip(path, lambda name, old, new=content: new if name.endswith("data/0") else old)
        message = refused("inspect", path)
        assert "the tensor fc.weight" in message
        assert cause in message


def test_hostile_shapes_of_pickle():
    deep = b"\x80\x02" + b"]" * 100_000 + b"a" * 99_999 + b"."
    wide = [{}]
    for _ in range(40):
        wide = [wide, wide]
    Path("deep.pkl").write_bytes(deep)
    assert cli("inspect", "deep.pkl")["tensors"] == []
    assert "more than 2,000,000 entries" in refused("inspect", saved(wide))


@pytest.mark.slow
def test_damaged_pickles_never_crash():
    model, _ = twins()
    options = {"_use_new_zipfile_serialization": False}
    whole = saved({"model": model, "best": np.ones(2)}, **options).read_bytes()
    generator, statuses = random.Random(0), set()
    for _ in range(30):
        damaged = bytearray(whole)
        for _ in range(2):
            damaged[generator.randrange(len(whole))] = generator.randrange(256)
        Path("bad.pth").write_bytes(damaged)
        statuses.add(call("inspect", "bad.pth", "--stats").returncode)
    assert statuses == {0, 2}


def test_quantised_model_in_each_form():
    quantisation = torch.ao.quantization
    model = nn.Sequential(
        quantisation.QuantStub(), nn.Conv2d(3, 4, 3), nn.Flatten(), nn.Linear(4, 5)
    ).eval()
    total, x = sum(p.numel() for p in model.parameters()), torch.randn(2, 3, 3, 3)
    model.qconfig = quantisation.default_qconfig
    model = quantisation.prepare(model)
    model(x)
    model = quantisation.convert(model)
    weights = [model[index].weight().dequantize() for index in (1, 3)]
    traced = save(model, "traced", x)
    for source in [
        [saved(model.state_dict())],
        [saved(model, "whole.pth")],
        [traced, "--key", "stored"],
    ]:
        values = values_of(*source).values()
        assert all(
            any(v.shape == w.shape and torch.equal(v, w) for v in values) for w in weights
        ), source
    assert cli("inspect", "weights.pth")["parameters"]["total"] == total
    assert "are not listed" in cli("inspect", traced)["warnings"][0]
    assert "would lack them" in refused("export", traced, "-o", "out.pth")


def test_reparametrised_and_compiled_models():
    spectral, normed = (
        nn.utils.spectral_norm(nn.Linear(3, 2)),
        nn.utils.weight_norm(nn.Linear(2, 2)),
    )
    model = nn.Sequential(spectral, normed)
    listed = cli("inspect", saved(model.state_dict()))
    assert listed["parameters"]["total"] == sum(p.numel() for p in model.parameters())
    plain = nn.Sequential(nn.Linear(2, 2))
    listed = cli("inspect", saved(torch.compile(plain, backend="eager")))
    assert (listed["modules"][0]["type"], listed["contents"]) == ("Sequential", [])
