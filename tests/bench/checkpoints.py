"""How soon a checkpoint gives its first output, and what the tree of a 7B folder takes."""

import json
import os
import statistics
import struct
import sys
from pathlib import Path

from processes import CLI, measure

SCRIPT = """
import sys, timm, torch
from safetensors.torch import load_file
model = timm.create_model("resnet50", num_classes=10).eval()
model.load_state_dict(torch.load(sys.argv[1])["state_dict"])
with torch.no_grad():
    print(model(load_file(sys.argv[2])["x"]))
"""


def write_hollow_llama(folder: Path) -> None:
    """Llama 2 7B as a sparse file, which takes no room on the disk."""
    import torch
    import transformers as hf

    config = hf.AutoConfig.for_model("llama", architectures=["LlamaForCausalLM"])
    config.save_pretrained(folder)
    with torch.device("meta"):
        tensors = hf.AutoModelForCausalLM.from_config(config).state_dict()
    header, end = {}, 0
    for name, tensor in tensors.items():
        start, end = end, end + 2 * tensor.numel()
        header[name] = {"dtype": "BF16", "shape": tensor.shape, "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with (folder / "model.safetensors").open("wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        file.truncate(8 + len(text) + end)


def write_inputs(folder: Path) -> None:
    import timm
    import torch
    from safetensors.torch import save_file

    state = timm.create_model("resnet50", num_classes=10).state_dict()
    torch.save({"arch": "resnet50", "state_dict": state}, folder / "best.pth")
    save_file({"x": torch.randn(1, 3, 224, 224)}, folder / "x.safetensors")
    write_hollow_llama(folder / "llama")


def report(folder: Path, rounds: int) -> None:
    # In another process, since a child's peak memory starts from its parent's.
    measure([sys.executable, __file__, folder])
    weights, source = folder / "best.pth", folder / "x.safetensors"
    cache = ["env", f"XDG_CACHE_HOME={folder / 'graphs'}", f"MODUSCOPE_PYTHON={sys.executable}"]
    ours: list[str | Path] = [
        *cache,
        CLI,
        "capture",
        weights,
        "--input",
        source,
        "-o",
        folder / "o.safetensors",
    ]
    first = measure(ours)[0].seconds
    times = [
        (
            measure(ours)[0].seconds,
            measure([sys.executable, "-c", SCRIPT, weights, source])[0].seconds,
        )
        for _ in range(rounds)
    ]
    cached, python = map(statistics.median, zip(*times, strict=True))
    print("\n| ResNet-50 to its first output | Time | Times as fast as Python |\n|---|---|---|")
    print(f"| Building the graph | {first:.1f} s | {python / first:.2f} |")
    print(f"| With the graph cached | {cached:.2f} s | {python / cached:.1f} |")

    print("\n| The full tree of a 7B folder | Time | Peak memory |\n|---|---|---|")
    for title in ("Building it", "Cached"):
        cost, output = measure([*cache, CLI, "inspect", folder / "llama", "--json"])
        if "LlamaAttention" not in output.decode():
            raise SystemExit("the tree has no types")
        print(f"| {title} | {cost.seconds:.2f} s | {cost.megabytes:.0f} MB |", flush=True)


if __name__ == "__main__":
    os.environ["HF_HUB_OFFLINE"] = "1"
    write_inputs(Path(sys.argv[1]))
