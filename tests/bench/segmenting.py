"""From folders of images and masks to the IoU, beside the usual script."""

import json
import statistics
import sys
import time
from pathlib import Path
from typing import Any

from processes import CLI, measure

CLASSES = 21
SIDE = 384


def prepare(folder: Path, images: int) -> None:
    """LR-ASPP with random weights, and ten times the images in a second folder."""
    import numpy as np
    import torch
    import torchvision
    from PIL import Image

    torch.manual_seed(0)
    model = torchvision.models.segmentation.lraspp_mobilenet_v3_large(weights_backbone=None)
    example = torch.nn.functional.interpolate(torch.rand(4, 3, 24, 24), SIDE, mode="bicubic")
    torch.optim.swa_utils.update_bn([example], model)  # so that the predictions vary
    program = torch.export.export(
        model.eval(), (example,), dynamic_shapes=[{0: torch.export.Dim.AUTO}]
    )
    torch.export.save(program, folder / "model.pt2")
    torch.save(model, folder / "model.pickle")
    random = np.random.default_rng(0)
    for name, count in ("few", images), ("many", 10 * images):
        for part in "images", "masks":
            (folder / name / part).mkdir(parents=True)
        for number in range(count):
            photo = Image.fromarray(random.integers(0, 256, (24, 24, 3), np.uint8))
            photo.resize((SIDE, SIDE)).save(folder / name / f"images/{number}.jpg")
            mask = Image.fromarray(random.integers(0, CLASSES, (3, 3), np.uint8))
            mask = mask.resize((SIDE, SIDE), Image.Resampling.NEAREST)
            mask.save(folder / name / f"masks/{number}.png")


def usual_script(folder: Path) -> None:
    """Counts by `bincount`, as torchvision's reference does."""
    import numpy as np
    import torch
    from PIL import Image
    from torchvision.transforms.functional import to_tensor

    def load(paths: list[Path]) -> tuple[torch.Tensor, torch.Tensor]:
        masks = [np.array(Image.open(folder / f"few/masks/{path.stem}.png")) for path in paths]
        return torch.stack([to_tensor(Image.open(p)) for p in paths]), torch.tensor(np.stack(masks))

    model = torch.load(folder / "model.pickle", weights_only=False)
    paths: Any = sorted((folder / "few/images").iterdir())
    start, counts = time.perf_counter(), torch.zeros(CLASSES**2, dtype=torch.long)
    with torch.inference_mode():
        for x, masks in torch.utils.data.DataLoader(paths, 8, num_workers=2, collate_fn=load):
            cells = CLASSES * masks.long() + model(x)["out"].argmax(1)
            counts += cells.flatten().bincount(minlength=CLASSES**2)
    matrix = counts.view(CLASSES, CLASSES)
    iou = matrix.diag() / (matrix.sum(0) + matrix.sum(1) - matrix.diag())
    print(json.dumps({"seconds": time.perf_counter() - start, "mean_iou": iou.nanmean().item()}))


def report(scratch: Path, rounds: int, images: int) -> None:
    (folder := scratch / "segmenting").mkdir()
    script: list[str | Path] = [sys.executable, "-W", "ignore", __file__, folder]
    measure([*script, str(images)])
    ours: list[str | Path] = [CLI, "eval", folder / "model.pt2", "--normalisation", "none"]
    ours += ["--device", "cpu", "--json", "--data"]
    runs = [(measure([*ours, folder / "few"]), measure(script)) for _ in range(rounds)]
    mine, theirs = (
        [json.loads(printed) for _, printed in side] for side in zip(*runs, strict=True)
    )
    if abs(mine[0]["mean_iou"] - theirs[0]["mean_iou"]) > 1e-4:
        raise SystemExit("the IoUs differ")
    own, peer = (statistics.median(one["seconds"] for one in side) for side in (mine, theirs))
    few, usual = (cost.megabytes for cost, _ in runs[0])
    many = measure([*ours, folder / "many"])[0].megabytes
    print("\n| Segmenting | Moduscope | Script | Times as fast | Memory for ten times the images |")
    print("|---|---|---|---|---|")
    print(
        f"| {images} images | {own:.1f} s, {few:.0f} MB | {peer:.1f} s, {usual:.0f} MB "
        f"| {peer / own:.2f} | {many / few:.2f} |",
        flush=True,
    )


if __name__ == "__main__":
    if len(sys.argv) > 2:
        prepare(Path(sys.argv[1]), int(sys.argv[2]))
    else:
        usual_script(Path(sys.argv[1]))
