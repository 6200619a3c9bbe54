"""Sounds in folders, tables and Parquet, against soundfile, soxr and transformers."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import torch
import transformers as hf
from pyarrow import parquet
from safetensors.torch import load_file
from sound_support import PITCHES, RATE, Listener, heard, write_sounds
from support import assert_close, cli, refused, save
from torch import nn

MIXED = [
    ("wav", 44_100, 2, 0.4),
    ("flac", 8_000, 1, 1.3),
    ("ogg", 22_050, 1, 0.7),
    ("mp3", 48_000, 2, 0.5),
    ("WAV", RATE, 6, 0.4),
]
ALL_RIGHT = (4 * np.eye(3, dtype=int)).tolist()


def outputs_on(model, data, *options):
    cli("capture", model, "--data", data, "-o", "outputs.safetensors", *options)
    tensors = load_file("outputs.safetensors")
    return next(value.clone() for name, value in tensors.items() if name.startswith("output"))


def test_any_format_rate_and_number_of_channels():
    files = write_sounds(MIXED)
    model = save(Listener(), "scripted")
    expected = torch.cat([Listener()(torch.tensor(heard(file))[None, None]) for file in files])
    assert_close(outputs_on(model, "sounds", "--sample-rate", RATE), expected, 1e-3)
    result = cli("eval", model, "--data", "sounds", "--sample-rate", RATE, "--html", "page.html")
    assert (result["task"], result["confusion"]) == ("classification", ALL_RIGHT)


def test_a_model_of_one_length_gets_sounds_cut_or_padded():
    files = write_sounds(MIXED)
    model = save(nn.Sequential(nn.Unflatten(1, (1, 8000)), Listener()), "pt2", torch.zeros(2, 8000))
    sounds = [np.pad(heard(file), (0, 8000))[:8000] for file in files]
    expected = Listener()(torch.tensor(np.array(sounds))[:, None])
    assert_close(outputs_on(model, "sounds", "--sample-rate", RATE), expected, 1e-3)


@pytest.mark.parametrize("forms", [MIXED, MIXED[:1], [("wav", RATE, 1, 0.3)]])
def test_a_rate_that_nothing_records_is_measured(forms):
    write_sounds(forms, count=10)
    result = cli("eval", save(Listener(), "scripted"), "--data", "sounds")
    assert result["accuracy"] == 1
    assert any("16,000 Hz" in note for note in result["notes"])


def test_several_rates_that_measuring_cannot_settle_are_a_question():
    write_sounds(MIXED, count=1)
    assert "--sample-rate 44100|8000" in refused(
        "eval", save(Listener(), "scripted"), "--data", "sounds"
    )


def test_tables_and_parquet_files_of_sounds():
    files = write_sounds(MIXED)
    model, names = save(Listener(), "scripted"), [*PITCHES]
    Path("meta").mkdir()
    Path("audio").symlink_to("sounds")
    lines = [f"{file.parent.name}\\{file.name},1,{names.index(file.parent.name)}" for file in files]
    Path("meta/list.csv").write_text("\n".join(["filename,fold,target", *lines]))
    features = {"audio": {"_type": "Audio"}, "label": {"_type": "ClassLabel", "names": names}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    labels = [names.index(file.parent.name) for file in files]
    for name, sounds in {
        "files": [{"bytes": file.read_bytes(), "path": file.name} for file in files],
        "arrays": [{"array": heard(file, 8000).tolist(), "sampling_rate": 8000} for file in files],
    }.items():
        parquet.write_table(
            pa.table({"audio": sounds, "label": labels}, metadata=metadata), f"{name}.parquet"
        )
    for data in "meta/list.csv", "files.parquet", "arrays.parquet":
        result = cli("eval", model, "--data", data, "--sample-rate", RATE)
        assert result["confusion"] == ALL_RIGHT
    assert result["names"] == names


def test_damaged_sounds_are_named():
    files = write_sounds(MIXED)
    files[0].write_bytes(files[0].read_bytes()[:44])
    files[1].write_bytes(files[1].read_bytes()[:5000])
    files[3].write_text("<html>" * 300)
    result = cli("eval", save(Listener(), "scripted"), "--data", "sounds", "--sample-rate", RATE)
    causes = [
        "high/00.wav (it holds no sound",
        "high/01.flac (it is damaged",
        "high/03.mp3 (it is damaged",
    ]
    assert [
        own[: len(cause)] for own, cause in zip(result["unreadable"], causes, strict=True)
    ] == causes
    assert result["samples"] == 9
    model = save(nn.Conv2d(1, 3, 3), "pt2", torch.zeros(1, 1, 64, 64))
    assert "no waveform" in refused("eval", model, "--data", "sounds")


def small_transformer(family):
    sizes = {"num_hidden_layers": 1, "num_attention_heads": 2, "id2label": dict(enumerate(PITCHES))}
    if family == "wav2vec2":
        layers = {"conv_dim": [8] * 3, "conv_kernel": [10, 4, 4], "conv_stride": [5, 4, 4]}
        config = hf.Wav2Vec2Config(
            hidden_size=16, intermediate_size=16, initializer_range=0.3, **layers, **sizes
        )
        return hf.Wav2Vec2ForSequenceClassification(config), hf.Wav2Vec2FeatureExtractor()
    if family == "ast":
        bins = {"num_mel_bins": 32, "max_length": 64}
        config = hf.ASTConfig(
            hidden_size=16, intermediate_size=16, initializer_range=0.3, **bins, **sizes
        )
        return hf.ASTForAudioClassification(config), hf.ASTFeatureExtractor(**bins)
    config = hf.WhisperConfig(
        d_model=24, encoder_ffn_dim=16, max_source_positions=100, init_std=0.3, **sizes
    )
    return hf.WhisperForAudioClassification(config), hf.WhisperFeatureExtractor(chunk_length=2)


@pytest.mark.parametrize(
    "family", ["wav2vec2", pytest.param("ast", marks=pytest.mark.slow), "whisper"]
)
def test_a_model_of_transformers_gets_its_own_features(family):
    files = write_sounds(MIXED)
    model, extractor = small_transformer(family)
    for part in model.eval(), extractor:
        part.save_pretrained("folder")
    inputs = (extractor(heard(file), sampling_rate=RATE, return_tensors="pt") for file in files)
    expected = torch.cat([model(**one).logits for one in inputs])
    assert_close(outputs_on("folder", "sounds"), expected, 2e-3)
    columns = expected.argmax(1).view(3, 4)
    result = cli("eval", "folder", "--data", "sounds")
    assert result["confusion"] == [row.bincount(minlength=3).tolist() for row in columns]


def test_a_wrong_order_of_classes_does_not_hide_the_rate_of_sounds_in_folds():
    files, model = write_sounds(MIXED[:1], count=10), save(Listener(), "scripted")
    Path("metadata").mkdir()
    lines = ["slice_file_name,fold,class"]
    for number, file in enumerate(files):
        fold = Path(f"audio/fold{number % 3}")
        fold.mkdir(parents=True, exist_ok=True)
        file.rename(fold / f"{number}{file.suffix}")
        name = "cab"[[*PITCHES].index(file.parent.name)]
        lines.append(f"{number}{file.suffix},{number % 3},{name}")
    Path("metadata/list.csv").write_text("\n".join(lines))
    assert "order of the classes" in refused("eval", model, "--data", "metadata/list.csv")
    Path("names.txt").write_text("c\na\nb\n")
    result = cli("eval", model, "--data", "metadata/list.csv", "--labels", "names.txt")
    assert result["accuracy"] == 1
