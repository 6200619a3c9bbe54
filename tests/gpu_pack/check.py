#!/usr/bin/env python3
"""Compares Moduscope with PyTorch on this machine's GPU, times both, and writes a report."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import torch

HERE = Path(__file__).resolve().parent
WORK = Path.home() / ".cache/moduscope/gpu-check"
MOST_SECONDS = 470


def parts(device: str, work: Path) -> dict[str, tuple[str, ...]]:
    """The arguments of Python for each part."""
    tests = "-m", "pytest", "tests/python/runtime/test_devices.py", "-k"
    images = "8192" if device == "cuda" else "64"
    bench = "tests/bench/bench.py", "--keep", str(work), "--images", images, "--only"
    result: dict[str, tuple[str, ...]] = {
        "running": (*tests, "test_evaluation or test_capture or test_what_if"),
        "the-rest": (*tests, "not (test_evaluation or test_capture or test_what_if)"),
    }
    for model in ("resnet50", "vit_s"):
        race = *bench, "evaluation", "--models", model, "--peers"
        result[model] = *race, "usual,tuned"
        result[f"{model}-compiled"] = *race, "usual,compile"
    return result | {"what-if": (*bench, "what-if")}


def unpack(folder: Path) -> Path:
    """Puts the command line together with its libraries, and leaves the pack as small as it is."""
    for name in ("bin", "lib"):
        shutil.copytree(HERE / name, folder / name, dirs_exist_ok=True)
    shutil.unpack_archive(HERE / "libraries.tar.xz", folder / "lib/moduscope")
    return folder / "bin/moduscope-cli"


def environment(device: str, program: Path) -> dict[str, str]:
    carried = [HERE / "python", *HERE.glob("python/*.whl")]
    return os.environ | {
        "TORCH_ROOT": str(Path(torch.__file__).parent),
        "MODUSCOPE_CLI": str(program),
        "MODUSCOPE_PYTHON": sys.executable,
        "MODUSCOPE_TEST_DEVICE": device,
        "PYTHONPATH": os.pathsep.join(map(str, carried)),
        "PYTHONUNBUFFERED": "1",
        "HF_HUB_OFFLINE": "1",
        **({"CUDA_VISIBLE_DEVICES": ""} if device == "cpu" else {}),
    }


def run(arguments: tuple[str, ...], variables: dict[str, str]) -> tuple[str, str]:
    """How the part has ended, and what it has printed."""
    with subprocess.Popen(
        [sys.executable, "-B", *arguments],
        cwd=HERE,
        env=variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            output = process.communicate(timeout=MOST_SECONDS)[0]
            if process.returncode:
                return "failed", output
            return "skipped" if " is skipped: " in output else "passed", output
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return "ran out of time", process.communicate()[0]
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGKILL)
            raise


def main() -> None:
    names = list(parts("cpu", Path()))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"by default all of {names}")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--report", type=Path, default="report.md", help="each part adds to it")
    parser.add_argument("--work", type=Path, default=WORK, help=f"for its files; by default {WORK}")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(names):
        parser.error(f"{min(unknown)} is none of {', '.join(names)}")
    if options.device == "cuda" and not torch.cuda.is_available():
        sys.exit(f"PyTorch {torch.__version__} of {sys.executable} sees no CUDA GPU.")
    where = torch.cuda.get_device_name() if options.device == "cuda" else "the CPU"

    work = options.work.resolve()
    variables = environment(options.device, unpack(work))
    outcomes = set()
    for name in options.parts or names:
        start = time.monotonic()
        outcome, output = run(parts(options.device, work)[name], variables)
        section = (
            f"## {name}: {outcome}\n\nOn {where} with {os.cpu_count()} cores and PyTorch "
            f"{torch.__version__}, in {time.monotonic() - start:.0f} s.\n\n```\n{output}```\n\n"
        )
        print(section, flush=True)
        with options.report.open("a") as report:
            report.write(section)
        outcomes.add(outcome)
    sys.exit(not outcomes <= {"passed", "skipped"})


if __name__ == "__main__":
    main()
