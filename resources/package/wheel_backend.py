"""Builds the wheel: from source as pip's backend, and as a script from a finished build folder.

The script also puts Qt and the other libraries into it, so that it runs on other machines.
"""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
# For building the models that checkpoints belong to, and for reading tables. pip finds the
# torchvision for the torch.
LIBRARIES = (
    "torchvision",
    "timm>=1.0",
    "transformers>=5",
    "peft",
    "pyarrow",
    "openpyxl",
    "onnxscript",
    "onnxruntime",
)
PLUGINS = (
    "platforms/libqxcb.so",
    "platforms/libqoffscreen.so",
    "imageformats/libqjpeg.so",
    "platforminputcontexts/libcomposeplatforminputcontextplugin.so",
)
# LibTorch brings these, and the launcher loads it first.
OF_TORCH = ("libtorch_cpu.so", "libtorch.so", "libc10.so", "libgomp.so.1")


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def found_in(file: Path, pattern: str) -> str:
    match = re.search(pattern, file.read_text(), re.MULTILINE)
    assert match, f"{file} has no {pattern}"
    return match[1]


def stage(build: Path, folder: Path) -> None:
    package = folder / "moduscope"
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "resources/importer/moduscope", package, ignore=ignored)
    run(
        "cmake", "--install", build, "--strip", "--component=programs", f"--prefix={package}/native"
    )

    torch = Path((build / "app/launcher/libtorch-path").read_text().strip())
    header = torch / "include/torch/headeronly/version.h"
    parts = (
        found_in(header, rf"^#define TORCH_VERSION_{p} (\d+)") for p in ("MAJOR", "MINOR", "PATCH")
    )
    version = found_in(ROOT / "CMakeLists.txt", r"project\(Moduscope VERSION (\S+)")
    platform = sysconfig.get_platform().replace("-", "_")
    records = {
        "METADATA": [
            "Metadata-Version: 2.4",
            "Name: moduscope",
            f"Version: {version}",
            "Summary: A desktop inspector for PyTorch models",
            "Requires-Python: >=3.10",
            *(f"Requires-Dist: {need}" for need in (f"torch=={'.'.join(parts)}", *LIBRARIES)),
        ],
        "WHEEL": ["Wheel-Version: 1.0", "Root-Is-Purelib: false", f"Tag: py3-none-{platform}"],
        "entry_points.txt": [
            "[console_scripts]",
            "moduscope = moduscope.programs:window",
            "moduscope-cli = moduscope.programs:command_line",
        ],
    }
    (info := folder / f"moduscope-{version}.dist-info").mkdir()
    for name, lines in records.items():
        (info / name).write_text("\n".join(lines) + "\n")


def pack(folder: Path, target: Path) -> Path:
    with tempfile.TemporaryDirectory() as packed:
        run(sys.executable, "-m", "wheel", "pack", folder, "--dest-dir", packed)
        (wheel,) = Path(packed).iterdir()
        return Path(shutil.move(wheel, target / wheel.name))


def get_requires_for_build_wheel(config_settings: object = None) -> list[str]:
    return [] if os.environ.get("TORCH_ROOT") else [found_in(ROOT / "dev", r"\((torch==[\d.]+)")]


def build_wheel(
    wheel_directory: str,
    config_settings: object = None,
    metadata_directory: object = None,
) -> str:
    spec = importlib.util.find_spec("torch")
    torch = os.environ.get("TORCH_ROOT") or Path(str(spec and spec.origin)).parent
    build = ROOT / "build/wheel"
    # Each compiler needs up to 2 GB for Torch's headers.
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    jobs = max(1, min(os.cpu_count() or 1, memory // 2_000_000_000))
    run(
        "cmake",
        "-S",
        ROOT,
        "-B",
        build,
        "-GNinja",
        "-DMODUSCOPE_TESTS=OFF",
        f"-DTORCH_ROOT={torch}",
    )
    run("cmake", "--build", build, "--parallel", str(jobs), "--target", "installable")
    with tempfile.TemporaryDirectory() as folder:
        stage(build, Path(folder))
        return pack(Path(folder), Path(wheel_directory)).name


def build_portable(build: Path) -> None:
    qt = Path(found_in(build / "CMakeCache.txt", r"^Qt6_DIR:PATH=(.*)")).parents[1]
    plugins = next(p for p in (qt / "qt6/plugins", qt.parent / "plugins") if p.is_dir())
    shutil.rmtree(build / "dist", ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        stage(build, folder := Path(scratch, "wheel"))
        native = folder / "moduscope/native"
        for plugin in PLUGINS:
            (native / "plugins" / plugin).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(plugins / plugin, native / "plugins" / plugin)
        (native / "bin/qt.conf").write_text("[Paths]\nPrefix = ..\nPlugins = plugins\n")
        excluded = [f"--exclude={library}" for library in OF_TORCH]
        wheel = pack(folder, Path(scratch))
        run(sys.executable, "-m", "auditwheel", "repair", *excluded, "-w", build / "dist", wheel)


if __name__ == "__main__":
    build_portable(Path(sys.argv[1]))
