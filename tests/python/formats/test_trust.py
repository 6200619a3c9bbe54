"""A model's program reaches no file or other process, and one that never ends can be stopped."""

import enum
import json
import os
import pickle
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from typing import Final, NamedTuple

import pytest
import torch
from nets import Forward
from safetensors.torch import load_file
from support import CLI, ROOT, cli, refused, rewrite_zip, save, tensor_file

MODULE = """class M(Module):
  __parameters__ = []
  __buffers__ = []
  training : bool
"""
FORWARD = "  def forward(self: __torch__.M, x: Tensor) -> Tensor:\n    {}\n    return x\n"
SET_STATE = """  def __setstate__(self: __torch__.M, state: Dict[str, bool]) -> NoneType:
    {}
    self.training = False
    return None
"""
GET_STATE = """  def __getstate__(self: __torch__.M) -> Dict[str, bool]:
    {}
    return {{"training": False}}
"""
# The state is a dict in both cases, so one pickle serves classes with and without __setstate__.
STATE = b"\x80\x02c__torch__\nM\n)\x81}(X\x08\x00\x00\x00training\x89"


def script(forward="pass", on_load=None, on_save="pass", others="", attributes=(b"", "")):
    """A TorchScript file with code that Python's printer would never write."""
    code = MODULE + attributes[1] + FORWARD.format(forward)
    if on_load:
        code += GET_STATE.format(on_save) + SET_STATE.format(on_load)
    with zipfile.ZipFile("model.pt", "w") as archive:
        archive.writestr("m/version", "3")
        archive.writestr("m/constants.pkl", pickle.dumps((), 2))
        archive.writestr("m/data.pkl", STATE + attributes[0] + b"ub.")
        archive.writestr("m/code/__torch__.py", code + others)
    return "model.pt"


def running(path):
    return "capture", path, "--input", tensor_file(x=torch.ones(2, 2)), "-o", "o.safetensors"


WRITE = 'torch.save(1, "written")'
WRITERS = {
    "forward": {"forward": WRITE},
    "setstate": {"on_load": WRITE},
    "alias": {"on_load": 'a = torch\n    b = a.save\n    b(1, "written")'},
    "getattr": {"on_load": 'getattr(ops.aten, "sa" "ve")(1, "written")'},
    "default": {
        "forward": "__torch__.f()",
        "others": f"def f(a: Tuple[()] = {WRITE}) -> int:\n  return 1\n",
    },
    "from_file": {"on_load": 'print(torch.from_file("written", True, 4))'},
}


@pytest.mark.parametrize("spelling", WRITERS)
def test_script_that_writes_a_file_is_refused(spelling):
    path = script(**WRITERS[spelling])
    assert "reaches files" in refused(*running(path))
    assert not Path("written").exists()
    torch.jit.load(path)(torch.ones(1))
    assert Path("written").exists()


def test_own_method_named_like_such_an_operator_runs():
    method = "  def save(self: __torch__.M) -> int:\n    return 1\n"
    cli(*running(script("x = torch.add(x, (self).save())", others=method)))


def test_printing_stays_out_of_the_result():
    assert cli("inspect", script(on_load='print("hello")'))["runnable"]


def with_operators(targets):
    def edit(name, content):
        if not name.endswith("/model.json"):
            return content
        model = json.loads(content)
        arguments = {"filename": {"as_string": "written"}, "shared": {"as_bool": True}}
        inputs = [{"name": name, "arg": argument} for name, argument in arguments.items()]
        model["graph_module"]["graph"]["nodes"] += [
            {"target": f"torch.ops.{target}", "inputs": inputs, "outputs": [], "metadata": {}}
            for target in targets
        ]
        return json.dumps(model)

    return rewrite_zip(ROOT / "tests/fuzz/model.pt2", edit, "model.pt2")


@pytest.mark.parametrize("target", ["aten.from_file.default", "c10d.barrier.default"])
def test_export_with_such_an_operator_opens_but_does_not_run(target):
    path = with_operators([target])
    assert not cli("inspect", path)["runnable"]
    assert "reaches files" in refused(*running(path))
    assert not Path("written").exists()


def test_class_that_loads_a_library_cannot_be_made():
    path = script("a = __torch__.torch.classes._nnapi.Compilation()")
    assert "Class Compilation" in refused("inspect", path)
    torch.jit.load(path)


REGISTRY = """
import json, re, torch
operators, methods = torch._C._jit_get_all_schemas(), torch._C._jit_get_custom_class_schemas()
place = re.compile("file|path|folder|dir$|url|host|address|library|command")
print(json.dumps([
    [s.name.split("::")[0] for s in operators],
    [str(s.arguments[0].type).split(".")[3] for s in methods if s.arguments],
    [s.name for s in operators + methods for a in s.arguments
     if "str" in str(a.type) and place.search(a.name)],
]))
"""
SPACES = """aten prim prims rngprims cuda mkl mkldnn mkldnn_prepacked onednn onnx sparse quantized
    _quantized quantization inductor inductor_prims static_runtime profiler export debug_mode_ops
    coor _native _test
    c10d _c10d_functional _c10d_functional_autograd _dtensor symm_mem debugprims"""
CLASSES = "aten backendutils cuda mkldnn profiling quantized rnn sparse _nnapi c10d dist_rpc"


def test_libtorch_registers_nothing_that_the_policy_has_not_seen():
    """If this fails, read what is new, and add it to operator_policy.cpp if it reaches outside."""
    spaces, classes, with_places = json.loads(
        subprocess.check_output([sys.executable, "-c", REGISTRY])
    )
    assert set(spaces) <= set(SPACES.split())
    assert set(classes) <= set(CLASSES.split())
    assert set(with_places) == {"aten::from_file", "aten::save"}


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@pytest.fixture(scope="module")
def seconds_to_start():
    """The CPU time of a run that ends. One that has taken much longer is in its loop."""
    before = os.times()
    cli("inspect", ROOT / "tests/fuzz/model.pt2")
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def assert_interrupted(arguments, seconds_to_start):
    with subprocess.Popen([CLI, *arguments], stderr=subprocess.PIPE, text=True) as process:
        try:
            while process.poll() is None and cpu_seconds(process) < 1.5 * seconds_to_start + 0.2:
                time.sleep(0.02)
            process.send_signal(signal.SIGINT)
            message = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert (process.returncode, message) == (130, "moduscope-cli: interrupted\n")
    assert not list(Path().glob("*out*"))


SPIN = "__torch__.spin()"
SPINNERS = """def spin() -> int:
  n = 0
  while torch.ge(n, 0):
    n = torch.__xor__(n, 1)
  return n
class Spinner:
  def __init__(self: __torch__.Spinner) -> NoneType:
    return None
  def turn(self: __torch__.Spinner) -> int:
    return __torch__.spin()
  def __lt__(self: __torch__.Spinner, other: __torch__.Spinner) -> bool:
    return torch.lt(__torch__.spin(), 0)
  def __enter__(self: __torch__.Spinner) -> NoneType:
    return None
  def __exit__(self: __torch__.Spinner, a: Any, b: Any, c: Any) -> NoneType:
    print(__torch__.spin())
    return None
"""
ENDLESS = {
    "loop": f"print({SPIN})",
    "method": "print(__torch__.Spinner().turn())",
    "with": "with __torch__.Spinner():\n      print(1)",
    "sorted": "print(torch.sorted([__torch__.Spinner(), __torch__.Spinner()]))",
    "fork": f"def f():\n      return torch.add(x, {SPIN})\n    x = torch.wait(fork(f))",
}


@pytest.mark.parametrize("kind", ENDLESS)
def test_endless_forward_is_interrupted(kind, seconds_to_start):
    assert_interrupted(running(script(ENDLESS[kind], others=SPINNERS)), seconds_to_start)


def test_endless_method_is_interrupted_in_an_evaluation(seconds_to_start):
    data = tensor_file(x=torch.ones(4, 2), labels=torch.zeros(4))
    path = script(ENDLESS["method"], others=SPINNERS)
    assert_interrupted(["eval", path, "--data", data], seconds_to_start)


def test_endless_setstate_is_interrupted(seconds_to_start):
    path = script(on_load=ENDLESS["loop"], others=SPINNERS)
    assert_interrupted(["inspect", path], seconds_to_start)


def test_endless_getstate_is_interrupted(seconds_to_start):
    path = script(on_load="pass", on_save=ENDLESS["loop"], others=SPINNERS)
    assert_interrupted(["export", path, "-o", "out.pt"], seconds_to_start)


ENDLESS_VALUES = {
    "call": SPIN,
    "comprehension": "torch.len([inf for inf in range(9000000000000000000)])",
    "object": "__torch__.Spinner().turn()",
    "member": f"annotate(List[int], [1, {SPIN}])",
    "named tuple": f"__torch__.Pair({SPIN}, 1)",
}
PAIR = "class Pair(NamedTuple):\n  a : int\n  b : int\n"


@pytest.mark.parametrize("kind", ENDLESS_VALUES)
def test_default_or_constant_that_could_run_for_ever_is_refused(kind):
    value, others = ENDLESS_VALUES[kind], SPINNERS + PAIR
    function = f"def f(a: Any = {value}) -> int:\n  return 1\n"
    assert "not a plain value" in refused(
        "inspect", script("__torch__.f()", others=others + function)
    )
    constant = b"", f"  a : Final[int] = {value}\n"
    assert "not a plain value, in line 5" in refused(
        "inspect", script(others=others, attributes=constant)
    )


class Pair(NamedTuple):
    a: int
    b: float


class Colour(enum.Enum):
    RED = 1


PLAIN = Pair(-1, 2.5), torch.ones(2), torch.device("cpu")


class Defaults(torch.nn.Module):
    size: Final[tuple[int, float]] = (-3, float("-inf"))

    def forward(
        self,
        x,
        pair: Pair = PLAIN[0],
        tensor: torch.Tensor = PLAIN[1],
        device: torch.device = PLAIN[2],
        colour: Colour = Colour.RED,
        nested: tuple[str, tuple[float, bool]] = ("a", (float("nan"), True)),
        number: complex = 1 - 2j,
        absent: int | None = None,
    ):
        return x * pair.b + tensor.to(device) + self.size[0] + colour.value


def test_defaults_that_pytorch_writes_are_plain():
    cli(*running(save(Defaults(), "scripted")))
    assert torch.equal(load_file("o.safetensors")["output"], Defaults()(torch.ones(2, 2)))


@pytest.mark.slow
def test_endless_export_is_interrupted(seconds_to_start):
    def spin(_, x):
        return torch.while_loop(lambda y: y.sum() > 0, lambda y: (y * 1,), (x,))[0]

    assert_interrupted(running(save(Forward(spin), "pt2", torch.ones(2, 2))), seconds_to_start)


def test_calls_that_double_are_refused():
    step = "def f{}() -> int:\n  return torch.add(__torch__.f{n}(), __torch__.f{n}())\n"
    calls = "".join(step.format(i, n=i + 1) for i in range(40)) + "def f40() -> int:\n  return 1\n"
    path = script("print(__torch__.f0())", others=calls)
    assert "more than 2,000,000 operations" in refused("inspect", path)


def test_list_that_contains_itself_is_refused():
    attribute = (b"X\x01\x00\x00\x00a]q\x00h\x00a", "  a : List[Any]\n")
    assert "nested more than 256" in refused("inspect", script(attributes=attribute))


def test_tensor_outside_its_storage_is_refused():
    model = torch.nn.Sequential(torch.nn.Linear(7, 1, bias=False))
    sizes = lambda n, c: c.replace(b"K\x01K\x07t", b"K\x09K\x07t") if "data.pkl" in n else c  # noqa: E731
    assert "model.pt: " in refused("inspect", rewrite_zip(save(model, "scripted"), sizes))
