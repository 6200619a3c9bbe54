"""Puts a build of the command line, its small libraries and the checks into one folder."""

import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MOST_BYTES = 55 * 2**20
# Every Linux that runs PyTorch has these, and the launcher finds the wheel's own.
PRESENT = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|gomp|torch\w*|c10)\.so")
CARRIED = "safetensors", "timm"
SUPPORT = "pytest.ini conftest.py support.py device_support.py nets.py tuning_support.py"
SUPPORT += " rank_support.py runtime/test_devices.py"


def libraries_of(module: Path) -> list[Path]:
    listed = subprocess.check_output(["ldd", module], text=True)
    found = re.findall(r"^\s*(\S+) => (/\S+)", listed, re.MULTILINE)
    return [Path(path) for name, path in found if not PRESENT.match(name)]


def add_python(folder: Path) -> None:
    """Both suit any version of Python, and timm is imported from its wheel."""
    pins = (ROOT / "tests/requirements.txt").read_text().split()
    safetensors, timm = (next(p for p in pins if p.startswith(f"{n}==")) for n in CARRIED)
    pip = sys.executable, "-m", "pip", "--quiet"
    subprocess.run([*pip, "install", "--no-deps", "--target", folder, safetensors], check=True)
    subprocess.run([*pip, "download", "--no-deps", "--dest", folder, timm], check=True)


def main(build: Path, pack: Path) -> None:
    shutil.rmtree(pack, ignore_errors=True)
    install = "cmake", "--install", build, "--strip", "--component=programs", f"--prefix={pack}"
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    shutil.rmtree(pack / "share")
    # ICU's tables and the image codecs take over 70 MiB as they are.
    with tarfile.open(pack / "libraries.tar.xz", "w:xz", dereference=True, preset=2) as archive:
        for library in libraries_of(pack / "lib/moduscope/moduscope-cli.so"):
            archive.add(library, library.name)
    add_python(pack / "python")
    (pack / "tests/python/runtime").mkdir(parents=True)
    for name in SUPPORT.split():
        shutil.copy(ROOT / "tests/python" / name, pack / "tests/python" / name)
    (pack / "tests/bench").mkdir()
    for script in (ROOT / "tests/bench").glob("*.py"):
        shutil.copy(script, pack / "tests/bench")
    Path(shutil.copy(ROOT / "tests/gpu_pack/check.py", pack / "check")).chmod(0o755)

    size = sum(file.stat().st_size for file in pack.rglob("*") if file.is_file())
    print(f"{pack} takes {size / 2**20:.1f} MiB.")
    if size > MOST_BYTES:
        sys.exit(f"That is over the limit of {MOST_BYTES // 2**20} MiB.")


if __name__ == "__main__":
    main(*(Path(word).resolve() for word in sys.argv[1:]))
