"""The estimate of `memory` against a real training step."""

import peft
import pytest
import torch
from language_support import PARTS, model_cases
from support import cli, recipe
from torch.profiler import ProfilerActivity, profile


def peak_of_a_step(model, ids, is_mixed):
    """The most bytes of tensors that exist at once during two steps, by PyTorch's profiler."""
    optimiser = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad])
    mask = torch.ones_like(ids)
    mask[0, -1] = 0  # as in any batch of real texts
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as recorded:
        for _ in range(2):
            with torch.autocast("cpu", enabled=is_mixed):
                loss = model(input_ids=ids, attention_mask=mask, labels=ids, use_cache=False).loss
            loss.backward()
            optimiser.step()
            optimiser.zero_grad(set_to_none=False)
    events = [e for e in recorded.profiler.kineto_results.events() if e.name() == "[memory]"]
    changes = torch.tensor([e.nbytes() for e in sorted(events, key=lambda e: e.start_ns())])
    return changes.cumsum(0).max().item() + sum(p.nbytes for p in model.parameters())


@model_cases("llama", slow=["gpt2", "t5"], pretrained=["smollm2"])
@pytest.mark.parametrize("way", ["all", "last block", "lora", "mixed"])
def test_the_estimate_is_near_a_real_step(subject, way):
    if way == "mixed" and subject.model.num_parameters() > 1e6:
        pytest.skip("takes minutes on a processor without bfloat16")
    model, steps = subject.fresh().train(), [{"op": "freeze", "select": "."}]
    # With dropout the CPU has no fused attention, unlike a GPU.
    for name, module in model.named_modules():
        if name.endswith("attn_dropout"):
            module.p = 0.0
        elif name.endswith("Attention"):
            module.dropout = 0.0
    if way == "lora":
        name = {"llama": "v_proj", "gpt2": "c_attn", "t5": "v"}[subject.kind]
        steps.append({"op": "lora", "select": f"**.{name}", "rank": 4})
        model = peft.get_peft_model(model, peft.LoraConfig(r=4, target_modules=[name]))
    elif way == "last block":
        steps.append({"op": "unfreeze", "select": f"{PARTS[subject.kind][0]}[-1:]"})
        model.requires_grad_(False).get_submodule(list(subject.blocks())[-1]).requires_grad_()
    else:
        steps = [{"op": "unfreeze", "select": "."}]
    options = ["--batch-size", 6, "--length", 60]
    options += ["--precision", "bf16-mixed"] if way == "mixed" else []
    estimate = cli("memory", subject.folder, *recipe(*steps), *options)
    peak = peak_of_a_step(model, torch.randint(3, 300, (6, 60)), way == "mixed")
    assert estimate["total_bytes"] == pytest.approx(peak, 0.1)
