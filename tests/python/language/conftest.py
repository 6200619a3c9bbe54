import pytest
from language_support import Subject


@pytest.fixture(scope="session")
def subjects():
    return {}


@pytest.fixture
def subject(request, subjects, tmp_path_factory, monkeypatch):
    """Llama with grouped queries, unless the test asks for others."""
    name = getattr(request, "param", "llama")
    if name not in subjects:
        subjects[name] = Subject.make(name, tmp_path_factory.mktemp(name))
    # One for all workers, so that each graph is built once.
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp().parent / "cache"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return subjects[name]
