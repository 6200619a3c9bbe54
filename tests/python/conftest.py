import os
from collections import defaultdict
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support", "rank_support", "edit_support", "tuning_support")
pytest.register_assert_rewrite("install_support")

import torch  # noqa: E402
from rank_support import Ranks  # noqa: E402
from support import FORMATS  # noqa: E402


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test with cases and formats takes each case in one format, in turn. The rest are slow."""
    tests = defaultdict(lambda: defaultdict(list))
    for item in items:
        case = dict(item.callspec.params) if hasattr(item, "callspec") else {}
        if case.pop("fmt", None) and case and not item.get_closest_marker("slow"):
            tests[item.function][repr(case)].append(item)
    for cases in tests.values():
        if len(cases) < len(FORMATS):
            continue
        for turn, formats in enumerate(cases.values()):
            del formats[turn % len(formats)]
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
