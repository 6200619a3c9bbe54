"""A tiny Llama and a classifier of texts, for the Qt suite `language`."""

import runpy
from pathlib import Path

import peft
import torch
import transformers as hf
from data_support import Reader, save_reader, write_tokenizer
from language_support import STORY, Subject

PROMPT = "The <b>cat</b> came"
REVIEWS = ["the film is good", "ann met bo in paris"]


def answer_of(subject, text):
    """The likeliest next tokens with their percentages, and the greedy continuation."""
    ids = subject.ids(text)
    values, best = subject.model(ids).logits[0, -1].softmax(-1).topk(5)
    new = subject.model.generate(ids, attention_mask=ids * 0 + 1, max_new_tokens=16)[
        0, ids.shape[1] :
    ]
    return [best.tolist(), [f"{100 * value:.1f}%" for value in values.tolist()], new.tolist()]


def reviews():
    """Both are labelled wrongly. Returns what each token of the first adds to its prediction."""
    from captum.attr import IntegratedGradients

    tokenizer, model = write_tokenizer(), Reader(2)
    save_reader(model, ["bad", "good"], inputs=1, name="reviewer")
    ids = [torch.tensor([tokenizer.encode(text).ids]) for text in REVIEWS]
    best = [int(model(row).argmax()) for row in ids]
    rows = [f"{text}\t{1 - label}" for text, label in zip(REVIEWS, best, strict=True)]
    Path("reviews.tsv").write_text("\n".join(rows))
    method = IntegratedGradients(lambda x: model.head(x.mean(1)).log_softmax(1))
    x = model.words(ids[0])
    baseline = x.clone()
    baseline[0, 1:-1] = model.words.weight.mean(0)  # between [CLS] and [SEP]
    return method.attribute(x, baseline, best[0]).sum(2)[0].tolist()


def generate_language():
    subject = Subject.make("llama", "llama")
    Path("story.txt").write_text(STORY)
    lens = subject.lens(subject.ids(PROMPT))
    expected = {
        "prompt_ids": subject.ids(PROMPT)[0].tolist(),
        "chat": answer_of(subject, f"[user] {PROMPT}\n[assistant]"),
        "answer": answer_of(subject, PROMPT),
        "lens": [row.argmax(-1).tolist() for row in lens.values()],
        "attribution": subject.attribution(subject.ids(PROMPT)).tolist(),
        "perplexity": [subject.perplexity(STORY, 64)],
    }
    with subject.without_heads("model.layers.1", [2]):
        expected["ablated"] = answer_of(subject, PROMPT)
        expected["perplexity"].append(subject.perplexity(STORY, 64))
    with torch.random.fork_rng():
        return expected | {"review": reviews()}


def confirm_handoff(folder):
    """The last two blocks have adapters on q_proj, and nothing else trains."""
    fresh = lambda: hf.AutoModelForCausalLM.from_pretrained(f"{folder}/merged")  # noqa: E731
    names = runpy.run_path(f"{folder}/copied.py")
    config = next(value for value in names.values() if isinstance(value, peft.LoraConfig))
    loaded = peft.PeftModel.from_pretrained(fresh(), f"{folder}/adapter", is_trainable=True)
    for model in (peft.get_peft_model(fresh(), config), loaded):
        assert [name for name, p in model.named_parameters() if p.requires_grad] == [
            f"base_model.model.model.layers.{block}.self_attn.q_proj.lora_{half}.default.weight"
            for block in (1, 2)
            for half in "AB"
        ]
