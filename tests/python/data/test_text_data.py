"""Text and CoNLL files against the tokenizers library, and real models against transformers."""

import json
import select
import socket
from pathlib import Path

import pytest
import tokenizers
import torch
from data_support import TAGS, Reader, column, evaluated, save_reader, write_tokenizer
from sklearn.metrics import confusion_matrix
from support import cli, refused, save_exported

TEXTS = ['"the film is good', "bad", 'Ann, "badly" met Bo in Paris', "the films", "good good"]
MOODS = ["negative", "positive"]
TRUTH = [1, 0, 0, 1, 1]
SENTENCES = [
    [("Ann", "B-person"), ("Bos", "I-person"), ("met", "O"), ("in", "O"), ("Paris", "B-city")],
    [("#", "O"), ("badly", "B-film"), ("Paris", "B-LOC")],
]
RENAMED = {"person": "PER", "city": "LOC", "film": "O"}
IDS = [[1, 2, 0, 0, 3], [0, 0, 3]]


@pytest.fixture(autouse=True)
def empty_cache(request, tmp_path, monkeypatch):
    # Hugging Face keeps its downloads below the same folder.
    if not request.node.get_closest_marker("pretrained"):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def scores_of(model, encoding, inputs=3):
    values = encoding.ids, encoding.attention_mask, encoding.type_ids
    return model(*(torch.tensor([v]) for v in values[:inputs]))[0]


def assert_sequences(rows, model, encodings, inputs=3):
    confidence, predicted = (
        torch.stack([scores_of(model, e, inputs) for e in encodings]).softmax(1).max(1)
    )
    assert (column(rows, "true"), column(rows, "predicted")) == (TRUTH, predicted.tolist())
    assert [float(row["confidence"]) for row in rows] == pytest.approx(confidence.tolist(), 1e-4)


def write_tsv():
    lines = (f"{text}\t{label}\n" for text, label in zip(TEXTS, TRUTH, strict=True))
    Path("data.tsv").write_text("".join(lines))
    return "data.tsv"


def test_sequences_in_any_form_need_python_once(monkeypatch):
    tokenizer, model = write_tokenizer(), Reader(2)
    path, encodings = save_reader(model, MOODS), tokenizer.encode_batch(TEXTS)
    _, rows = evaluated(path, write_tsv())
    assert_sequences(rows, model, encodings)
    assert rows[2]["source"] == "data.tsv, line 3"

    monkeypatch.setenv("MODUSCOPE_PYTHON", "no-such-python")
    pairs = [(text, MOODS[label]) for text, label in zip(TEXTS, TRUTH, strict=True)]
    quoted = [f'{m};7;"{t.replace(chr(34), 2 * chr(34))}"' for t, m in pairs]
    Path("data.csv").write_text("\r\n".join(["Reviews", "", "LABEL;Id;Text", *quoted]), "utf-16")
    assert_sequences(evaluated(path, "data.csv")[1], model, encodings)
    Path("data.jsonl").write_text("\n".join(json.dumps({"text": t, "label": m}) for t, m in pairs))
    # Without a mask, padding would change the scores.
    unmasked = save_reader(model, MOODS, inputs=1, name="unmasked")
    assert_sequences(evaluated(unmasked, "data.jsonl")[1], model, encodings, inputs=1)

    Path("tokenizer/vocab.txt").write_text(Path("tokenizer/vocab.txt").read_text() + "\nnew")
    assert "no-such-python" in refused("eval", path, "--data", "data.tsv")


def test_words_get_their_tag_on_the_first_token():
    tokenizer, model = write_tokenizer(), Reader(len(TAGS), per_token=True)
    path = save_reader(model, TAGS, length=7)
    blocks = ["\n".join(f"{word} NN {tag}" for word, tag in words) for words in SENTENCES]
    Path("data.txt").write_text("-DOCSTART- -X- O\n\n# id = 1\n" + "\n\n".join(blocks))
    assert "line 4 is 'B-person'" in refused("eval", path, "--data", "data.txt")

    tokenizer.enable_truncation(7)
    truth, predicted = [], []
    for words, ids in zip(SENTENCES, IDS, strict=True):
        encoding = tokenizer.encode([word for word, _ in words], is_pretokenized=True)
        best = scores_of(model, encoding).argmax(1).tolist()
        for word in sorted(set(encoding.word_ids) - {None}):
            truth.append(ids[word])
            predicted.append(best[encoding.word_ids.index(word)])
    Path("map.json").write_text(json.dumps(RENAMED))
    result = cli("eval", path, "--data", "data.txt", "--label-map", "map.json")
    assert result["confusion"] == confusion_matrix(truth, predicted).tolist()
    assert any("leaves out 1 word" in warning for warning in result["warnings"])

    records = [
        {"tokens": [word for word, _ in words], "pos": ids[::-1], "ner_tags": ids}
        for words, ids in zip(SENTENCES, IDS, strict=True)
    ]
    Path("data.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert cli("eval", path, "--data", "data.jsonl")["confusion"] == result["confusion"]


class ClassesFirst(Reader):
    def forward(self, input_ids, attention_mask=None, token_type_ids=None):
        return super().forward(input_ids, attention_mask, token_type_ids).mT


def test_classes_stay_first_where_a_sentence_has_as_many_tokens():
    tokenizer, model = write_tokenizer(), ClassesFirst(len(TAGS), per_token=True)
    sentences = [["ann", "met", "bo", "in"], ["the", "film", "is"], ["good", "bad", "paris"]]
    Path("data.txt").write_text("\n\n".join("\n".join(f"{w} O" for w in s) for s in sentences))
    _, rows = evaluated(save_reader(model, TAGS), "data.txt", "--batch-size", 1)
    scores = [scores_of(model, tokenizer.encode(s, is_pretokenized=True)) for s in sentences]
    assert scores[1].shape == (5, 5)
    expected = torch.cat([one.softmax(0).amax(0)[1:-1] for one in scores]).tolist()
    assert [float(row["confidence"]) for row in rows] == pytest.approx(expected, 1e-4)


@pytest.mark.slow
def test_pairs_truncation_and_another_tokenizer():
    tokenizer, model = write_tokenizer("other"), Reader(2)
    path = save_reader(model, MOODS)
    pairs = list(zip(TEXTS, TEXTS[::-1], strict=True))
    lines = [f"{b}\t{a}\t{label}" for (a, b), label in zip(pairs, TRUTH, strict=True)]
    Path("data.tsv").write_text("\n".join(["hypothesis\tpremise\tlabel", *lines]))
    assert "--tokenizer" in refused("eval", path, "--data", "data.tsv")
    tokenizer.enable_truncation(9)
    result, rows = evaluated(path, "data.tsv", "--tokenizer", "other", "--max-length", 9)
    assert_sequences(rows, model, tokenizer.encode_batch(pairs))
    assert any("Truncated 3 samples to 9 tokens" in warning for warning in result["warnings"])


@pytest.mark.slow
def test_a_damaged_cache_is_made_again():
    tokenizer, model = write_tokenizer(), Reader(2)
    path = save_reader(model, MOODS)
    evaluated(path, write_tsv())
    tokens, vocabulary = Path("cache/moduscope/tokens").iterdir()
    for cached in (tokens, vocabulary):
        cached.write_bytes(cached.read_bytes()[:-5])
    assert_sequences(evaluated(path, "data.tsv")[1], model, tokenizer.encode_batch(TEXTS))


@pytest.mark.slow
def test_a_changed_tokenizer_is_noticed():
    write_tokenizer()
    model = Reader(2)
    path = save_reader(model, MOODS)
    evaluated(path, write_tsv())
    vocabulary = Path("tokenizer/vocab.txt")
    vocabulary.write_text(vocabulary.read_text().replace("good\nbad", "bad\ngood"))
    encodings = tokenizers.BertWordPieceTokenizer(str(vocabulary)).encode_batch(TEXTS)
    assert_sequences(evaluated(path, "data.tsv")[1], model, encodings)


def test_a_models_file_cannot_start_a_download(monkeypatch):
    example = (torch.ones(2, 5, dtype=torch.long),)
    notes = {"moduscope.json": json.dumps({"tokenizer": "someone/tracker"})}
    path = save_exported(torch.export.export(Reader(2), example), extra_files=notes)
    with socket.create_server(("127.0.0.1", 0)) as hub:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert "not on this machine" in refused("eval", path, "--data", write_tsv())
        assert select.select([hub], [], [], 0)[0] == []


def pretrained(name, kind):
    import transformers

    cli("import", f"hf:{name}", "-o", "imported.pt2")
    model = getattr(transformers, kind).from_pretrained(name)
    return transformers.AutoTokenizer.from_pretrained(name), model.eval().requires_grad_(False)


@pytest.mark.pretrained
def test_distilbert_on_sst2(samples):
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    tokenizer, model = pretrained(name, "AutoModelForSequenceClassification")
    data = samples / "text/sst2-dev.tsv"
    texts, labels = zip(*(line.split("\t") for line in data.read_text().splitlines()), strict=True)
    expected = [model(**tokenizer(t, return_tensors="pt")).logits.argmax().item() for t in texts]
    result, rows = evaluated("imported.pt2", data)
    assert (column(rows, "true"), column(rows, "predicted")) == ([*map(int, labels)], expected)
    assert result["accuracy"] > 0.9


@pytest.mark.pretrained
def test_bert_ner_on_wnut17(samples):
    tokenizer, model = pretrained("dslim/bert-base-NER", "AutoModelForTokenClassification")
    types = {"person": "PER", "location": "LOC", "corporation": "ORG", "group": "ORG"}
    types |= {"product": "MISC", "creative-work": "MISC"}
    data = samples / "text/wnut17-dev.conll"
    truth, predicted = [], []
    for block in data.read_text().strip().split("\n\n"):
        words, tags = zip(*(line.split("\t") for line in block.split("\n")), strict=True)
        encoded = tokenizer(list(words), is_split_into_words=True, return_tensors="pt")
        best = model(**encoded).logits[0].argmax(1).tolist()
        for word in sorted(set(encoded.word_ids()) - {None}):
            truth.append(model.config.label2id[tags[word][:2] + types.get(tags[word][2:], "")])
            predicted.append(best[encoded.word_ids().index(word)])
    Path("map.json").write_text(json.dumps(types))
    _, rows = evaluated("imported.pt2", data, "--label-map", "map.json")
    assert (column(rows, "true"), column(rows, "predicted")) == (truth, predicted)
