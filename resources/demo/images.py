"""Write the tutorial's data: Fashion-MNIST's first test images, in one folder for each class."""

import argparse
from pathlib import Path

from torchvision.utils import save_image
from train import CLASS_NAMES, SOURCE, read_split


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", type=Path, default=SOURCE)
    parser.add_argument("--count", type=int, default=2000)
    arguments = parser.parse_args()

    images, labels = read_split(arguments.data, "t10k")
    for index, image in enumerate(images[: arguments.count]):
        name = CLASS_NAMES[int(labels[index])].partition("/")[0]
        (arguments.folder / name).mkdir(parents=True, exist_ok=True)
        save_image(image, arguments.folder / name / f"{index:04}.png")


if __name__ == "__main__":
    main()
