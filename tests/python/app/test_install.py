"""The installed programs: they run from any prefix, and find LibTorch or say how to get it."""

import configparser
import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from install_support import (
    DEMO_DATA,
    DEMO_MODEL,
    as_new_user,
    built_libtorch,
    environment_with,
    install,
    needs_window,
    output_of,
    unloadable_libtorch,
)
from support import cli


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    install(folder / "first", "programs")
    yield (folder / "first").rename(folder / "moved elsewhere")
    shutil.rmtree(folder)


@pytest.fixture
def run(prefix):
    return lambda *words, **variables: as_new_user(
        prefix / "bin/moduscope-cli", *words, **variables
    )


def message_of(result):
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    return result.stderr


def default_python(result):
    """It follows the LibTorch that was loaded, and so tells which that was."""
    assert result.returncode == 0, result.stderr
    return Path(re.search(r"by default (\S+)", result.stdout)[1])


@needs_window
def test_evaluates_the_demo_and_draws_its_matrix(run):
    environment_with(built_libtorch(), "home/.cache/moduscope/venv")
    result = run("eval", DEMO_MODEL, "--data", DEMO_DATA, "--matrix", "plots", "--json")
    assert (result.returncode, result.stderr) == (0, "")
    report = json.loads(result.stdout)
    assert report["confusion"] == cli("eval", DEMO_MODEL, "--data", DEMO_DATA)["confusion"]
    assert Path(report["matrix_files"][0]).read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["moduscope-cli", pytest.param("moduscope", marks=needs_window)])
def test_says_how_to_get_libtorch(prefix, name):
    other = unloadable_libtorch("other", "2.11.99")
    active = environment_with(other, "active")
    message = message_of(as_new_user(prefix / "bin" / name, "--version", VIRTUAL_ENV=active))
    version = re.match(rf"{name}: LibTorch (\S+) is needed and was not found", message)[1]
    assert f"{active}/lib/python3.11/site-packages/torch has 2.11.99" in message
    venv = Path.cwd() / "home/.cache/moduscope/venv"
    assert f"python3 -m venv {venv}\n" in message
    assert f"{venv}/bin/pip install torch=={version}\n" in message


def test_torch_root_is_the_only_place_once_it_is_set(run):
    environment_with(built_libtorch(), "home/.cache/moduscope/venv")
    assert "nowhere has no LibTorch" in message_of(run("--version", TORCH_ROOT="nowhere"))
    broken = unloadable_libtorch("broken")
    assert f"{broken} does not load" in message_of(run("--version", TORCH_ROOT=broken))


def test_takes_the_first_place_that_will_do(run):
    def environment(name):
        return environment_with(built_libtorch(), name)

    environment("home/.cache/moduscope/venv")
    record = Path("home/.config/moduscope/libtorch-path")
    record.parent.mkdir(parents=True)
    record.write_text(f"{environment('chosen')}\n")
    assert default_python(run("import", "--help")) == Path.cwd() / "chosen/bin/python3"

    record.write_text(f"{unloadable_libtorch('broken')}\n")
    own = Path.cwd() / "home/.cache/moduscope/venv/bin/python3"
    assert default_python(run("import", "--help")) == own


def test_asks_python_but_not_the_current_folder(run):
    Path("tools").mkdir()
    Path("tools/python3").symlink_to(Path(sys.executable).resolve())
    (unloadable_libtorch("torch", "2.11.99") / "__init__.py").touch()
    wanted = unloadable_libtorch("packages/torch", "2.11.98")
    (wanted / "__init__.py").touch()
    message = message_of(run("--version", PYTHONPATH=wanted.parent))
    assert f"({wanted} has 2.11.98)" in message


def test_falls_back_on_the_libtorch_of_the_build():
    install("prefix", "programs", "this-machine")
    Path("link").symlink_to("prefix/bin/moduscope-cli")
    assert as_new_user("./link", "--version").stdout.startswith("Moduscope ")
    Path("prefix/lib/moduscope/moduscope-cli.so").unlink()
    assert "moduscope-cli.so is missing" in message_of(as_new_user("./link", "--version"))
    shutil.rmtree("prefix")


def test_one_build_runs_with_cuda_and_without(run):
    wheel = built_libtorch()
    if not (wheel / "lib/libtorch_cuda.so").exists() or not wheel.with_name("nvidia").exists():
        pytest.skip("the build's LibTorch is not a CUDA wheel")
    Path("torch/lib").mkdir(parents=True)
    Path("nvidia").symlink_to(wheel.with_name("nvidia"))
    Path("torch/include").symlink_to(wheel / "include")
    for library in (wheel / "lib").iterdir():
        if "cuda" not in library.name:
            Path("torch/lib", library.name).symlink_to(library)

    def refusal(root, **more):
        command = ("eval", DEMO_MODEL, "--data", DEMO_DATA, "--device", "cuda")
        return message_of(run(*command, TORCH_ROOT=root, CUDA_VISIBLE_DEVICES="", **more))

    # Any library will do for a driver, as long as no GPU is asked for.
    Path("driver").mkdir()
    Path("driver/libcuda.so.1").symlink_to(wheel / "lib/libgomp.so.1")
    driver = {"LD_LIBRARY_PATH": Path("driver").resolve()}
    assert "no CUDA GPU with a working driver" in refusal(wheel, **driver)
    assert "no CUDA GPU with a working driver" in refusal(wheel)
    assert "this LibTorch has no CUDA GPU support" in refusal("torch")
    Path("torch/lib/libtorch_cuda.so").touch()
    assert "warning: no GPU can be used" in refusal("torch", **driver)


@needs_window
def test_desktop_entry_opens_every_kind_of_file(prefix):
    path = prefix / "share/applications/moduscope.desktop"
    assert output_of("desktop-file-validate", path) == ""
    parser = configparser.ConfigParser(interpolation=None)
    parser.read(path)
    entry = parser["Desktop Entry"]
    assert (prefix / f"share/icons/hicolor/scalable/apps/{entry['Icon']}.svg").exists()

    shutil.copytree(prefix / "share/mime", "mime")
    output_of("update-mime-database", "mime")
    lines = Path("mime/globs").read_text().splitlines()
    types = dict(reversed(line.split(":")) for line in lines if not line.startswith("#"))
    assert set(types) == {"*.moduscope", "*.pt2", "*.pt", "*.pth", "*.ckpt", "*.safetensors"}
    assert set(types.values()) == set(entry["MimeType"].rstrip(";").split(";"))

    program, *words = entry["Exec"].replace("%f", "--help").split()
    result = as_new_user(prefix / "bin" / program, *words, TORCH_ROOT=built_libtorch())
    assert "Examples:\n  moduscope --demo" in result.stdout, result.stderr
