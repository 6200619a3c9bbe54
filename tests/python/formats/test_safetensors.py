"""Safetensors files: single, in shards, and in Hugging Face folders."""

import json
from pathlib import Path

import pytest
import torch
import transformers
from nets import tied, twins
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from support import cli, recipe, refused, save
from weights_support import INDEX, assert_same, raw_safetensors, tensors_of, values_of, write_shards


def test_every_dtype():
    names = (
        "float64 float32 float16 bfloat16 int64 int32 int16 int8 uint8 uint16 uint32 uint64 bool"
    )
    names += " complex64 float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz float8_e8m0fnu"
    tensors = {n: (8 * torch.rand(2, 3) + 1).to(getattr(torch, n)) for n in names.split()}
    tensors["pairs"] = torch.tensor([[0x21, 0xF7]], dtype=torch.uint8).view(torch.float4_e2m1fn_x2)
    save_file(tensors, "all.safetensors")
    assert_same(values_of("all.safetensors"), tensors, ordered=False)
    cli("export", "all.safetensors", "-o", "again.safetensors")
    assert_same(load_file("again.safetensors"), tensors, ordered=False)

    listed = tensors_of("all.safetensors", "--stats")
    assert [listed["pairs"][key] for key in ("min", "max", "mean")] == [-6, 6, 1.5 / 4]
    for name in names.split():
        values = (tensors[name].abs() if name == "complex64" else tensors[name]).double()
        assert listed[name]["dtype"] == name
        assert listed[name]["mean"] == pytest.approx(values.mean().item(), 1e-12)
    halved = values_of(
        "all.safetensors", *recipe({"op": "scale", "select": "param:float8_e5m2", "factor": 0.5})
    )
    assert torch.equal(halved["float8_e5m2"].float(), tensors["float8_e5m2"].float() / 2)


def test_six_bit_tensors_show_as_bytes():
    path = raw_safetensors(
        {"w": {"dtype": "F6_E2M3", "shape": [2, 2], "data_offsets": [0, 3]}}, b"abc"
    )
    listed = cli("inspect", path)
    assert (listed["tensors"][0]["shape"], listed["tensors"][0]["dtype"]) == ([3], "uint8")
    assert "6-bit" in listed["warnings"][0]


def test_natural_order_and_metadata():
    names = ["layers.2.w", "layers.10.w", "layers_x.w", "norm.running_mean", "norm.weight"]
    save_file({name: torch.ones(2) for name in names}, "m.safetensors", {"step": "100"})
    listed = cli("inspect", "m.safetensors")
    assert [m["path"] for m in listed["modules"]] == [
        "",
        "layers",
        "layers.2",
        "layers.10",
        "layers_x",
        "norm",
    ]
    assert (listed["format"], listed["order_known"], listed["parameters"]["total"]) == (
        "safetensors",
        False,
        8,
    )
    assert any("order of modules is unknown" in text for text in listed["notes"])
    assert listed["contents"] == [{"key": "__metadata__.step", "value": "'100'"}]


def test_unaligned_values():
    values = torch.randn(1001, dtype=torch.float64)
    header = {"w": {"dtype": "F64", "shape": [1001], "data_offsets": [0, 8008]}}
    path = raw_safetensors(header, values.numpy().tobytes())
    assert path.stat().st_size % 8
    doubled = values_of(path, *recipe({"op": "scale", "factor": 2, "tensor": "w"}))
    assert_same(doubled, {"w": 2 * values})


def test_weights_of_a_runnable_model_keep_what_is_known(fmt):
    model, ids = tied()
    path = save(model, fmt, ids)
    before = cli("inspect", path, "--freeze", "embed")
    for target in ("w.safetensors", "w.pth"):
        cli("export", path, "--freeze", "embed", "-o", target)
        state = (torch.load if target == "w.pth" else load_file)(target)
        assert_same(state, model.state_dict(), ordered=False)
        after = cli("inspect", target)
        assert (after["tensors"], after["parameters"]) == (before["tensors"], before["parameters"])
        assert after["warnings"] == []
    notes = json.loads(safe_open("w.safetensors", "pt").metadata()["moduscope"])
    assert set(notes["frozen"]) == {t["name"] for t in before["tensors"] if not t["requires_grad"]}


def test_weights_alone_say_what_they_lose():
    model, x = twins()
    steps = recipe({"op": "activation", "name": "gelu"})
    result = cli("export", save(model, "pt2", x), *steps, "-o", "w.pth")
    assert result["format"] == "checkpoint"
    assert "do not carry changes to the forward pass" in result["warnings"][0]


def test_sample_shards(samples):
    folder, expected = samples / "checkpoints/safetensors.jl/sharded", {}
    for shard in folder.glob("*.safetensors"):
        expected |= load_file(shard)
    assert_same(values_of(folder), expected, ordered=False)


@pytest.mark.parametrize("entry", ["", INDEX, "model-1.safetensors"])
def test_shards_open_from_the_index_a_shard_or_the_folder(entry):
    state = twins()[0].state_dict()
    folder = write_shards("hub", state)
    save_file({"stray": torch.ones(1)}, folder / "adapter.safetensors")
    (folder / "broken.index.json").write_text("{")
    assert_same(values_of(folder / entry), state, ordered=False)
    assert list(tensors_of(folder / "adapter.safetensors")) == ["stray"]


def test_pickled_shards_keep_their_order():
    state = twins()[0].state_dict()
    folder = write_shards("hub", state, torch.save, "part-{}.bin", "pytorch_model.bin.index.json")
    assert_same(values_of(folder), state)


def test_hugging_face_folder():
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 1, "vocab_size": 9}
    config = transformers.BertConfig(**sizes, intermediate_size=8, id2label={0: "no", 1: "yes"})
    model = transformers.BertForSequenceClassification(config)
    model.save_pretrained("hub", max_shard_size="4KB")
    listed = cli("inspect", "hub/")
    assert listed["modules"][0]["type"] == "BertForSequenceClassification"
    assert listed["parameters"]["total"] == model.num_parameters()
    assert {"key": "config.hidden_size", "value": "8"} in listed["contents"]
    assert "was opened from this file" in refused(
        "export", "hub", "-o", next(Path("hub").glob("*.safetensors"))
    )


def test_links_of_the_hugging_face_cache_are_followed():
    state = twins()[0].state_dict()
    folder = write_shards("repo/snapshots/main", state)
    Path("repo/blobs").mkdir()
    for number, file in enumerate(list(folder.iterdir())):
        file.rename(f"repo/blobs/{number}")
        file.symlink_to(f"../../blobs/{number}")
    assert_same(values_of(folder), state, ordered=False)
    Path("repo/refs").mkdir()
    Path("repo/refs/main").write_text("main")
    assert_same(values_of("repo"), state, ordered=False)


@pytest.mark.parametrize("way", ["parent", "absolute", "through a folder", "link"])
def test_an_index_cannot_reach_outside_its_folder(way):
    save_file({"secret": torch.ones(1)}, "outside.safetensors")
    Path("hub/sub").mkdir(parents=True)
    Path("hub/link").symlink_to("../outside.safetensors")
    names = {
        "parent": "../outside.safetensors",
        "absolute": str(Path("outside.safetensors").resolve()),
        "through a folder": "sub/../../outside.safetensors",
        "link": "link",
    }
    Path("hub", INDEX).write_text(json.dumps({"weight_map": {"secret": names[way]}}))
    assert "outside its folder" in refused("inspect", "hub")


def test_faulty_shards():
    folder = write_shards("hub", {"a": torch.ones(9), "b": torch.ones(9)})
    shard = folder / "model-1.safetensors"
    shard.write_bytes(shard.read_bytes()[:-1])
    assert "model-1.safetensors: the file is truncated" in refused("inspect", folder)
    shard.write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "model-1.safetensors: this is not a model: it is a Git LFS" in refused("inspect", folder)
    save_file({"c": torch.ones(1)}, shard)
    assert "the shard model-1.safetensors lacks b" in refused("inspect", folder)
    shard.unlink()
    assert "the shard model-1.safetensors is missing" in refused("inspect", folder)
    (folder / INDEX).unlink()
    save_file({"c": torch.ones(1)}, shard)
    assert "several model files and no index" in refused("inspect", folder)


def entry(shape, begin, end, dtype="F32"):
    return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ({"w": entry([4], 0, 16)}, "truncated"),
        ({"w": entry([1], 0, 8)}, "do not fit its shape"),
        ({"w": entry([-2], 0, 8)}, "impossible shape"),
        ({"w": entry([2**62, 4], 0, 0)}, "impossible shape"),
        ({"w": entry([2], 0, 8, "F13")}, "unknown dtype F13"),
        ({"w": entry([2], 0, 8), "v": entry([1], 4, 8)}, "overlap"),
        ({"w": entry([2], 0, 8), "e": entry([0], 4, 4), "v": entry([1], 4, 8)}, "overlap"),
        ({"w": 3}, "damaged at 'w'"),
    ],
)
def test_damaged_headers(header, cause):
    assert cause in refused("inspect", raw_safetensors(header, bytes(8)))
