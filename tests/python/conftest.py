import os
from collections import defaultdict
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support", "rank_support", "edit_support", "tuning_support")
pytest.register_assert_rewrite("install_support", "box_support", "compression_support")

import torch  # noqa: E402
from rank_support import Ranks  # noqa: E402
from support import FORMATS  # noqa: E402


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Each case runs in some of its formats, in turn, and is slow in the others.

    A test with many cases takes one format for each. One with few takes .pt2 and one TorchScript.
    """
    tests = defaultdict(lambda: defaultdict(list))
    for item in items:
        case = dict(item.callspec.params) if hasattr(item, "callspec") else {}
        if case.pop("fmt", None) and not item.get_closest_marker("slow"):
            tests[item.function][repr(case)].append(item)
    for number, cases in enumerate(tests.values()):
        for turn, formats in enumerate(cases.values()):
            if len(cases) >= len(FORMATS):
                del formats[turn % len(formats)]
            else:
                formats = [formats[1 + (number + turn) % 2]] if len(formats) == len(FORMATS) else []
            for item in formats:
                item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def seeded_in_scratch_folder(tmp_path, monkeypatch):
    torch.manual_seed(0)
    monkeypatch.chdir(tmp_path)
    yield
    # Generated models add up to gigabytes, and pytest keeps three runs of them.
    for path in tmp_path.iterdir():
        if path.is_file() and path.stat().st_size > 1_000_000:
            path.unlink()


@pytest.fixture(params=FORMATS)
def fmt(request):
    return request.param


@pytest.fixture
def samples():
    if not os.environ.get("MODUSCOPE_SAMPLES"):
        pytest.skip("MODUSCOPE_SAMPLES is not set")
    return Path(os.environ["MODUSCOPE_SAMPLES"])


@pytest.fixture
def ranks(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    group = Ranks()
    yield group
    for process in group.processes:
        process.kill()
        process.wait()
