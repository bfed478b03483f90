import os

import pytest

import stentor
from stentor.base import batch
from support import ROOT


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setattr(batch, "FEWEST_PROCESSES", 2)
    monkeypatch.setattr(batch, "ITEMS_A_PROCESS", 3)
    with stentor.local_pool(2) as pool:
        yield pool


def test_only_a_long_batch_gets_processes_and_keeps_its_order(eager):
    short, long = (
        list(batch.map_long(lambda i: (i, os.getpid()), range(n), eager)) for n in (5, 30)
    )
    assert {pid for _, pid in short} == {os.getpid()}
    assert [i for i, pid in long if pid != os.getpid()] == list(range(30))


def test_a_dead_worker_is_an_error(eager):
    with pytest.raises(stentor.StentorError, match="worker process died"):
        list(batch.map_long(os._exit, [1] * 6, eager))


def test_processes_give_the_answers_of_threads(eager, store):
    audio = [ROOT / "examples" / "questioned", b"not audio"]
    with stentor.local_pool(1) as one:
        expected = stentor.identify(audio, store=store, executor=one)
    assert stentor.identify(audio, store=store, executor=eager) == expected
