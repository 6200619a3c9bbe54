"""Write index.tsv, by which checkpoints of timm's and torchvision's classifiers are recognised.

`model/import/architecture_index.cpp` reads it, and computes the same hashes from a file. Columns:

spec       as `import` takes it
tensors    the sum of a hash of each tensor's name and shape, without the heads, and with a 0 for
           the input channels of the stems
count      how many tensors that is
modules    the same for the paths of the modules, which a state dict's `_metadata` lists
computes   a number that two models with the same tensors share if they run the same operators
published  1 if the library has weights for it
stems      the tensors that read the image
heads      the modules that depend on the classes
"""

import collections
import contextlib
import dataclasses
import hashlib
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import timm
import torch
from torch import nn
from torch._ops import OpOverload
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only
from torchvision import models

CLASSES = 977  # the width of no layer


@dataclasses.dataclass
class Entry:
    spec: str
    tensors: int
    count: int
    modules: int
    published: bool
    stems: list[str]
    heads: list[str]
    size: tuple[int, ...]
    computes: int = 0

    def line(self) -> str:
        hashes = f"{self.tensors:x}\t{self.count}\t{self.modules:x}\t{self.computes}"
        names = f"{','.join(self.stems)}\t{','.join(self.heads)}"
        return f"{self.spec}\t{hashes}\t{self.published:d}\t{names}\n"


def hash_of(texts: Iterable[str]) -> int:
    return sum(int(hashlib.sha256(text.encode()).hexdigest()[:16], 16) for text in texts) % 2**64


def create(spec: str) -> nn.Module:
    library, _, name = spec.partition(":")
    make: Callable[..., nn.Module] = timm.create_model if library == "timm" else models.get_model
    # A few constructors read the values of tensors.
    with contextlib.suppress(NotImplementedError, RuntimeError), torch.device("meta"):
        return make(name, num_classes=CLASSES).eval()
    return make(name, num_classes=CLASSES).to("meta").eval()


def describe(spec: str) -> Entry:
    library, _, name = spec.partition(":")
    model = create(spec)
    state = {k: t for k, t in model.state_dict().items() if not k.endswith("num_batches_tracked")}
    heads = [key.rpartition(".")[0] for key, t in state.items() if t.shape[:1] == (CLASSES,)]
    if library == "timm":
        config: Any = model.pretrained_cfg
        first = config.get("first_conv") or ()
        stems = [f"{path}.weight" for path in ([first] if isinstance(first, str) else first)]
        size, published = config["input_size"], timm.is_model_pretrained(name)
    else:
        # People replace the whole classifier, and the published weights lack auxiliary ones.
        heads = [path.partition(".")[0] for path in heads]
        stems = [next(key for key, tensor in state.items() if tensor.ndim == 4)]
        side = models.get_model_weights(name)["DEFAULT"].transforms().crop_size[0]
        size, published = (3, side, side), True
    heads, stems = list(dict.fromkeys(heads)), [stem for stem in stems if stem in state]

    def is_body(path: str) -> bool:
        return not any(f"{path}.".startswith(f"{head}.") for head in heads)

    body = [
        f"{key}{[0 if key in stems and axis == 1 else n for axis, n in enumerate(tensor.shape)]}"
        for key, tensor in state.items()
        if is_body(key)
    ]
    paths = [path for path in model.state_dict()._metadata if path and is_body(path)]  # type: ignore[attr-defined]
    return Entry(spec, hash_of(body), len(body), hash_of(paths), published, stems, heads, size)


class Trace(TorchDispatchMode):
    """Notes the operators that compute something, in place or not."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.calls: list[str] = []

    def __torch_dispatch__(
        self,
        op: OpOverload,
        _types: object,
        args: tuple[Any, ...] = (),
        kwargs: Any = None,  # noqa: ANN401
    ) -> object:
        name = op.overloadpacket.__name__.rstrip("_")
        if not op.is_view and name not in ("clone", "empty", "_unsafe_view"):
            shown = (args[0], args[-1]) if "batch_norm" in name else (args, kwargs)  # no momentum
            self.calls.append(f"{name}{tree_map_only(torch.Tensor, lambda t: t.shape, shown)}")
        return op(*args, **kwargs or {})


def operators_of(entry: Entry) -> str:
    model, trace = create(entry.spec), Trace()
    try:
        with torch.no_grad(), torch.device("meta"), trace:
            model(torch.empty(1, *entry.size))
    except (NotImplementedError, RuntimeError):
        return entry.spec  # unknown, and so like no other
    return "\n".join(trace.calls)


def specs() -> Iterator[str]:
    yield from (f"timm:{name}" for name in timm.list_models())
    yield from (f"torchvision:{name}" for name in models.list_models(models))


def main() -> None:
    warnings.simplefilter("ignore")
    entries = list(map(describe, specs()))
    alike = collections.defaultdict(list)
    for entry in entries:
        alike[entry.tensors].append(entry)
    for group in (group for group in alike.values() if len(group) > 1):
        numbers: dict[str, int] = {}
        for entry in group:
            entry.computes = numbers.setdefault(operators_of(entry), len(numbers))
    Path(__file__).with_name("index.tsv").write_text("".join(entry.line() for entry in entries))
    print(f"{len(entries)} models, {len(alike)} sets of tensors", file=sys.stderr)


if __name__ == "__main__":
    main()
