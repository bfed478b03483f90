import pytest

from stentor.forensics import likeness
from support import TEXTS, crowd


@pytest.fixture(scope="session")
def few(tmp_path_factory):
    """A population of six people, in two recordings each."""
    return crowd(tmp_path_factory.mktemp("few"), texts=TEXTS[:2])


@pytest.fixture
def lenient(monkeypatch):
    """So that a handful of speakers are never unlike a case by chance."""
    for name in ("WORSE_REACH", "BETTER_REACH"):
        monkeypatch.setattr(likeness, name, 20)
