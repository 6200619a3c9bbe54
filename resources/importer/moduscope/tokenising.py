"""Tokenises text for `model/data/text/tokeniser.cpp`, which describes the files."""

from __future__ import annotations

import array
import contextlib
import json
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from moduscope.messages import ExportError, go_offline
from moduscope.source import Json

if TYPE_CHECKING:
    from transformers import BatchEncoding
    from transformers import PreTrainedTokenizerBase as Tokenizer

CHUNK = 2000


def has_vocabulary(tokenizer: Tokenizer) -> bool:
    """Without its files, a tokenizer is still built, from little but special tokens."""
    return len(tokenizer.get_vocab().keys() - tokenizer.all_special_tokens) > 1


def load(name: str, options: Json, may_download: bool) -> Tokenizer | None:
    """None if it would have to be downloaded, and may not be."""
    if not may_download:
        go_offline()
    # Importing PyTorch would take longer than all the rest, and transformers does without it.
    sys.modules.setdefault("torch", None)  # type: ignore[arg-type]
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    from transformers import AutoTokenizer

    # The name may come from a model's file, so it must never lead to running code.
    options = {**options, "trust_remote_code": False}
    with contextlib.suppress(OSError, ValueError, TypeError):
        tokenizer = AutoTokenizer.from_pretrained(name, local_files_only=True, **options)
        if has_vocabulary(tokenizer):
            return tokenizer
    if not may_download and re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name):
        return None
    advice = "Give another with --tokenizer"
    try:
        tokenizer = AutoTokenizer.from_pretrained(name, **options)
    except (OSError, ValueError, TypeError) as error:
        reason = str(error).strip().partition("\n")[0].rstrip(". ")
        raise ExportError(f"cannot load the tokenizer '{name}': {reason}. {advice}") from error
    if not has_vocabulary(tokenizer):
        raise ExportError(f"'{name}' has no tokenizer files. {advice}")
    return tokenizer


def encode(
    tokenizer: Tokenizer, samples: list[list[str]], are_words: bool, limit: int | None
) -> BatchEncoding:
    options: Json = {"truncation": limit is not None, "max_length": limit}
    if are_words:
        return tokenizer(samples, is_split_into_words=True, **options)
    return tokenizer(*map(list, zip(*samples, strict=True)), **options)


def count_words(tokenizer: Tokenizer, encoded: BatchEncoding, row: int) -> int:
    if not tokenizer.is_fast:
        return len(tokenizer.decode(encoded["input_ids"][row], skip_special_tokens=True).split())
    words = zip(encoded.sequence_ids(row), encoded.word_ids(row), strict=True)
    return len({(text, word) for text, word in words if word is not None})


def tokenise(source: Path, target: Path, may_download: bool, send: Callable[[Json], None]) -> None:
    job = json.loads(source.read_bytes())
    samples, are_words, name = job["samples"], job["words"], job["tokenizer"]["name"]
    options = {
        k: v for k, v in job["tokenizer"]["options"].items() if k in ("revision", "subfolder")
    }
    send({"stage": "Loading the tokenizer", "done": 0, "total": len(samples)})
    tokenizer = load(name, options, may_download)
    # Byte-level tokenizers must be told that a word on its own follows a space.
    if are_words and getattr(tokenizer, "add_prefix_space", True) is False:
        tokenizer = load(name, {**options, "add_prefix_space": True}, may_download)
    if tokenizer is None:
        send({"notes": []})
        return
    if are_words and not tokenizer.is_fast:
        raise ExportError(f"the tokenizer '{name}' cannot tell which word a token is from")
    limit = int(min(job["limit"], tokenizer.model_max_length))
    if limit <= tokenizer.num_special_tokens_to_add(not are_words and len(samples[0]) == 2):
        raise ExportError(f"a length of {limit} leaves no room beside the special tokens")

    values = array.array("i")
    lengths = []
    truncated_samples = truncated_words = 0
    for start in range(0, len(samples), CHUNK):
        send({"stage": "Tokenising", "done": start, "total": len(samples)})
        chunk = samples[start : start + CHUNK]
        encoded = encode(tokenizer, chunk, are_words, limit)
        full = [row for row, ids in enumerate(encoded["input_ids"]) if len(ids) == limit]
        whole = (
            encode(tokenizer, [chunk[row] for row in full], are_words, None) if full else encoded
        )
        for index, row in enumerate(full):
            truncated_samples += len(whole["input_ids"][index]) > limit
            truncated_words += count_words(tokenizer, whole, index)
            truncated_words -= count_words(tokenizer, encoded, row)
        for row, ids in enumerate(encoded["input_ids"]):
            tokens = [0, 0, -1] * len(ids)
            tokens[0::3] = ids
            if "token_type_ids" in encoded:
                tokens[1::3] = encoded["token_type_ids"][row]
            if are_words:
                tokens[2::3] = [-1 if word is None else word for word in encoded.word_ids(row)]
            values.extend(tokens)
            lengths.append(len(ids))

    pad, end = tokenizer.pad_token_id, tokenizer.eos_token_id
    filler = (end or 0) if pad is None else pad
    used = sorted({filler, *values[0::3]})
    head = {
        "pad": filler,
        "has_pad": pad is not None and pad != end,
        "pads_left": tokenizer.padding_side == "left",
        "limit": limit,
        "truncated_samples": truncated_samples,
        "truncated_words": truncated_words,
        "texts": list(zip(used, map(str, tokenizer.convert_ids_to_tokens(used)), strict=True)),
        "lengths": lengths,
    }
    target.write_bytes(json.dumps(head).encode() + b"\n" + values.tobytes())
    send({"notes": []})
