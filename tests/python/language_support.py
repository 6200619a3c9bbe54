"""Tiny language models as Hugging Face folders, and what transformers and Captum make of them."""

import contextlib
from pathlib import Path
from typing import NamedTuple

import pytest
import tokenizers
import torch
import transformers as hf
from tokenizers import decoders, pre_tokenizers

STORY = (
    "The river rose in the night. By morning the <b>mill</b> stood in water, and the miller,\n"
    "who had slept badly, rowed to the café. Nobody there had seen his cat.\n\n"
    "=SUM(A1) was written on the wall. The cat came home on the third day, dry and well fed.\n"
)
PRETRAINED = {
    "smollm2": "HuggingFaceTB/SmolLM2-135M",
    "gpt2-124m": "openai-community/gpt2",
    "t5-small": "google-t5/t5-small",
}
CHAT = "{% for m in messages %}[{{ m.role }}] {{ m.content }}\n{% endfor %}[assistant]"
# The blocks, the attention in each with its output projection, and the last normalisation.
PARTS = {
    "llama": ("model.layers", "self_attn", "o_proj", "model.norm"),
    "gpt2": ("transformer.h", "attn", "c_proj", "transformer.ln_f"),
    "t5": ("decoder.block", "layer.1.EncDecAttention", "o", "decoder.final_layer_norm"),
    "bert": ("bert.encoder.layer", "attention", "output.dense", None),
}


def tiny_tokenizer():
    core = tokenizers.Tokenizer(tokenizers.models.BPE())
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    special = {"pad_token": "<pad>", "eos_token": "</s>", "mask_token": "<mask>"}
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=320,
        special_tokens=[*special.values()],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    core.train_from_iterator([STORY], trainer)
    return hf.PreTrainedTokenizerFast(tokenizer_object=core, chat_template=CHAT, **special)


def tiny_model(kind, **changes):
    ids = {"vocab_size": 320, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 1} | changes
    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4, **ids}
    sizes |= {"max_position_embeddings": 64, "initializer_range": 0.2}
    if kind == "llama":
        sizes |= {"intermediate_size": 48, "num_key_value_heads": 2, "tie_word_embeddings": True}
        return hf.LlamaForCausalLM(hf.LlamaConfig(**sizes))
    if kind == "gpt2":
        return hf.GPT2LMHeadModel(hf.GPT2Config(**sizes))
    if kind == "bert":
        return hf.BertForMaskedLM(hf.BertConfig(intermediate_size=48, **sizes))
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 4, **ids}
    return hf.T5ForConditionalGeneration(hf.T5Config(decoder_start_token_id=0, **sizes))


def model_cases(*usual, slow=(), pretrained=PRETRAINED):
    marked = [pytest.param(name, marks=pytest.mark.slow) for name in slow]
    marked += [pytest.param(name, marks=pytest.mark.pretrained) for name in pretrained]
    return pytest.mark.parametrize("subject", [*usual, *marked], indirect=True)


class Subject(NamedTuple):
    folder: Path
    model: hf.PreTrainedModel
    tokenizer: hf.PreTrainedTokenizerBase

    @classmethod
    def make(cls, name, folder):
        """In float32, whatever the original has."""
        if name in PRETRAINED:
            family = hf.AutoModelForSeq2SeqLM if "t5" in name else hf.AutoModelForCausalLM
            model = family.from_pretrained(PRETRAINED[name], dtype=torch.float32)
            tokenizer = hf.AutoTokenizer.from_pretrained(PRETRAINED[name])
        else:
            with torch.random.fork_rng():
                torch.manual_seed(1)
                model, tokenizer = tiny_model(name), tiny_tokenizer()
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return cls(Path(folder), model.eval(), hf.AutoTokenizer.from_pretrained(folder))

    @property
    def kind(self):
        return self.model.config.model_type

    def fresh(self, folder=None):
        return type(self.model).from_pretrained(folder or self.folder)

    def ids(self, text):
        return self.tokenizer(text, return_tensors="pt").input_ids

    def start(self, rows=1):
        """What the decoder begins with, if there is one."""
        if self.kind != "t5":
            return {}
        return {
            "decoder_input_ids": torch.full((rows, 1), self.model.config.decoder_start_token_id)
        }

    def blocks(self):
        name = PARTS[self.kind][0]
        return {f"{name}.{i}": block for i, block in enumerate(self.model.get_submodule(name))}

    @torch.no_grad()
    def lens(self, ids):
        """By block, the probabilities at each position, from the model's own last layers."""
        states = {}
        with contextlib.ExitStack() as hooks:
            for path, block in self.blocks().items():
                keep = lambda _, __, out, path=path: states.update({path: first(out)})  # noqa: E731
                hooks.enter_context(block.register_forward_hook(keep))
            self.model(ids, **self.start())
        norm = self.model.get_submodule(PARTS[self.kind][3])
        for path, state in states.items():
            with norm.register_forward_pre_hook(lambda *_, state=state: (state,)):
                states[path] = self.model(ids, **self.start()).logits[0].softmax(-1)
        return states

    def attribution(self, ids, position=-1):
        from captum.attr import IntegratedGradients

        def scores(embeddings):
            logits = self.model(inputs_embeds=embeddings, **self.start(len(embeddings))).logits
            return logits[:, position].log_softmax(-1)

        table = self.model.get_input_embeddings()
        embeddings = table(ids).detach()
        mean = table.weight.mean(0).expand_as(embeddings).detach()
        special = set(self.tokenizer.all_special_ids) - {self.tokenizer.unk_token_id}
        mean = torch.where(torch.isin(ids, torch.tensor([*special]))[..., None], embeddings, mean)
        best = int(scores(embeddings).argmax())
        return IntegratedGradients(scores).attribute(embeddings, mean, best).sum(-1)[0].float()

    @contextlib.contextmanager
    def without_heads(self, block, heads):
        _, attention, projection, _ = PARTS[self.kind]
        layer = self.model.get_submodule(f"{block}.{attention}.{projection}")

        def blank(_, inputs):
            split = inputs[0].unflatten(-1, (self.model.config.num_attention_heads, -1))
            return split.index_fill(-2, torch.tensor(heads), 0).flatten(-2)

        with layer.register_forward_pre_hook(blank):
            yield

    @torch.no_grad()
    def losses(self, text, length):
        """Of each token that is scored, as the usual script has them."""
        ids = self.tokenizer(text, add_special_tokens=False, return_tensors="pt").input_ids
        windows = [window for window in ids.split(length, 1) if window.shape[1] > 1]
        loss = torch.nn.CrossEntropyLoss(reduction="none")
        return torch.cat([loss(self.model(w).logits[0, :-1], w[0, 1:]) for w in windows])

    def perplexity(self, text, length):
        return self.losses(text, length).double().mean().exp().item()


def first(output):
    return output[0] if isinstance(output, tuple) else output
