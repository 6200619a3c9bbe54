"""What people write today: the peer that moduscope-cli is timed against."""

import sys

import torch


def inspect(model: str) -> None:
    print(torch.export.load(model).module())


def evaluate(model: str, folder: str) -> None:
    from sklearn.metrics import confusion_matrix
    from torchvision import datasets, transforms

    steps = [transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor()]
    steps.append(transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)))
    data = datasets.ImageFolder(folder, transforms.Compose(steps))
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = torch.export.load(model).module().to(device)
    with torch.no_grad():
        loader = torch.utils.data.DataLoader(data, batch_size=64, num_workers=2)
        predicted = torch.cat([network(images.to(device)).argmax(1) for images, _ in loader])
    print(confusion_matrix(data.targets, predicted.cpu()))


if __name__ == "__main__":
    if sys.argv[1] == "inspect":
        inspect(sys.argv[2])
    else:
        evaluate(sys.argv[2], sys.argv[3])
