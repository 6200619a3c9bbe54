"""Fuzz targets, and say what each run did."""

import argparse
import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

REGRESSIONS = Path(__file__).resolve().parent / "regressions"
TARGETS = sorted(path.name for path in REGRESSIONS.iterdir() if path.is_dir())
# On a disk, the targets would spend most of their time waiting for fsync.
MEMORY = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None


def cpu_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def fuzz(build: Path, target: str, seconds: float) -> bool:
    """Counts CPU time, so that a busy machine fuzzes as much as an idle one."""
    corpus, log = build / "corpus" / target, build / f"fuzz-{target}.log"
    command = [
        str(build / "bin/moduscope-fuzz"),
        f"--target={target}",
        f"-artifact_prefix={build}/fault-{target}-",
        "-rss_limit_mb=4096",
        "-malloc_limit_mb=1000000000",  # LibTorch reports what it cannot allocate
        "-timeout=60",
        "-detect_leaks=0",  # see fuzzer.cpp
        "-print_final_stats=1",
        str(corpus),
        str(REGRESSIONS / target),
    ]
    used = 0.0
    with log.open("w") as output, tempfile.TemporaryDirectory(dir=MEMORY) as scratch:
        environment = os.environ | {"TMPDIR": scratch}
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)
        while process.poll() is None and used < seconds:
            with contextlib.suppress(OSError):
                used = cpu_seconds(process.pid)
            time.sleep(0.5)
        process.send_signal(signal.SIGUSR1)  # it ends after the current input
        passed = process.wait() == 0
    text = log.read_text(errors="replace")
    runs = re.findall(r"number_of_executed_units: (\d+)", text) or ["0"]
    edges = re.findall(r" cov: (\d+)", text) or ["0"]
    verdict = "no fault" if passed else f"FAULT, see {log}"
    print(f"{target}: {used:.0f} s, {int(runs[-1]):,} inputs, {int(edges[-1]):,} edges, {verdict}")
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time for each (600)")
    parser.add_argument("--jobs", type=int, default=1, help="targets at once, of up to 4 GB (1)")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"unknown target {unknown.pop()}; use {', '.join(TARGETS)}")
    with ThreadPoolExecutor(options.jobs) as pool:
        names = options.targets or TARGETS
        results = list(pool.map(lambda name: fuzz(options.build, name, options.seconds), names))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
