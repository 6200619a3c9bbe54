"""Each kind of export, followed by real steps of transformers' Trainer."""

import json
import re
import runpy
from pathlib import Path

import peft
import pytest
import torch
import transformers as hf
from language_support import PARTS, STORY, model_cases
from support import assert_close, cli, recipe, refused

everywhere = model_cases("llama", slow=["gpt2", "t5"])
PROJECTION = {"llama": "q_proj", "gpt2": "c_attn", "t5": "q"}


def trained(model, subject):
    """The names of the tensors that three steps have moved. The model is saved to `saved`."""
    before = {name: p.detach().clone() for name, p in model.named_parameters()}
    windows = subject.ids(STORY)[0, :48].view(6, 8)
    options = {"per_device_train_batch_size": 2, "learning_rate": 1e-3, "use_cpu": True}
    arguments = hf.TrainingArguments("saved", max_steps=3, save_strategy="no", **options)
    data = [{"input_ids": window, "labels": window} for window in windows]
    trainer = hf.Trainer(model, arguments, train_dataset=data)
    trainer.train()
    trainer.save_model()
    model.eval()
    return {name for name, p in model.named_parameters() if not torch.equal(p, before[name])}


def logits(model, subject):
    return model(input_ids=subject.ids("The cat came home"), **subject.start()).logits


def last_two_blocks(subject):
    """The recipe that trains only them, and the names of their parameters."""
    blocks = list(subject.blocks())[-2:]
    names = {n for n, _ in subject.model.named_parameters() if any(f"{b}." in n for b in blocks)}
    unfreeze = {"op": "unfreeze", "select": f"{PARTS[subject.kind][0]}[-2:]"}
    return [{"op": "freeze", "select": "."}, unfreeze], names


def trainable(model):
    return {name for name, p in model.named_parameters() if p.requires_grad}


@everywhere
def test_a_plan_and_expressions_need_no_copy_of_the_model(subject):
    steps, chosen = last_two_blocks(subject)
    cli("export", subject.folder, *recipe(*steps), "--plan", "plan.py", "--trainable", "list.txt")
    assert {path.name for path in Path().iterdir()} == {"recipe.json", "plan.py", "list.txt"}
    by_plan, by_list = subject.fresh(), subject.fresh()
    runpy.run_path("plan.py")["apply"](by_plan)
    patterns = Path("list.txt").read_text().splitlines()
    for name, parameter in by_list.named_parameters():
        parameter.requires_grad = any(re.search(pattern, name) for pattern in patterns)
    for model in (by_plan, by_list):
        assert trained(model, subject) == chosen
        assert_close(logits(subject.fresh("saved"), subject), logits(model, subject))


def test_a_plan_reaches_through_wrappers(subject):
    steps, chosen = last_two_blocks(subject)
    cli("export", subject.folder, *recipe(*steps), "--plan", "plan.py")
    apply = runpy.run_path("plan.py")["apply"]

    adapted = peft.get_peft_model(subject.fresh(), peft.LoraConfig(target_modules=["q_proj"]))
    adapters = trainable(adapted)
    apply(torch.compile(adapted))
    plain = {
        re.sub(r"base_model\.model\.|base_layer\.", "", n) for n in trainable(adapted) - adapters
    }
    assert (plain, adapters <= trainable(adapted)) == (chosen, True)

    torch.distributed.init_process_group("gloo", f"file://{Path.cwd()}/group", rank=0, world_size=1)
    try:
        parallel = torch.nn.parallel.DistributedDataParallel(subject.fresh())
        apply(parallel)
        for _ in range(2):  # the second fails if the wrapper waits for frozen gradients
            logits(parallel, subject).sum().backward()
        assert {n for n, p in parallel.module.named_parameters() if p.grad is not None} == chosen
    finally:
        torch.distributed.destroy_process_group()

    with pytest.raises(KeyError) as raised:
        apply(torch.nn.Linear(2, 2))
    assert len(str(raised.value)) < 400


@pytest.mark.slow
def test_a_plan_has_the_names_that_transformers_gives_a_vit(subject):
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = hf.ViTConfig(intermediate_size=8, image_size=16, patch_size=8, **sizes)
    hf.ViTForImageClassification(config).save_pretrained("vit")
    steps = recipe({"op": "freeze", "select": "."}, {"op": "unfreeze", "select": "type:*Attention"})
    cli("export", "vit", *steps, "--plan", "plan.py")
    model = hf.ViTForImageClassification.from_pretrained("vit")
    runpy.run_path("plan.py")["apply"](model)
    assert (
        trainable(model) == {n for n, _ in model.named_parameters() if ".attention." in n} != set()
    )


@everywhere
def test_an_adapter_folder_loads_and_trains_in_peft(subject):
    blocks, _, _, norm = PARTS[subject.kind]
    lora = {"op": "lora", "select": f"{blocks}[1:].**.{PROJECTION[subject.kind]}", "rank": 2}
    steps = recipe({"op": "freeze", "select": "."}, lora, {"op": "unfreeze", "select": norm})
    cli("export", subject.folder, *steps, "--format", "peft", "-o", "adapter")
    assert json.loads(Path("adapter/adapter_config.json").read_text())["modules_to_save"]
    model = peft.PeftModel.from_pretrained(subject.fresh(), "adapter", is_trainable=True)
    assert_close(logits(model.eval(), subject), logits(subject.model, subject))

    chosen = {f"{norm}.{name}" for name, _ in subject.model.get_submodule(norm).named_parameters()}
    for path, _ in subject.model.named_modules():
        if re.fullmatch(rf"{blocks}\.[1-9]\d*\..*\.{PROJECTION[subject.kind]}", path):
            chosen |= {f"{path}.lora_A.weight", f"{path}.lora_B.weight"}
    wrapping = r"base_model\.model\.|modules_to_save\.|default\."
    assert {re.sub(wrapping, "", name) for name in trained(model, subject)} == chosen
    again = peft.PeftModel.from_pretrained(subject.fresh(), "saved")
    assert_close(logits(again, subject), logits(model, subject))


@pytest.mark.slow
@pytest.mark.parametrize("module", ["model.layers.2.mlp", "lm_head"])
def test_an_adapter_may_hold_only_whole_modules(subject, module):
    steps = recipe({"op": "freeze", "select": "."}, {"op": "unfreeze", "select": module})
    cli("export", subject.folder, *steps, "--format", "peft", "-o", "adapter")
    model = peft.PeftModel.from_pretrained(subject.fresh(), "adapter", is_trainable=True)
    moved, parameters = trained(model, subject), dict(model.named_parameters())
    own = subject.model.get_submodule(module).parameters()
    assert sum(parameters[name].numel() for name in moved) == sum(p.numel() for p in own)
    again = peft.PeftModel.from_pretrained(subject.fresh(), "saved")
    assert_close(logits(again, subject), logits(model, subject))


@everywhere
def test_a_folder_of_shards_loads_with_its_edits(subject):
    steps, chosen = last_two_blocks(subject)
    block = next(iter(subject.blocks()))
    steps.append({"op": "ablate", "select": f"{block}.{PARTS[subject.kind][1]}", "heads": [2]})
    cli(
        "export",
        subject.folder,
        *recipe(*steps),
        "--format",
        "hf",
        "-o",
        "out",
        "--shard-size",
        100,
    )
    model, problems = type(subject.model).from_pretrained("out", output_loading_info=True)
    assert not any(problems.values())
    assert hf.AutoTokenizer.from_pretrained("out")(STORY) == subject.tokenizer(STORY)
    is_large = subject.model.num_parameters() > 25_000_000
    assert Path("out/model.safetensors.index.json").exists() == is_large
    with subject.without_heads(block, [2]):
        assert_close(logits(model, subject), logits(subject.model, subject))

    runpy.run_path("out/freeze_plan.py")["apply"](model)
    assert trained(model, subject) == chosen
    assert_close(logits(subject.fresh("saved"), subject), logits(model, subject))
    assert "choose another" in refused("export", "out", "--format", "hf", "-o", "out")


def test_a_name_that_lies_deeper_is_suggested(subject):
    steps = recipe({"op": "freeze", "select": "q_proj"})
    assert "**.q_proj" in refused("inspect", subject.folder, *steps)
