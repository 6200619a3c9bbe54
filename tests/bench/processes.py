"""Runs a program to its end, and says what that took."""

import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
CLI = Path(os.environ.get("MODUSCOPE_CLI", HERE.parents[1] / "build/bin/moduscope-cli"))


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(command: Sequence[str | Path]) -> tuple[Cost, bytes]:
    """Also returns what it printed."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=output, stderr=errors) as process:
            _, status, usage = os.wait4(process.pid, 0)
        cost = Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)
        output.seek(0)
        errors.seek(0)
        if status != 0:
            raise SystemExit(f"failed: {' '.join(map(str, command))}\n{errors.read().decode()}")
        return cost, output.read()
