"""The models and data that evaluation is timed on. Files that are already there are kept."""

import collections
import json
import os
import random
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import torch

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Kind(NamedTuple):
    title: str
    packages: tuple[str, ...]
    # Of --images, so that every model takes a few seconds.
    samples: float


MODELS = {
    "resnet50": Kind("ResNet-50", ("torchvision",), 1),
    "mobilenet_v3": Kind("MobileNetV3-Large", ("torchvision",), 1.5),
    "vit_s": Kind("ViT-S/16", ("torchvision", "timm"), 0.375),
    "distilbert": Kind("DistilBERT", ("transformers",), 1.5),
}


def sst2() -> Path | None:
    samples = os.environ.get("MODUSCOPE_SAMPLES")
    path = Path(samples or "", "text/sst2-dev.tsv")
    return path if samples and path.exists() else None


class Workload(NamedTuple):
    folder: Path
    name: str
    samples: int

    @property
    def is_text(self) -> bool:
        return self.name == "distilbert"

    @property
    def data(self) -> Path:
        text = "sst2" if sst2() else "seeded"
        return self.folder / (
            f"{text}-{self.samples}.tsv" if self.is_text else f"images-{self.samples}"
        )

    @property
    def tokenizer(self) -> Path:
        return self.data.with_suffix(".tokenizer")

    def file(self, extension: str) -> Path:
        return self.folder / f"{self.name}.{extension}"

    def words(self) -> list[str]:
        """For the command line of another process."""
        return [str(self.folder), self.name, str(self.samples)]

    def prepare(self) -> None:
        """In a process of its own: a child's peak memory starts from its parent's."""
        if not (self.data.exists() and self.file("flops").exists()):
            subprocess.run([sys.executable, "-W", "ignore", __file__, *self.words()], check=True)


def write_images(folder: Path, count: int) -> None:
    """JPEG files of a photo's size, each with its own colours and grain."""
    import numpy as np
    from PIL import Image

    def write(index: int) -> None:
        numbers = np.random.default_rng(index)
        rows = numbers.integers(30, 150)
        pixels = numbers.normal(
            numbers.uniform(60, 190, 3), numbers.uniform(20, 80), (rows, rows * 4 // 3, 3)
        )
        path = folder / f"{index % 8}/{index:06}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        coarse = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
        coarse.resize((500, 375)).save(path, quality=90)

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, range(count)))
    # With these, the folders' numbers are ids of the models' 1,000 classes.
    names = {index: f"class {index}" for index in range(1000)}
    (folder / "index_to_name.json").write_text(json.dumps(names))


def write_text(work: Workload) -> None:
    """The sentences, and a tokenizer that knows their words, so that nothing is downloaded."""
    if source := sst2():
        known = source.read_text().splitlines()
        lines = [known[index % len(known)] for index in range(work.samples)]
    else:
        numbers = random.Random(0)
        lengths = [round(numbers.triangular(3, 50, 14)) for _ in range(work.samples)]
        sentences = (" ".join(f"w{numbers.randrange(3000)}" for _ in range(n)) for n in lengths)
        lines = [f"{sentence}\t{numbers.randrange(2)}" for sentence in sentences]
    words = collections.Counter(word for line in lines for word in line.lower().split()[:-1])
    work.tokenizer.mkdir(exist_ok=True)
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    (work.tokenizer / "vocab.txt").write_text("\n".join(vocabulary))
    (work.tokenizer / "tokenizer_config.json").write_text('{"tokenizer_class": "BertTokenizer"}')
    work.data.write_text("".join(f"{line}\n" for line in lines))


def read_text(work: Workload) -> tuple[list[list[int]], list[int]]:
    """Token ids and labels."""
    import transformers

    rows = [line.split("\t") for line in work.data.read_text().splitlines()]
    tokenizer = transformers.AutoTokenizer.from_pretrained(work.tokenizer)
    return tokenizer([text for text, _ in rows])["input_ids"], [int(label) for _, label in rows]


def padded(rows: list[list[int]]) -> "tuple[torch.Tensor, ...]":
    """Token ids and their mask."""
    import torch

    longest = max(map(len, rows))
    ids = torch.tensor([row + [0] * (longest - len(row)) for row in rows])
    return ids, (ids != 0).long()


def usual_transform() -> "Callable[[object], torch.Tensor]":
    from torchvision import transforms

    steps = [transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor()]
    transform: Callable[[object], torch.Tensor]
    transform = transforms.Compose([*steps, transforms.Normalize(MEAN, STD)])
    return transform


def build(name: str) -> "torch.nn.Module":
    """With random weights. Each returns its scores as a plain tensor."""
    import torch

    model: torch.nn.Module
    if name == "distilbert":
        import transformers

        class Classifier(torch.nn.Module):
            def __init__(self) -> None:
                super().__init__()
                config = transformers.DistilBertConfig()
                self.model = transformers.DistilBertForSequenceClassification(config)

            def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> object:
                return self.model(input_ids, attention_mask).logits

        model = Classifier()
    elif name == "vit_s":
        import timm

        model = timm.create_model("vit_small_patch16_224")
    else:
        from torchvision import models

        model = models.resnet50() if name == "resnet50" else models.mobilenet_v3_large()
    return model.eval()


def example(work: Workload, rows: int) -> "tuple[torch.Tensor, ...]":
    import torch
    from PIL import Image

    if work.is_text:
        return padded(read_text(work)[0][:rows])
    files, transform = sorted(work.data.glob("*/*.jpg"))[:rows], usual_transform()
    return (torch.stack([transform(Image.open(file)) for file in files]),)


def settle(model: "torch.nn.Module", inputs: "tuple[torch.Tensor, ...]") -> None:
    """Left as they start, activations explode or vanish, and every sample gets the same class."""
    import torch

    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.train().momentum = None
    model(*inputs)
    scores = model.eval()(*inputs)
    head = [module for module in model.modules() if isinstance(module, torch.nn.Linear)][-1]
    spread = scores.std(0).mean()
    head.bias.sub_(scores.mean(0)).div_(spread)
    head.weight.div_(spread)


def count_flops(model: "torch.nn.Module", work: Workload) -> list[float]:
    """Of one sample: a polynomial in its number of tokens, highest power first."""
    import numpy as np
    from torch.nn.attention import SDPBackend, sdpa_kernel
    from torch.utils.flop_counter import FlopCounterMode

    def count(inputs: "tuple[torch.Tensor, ...]") -> int:
        # The counter does not know the CPU's fused attention.
        with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
            model(*inputs)
        return int(counter.get_total_flops())

    if not work.is_text:
        return [count(example(work, 1))]
    lengths = [8, 16, 32]
    return list(np.polyfit(lengths, [count(padded([[5] * n])) for n in lengths], 2))


def write_model(work: Workload) -> None:
    import torch

    torch.manual_seed(0)
    model = build(work.name)
    with torch.no_grad():
        settle(model, example(work._replace(samples=32), 32))
    torch.save(model.state_dict(), work.file("pth"))
    inputs = example(work, 2)
    free = dict.fromkeys([0, 1] if work.is_text else [0], torch.export.Dim.DYNAMIC)
    program = torch.export.export(model, inputs, dynamic_shapes=[free] * len(inputs))
    torch.export.save(program, work.file("pt2"))
    work.file("flops").write_text(json.dumps(count_flops(model, work)))


def write_data(work: Workload) -> None:
    if work.data.exists():
        return
    if work.is_text:
        write_text(work)
    else:
        unfinished = work.data.with_suffix(".part")
        write_images(unfinished, work.samples)
        unfinished.rename(work.data)


if __name__ == "__main__":
    wanted = Workload(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
    write_data(wanted)
    if not wanted.file("flops").exists():
        write_data(wanted._replace(samples=32))
        write_model(wanted)
