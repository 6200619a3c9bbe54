"""Inputs, outputs and gradients as hooks see them."""

from collections import defaultdict

import torch
from support import leaves


def watched(model, inputs, objective):
    """What capture calls the first input, the output and its gradient, for every call."""
    seen, calls, open_calls = {}, defaultdict(int), defaultdict(list)

    def before(name, _, arguments):
        key = name + (f"@{calls[name]}" if calls[name] else "")
        calls[name] += 1
        open_calls[name].append(key)
        if len(arguments) == 1 and isinstance(arguments[0], torch.Tensor):
            seen[f"{key}/input"] = arguments[0].detach().clone()

    def after(name, _, __, output):
        key = open_calls[name].pop()
        if isinstance(output, torch.Tensor):
            seen[key] = output.detach().clone()
            if output.requires_grad:
                output.register_hook(lambda grad: seen.update({f"{key}/grad": grad.clone()}))

    for name, module in list(model.named_modules())[1:]:
        module.register_forward_pre_hook(lambda *a, name=name: before(name, *a))
        module.register_forward_hook(lambda *a, name=name: after(name, *a))
    inputs = [x.clone().requires_grad_(x.is_floating_point()) for x in inputs]
    objective(leaves(model(*inputs))[0]).backward()
    return seen


def top_scores(scores):
    return scores.amax(1).sum()
