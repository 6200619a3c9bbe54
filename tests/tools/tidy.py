"""Run clang-tidy on every unit of the build, skipping those that have passed as they are.

A unit is mostly a whole folder, so that the headers of Torch and Qt are parsed once for it.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCE_FOLDERS = ("app", "model", "tests", "widgets")
PROJECT_INCLUDE = re.compile(r'^#include "(.+\.(?:h|cpp))"', re.MULTILINE)


def compiler_flags(command: str) -> list[str]:
    """The flags that affect parsing. GCC's precompiled headers are of no use to clang."""
    words = iter(shlex.split(command))
    flags: list[str] = []
    for word in words:
        if word == "-isystem":
            flags += [word, next(words)]
        elif word.startswith(("-I", "-D", "-std=", "-fPIC")):
            flags.append(word)
    return flags


def project_inputs(source: Path) -> set[Path]:
    found = {source}
    pending = [source]
    while pending:
        for name in PROJECT_INCLUDE.findall(pending.pop().read_text()):
            if (header := ROOT / name) not in found:
                found.add(header)
                pending.append(header)
    return found


def fingerprint(source: Path, flags: list[str], tool: bytes) -> str:
    digest = hashlib.sha256(tool + " ".join(flags).replace(str(ROOT), "").encode())
    for path in sorted(project_inputs(source)):
        digest.update((bytes(path) + path.read_bytes()).replace(bytes(ROOT), b""))
    return digest.hexdigest()


def main() -> int:
    program = sys.argv[1]
    build, cache = map(Path, sys.argv[2:])
    cache.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([program, "--version"]).split(b"Host CPU")[0]
    tool = version + (ROOT / ".clang-tidy").read_bytes()
    database = json.loads((build / "compile_commands.json").read_text())
    folders = [ROOT / folder for folder in SOURCE_FOLDERS]
    commands = {
        path: entry["command"]
        for entry in database
        if (path := Path(entry["file"]).resolve()).parent.name == "Unity"
        or any(path.is_relative_to(folder) for folder in folders)
    }
    built = set().union(*map(project_inputs, commands))
    if unbuilt := {path for folder in folders for path in folder.rglob("*.cpp")} - built:
        print("No target builds", *sorted(unbuilt))
        return 1

    def passes(source: Path) -> bool:
        flags = compiler_flags(commands[source])
        stamp = cache / fingerprint(source, flags, tool)
        if stamp.exists():
            return True
        command = [
            program,
            "--quiet",
            f"--config-file={ROOT}/.clang-tidy",
            str(source),
            "--",
            *flags,
        ]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode == 0:
            stamp.touch()
        else:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0

    sources = sorted(commands)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(passes, sources)).count(False)
    print(f"clang-tidy: findings in {failures} of {len(sources)} units")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
