"""Text, a table and pixels, for the Qt suites of the data dialog and of projects."""

from pathlib import Path

import numpy as np
import torch
from data_support import TAGS, Reader, save_reader, write_tokenizer
from support import save


def generate_data():
    write_tokenizer()
    save_reader(Reader(len(TAGS), per_token=True), TAGS, name="tagger")
    lines = ["Ann\tB-person", "Bos\tI-person", "met\tO", "", "Paris\tB-city", "film\tB-town"]
    Path("tags.conll").write_text("\n".join(lines))
    rows = [f"images/{'abcde'[i % 5]}/{i}.png,{['a', '<b>bee'][i % 2]},{i % 3}" for i in range(8)]
    Path("list.csv").write_text("\n".join(["file,kind,batch", *rows]))
    # More scores than a table holds in memory.
    random = np.random.default_rng(0)
    x = random.standard_normal((3, 3, 360, 360), dtype=np.float32)
    np.savez("pixels.npz", x=x, labels=x.argmax(1).astype(np.uint8))
    with torch.random.fork_rng():
        save(torch.nn.Conv2d(3, 3, 1), "scripted", name="pixels")
