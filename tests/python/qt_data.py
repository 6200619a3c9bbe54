"""Text, tables and images, for the Qt suites of the data dialog, of questions and of projects."""

from pathlib import Path

import numpy as np
import torch
from data_support import TAGS, Reader, save_reader, write_tokenizer
from nets import two_heads
from shades import SORTED, Shades, write_folders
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
        generate_questions()


def generate_questions():
    write_folders("shades")
    save(Shades("imagenet"), "pt2", torch.zeros(2, 3, 8, 8), name="shades")
    save(Shades("imagenet", SORTED), "pt2", torch.zeros(2, 3, 8, 8), name="sorted_shades")
    model, x = two_heads(), 3 * torch.randn(30, 4)
    save(model, "pt2", x, name="two_heads")
    np.savez("two_heads.npz", x=x.numpy(), labels=model(x)[2].argmax(1).numpy())
