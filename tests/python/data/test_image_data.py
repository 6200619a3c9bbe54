"""Image formats, EXIF, lists of images and IDX files, against Pillow and torchvision."""

import gzip
import struct
from pathlib import Path

import numpy as np
import torch
from data_support import bmp, column, evaluated, idx
from nets import twins
from PIL import Image, ImageOps
from safetensors.torch import load_file
from support import cli, refused, save
from torch import nn
from torchvision import datasets, transforms


class Same(nn.Module):
    def forward(self, x):
        return x.clone()


def captured(data, *options):
    result = cli(
        "capture", save(Same(), "scripted"), "--data", data, *options, "-o", "o.safetensors"
    )
    return load_file("o.safetensors")["output"].clone(), " ".join(result["warnings"])


def noise(*shape):
    return np.random.default_rng(sum(shape)).integers(256, size=shape, dtype="uint8")


def test_the_types_of_an_image_folder_equal_pillow():
    folder = Path("images/a")
    folder.mkdir(parents=True)
    image = Image.fromarray(noise(3, 7, 4))
    for mode in ("1", "L", "P", "RGB", "RGBA"):
        image.convert(mode).save(folder / f"{mode}.bmp")
    for mode in ("1", "L", "P", "RGB", "RGBA", "CMYK"):
        image.convert(mode).save(folder / f"{mode}.tif", compression="tiff_lzw")
    image.convert("RGB").save(folder / "pages.tiff", save_all=True, append_images=[image.rotate(9)])
    image.convert("RGB").save(folder / "colour.ppm")
    image.convert("L").save(folder / "grey.pgm")
    image.convert("RGB").save(folder / "lossy.webp")
    image.save(folder / "lossy_alpha.webp")
    image.save(folder / "lossless.WEBP", lossless=True)
    image.save(folder / "moving.webp", save_all=True, append_images=[image.rotate(180)])

    raw, palette = noise(96).tobytes(), noise(1024).tobytes()
    runs8 = bytes([3, 9, 0, 3, 1, 2, 3, 0, 1, 4, 0, 0, 2, 5, 0, 2, 1, 1, 4, 200, 0, 1])
    runs4 = bytes([7, 0x1F, 0, 0, 0, 5, 0x12, 0x34, 0x50, 0, 2, 0xAB, 0, 0, 7, 0x22, 0, 1])
    crafted = {
        "4": bmp(7, 3, 4, raw, table=palette[:64]),
        "555": bmp(7, 3, 16, raw),
        "565": bmp(7, 3, 16, raw, 3, struct.pack("<3I", 0xF800, 0x7E0, 0x1F)),
        "fields": bmp(7, 3, 32, raw, 3, struct.pack("<3I", 0xFF000000, 0xFF0000, 0xFF00)),
        "top_down": bmp(7, -3, 24, raw),
        "core": bmp(7, 3, 8, raw, table=palette[:768], core=True),
        "runs8": bmp(7, 3, 8, runs8, 1, palette),
        "runs4": bmp(7, 3, 4, runs4, 2, palette[:64]),
    }
    for name, content in crafted.items():
        (folder / f"{name}.bmp").write_bytes(content)
    reference = datasets.ImageFolder("images", transforms.ToTensor())
    expected = [x for x, _ in reference]
    (folder / "z.bmp").write_bytes(crafted["555"][:80])
    (folder / "z.webp").write_bytes((folder / "lossy.webp").read_bytes()[:-20])

    actual, warnings = captured("images", "--std", 1)
    assert len(expected) == 26
    for (file, _), ours, theirs in zip(reference.samples, actual, expected, strict=True):
        assert torch.equal(ours, theirs), file
    assert "2 unreadable" in warnings
    assert "a/z.bmp" in warnings
    assert "a/z.webp" in warnings


def test_exif_is_a_switch_with_a_count():
    Path("images/a").mkdir(parents=True)
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        for suffix in ("jpg", "png", "webp"):
            Image.fromarray(noise(6, 9, 3)).save(f"images/a/{orientation}.{suffix}", exif=exif)
    images = [Image.open(file) for file in sorted(Path("images/a").iterdir())]
    steps = transforms.Compose([transforms.CenterCrop(10), transforms.ToTensor()])

    stored, warnings = captured("images", "--resize", 0, "--crop", 10)
    assert torch.equal(stored, torch.stack([steps(image) for image in images]))
    assert "EXIF rotation of 21 images" in warnings
    turned, warnings = captured("images", "--resize", 0, "--crop", 10, "--exif")
    assert torch.equal(turned, torch.stack([steps(ImageOps.exif_transpose(i)) for i in images]))
    assert "EXIF" not in warnings


def test_list_of_images():
    model, x = twins()
    Path("set/sub").mkdir(parents=True)
    pixels = [noise(8, 8, 3) // (i + 1) for i in range(3)]
    for i, array in enumerate(pixels):
        Image.fromarray(array).save(f"set/sub/{i}.png")
    rows = ["Class;Note;File", "4.0;a;sub/0.png", "", "1;b;sub\\1.png", "0;c;gone.png"]
    Path("set/list.csv").write_text("\r\n".join([*rows, "2;d;sub/2.png"]), "utf-16")
    result, rows = evaluated(save(model, "traced", x), "set/list.csv", "--std", 0.01)
    scores = model(torch.stack([transforms.ToTensor()(array) for array in pixels]) / 0.01)
    assert column(rows, "true") == [4, 1, 2]
    assert column(rows, "predicted") == scores.argmax(1).tolist()
    assert rows[1]["source"] == "sub/1.png, line 4"
    assert "gone.png, line 5 (no such file)" in " ".join(result["warnings"])


def test_idx_files_equal_torchvision():
    raw = Path("MNIST/raw")
    raw.mkdir(parents=True)
    for name, count in (("train", 3), ("t10k", 11)):
        (raw / f"{name}-images-idx3-ubyte").write_bytes(idx(noise(count, 6, 5)))
        (raw / f"{name}-labels-idx1-ubyte").write_bytes(idx(noise(count) % 4))
    steps = transforms.Compose([transforms.ToTensor(), transforms.Normalize(0.5, 0.1)])
    reference = datasets.MNIST(".", train=False, transform=steps)
    images = torch.stack([image for image, _ in reference])
    options = "--mean", 0.5, "--std", 0.1
    assert torch.equal(captured("MNIST", *options)[0], images)

    for file in list(raw.iterdir()):
        Path(f"{file}.gz").write_bytes(gzip.compress(file.read_bytes()))
        file.unlink()
    model = nn.Linear(30, 4)
    path = save(model, "traced", torch.randn(2, 30))
    _, rows = evaluated(path, raw / "t10k-labels-idx1-ubyte.gz", *options, "--batch-size", 4)
    assert column(rows, "true") == reference.targets.tolist()
    assert column(rows, "predicted") == model(images.flatten(1)).argmax(1).tolist()

    (raw / "t10k-images-idx3-ubyte").write_bytes(idx(noise(11, 6, 5))[:-1])
    assert "truncated" in refused("eval", path, "--data", raw)
