"""Prompts and perplexity of pretrained language models, beside transformers."""

import json
import statistics
import subprocess
import sys
import timeit
from pathlib import Path
from pydoc_data.topics import topics

from processes import CLI, Cost, measure

# title: the repository, and the dtype that both sides get. SmolLM2 is published in bfloat16.
MODELS = {
    "GPT-2": ("openai-community/gpt2", "float32"),
    "SmolLM2-135M": ("HuggingFaceTB/SmolLM2-135M", "bfloat16"),
    "SmolLM2-135M in float32": ("HuggingFaceTB/SmolLM2-135M", "float32"),
}
PROMPT = (
    "The Eiffel Tower was built for the World's Fair of 1889. It was the tallest structure on "
    "Earth for forty years, and it still stands in the city of"
)
REPEATS = 21
WINDOW = 1024


def prepare(title: str, folder: str) -> None:
    import transformers as hf

    name, dtype = MODELS[title]
    hf.AutoModelForCausalLM.from_pretrained(name, dtype=dtype).save_pretrained(folder)
    hf.AutoTokenizer.from_pretrained(name).save_pretrained(folder)
    measure([CLI, "export", folder, "-o", folder + ".pt2"])


def plain_pass(folder: str) -> None:
    import torch
    import transformers as hf

    model = hf.AutoModelForCausalLM.from_pretrained(folder)
    ids = hf.AutoTokenizer.from_pretrained(folder)(PROMPT, return_tensors="pt").input_ids
    with torch.inference_mode():
        times = timeit.repeat(lambda: model(ids, use_cache=False), number=1, repeat=REPEATS + 1)
    print(statistics.median(times[1:]))


def usual_perplexity(folder: str, file: str) -> None:
    """As in the documentation of transformers, with windows that do not overlap."""
    import torch
    import transformers as hf

    model = hf.AutoModelForCausalLM.from_pretrained(folder)
    tokenizer = hf.AutoTokenizer.from_pretrained(folder)
    ids = tokenizer(Path(file).read_text(), add_special_tokens=False, return_tensors="pt").input_ids
    start, total, count = timeit.default_timer(), torch.zeros(()), 0
    with torch.no_grad():
        for window in ids.split(WINDOW, 1):
            total += model(window, labels=window).loss * (window.shape[1] - 1)
            count += window.shape[1] - 1
    seconds = timeit.default_timer() - start
    print(json.dumps({"perplexity": (total / count).exp().item(), "seconds": seconds}))


def script(*words: str | Path) -> list[str | Path]:
    return [sys.executable, "-W", "ignore", __file__, *words]


def report_prompts(folders: dict[str, Path]) -> None:
    print("\n| Prompt | transformers' pass | Our plain pass | With the lens | Of 24 positions |")
    print("|---|---|---|---|---|")
    for title, folder in folders.items():
        theirs = float(subprocess.check_output(script("pass", folder), stderr=subprocess.DEVNULL))
        command: list[str | Path] = [CLI.with_name("prompt-bench"), f"{folder}.pt2", PROMPT]
        ours = json.loads(subprocess.check_output([*command, str(REPEATS)]))
        ratios = " | ".join(f"{seconds / theirs:.2f}" for seconds in ours)
        print(f"| {title} | {1000 * theirs:.0f} ms | {ratios} |", flush=True)


def report_perplexity(folders: dict[str, Path], text: Path, rounds: int) -> None:
    print(
        "\n| Perplexity | Tokens | Moduscope | Script | Times as fast | Without start-up | Memory |"
    )
    print("|---|---|---|---|---|---|---|")
    for title, folder in folders.items():
        ours: list[str | Path] = [CLI, "eval", folder, "--data", text, "--json"]
        ours += ["--max-length", str(WINDOW), "--device", "cpu"]
        measure(ours)  # builds the graph and tokenises, which is cached
        runs = [(measure(ours), measure(script("perplexity", folder, text))) for _ in range(rounds)]
        costs, inner, results = [], [], []
        for side in zip(*runs, strict=True):
            costs.append(Cost(*map(statistics.median, zip(*(c for c, _ in side), strict=True))))
            inner.append(statistics.median(json.loads(printed)["seconds"] for _, printed in side))
            results.append(json.loads(side[0][1]))
        if abs(results[0]["perplexity"] / results[1]["perplexity"] - 1) > (
            1e-3 if "float32" in MODELS[title] else 1e-2
        ):
            raise SystemExit(f"the perplexities of {title} differ")
        mine, theirs = costs
        print(
            f"| {title} | {results[0]['samples']:,} "
            f"| {mine.seconds:.1f} s, {mine.megabytes:.0f} MB "
            f"| {theirs.seconds:.1f} s, {theirs.megabytes:.0f} MB "
            f"| {theirs.seconds / mine.seconds:.2f} | {inner[1] / inner[0]:.2f} "
            f"| {mine.megabytes / theirs.megabytes:.2f} |",
            flush=True,
        )


def report(kept: Path, rounds: int) -> None:
    folders = {title: kept / title for title in MODELS}
    for title, folder in folders.items():
        if not folder.exists():
            measure(script("prepare", title, folder))
    # English that every Python has: its language reference.
    text = kept / "reference.txt"
    text.write_text(" ".join(" ".join(topics.values()).split())[:32_000])
    report_prompts(folders)
    report_perplexity(folders, text, rounds)


if __name__ == "__main__":
    if sys.argv[1] == "pass":
        plain_pass(sys.argv[2])
    else:
        {"prepare": prepare, "perplexity": usual_perplexity}[sys.argv[1]](sys.argv[2], sys.argv[3])
