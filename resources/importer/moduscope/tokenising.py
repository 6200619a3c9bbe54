"""The jobs of `model/data/text/tokeniser.cpp`, which describes their files."""

from __future__ import annotations

import array
import contextlib
import functools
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
STARTED_OFFLINE = os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE")


def has_vocabulary(tokenizer: Tokenizer) -> bool:
    """Without its files, a tokenizer is still built, from little but special tokens."""
    return len(tokenizer.get_vocab().keys() - tokenizer.all_special_tokens) > 1


@functools.lru_cache(maxsize=4)
def load(name: str, may_download: bool, _checksum: str, **given: object) -> Tokenizer | None:
    """None if it would have to be downloaded, and may not be."""
    go_offline(STARTED_OFFLINE or not may_download)
    # Importing PyTorch would take longer than all the rest, and transformers does without it.
    sys.modules.setdefault("torch", None)  # type: ignore[arg-type]
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    from transformers import AutoTokenizer

    # The name may come from a model's file, so it must never lead to running code.
    options: Json = {**given, "trust_remote_code": False}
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
    tokenizer: Tokenizer, samples: list[list[str]], form: str, limit: int | None
) -> BatchEncoding:
    options: Json = {"truncation": limit is not None, "max_length": limit}
    if form == "words":
        return tokenizer(samples, is_split_into_words=True, **options)
    columns = list(map(list, zip(*samples, strict=True)))
    if form == "target":
        return tokenizer(text_target=columns[0], **options)
    if form == "chat":
        chats = [[{"role": "user", "content": text}] for text in columns[0]]
        texts = tokenizer.apply_chat_template(chats, tokenize=False, add_generation_prompt=True)
        columns = [list(map(str, texts))]
    return tokenizer(*columns, add_special_tokens=form == "text", **options)


def count_words(tokenizer: Tokenizer, encoded: BatchEncoding, row: int) -> int:
    if not tokenizer.is_fast:
        return len(tokenizer.decode(encoded["input_ids"][row], skip_special_tokens=True).split())
    words = zip(encoded.sequence_ids(row), encoded.word_ids(row), strict=True)
    return len({(text, word) for text, word in words if word is not None})


def tokenise(tokenizer: Tokenizer, job: Json, send: Callable[[Json], None]) -> bytes:
    samples, form, limit = job["samples"], job["form"], job["limit"]
    are_words = form == "words"
    if are_words and not tokenizer.is_fast:
        name = tokenizer.name_or_path
        raise ExportError(f"the tokenizer '{name}' cannot tell which word a token is from")
    if limit is not None:
        limit = int(min(limit, tokenizer.model_max_length))
        if limit <= tokenizer.num_special_tokens_to_add(not are_words and len(samples[0]) == 2):
            raise ExportError(f"a length of {limit} leaves no room beside the special tokens")

    values = array.array("i")
    lengths = []
    truncated_samples = truncated_words = 0
    for start in range(0, len(samples), CHUNK):
        send({"stage": "Tokenising", "done": start, "total": len(samples)})
        chunk = samples[start : start + CHUNK]
        encoded = encode(tokenizer, chunk, form, limit)
        full = [row for row, ids in enumerate(encoded["input_ids"]) if len(ids) == limit]
        whole = encode(tokenizer, [chunk[row] for row in full], form, None) if full else encoded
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
    head = {
        "pad": (end or 0) if pad is None else pad,
        "has_pad": pad is not None and pad != end,
        "pads_left": tokenizer.padding_side == "left",
        "limit": limit or 0,
        "truncated_samples": truncated_samples,
        "truncated_words": truncated_words,
        "lengths": lengths,
    }
    return json.dumps(head).encode() + b"\n" + values.tobytes()


def bytes_of(token: str) -> list[int] | None:
    """Those of a token that has only a part of a character."""
    if match := re.fullmatch("<0x([0-9A-F]{2})>", token):
        return [int(match[1], 16)]
    # Byte-level tokenizers write the bytes that cannot be printed as the letters from 256 on.
    unprintable = [*range(33), *range(127, 161), 173]
    codes = list(map(ord, token))
    if max(codes) >= 256 + len(unprintable):
        return None
    return [code if code < 256 else unprintable[code - 256] for code in codes]


def describe_vocabulary(tokenizer: Tokenizer) -> Json:
    # At the start of a text a token loses its space, so each is decoded behind another.
    before = tokenizer.tokenize("a")[-1:]
    start = len(tokenizer.convert_tokens_to_string(before))
    tokens = {index: token for token, index in tokenizer.get_vocab().items()}
    pieces: list[str | list[int]] = [""] * (max(tokens) + 1)
    for index, token in tokens.items():
        piece = tokenizer.convert_tokens_to_string([*before, token])[start:]
        pieces[index] = (bytes_of(token) or piece) if "\ufffd" in piece else piece
    model = tokenizer.backend_tokenizer.model if tokenizer.is_fast else None
    return {
        "pieces": pieces,
        "is_wordpiece": type(model).__name__ == "WordPiece",
        "mask": tokenizer.mask_token_id,
        "end": tokenizer.eos_token_id,
        "special": sorted(set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}),
        "longest": int(min(tokenizer.model_max_length, 2**31 - 1)),
        "has_chat_template": bool(tokenizer.chat_template),
    }


def use_tokenizer(job: Json, send: Callable[[Json], None]) -> None:
    """Writes the job's answer into its file, or none if the tokenizer is not on this machine."""
    send({"stage": "Loading the tokenizer"})
    source = job["tokenizer"]
    options = {k: v for k, v in source["options"].items() if k in ("revision", "subfolder")}
    arguments = source["name"], job["may_download"], job["checksum"]
    tokenizer = load(*arguments, **options)
    # Byte-level tokenizers must be told that a word on its own follows a space.
    if job.get("form") == "words" and getattr(tokenizer, "add_prefix_space", True) is False:
        tokenizer = load(*arguments, **options, add_prefix_space=True)
    if tokenizer is None:
        load.cache_clear()  # it may yet be downloaded
    elif job["kind"] == "tokens":
        Path(job["file"]).write_bytes(tokenise(tokenizer, job, send))
    elif job["kind"] == "texts":
        Path(job["file"]).write_text(json.dumps([tokenizer.decode(ids) for ids in job["ids"]]))
    else:
        Path(job["file"]).write_text(json.dumps(describe_vocabulary(tokenizer)))
    send({"notes": []})
