"""Installing the build, and running what is installed as a user with nothing set up."""

import shutil
import subprocess
from pathlib import Path

import pytest
from support import CLI, ROOT

BUILD = CLI.parents[1]
DEMO_MODEL = ROOT / "resources/demo/fashion_resnet.pt2"
DEMO_DATA = ROOT / "resources/demo/fashion_test.npz"

needs_window = pytest.mark.skipif(
    not CLI.with_name("moduscope").exists(), reason="built without Qt"
)


def output_of(*command, **options):
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install(prefix, *components):
    """By component, which also spares the build's install_manifest.txt."""
    for component in components:
        output_of("cmake", "--install", BUILD, "--prefix", prefix, "--component", component)


def built_libtorch():
    return Path((BUILD / "app/launcher/libtorch-path").read_text().strip())


def as_new_user(program, *arguments, **variables):
    """With an empty home, and only `tools` on the PATH, so no python3 unless a test adds one."""
    here = Path.cwd()
    environment = {"HOME": here / "home", "PATH": here / "tools", "LANG": "C.UTF-8", **variables}
    return subprocess.run(
        [program, *map(str, arguments)], env=environment, capture_output=True, text=True
    )


def environment_with(libtorch, folder):
    """Lays `folder` out as a Python environment that has this torch."""
    packages = Path(folder).absolute() / "lib/python3.11/site-packages"
    packages.mkdir(parents=True)
    (packages / "torch").symlink_to(libtorch)
    (packages.parents[2] / "bin").mkdir()
    (packages.parents[2] / "bin/python3").touch()
    return packages.parents[2]


def unloadable_libtorch(folder, version=None):
    """It has an empty library, and this version or else the build's."""
    folder = Path(folder).absolute()
    header = Path("include/torch/headeronly/version.h")
    (folder / header).parent.mkdir(parents=True)
    if version is None:
        shutil.copy(built_libtorch() / header, folder / header)
    else:
        parts = zip(["MAJOR", "MINOR", "PATCH"], version.split("."), strict=True)
        (folder / header).write_text("".join(f"#define TORCH_VERSION_{k} {v}\n" for k, v in parts))
    (folder / "lib").mkdir()
    (folder / "lib/libtorch_cpu.so").touch()
    return folder
