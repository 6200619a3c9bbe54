"""What people write today: the peer that Moduscope is timed against."""

import fnmatch
import json
import resource
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import torch


def inspect(model: str) -> None:
    print(torch.export.load(model).module())


def list_shards(folder: str) -> None:
    from safetensors.torch import load_file

    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    state = {k: v for f in Path(folder).glob("*.safetensors") for k, v in load_file(f).items()}
    "\n".join(f"{name} {list(tensor.shape)}" for name, tensor in sorted(state.items()))
    added = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    print(json.dumps({"open": time.perf_counter() - start, "megabytes": added / 1024}))


def filter_and_freeze(file: str) -> None:
    from safetensors.torch import load_file

    root = torch.nn.Module()
    for name, tensor in load_file(file).items():
        *path, own = name.split(".")
        module = root
        for part in path:
            if not hasattr(module, part):
                module.add_module(part, torch.nn.Module())
            module = module.get_submodule(part)
        module.register_parameter(own, torch.nn.Parameter(tensor))
    jobs = {
        "filter": lambda: fnmatch.filter([name for name, _ in root.named_modules()], "*.up"),
        "freeze": lambda: root.requires_grad_(False),
    }
    print(json.dumps({name: timeit.timeit(job, number=1) for name, job in jobs.items()}))


if __name__ == "__main__":
    commands: dict[str, Callable[..., None]] = {
        "inspect": inspect,
        "shards": list_shards,
        "tree": filter_and_freeze,
    }
    commands[sys.argv[1]](*sys.argv[2:])
