"""Sounds of three pitches, and a model that tells them apart at 16 kHz."""

from pathlib import Path

import numpy as np
import soundfile
import soxr
import torch
from support import save
from torch import nn

PITCHES = {"high": 2400, "low": 300, "middle": 900}
RATE = 16_000


class Listener(nn.Module):
    def __init__(self):
        super().__init__()
        self.filters = nn.Conv1d(1, 3, 160, 7, bias=False)
        phases = torch.tensor([*PITCHES.values()])[:, None, None] * torch.arange(160) / RATE
        self.filters.weight.data = (2 * torch.pi * phases).sin() * torch.hann_window(160) / 4

    def forward(self, x):
        return self.filters(x).abs().mean(2)


def write_sounds(forms, count=4, folder="sounds"):
    """`forms` has (extension, rate, channels, seconds), for the files in turn."""
    random, files = np.random.default_rng(0), []
    for name, pitch in PITCHES.items():
        Path(folder, name).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            extension, rate, channels, seconds = forms[len(files) % len(forms)]
            time = np.arange(int(rate * seconds))[:, None] / rate
            swell = np.sin(np.pi * time * (2 + number) / seconds) ** 2
            tone = 0.5 * swell * np.sin(2 * np.pi * pitch * time * (1 + 0.02 * time))
            files.append(Path(folder, name, f"{number:02}.{extension}"))
            soundfile.write(files[-1], tone + random.normal(0, 0.02, (len(time), channels)), rate)
    return files


def heard(file, rate=RATE):
    """As librosa loads it."""
    values, own = soundfile.read(file, dtype="float32", always_2d=True)
    values = values.mean(1)
    length = -(-len(values) * rate // own)
    return (
        values
        if own == rate
        else np.append(soxr.resample(values, own, rate), np.float32([0]))[:length]
    )


def generate_sounds():
    """For the Qt suite, with one low sound among the high ones."""
    files = write_sounds([("wav", RATE, 1, 0.5), ("flac", RATE, 2, 0.75)])
    files[5].rename("sounds/high/stray.flac")
    save(Listener(), "scripted", name="listener")
