"""The ways to evaluate in Python, each in a process that stays alive between rounds.

It says how it is set up, and then answers each line on its input with one timed evaluation. As in
Moduscope's `seconds`, listing the files and tokenising are not timed.
"""

import ctypes
import json
import os
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from engines import (
    DEVICE,
    Engine,
    Forward,
    Setting,
    compiled,
    exported,
    folded,
    load,
    onnx_runtime,
    openvino,
)
from workloads import MEAN, STD, Workload, example, padded, read_text, usual_transform

CORES = torch.get_num_threads()
Inputs = tuple[torch.Tensor, ...]


def cropped(file: Path) -> torch.Tensor:
    """torchvision's Resize(256) and CenterCrop(224), left as bytes with the channels last."""
    from PIL import Image

    image = Image.open(file).convert("RGB")
    width, height = (256 * side // min(image.size) for side in image.size)
    left, top = round((width - 224) / 2), round((height - 224) / 2)
    small = image.resize((width, height), Image.Resampling.BILINEAR)
    return torch.from_numpy(np.array(small.crop((left, top, left + 224, top + 224))))


class Files(torch.utils.data.Dataset[torch.Tensor]):
    def __init__(self, files: list[Path]) -> None:
        self.files = files

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> torch.Tensor:
        return cropped(self.files[index])


class Samples:
    def __init__(self, work: Workload) -> None:
        self.work = work
        self.files = sorted(work.data.glob("*/*.jpg"))
        self.tokens: list[list[int]] = []
        self.labels = [int(file.parent.name) for file in self.files]
        if work.is_text:
            self.tokens, self.labels = read_text(work)
        self.pool = ThreadPoolExecutor(CORES)
        self.loader_is_for = 0, 0
        self.scale = (1 / (255 * torch.tensor(STD))).to(DEVICE)
        self.shift = (-torch.tensor(MEAN) / torch.tensor(STD)).to(DEVICE)

    def usual_batches(self) -> Iterator[Inputs]:
        if self.work.is_text:
            return (padded(self.tokens[i : i + 64]) for i in range(0, len(self.tokens), 64))
        from torchvision import datasets

        data = datasets.ImageFolder(self.work.data, usual_transform())
        loader = torch.utils.data.DataLoader(data, batch_size=64, num_workers=2)
        return ((images,) for images, _ in loader)

    def read(self, indices: list[int], on_all_cores: bool) -> Inputs:
        if self.work.is_text:
            return padded([self.tokens[i] for i in indices])
        files = [self.files[i] for i in indices]
        images = self.pool.map(cropped, files) if on_all_cores else map(cropped, files)
        return (torch.stack(list(images)),)

    def loaded(self, size: int, count: int) -> Iterator[Inputs]:
        """For a GPU: by a worker for each core that stays alive, as bytes in pinned memory."""
        if (size, count) != self.loader_is_for:
            self.loader_is_for = size, count
            self.loader = torch.utils.data.DataLoader(
                Files(self.files[:count]),
                size,
                num_workers=CORES,
                pin_memory=DEVICE == "cuda",
                persistent_workers=True,
                prefetch_factor=4,
            )
        return ((batch,) for batch in self.loader)

    def classify(self, forward: Forward, inputs: Inputs) -> torch.Tensor:
        with torch.inference_mode():
            inputs = tuple(tensor.to(DEVICE, non_blocking=True) for tensor in inputs)
            if not self.work.is_text:
                inputs = (inputs[0].float().mul_(self.scale).add_(self.shift).permute(0, 3, 1, 2),)
            return forward(*inputs).argmax(1)

    def predict(self, forward: Forward, setting: Setting, count: int | None = None) -> torch.Tensor:
        """Of the first `count` samples."""
        order = list(range(len(self.labels)))[:count]
        if self.work.is_text:
            order.sort(key=lambda i: -len(self.tokens[i]))
        batches = [order[i : i + setting.batch] for i in range(0, len(order), setting.batch)]

        def run(batch: list[int]) -> torch.Tensor:
            return self.classify(forward, self.read(batch, setting.streams == 1))

        if DEVICE == "cuda" and not self.work.is_text:
            loaded = self.loaded(setting.batch, len(order))
            return torch.cat([self.classify(forward, inputs) for inputs in loaded]).cpu()
        # One stream on a CPU reads and computes in turns, as both take all the cores.
        parts = self.pool.map(run, batches) if setting.streams > 1 else map(run, batches)
        return torch.cat(list(parts)).cpu()[torch.tensor(order).argsort()]


def tune(samples: Samples, engine: Engine, peer: str) -> list[Setting]:
    """Batch sizes, on all cores and on a stream for each core: the fastest first."""
    work = samples.work
    kept = work.file(f"{peer}-{DEVICE}-{CORES}-{work.samples}.json")
    if not kept.exists():
        if DEVICE == "cuda":
            settings = [Setting(batch, 1) for batch in (32, 64, 128, 256)]
        else:
            shared, own = ((16, 32, 64), (8, 16)) if work.is_text else ((4, 8, 16), (1, 4))
            settings = [Setting(batch, 1) for batch in shared]
            settings += [Setting(batch, CORES) for batch in own if CORES > 1]
        # On a GPU, every worker that reads must get batches.
        readers = CORES if DEVICE == "cuda" else 2
        count = readers * max(setting.batch * setting.streams for setting in settings)

        def seconds(setting: Setting) -> float:
            forward = engine(setting)
            first = count if DEVICE == "cuda" else setting.batch * setting.streams
            samples.predict(forward, setting, first)
            return timeit.timeit(lambda: samples.predict(forward, setting, count), number=1)

        kept.write_text(json.dumps(sorted(settings, key=seconds)))
    return [Setting(*pair) for pair in json.loads(kept.read_text())]


def set_up(peer: str, samples: Samples) -> tuple[Callable[[], torch.Tensor], str]:
    """What makes the predictions, warmed up, and how it is set."""
    work = samples.work
    if peer == "usual":
        model = load(work)

        @torch.no_grad()
        def usual() -> torch.Tensor:
            batches = ([tensor.to(DEVICE) for tensor in each] for each in samples.usual_batches())
            return torch.cat([model(*batch).argmax(1).cpu() for batch in batches])

        usual()
        return usual, "batch 64"

    torch.backends.cudnn.benchmark = True
    if peer == "compile":
        # Every batch size would be compiled anew, so it takes the best of the uncompiled model.
        ranking = tune(samples, lambda each: folded(work, CORES)(each), "tuned")
        setting = next(each for each in ranking if each.streams == 1)
        torch.set_num_threads(CORES)
        forward = compiled(work)
    elif peer.endswith("pt2"):
        setting = Setting(8, 1)
        forward = exported(work.file(peer), CORES)(setting)
    else:
        engines = {
            "tuned": lambda: folded(work, CORES),
            "onnx": lambda: onnx_runtime(work, CORES),
            "openvino": lambda: openvino(work, CORES, []),
            "nncf": lambda: openvino(work, CORES, [example(work, 16)]),
        }
        engine = engines[peer]()
        setting = tune(samples, engine, peer)[0]
        forward = engine(setting)
    samples.predict(forward, setting)
    streams = f", {setting.streams} streams" if setting.streams > 1 else ""
    return lambda: samples.predict(forward, setting), f"batch {setting.batch}{streams}"


def total_flops(samples: Samples) -> float:
    """Without padding."""
    polynomial = json.loads(samples.work.file("flops").read_text())
    lengths = [len(row) for row in samples.tokens] or [0] * len(samples.labels)
    return float(np.polyval(polynomial, lengths).sum())


def serve(peer: str, work: Workload) -> None:
    # Libraries print, so answers have a descriptor of their own.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    samples = Samples(work)
    try:
        predict, setting = set_up(peer, samples)
    except ModuleNotFoundError as error:
        print(json.dumps({"missing": error.name}), file=answers, flush=True)
        return
    # What tuning and compiling took is no part of the peak.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    print(json.dumps({"setting": setting, "flops": total_flops(samples)}), file=answers, flush=True)
    for _ in sys.stdin:
        start = time.perf_counter()
        predicted = predict()
        cells = torch.tensor(samples.labels) * 1000 + predicted
        torch.bincount(cells, minlength=1000 * (max(samples.labels) + 1)).view(-1, 1000)
        seconds = time.perf_counter() - start
        peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
        result = {"seconds": seconds, "megabytes": peak / 1024, "predicted": predicted.tolist()}
        print(json.dumps(result), file=answers, flush=True)


def arithmetic_peak() -> float:
    """FLOP/s of the best of many large float32 matrix products, by MKL or oneDNN."""
    best = 0.0
    for side in (8192, 16384) if DEVICE == "cuda" else (1536, 2048, 3072):
        left, right, product = torch.randn(3, side, side, device=DEVICE)
        for turn in range(16):
            start = time.perf_counter()
            if turn % 2 and DEVICE == "cpu" and torch.backends.mkldnn.is_available():
                torch.ops.mkldnn._linear_pointwise(left, right, None, "none", [], "")
            else:
                torch.mm(left, right, out=product)[0, 0].item()
            best = max(best, 2 * side**3 / (time.perf_counter() - start))
    return best


if __name__ == "__main__":
    if len(sys.argv) == 1:
        where = torch.cuda.get_device_name() if DEVICE == "cuda" else f"{CORES} threads of the CPU"
        print(json.dumps({"device": where, "peak": arithmetic_peak(), "has_gpu": DEVICE == "cuda"}))
    else:
        serve(sys.argv[1], Workload(Path(sys.argv[2]), sys.argv[3], int(sys.argv[4])))
