"""Past each limit in the manual the refusal is quick and clear, within 4 GB of memory."""

import io
import json
import pickle
import resource
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from support import ROOT, cli, refused, rewrite_zip
from weights_support import raw_safetensors

MODEL = ROOT / "tests/fuzz/model.pt2"


def cap():
    # Not RLIMIT_AS, which also counts gigabytes of CUDA libraries that are mapped and never read.
    resource.setrlimit(resource.RLIMIT_DATA, (4 * 10**9, 4 * 10**9))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def file(content):
    Path("bad").write_bytes(content.encode() if isinstance(content, str) else content)
    return "bad"


def pickled(instructions):
    return "inspect", file(b"\x80\x04" + instructions + b".")


def saved(value):
    torch.save(value, "bad")
    return "inspect", "bad"


def safetensors(names, shape=(0,)):
    entry = {"dtype": "U8", "shape": shape, "data_offsets": [0, 0]}
    return "inspect", raw_safetensors(dict.fromkeys(names, entry), name="bad")


def graph(change):
    def edit(name, content):
        if not name.endswith("/model.json"):
            return content
        model = json.loads(content)
        change(model["graph_module"]["graph"])
        return json.dumps(model)

    return "inspect", rewrite_zip(MODEL, edit, "bad")


def data(content):
    return "eval", MODEL, "--data", file(content)


def recipe(text):
    return "inspect", MODEL, "--recipe", file(text)


def selector(text):
    return recipe(json.dumps({"steps": [{"op": "freeze", "select": text}]}))


def npz(**arrays):
    stream = io.BytesIO()
    np.savez(stream, **arrays)
    return data(stream.getvalue())


def doubled(leaf, times):
    for _ in range(times):
        leaf = [leaf, leaf]
    return leaf


def overlapping_entries():
    with zipfile.ZipFile("bad", "w") as archive:
        archive.writestr("m/data.pkl", pickle.dumps({}))
        archive.writestr("m/data/0", bytes(10**6))
        archive.filelist += archive.filelist[-1:] * 600
    return "inspect", "bad"


def sparse(size):
    return torch.sparse_coo_tensor([[0], [0]], [1.0], (size, size))


def negated_views():
    values = torch.ones(1).expand(10**8)
    return saved([torch._neg_view(values) for _ in range(20)])


def set_input_size(size):
    return graph(lambda g: g["tensor_values"]["x"].update(sizes=[{"as_int": size}]))


def set_module_stack(stack):
    return graph(lambda g: g["nodes"][0]["metadata"].update(nn_module_stack=stack))


LONG_LIST = b"]\x94(N" + b"2" * 10**5 + b"e"
LONG_TEXT = b"X" + (10**6).to_bytes(4, "little") + b"a" * 10**6 + b"\x94"
CASES = {
    "more than 15,000,000 values": lambda: recipe("[" + "[]," * 8 * 10**6 + "0]"),
    "nested more than 256 deep": lambda: recipe("[" * 257),
    "too many keys": lambda: recipe(json.dumps(dict.fromkeys(range(50_001)))),
    "bytes once unpacked": overlapping_entries,
    "more than 10,000,000 values": lambda: pickled(b"N" * (10**7 + 1)),
    "25,000,000 instructions": lambda: pickled(b"(" * (25 * 10**6)),
    "instructions and copies": lambda: pickled(
        LONG_LIST + b"cbuiltins\nset\n\x94" + b"h\x01h\x00\x85R" * 10**4
    ),
    "bytes of names and copied text": lambda: pickled(
        LONG_TEXT + b"c_codecs\nencode\n\x94" + b"h\x01h\x00\x85R" * 10**4
    ),
    "2,000,000 entries": lambda: pickled(pickle.dumps(doubled([], 40))[:-1]),
    "members in its lists": lambda: pickled(LONG_LIST + b"(" + b"h\x00" * 10**5 + b"l"),
    "200,000,000 bytes of names": lambda: pickled(LONG_TEXT + b"(" + b"h\x00N" * 10**4 + b"d"),
    "bytes of repeated values": lambda: saved(torch.ones(1).expand(10**10)),
    "bytes of converted tensors": negated_views,
    "values in its tensors": lambda: saved({"a": sparse(10**9)}),
    "must be made dense": lambda: data(Path(saved({"x": sparse(10**5)})[1]).read_bytes()),
    "more than 64 axes": lambda: safetensors(["a"], [0] * 65),
    "modules are nested more than 256": lambda: safetensors(["a." * 300 + "w"]),
    "500,000 modules": lambda: safetensors(f"{i}." + "a." * 9 + "w" for i in range(60_000)),
    "bytes of names": lambda: safetensors(["a" * 10**7 + ".a" * 200]),
    "an input has more than 1,000,000,000 values": lambda: set_input_size(10**10),
    "an input has the size -2": lambda: set_input_size(-2),
    "calls are nested more than 256": lambda: set_module_stack("a,fc,Linear;" * 300),
    "more than 10,000 entries": lambda: npz(**{f"a{i}": 0 for i in range(10_001)}),
    "100,000,000 samples": lambda: npz(x=np.zeros((10**12, 0))),
    "line 1 has more than 1,000,000 cells": lambda: data("1," * (10**6 + 1)),
    "100,000,000 cells": lambda: data(("1," * 9999 + "1\n") * 200 + "1,1\n" * 10**6),
    "20,000,000 rows": lambda: ("report", file("1\n" * (2 * 10**7 + 1))),
    "10,000,000 bytes": lambda: selector("a," * (5 * 10**6 + 1)),
    "100,000 terms": lambda: selector("* " * 100_001),
    "a term has more than 4,000 bytes": lambda: selector("a" * 4001),
    "10,000 steps": lambda: recipe(json.dumps({"steps": [{"op": "freeze"}] * 10_001})),
}
SLOW = {
    "25,000,000 instructions",
    "instructions and copies",
    "20,000,000 rows",
    "100,000,000 cells",
    "more than 10,000,000 values",
}


@pytest.mark.parametrize(
    "cause", [pytest.param(cause, marks=[pytest.mark.slow] * (cause in SLOW)) for cause in CASES]
)
def test_refusal(cause):
    message = refused(*CASES[cause](), preexec_fn=cap)
    assert message.startswith("moduscope-cli: bad: ")
    assert cause in message
    assert len(message) < 500


def test_many_views_of_one_storage_open_quickly():
    values = torch.ones(20_000)
    torch.save({f"v{size}": values[:size] for size in range(1, 20_001)}, "views.pth")
    assert "matches nothing" in refused("inspect", "views.pth", "--select", "x", preexec_fn=cap)


def test_long_text_in_a_graph_does_not_overflow_the_stack():
    path = "slice(1, " + "a" * 10**6 + ", 1)"
    assert cli(*set_module_stack(f"{path},{path},Linear"))["runnable"]

    def long_tag(g):
        g["nodes"][0]["inputs"][0]["arg"] = {"s" * 10**5: 0}

    assert "is not a list" in refused(*graph(long_tag), preexec_fn=cap)
