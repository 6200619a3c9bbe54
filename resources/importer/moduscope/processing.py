"""The libraries' own processors: as proof of the stored steps, and where those fall short."""

from __future__ import annotations

import functools
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from moduscope.exporting import tensors_in
from moduscope.messages import ExportError, go_offline
from moduscope.source import Example, Json, Source

if TYPE_CHECKING:
    from PIL.Image import Image
    from torch import Tensor

    Process = Callable[[Image], Tensor]

# Wide, tall, small, and with margins that are odd at the usual sizes.
TEST_SIZES = ((500, 375), (333, 501), (43, 32), (301, 257), (258, 263), (640, 211))


def of_transformers(processor: Any) -> Process:  # noqa: ANN401
    return lambda image: processor(image, return_tensors="pt")["pixel_values"][0]


def build(settings: Json) -> Process:
    """The settings may come from a model's file, so they can only pick a processor of a library."""
    if "timm" in settings:
        import timm

        keys = ("input_size", "interpolation", "mean", "std", "crop_pct", "crop_mode")
        transform: Process = timm.data.create_transform(**{k: settings["timm"][k] for k in keys})
        return transform
    import transformers as hf

    kind: Any = getattr(hf, settings["class"], None)
    if hf.ImageProcessingMixin not in getattr(kind, "__mro__", ()):
        raise ExportError(f"transformers has no image processor {settings['class']}")
    return of_transformers(kind.from_dict(settings["config"]))


def levels_of(process: Process, channels: int) -> Json:
    """The mean, std and channel order, read off plain pictures, however often `process` scales."""
    from PIL import Image

    def middle(colour: str) -> Tensor:
        result = process(Image.new("RGB" if channels == 3 else "L", (256, 256), colour)).double()
        return result[:, result.shape[1] // 2, result.shape[2] // 2]

    black = middle("black")
    span = middle("white") - black
    levels: Json = {
        key: [float(f"{value:.6g}") + 0.0 for value in values.tolist()]
        for key, values in (("mean", -black / span), ("std", 1 / span))
    }
    if len(span) == 3 and (middle("red") - black).abs().argmax() == 2:
        levels["channel_order"] = "bgr"
    return levels


def fixed_size_of(process: Process, channels: int) -> list[int] | None:
    """The height and width of its results, unless they depend on the picture."""
    from PIL import Image

    mode = "RGB" if channels == 3 else "L"
    first, *others = (list(process(Image.new(mode, size)).shape[1:]) for size in TEST_SIZES)
    return first if all(other == first for other in others) else None


def as_bytes(result: Tensor, levels: Json) -> Tensor:
    """A result before it was normalised, as [height, width, channels]."""
    mean, std = (result.new_tensor(levels[key]) for key in ("mean", "std"))
    return ((result.float().permute(1, 2, 0) * std + mean) * 255).round().clamp(0, 255).byte()


def prove(source: Source, example: Example, path: Path, uses_library: bool) -> None:
    """Saves test pictures and the library's results, which Moduscope compares with its own."""
    import numpy as np
    import torch
    from PIL import Image

    path.unlink(missing_ok=True)
    steps = source.metadata.get("preprocessing")
    if not steps or not source.process or "mean" not in steps:
        return
    shape = next(tensor for tensor in tensors_in(example) if tensor.ndim == 4).shape[1:]
    generator = np.random.default_rng(0)
    proof = {}
    for index, (width, height) in enumerate(TEST_SIZES):
        coarse = generator.integers(40, 216, (height // 6, width // 6, 3), dtype=np.uint8)
        picture = Image.fromarray(coarse).resize((width, height), Image.Resampling.BICUBIC)
        proof[f"picture{index}"] = torch.from_numpy(np.array(picture))
        result = source.process(picture if shape[0] == 3 else picture.convert("L"))
        proof[f"result{index}"] = result.float().contiguous()
        if source.has_free_sides:
            # The steps know no limit on the longer side, and a second export would take minutes.
            uses_library |= min(result.shape[1:]) != steps.get("resize", min(picture.size))
        elif result.shape != shape:
            source.warnings.append(
                f"The library's processor makes {list(result.shape)} of a picture, but the model "
                f"exports only for {list(shape)}, so images are resized and cropped to that."
            )
            return
    if uses_library and source.processor:
        steps["processor"] = source.processor
        source.notes.append("Images are sized by the library's own processor, which needs Python.")
    torch.save(proof, path)


@functools.cache
def extractor_of(settings: str) -> Any:  # noqa: ANN401
    """Like `build`, for sound."""
    import transformers as hf

    name, config = (json.loads(settings)[key] for key in ("class", "config"))
    kind: Any = getattr(hf, name, None)
    if hf.SequenceFeatureExtractor not in getattr(kind, "__mro__", ()):
        raise ExportError(f"transformers has no feature extractor {name}")
    return kind.from_dict(config)


def features_of(extractor: Any, sound: object) -> Tensor:  # noqa: ANN401
    inputs = extractor(sound, sampling_rate=extractor.sampling_rate, return_tensors="pt")
    features: Tensor = inputs[extractor.model_input_names[0]]
    return features.float().contiguous()


def serve(channel: IO[bytes]) -> None:
    """Answers each line of JSON and the pixels or the sound after it likewise, until they end."""
    go_offline()
    import numpy as np
    from PIL import Image

    known: dict[str, tuple[Process, Json]] = {}
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if "extractor" in request:
            sound = np.frombuffer(sys.stdin.buffer.read(4 * request["length"]), np.float32)
            features = features_of(extractor_of(json.dumps(request["extractor"])), sound.copy())
            answer = json.dumps({"shape": features.shape}).encode()
            channel.write(answer + b"\n" + features.numpy().tobytes())
            channel.flush()
            continue
        height, width, channels = request["shape"]
        pixels = sys.stdin.buffer.read(height * width * channels)
        if (key := json.dumps([request["processor"], channels])) not in known:
            process = build(request["processor"])
            known[key] = process, levels_of(process, channels)
        process, levels = known[key]
        image = Image.frombytes("RGB" if channels == 3 else "L", (width, height), pixels)
        result = as_bytes(process(image), levels)
        if result.shape[2] != channels:
            raise ExportError(f"it gives {result.shape[2]} channels, not {channels}")
        size = {"height": result.shape[0], "width": result.shape[1]}
        channel.write(json.dumps(size).encode() + b"\n" + result.contiguous().numpy().tobytes())
        channel.flush()
