"""Reading back which channels a step has removed."""

import torch
from support import load


def with_unique_values(model):
    """No value is in a tensor twice, so each that remains tells where it was."""
    for parameter in model.parameters():
        count = parameter.numel()
        if count > 1:
            spread = max(parameter.std().item(), 0.05 if parameter.dim() == 1 else 0.02) * 3.4
            centre = parameter.mean().item() if parameter.dim() == 1 else 0
            values = (torch.randperm(count) + 0.25) / count - 0.5
            parameter.data = (centre + spread * values).view(parameter.shape)
    return model


def zero_what_left(model, path):
    """Zeroes the model's parameters that the file lacks, and returns their share."""
    remaining = load(path).state_dict()
    kept = total = 0
    for name, parameter in model.named_parameters():
        stays = torch.isin(parameter.data, remaining[name])
        parameter.data *= stays
        kept, total = kept + stays.sum().item(), total + stays.numel()
    return 1 - kept / total


def shapes_in(path):
    return {name: list(tensor.shape) for name, tensor in load(path).state_dict().items()}
