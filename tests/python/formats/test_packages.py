"""The engine's CMake package and the .deb."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from install_support import (
    BUILD,
    DEMO_DATA,
    DEMO_MODEL,
    as_new_user,
    built_libtorch,
    install,
    needs_window,
    output_of,
)
from support import ROOT, cli, recipe

pytestmark = pytest.mark.slow


def test_example_builds_against_the_installed_engine():
    install("first", "engine")
    prefix = Path("first").rename("moved").absolute()
    shutil.copytree(ROOT / "docs/example", "example")
    # Every header is compiled too: none may need Torch, or one that was not installed.
    include = prefix / "include/moduscope"
    headers = "".join(f'#include "{path.relative_to(include)}"\n' for path in include.rglob("*.h"))
    Path("headers.cpp").write_text(headers)
    output_of("c++", "-std=c++20", "-fsyntax-only", f"-I{include}", "headers.cpp")
    output_of("cmake", "-S", "example", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", "build")
    printed = output_of("build/prune-and-freeze", DEMO_MODEL, DEMO_DATA)

    def line(title, *edits):
        count = cli("inspect", DEMO_MODEL, *edits)["parameters"]
        accuracy = cli("eval", DEMO_MODEL, "--data", DEMO_DATA, *edits)["accuracy"]
        trainable = f"{count['trainable']} of {count['total']} parameters trainable"
        return f"{title}: {trainable}, accuracy {accuracy:g}"

    prune = {"op": "expression", "select": "type:Conv2d", "formula": "w * (abs(w) > 0.02)"}
    before, after = line("original"), line("edited", *recipe(prune), "--freeze", "!fc")
    assert printed.splitlines() == [before, after]
    assert before.split()[-1] != after.split()[-1]


@needs_window
@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's packaging tools")
def test_deb_is_complete_and_knows_nothing_of_this_machine():
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", Path.cwd())
    (package,) = Path().glob("moduscope_*.deb")
    listing = [line.split() for line in output_of("dpkg-deb", "-c", package).splitlines()]
    assert {(words[0], words[1]) for words in listing} == {
        (mode, "root/root") for mode in ("drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--")
    }
    output_of("dpkg-deb", "-x", package, "root")
    files = {
        str(path.relative_to("root/usr")) for path in Path("root").rglob("*") if path.is_file()
    }
    assert "share/doc/moduscope/copyright" in files
    assert {name for name in files if not name.startswith("share/doc/")} == {
        "bin/moduscope",
        "bin/moduscope-cli",
        "lib/moduscope/moduscope.so",
        "lib/moduscope/moduscope-cli.so",
        "lib/moduscope/show-notice",
        "share/applications/moduscope.desktop",
        "share/icons/hicolor/128x128/apps/moduscope.png",
        "share/icons/hicolor/scalable/apps/moduscope.svg",
        "share/mime/packages/moduscope.xml",
    }

    depends = output_of("dpkg-deb", "-f", package, "Depends")
    assert all(name in depends for name in ("libqt6widgets6", "libqcustomplot", "libzip"))
    for name in files:
        path = Path("root/usr", name)
        if path.read_bytes().startswith(b"\x7fELF"):
            dynamic = output_of("readelf", "-d", path)
            assert not re.search("RPATH|RUNPATH|libgvc|libcgraph|libtorch_cuda", dynamic), name
            assert os.fsencode(sys.executable) not in path.read_bytes(), name

    arguments = ("--demo", "--screenshot", "demo.png")
    assert "pip install torch==" in as_new_user("root/usr/bin/moduscope", *arguments).stderr
    result = as_new_user("root/usr/bin/moduscope", *arguments, TORCH_ROOT=built_libtorch())
    assert result.returncode == 0, result.stderr
    assert Path("demo.png").read_bytes().startswith(b"\x89PNG")
