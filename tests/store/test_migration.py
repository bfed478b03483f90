"""Stores that the released versions wrote, in today's Stentor. See tools/write_fixtures.py."""

import os
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest

import stentor
from stentor.encoders.registry import NAMED
from stentor.recognition import migration
from stentor.store import connection, schema
from support import (
    RATE,
    ROOT,
    SABOTAGE,
    clip,
    coarse,
    coarse_radio,
    finished,
    samples,
    save,
    small_store,
)

DATA = ROOT / "tests" / "data"
FIXTURE = DATA / "format-1" / "voices.db"
ASKED = [clip(voice, "smoke") for voice in ("john", "ljspeech", "cori")]


@pytest.fixture
def released(tmp_path, monkeypatch):
    """Copy a file of one format version to the working folder."""
    monkeypatch.chdir(tmp_path)
    return lambda version, name: shutil.copy(DATA / f"format-{version}" / name, tmp_path / name)


def query(path, statement):
    with closing(sqlite3.connect(path)) as opened:
        return opened.execute(statement).fetchall()


def ratios(store, **options):
    results = stentor.identify(ASKED, store=store, top=0, **options)
    return [c.log10_lr for r in results for c in sorted(r.candidates, key=lambda c: c.speaker)]


@pytest.mark.parametrize(("version", "name"), [(1, "voices.db"), (2, "checked.db")])
def test_a_calibrated_store_answers_as_a_new_one_does(released, tmp_path, version, name):
    store = released(version, name)
    assert query(store, "PRAGMA user_version") == [(version,)]
    assert ratios(store) == pytest.approx(ratios(small_store(tmp_path / "new.db")), abs=0.02)
    assert query(store, "SELECT DISTINCT front_end FROM recordings") == [(schema.FRONT_END,)]
    assert query(store, "PRAGMA user_version") == [(schema.VERSION,)]


def test_campplus_as_it_was_installed_serves_a_calibrated_store(released, shared, tmp_path):
    """Of what 0.1 installed, only the checkpoint is still read."""
    NAMED["campplus"].folder.mkdir(parents=True)
    shutil.copy(shared / "encoder" / "campplus_cn_en_common.pt", NAMED["campplus"].path)
    store, new = released(1, "voices.db"), small_store(tmp_path / "new.db")
    for each in store, new:
        assert stentor.migrate("campplus", store=each).recordings == 3 + 6
    assert ratios(store) == pytest.approx(ratios(new), abs=0.02)


def test_a_sound_check_and_a_site_are_kept(released):
    store = released(2, "checked.db")
    (link,) = stentor.list_soundchecks(store=store)
    assert (link.name, link.clips) == ("radio", len(query(store, "SELECT id FROM link_clips")))
    heard = stentor.Samples(coarse_radio(samples("john", "smoke")), RATE)
    far, near = stentor.identify([heard, ASKED[0]], store=store)
    assert (far.via, far.calibration, far.candidates[0].speaker) == ("radio", "soundcheck", "john")
    assert (near.via, near.calibration, near.candidates[0].speaker) == (None, "site", "john")


@pytest.mark.parametrize("audio", ["keep-audio", "no-keep-audio"])
def test_a_file_that_an_older_decoder_read_is_still_a_duplicate(released, audio):
    store, file = released(2, f"aac-{audio}.db"), released(2, "john.m4a")
    (stored,) = query(store, "SELECT digest FROM recordings")
    stentor.enroll("john", file, store="new.db", model="builtin")
    assert query("new.db", "SELECT digest FROM recordings") != [stored]
    (again,) = stentor.enroll("john", file, store=store)
    assert (again.added, again.notes) == (False, ("duplicate",))
    assert stentor.enroll("cori", file, store=store)[0].code == "enrolled-as-other"
    another = save("john.m4a", samples("john", "ferry")[:40_000])
    assert stentor.enroll("john", another, store=store)[0].added


def test_a_store_without_audio_still_answers_and_takes_enrolments(released):
    store = released(1, "no-audio.db")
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


@pytest.mark.parametrize("audio", ["keep-audio", "no-keep-audio"])
def test_a_wespeaker_store_never_mixes_two_filterbanks(released, audio):
    store, _ = released(1, f"wespeaker-{audio}.db"), released(1, "wespeaker.onnx")
    enrolled = save("john.wav", coarse(samples("john", "bees")))
    (result,) = stentor.identify(enrolled, store=store, one_talker=True)
    assert result.candidates[0].score > 0.995


@pytest.mark.parametrize("version", [1, 2])
def test_a_migrated_store_has_the_columns_of_a_new_one(store, released, version):
    old = released(version, "voices.db")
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
@pytest.mark.parametrize("version", [1, schema.VERSION])  # among the tables, and the voiceprints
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
