"""Format-1 stores, written by the released code itself, in today's Stentor."""

import io
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing

import pytest

import stentor
from planted import SHERPA, small_onnx_encoder
from stentor.recognition import migration
from stentor.store import connection, schema
from support import KNOWN, ROOT, SABOTAGE, clip, crowd, finished

RELEASE = "8087d6d"
FIXTURE = ROOT / "tests" / "data" / "format-1" / "voices.db"
ASKED = [clip(voice, "smoke") for voice in ("john", "ljspeech", "cori")]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Run a command of version 0.1."""
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE, "src"], capture_output=True)
    if archive.returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the project's git history")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(folder, filter="data")

    def run(*words):
        line = [sys.executable, "-m", "stentor", *map(str, words)]
        environment = os.environ | {"PYTHONPATH": str(folder / "src")}
        subprocess.run(line, env=environment, check=True, capture_output=True)

    return run


def query(path, statement):
    with closing(sqlite3.connect(path)) as opened:
        return opened.execute(statement).fetchall()


def ratios(store, **options):
    results = stentor.identify(ASKED, store=store, top=0, **options)
    return [c.log10_lr for r in results for c in sorted(r.candidates, key=lambda c: c.speaker)]


def test_campplus_as_it_was_installed_serves_a_calibrated_store(released, shared, tmp_path):
    store, site = tmp_path / "old.db", crowd(tmp_path, factors=(1.2,), texts=("bees", "ferry"))
    checkpoint = shared / "encoder" / "campplus_cn_en_common.pt"
    released("models", "install", "campplus", "--from", checkpoint)
    released("enroll", "--from", KNOWN, "--store", store)
    released("calibrate", site, "--store", store)
    assert query(store, "PRAGMA user_version") == [(1,)]
    stentor.enroll_corpus(KNOWN, store=tmp_path / "new.db")
    stentor.calibrate(site, store=tmp_path / "new.db")
    assert ratios(store) == pytest.approx(ratios(tmp_path / "new.db"), abs=0.02)
    assert query(store, "SELECT DISTINCT front_end FROM recordings") == [(schema.FRONT_END,)]


def test_a_store_without_audio_still_answers_and_takes_enrolments(released, tmp_path):
    store = tmp_path / "old.db"
    released("enroll", "--from", KNOWN, "--store", store, "--no-keep-audio")
    john, ljspeech, cori = stentor.identify(ASKED, store=store)
    assert (john.speaker, ljspeech.candidates[0].speaker, cori.speaker) == (
        "john",
        "ljspeech",
        None,
    )
    assert ljspeech.candidates[0].log10_lr > 1
    stentor.enroll("cori", [clip("cori", "bees"), clip("cori", "ferry")], store=store)
    stentor.enroll("john", clip("john", "bridge"), store=store)
    best = [result.candidates[0] for result in stentor.identify(ASKED, store=store)]
    assert [each.speaker for each in best if each.log10_lr > 0] == ["john", "ljspeech", "cori"]


@pytest.mark.parametrize("audio", ["--keep-audio", "--no-keep-audio"])
def test_a_wespeaker_store_never_mixes_two_filterbanks(released, tmp_path, audio):
    store, model = tmp_path / "old.db", tmp_path / "wespeaker.onnx"
    model.write_bytes(small_onnx_encoder(SHERPA).SerializeToString())
    released("enroll", "john", clip("john", "bees"), "--store", store, "--model", model, audio)
    (result,) = stentor.identify(clip("john", "bees"), store=store, one_talker=True)
    assert result.candidates[0].score > 0.995


def test_a_migrated_store_has_the_columns_of_a_new_one(store, tmp_path):
    old = shutil.copy(FIXTURE, tmp_path)
    stentor.list_speakers(store=old)
    columns = """SELECT m.name, c.name, c.type FROM sqlite_master m
        LEFT JOIN pragma_table_info(m.name) c ORDER BY 1, 2"""
    assert query(old, columns) == query(store, columns)


def test_a_read_only_store_gives_the_same_answers_and_stays_as_it_is(tmp_path, monkeypatch):
    expected = ratios(shutil.copy(FIXTURE, tmp_path / "writable.db"))
    store = shutil.copy(FIXTURE, tmp_path / "locked.db")
    for module in (connection, migration):  # root may write anywhere
        monkeypatch.setattr(module, "is_writable", lambda path: False)
    assert ratios(store) == expected
    assert len(stentor.list_speakers(store=store)) == 2
    assert store.read_bytes() == FIXTURE.read_bytes()


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("version", [1, 2])  # among the tables' changes, and the voiceprints'
def test_a_kill_during_the_migration_loses_nothing(tmp_path, version):
    whole, store = (shutil.copy(FIXTURE, tmp_path / name) for name in ("whole.db", "killed.db"))
    out = finished("identify", ASKED[0], "--store", whole, before=SABOTAGE.format(at=0, signal=0))[
        1
    ]
    at = 3 if version == 1 else int(out.split()[-1]) - 3
    sabotage = SABOTAGE.format(at=at, signal=int(signal.SIGKILL))
    assert finished("identify", ASKED[0], "--store", store, before=sabotage)[0] == -signal.SIGKILL
    assert query(store, "PRAGMA user_version") == [(version,)]
    assert ratios(store) == ratios(whole)
