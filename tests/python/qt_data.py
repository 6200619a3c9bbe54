"""Files for the Qt suite of the data dialog."""

from pathlib import Path

from data_support import TAGS, Reader, save_reader, write_tokenizer


def generate_data():
    write_tokenizer()
    save_reader(Reader(len(TAGS), per_token=True), TAGS, name="tagger")
    lines = ["Ann\tB-person", "Bos\tI-person", "met\tO", "", "Paris\tB-city", "film\tB-town"]
    Path("tags.conll").write_text("\n".join(lines))
    rows = [f"images/{'abcde'[i % 5]}/{i}.png,{['a', '<b>bee'][i % 2]},{i % 3}" for i in range(8)]
    Path("list.csv").write_text("\n".join(["file,kind,batch", *rows]))
