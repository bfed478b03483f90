"""Crashes, a full disk and rival processes, with real processes."""

import json
import os
import signal
import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

import stentor
from stentor.store.connection import sqlite_uri
from support import SABOTAGE, SEXES, clip, crowd, faster, finished, process, samples, save

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def content(path):
    stentor.list_speakers(store=path)  # Stentor is the first to meet what the crash left
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return list(connection.iterdump())


@pytest.fixture
def commands(ubm, tmp_path):
    site = crowd(tmp_path, factors=(1.2,), texts=("bees",))
    return {
        "enroll": ("enroll", "cori", clip("cori", "bees"), clip("cori", "ferry")),
        "calibrate": ("calibrate", site),
        "migrate": ("migrate", "--model", ubm),
    }


@pytest.mark.parametrize("command", ["enroll", "calibrate", "migrate"])
def test_a_kill_or_ctrl_c_at_any_point_leaves_the_store_as_it_was(store, commands, command):
    words, original, before = (
        (*commands[command], "--store", store),
        store.read_bytes(),
        content(store),
    )
    status, out, _ = finished(*words, before=SABOTAGE.format(at=0, signal=0))
    assert status == 0
    assert content(store) != before
    last = int(out.split()[-1])
    stops = [(2, signal.SIGKILL), (last // 2, signal.SIGKILL), (last, signal.SIGKILL)]
    for at, sent in [*stops, (last - 1, signal.SIGINT)]:
        store.write_bytes(original)
        status, _, err = finished(*words, before=SABOTAGE.format(at=at, signal=int(sent)))
        assert status in (-signal.SIGKILL, 130)
        assert "Traceback" not in err
        assert content(store) == before


def test_a_killed_first_enrolment_can_be_run_again(tmp_path):
    words = ("enroll", "cori", clip("cori", "bees"), "--store", tmp_path / "new.db")
    assert finished(*words, before=SABOTAGE.format(at=5, signal=9))[0] == -9
    assert finished(*words)[0] == 0
    assert stentor.list_speakers(store=tmp_path / "new.db")[0].recordings == 1


@pytest.mark.parametrize("command", ["enroll", "calibrate", "migrate"])
def test_a_full_disk_leaves_the_store_as_it_was(store, commands, command):
    before = content(store)
    room = 30_000 + (0 if command == "migrate" else store.stat().st_size)
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    status, _, err = finished(*commands[command], "--store", store, before=limit)
    assert status == 2
    assert err.startswith("stentor: cannot use the store")
    assert content(store) == before


@pytest.mark.parametrize("exists", [True, False])
def test_eight_processes_at_once_lose_nothing(store, tmp_path, exists):
    path, voices = store if exists else tmp_path / "new.db", list(SEXES)
    writers = []
    for i in range(5 if exists else 8):
        texts = ("smoke", "bridge")
        sounds = [faster(samples(voices[i % 3], text), 1.1 + i / 50) for text in texts]
        files = [save(tmp_path / f"{i}-{n}.wav", sound) for n, sound in enumerate(sounds)]
        writers.append(("enroll", f"person {i}", *files))
    readers = [("identify", clip("john", "smoke"), "--format", "jsonl")] * (8 - len(writers))
    running = [process(*words, "--store", path) for words in (*writers, *readers)]
    printed = [each.communicate(timeout=300) for each in running]
    assert [each.returncode for each in running] == [0] * 8, printed
    assert all(json.loads(out)["speaker"] == "john" for out, _ in printed[len(writers) :])
    counts = {speaker.speaker: speaker.recordings for speaker in stentor.list_speakers(store=path)}
    earlier = {"john": 3, "ljspeech": 3} if exists else {}
    assert counts == earlier | {f"person {i}": 2 for i in range(len(writers))}


def test_a_store_on_a_share_has_an_address_that_sqlite_takes(store):
    share = sqlite_uri(PureWindowsPath(r"\\server\cases\a #1.db"))
    assert share == "file:////server/cases/a%20%231.db"
    assert sqlite_uri(PureWindowsPath("C:/a.db")) == "file:///C:/a.db"
    if os.name == "posix":  # where //tmp/x is /tmp/x, and so can stand for a share
        address = sqlite_uri(PureWindowsPath(f"/{store}"))
        with closing(sqlite3.connect(f"{address}?mode=rw", uri=True)) as connection:
            assert connection.execute("SELECT count(*) FROM speakers").fetchone() == (2,)
