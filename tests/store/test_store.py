import os
import shutil
import sqlite3
import stat
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import stentor
from stentor import StentorError
from stentor.store import connection, schema
from stentor.store.store import open_store, revision_of
from support import KNOWN, QUESTIONED, RATE, clip, finished, samples, save, spoken

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")


def query(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


@posix
def test_the_default_store_is_one_private_file(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("STENTOR_HOME", str(tmp_path / "new" / "home"))
    done = cli("enroll", "007", clip("john", "bees"))
    assert "models install campplus" in done.err
    (path,) = (tmp_path / "new" / "home").iterdir()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert stentor.list_speakers()[0].speaker == "007"


def test_a_bad_file_leaves_the_store_untouched(cli, store, tmp_path):
    before, bad = store.read_bytes(), save(tmp_path / "silent.wav", np.zeros(RATE))
    assert cli("enroll", "x", bad, "--store", store).status == 2
    assert store.read_bytes() == before
    assert cli("enroll", "x", bad, "--store", tmp_path / "new.db").status == 2
    assert not (tmp_path / "new.db").exists()
    assert cli("enroll", "x", bad, clip("cori", "bees"), "--store", store).status == 1
    assert len(stentor.show_speaker("x", store=store).recordings) == 1


def test_the_same_audio_counts_once_and_is_questioned_under_another_name(cli, store, tmp_path):
    copy = save(tmp_path / "copy.wav", samples("john", "bees"), codec="pcm_f32le")
    before = store.read_bytes()
    done = cli("enroll", "john", copy, "--store", store)
    assert (done.status, store.read_bytes()) == (0, before)
    assert "already enrolled" in done.err
    done = cli("enroll", "jon", copy, "--store", store)
    assert done.status == 2
    assert "already enrolled as john" in done.err
    twice = stentor.enroll("cori", [clip("cori", "bees")] * 2, store=store)
    assert [result.added for result in twice] == [True, False]
    stentor.enroll("john", copy, effort="shouted", store=store)
    (_, john, _) = stentor.list_speakers(store=store)
    assert (john.recordings, john.efforts) == (3, ("normal", "shouted"))


@pytest.mark.parametrize("command", ["identify", "verify", "scan", "list", "remove", "migrate"])
def test_a_mistyped_store_is_an_error_and_is_not_made(cli, tmp_path, command):
    audio = clip("john", "smoke")
    words = {
        "verify": ("verify", "john", audio),
        "list": ("speakers", "list"),
        "remove": ("speakers", "remove", "john"),
        "migrate": ("migrate", "--model", "builtin"),
    }.get(command, (command, audio))
    done = cli(*words, "--store", tmp_path / "typo.db")
    assert done.status == 2
    assert "no store" in done.err
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("my notes " * 500), "not a Stentor store"),
        (lambda path: path.write_text("x"), "not a Stentor store"),
        (lambda path: query(path, "PRAGMA application_id = 5"), "not a Stentor store"),
        (lambda path: query(path, "PRAGMA user_version = 99"), "newer"),
        (lambda path: path.write_bytes(path.read_bytes()[:9_000]), "damaged"),
    ],
)
def test_a_foreign_newer_or_damaged_file_is_refused_and_left_alone(cli, store, spoil, cause):
    spoil(store)
    before = store.read_bytes()
    for words in (("identify",), ("enroll", "cori")):
        done = cli(*words, clip("cori", "smoke"), "--store", store)
        assert done.status == 2
        assert cause in done.err
    assert store.read_bytes() == before


def test_no_output_replaces_a_store(cli, store):
    before = store.read_bytes()
    assert cli("scan", clip("john", "smoke"), "--store", store, "--rttm", store).status == 2
    assert store.read_bytes() == before


# Root may write anywhere, so it gives up its rights, once a first run has imported everything.
AS_NOBODY = """
import os, stentor, stentor.cli.app
stentor.cli.app.run(["identify", "call.wav", "--format", "csv"])
model = stentor.load_model("builtin")
stentor.cli.options.model_from = lambda *_, **__: model
if os.geteuid() == 0:
    os.setuid(65534)
"""


@posix
def test_identify_works_with_a_read_only_store_and_home(store):
    with tempfile.TemporaryDirectory() as scratch:  # pytest's own folders are private
        home = Path(scratch)
        shutil.copy(store, home)
        save(home / "call.wav", samples("john", "smoke"))
        for path in (*home.iterdir(), home):
            path.chmod(0o555)
        options = {"before": AS_NOBODY, "cwd": home, "env": os.environ | {"STENTOR_HOME": scratch}}
        status, out, err = finished("identify", "call.wav", **options)
        assert status == 0, err
        assert "call.wav  john" in out
        status, _, err = finished("speakers", "remove", "john", **options)
        assert status == 2
        assert "read-only" in err


def test_a_store_refuses_another_model_until_it_is_migrated(cli, store, ubm, others, tmp_path):
    for words in (("identify",), ("enroll", "cori")):
        done = cli(*words, clip("cori", "smoke"), "--store", store, "--model", ubm)
        assert done.status == 2
        assert "stentor migrate" in done.err
    stentor.calibrate(others, store=store)
    assert stentor.migrate(ubm, store=store).recordings == 6 + 24
    fresh = tmp_path / "fresh.db"
    stentor.enroll_corpus(KNOWN, store=fresh, model=ubm)
    stentor.calibrate(others, store=fresh)
    for moved, made in zip(
        *(stentor.identify(QUESTIONED, store=s) for s in (store, fresh)), strict=True
    ):
        assert moved.calibration == "site"
        assert moved.candidates[0].log10_lr == pytest.approx(made.candidates[0].log10_lr, abs=0.02)


def test_a_store_without_audio_cannot_migrate_and_says_whose(store, ubm):
    stentor.enroll("cori", clip("cori", "bees"), store=store, keep_audio=False)
    before = store.read_bytes()
    with pytest.raises(StentorError, match="audio of cori"):
        stentor.migrate(ubm, store=store)
    assert store.read_bytes() == before
    stentor.enroll("cori", clip("cori", "bees"), store=store)
    assert stentor.migrate(ubm, store=store).recordings == 7


@pytest.mark.parametrize("alias", ["", "also "])
def test_the_calibration_corpus_may_hold_enrolled_people(store, others, alias):
    again = [replace(r, speaker=alias + r.speaker) for r in stentor.read_corpus(KNOWN)]
    stentor.calibrate([others, *again], store=store)
    named = [result.speaker for result in stentor.identify(QUESTIONED, store=store)]
    assert named == [None, None, "john", "john", "ljspeech", "ljspeech"]


def test_calibration_can_be_undone(cli, store, others):
    before = stentor.identify(QUESTIONED, store=store)
    done = cli("calibrate", others, "--store", store)
    assert done.status == 0
    assert "Cllr after" in done.out
    after = stentor.identify(QUESTIONED, store=store, top=0)
    assert {result.calibration for result in after} == {"site"}
    assert [result.speaker for result in after] == [result.speaker for result in before]
    assert {c.speaker for c in after[0].candidates} == {"john", "ljspeech"}
    assert cli("calibrate", "--undo", "--store", store).status == 0
    assert stentor.identify(QUESTIONED, store=store) == before
    assert b"cori82" not in store.read_bytes()
    assert "3 people" in cli("calibrate", KNOWN, "--store", store).err


def test_removal_erases_a_person_from_the_file_and_from_what_was_learned(store, others, tmp_path):
    twin = tmp_path / "never.db"
    twin.write_bytes(store.read_bytes())
    stentor.calibrate(others, store=twin)
    stentor.enroll("Wilhelmina", [clip("cori", "bees"), clip("cori", "ferry")], store=store)
    alias = [spoken("cori", text, speaker="alias-of-w") for text in ("bees", "smoke")]
    stentor.calibrate([others, *alias], store=store)
    theirs = "SELECT id FROM speakers WHERE name IN ('Wilhelmina', 'alias-of-w')"
    blobs = query(
        store,
        f"""SELECT embeddings FROM recordings WHERE speaker IN ({theirs})
        UNION SELECT embeddings FROM averages WHERE speaker IN ({theirs})
        UNION SELECT flac FROM audio JOIN recordings ON id = recording
        WHERE speaker IN ({theirs})""",
    )
    traces = [b"wilhelmina", b"Wilhelmina", b"alias-of-w", b"cori/bees"]
    traces += [
        blob[start : start + 24] for (blob,) in blobs for start in range(9_000, 16_000, 1_000)
    ]
    assert sum(trace in store.read_bytes() for trace in traces) > 0.8 * len(traces)
    stentor.remove_speaker("Wilhelmina", store=store)
    assert list(store.parent.iterdir()) == [store]
    assert [trace for trace in traces if trace in store.read_bytes()] == []
    assert stentor.identify(QUESTIONED, store=store) == stentor.identify(QUESTIONED, store=twin)


def test_an_open_recognizer_follows_the_store(store, ubm):
    recognizer, asked = stentor.Recognizer(store), clip("cori", "smoke")

    def best():
        return next(recognizer.identify(asked)).candidates[0].speaker

    assert best() != "cori"
    stentor.enroll("cori", [clip("cori", "bees"), clip("cori", "ferry")], store=store)
    assert best() == "cori"
    stentor.migrate(ubm, store=store)
    stentor.rename_speaker("cori", "Cori B", store=store)
    assert best() == "Cori B"
    stentor.remove_speaker("Cori B", store=store)
    assert best() != "Cori B"


def test_a_long_write_does_not_hold_readers_up(store, monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 0)
    before = revision_of(store).number
    with open_store(store, "write") as writing:
        writing.put("large", "x" * 20_000_000)  # far more than SQLite's cache
        assert len(stentor.list_speakers(store=store)) == 2
        assert revision_of(store).number == before
    assert revision_of(store).number == before + 1


def test_embeddings_are_found_by_name_whichever_others_are_there():
    first, second = np.eye(2, 4, dtype=np.float32)
    facts = 0.0, 1.0, 0, False, 0.5, 10.0, 6.0
    rows = [
        ("ana", *facts, *schema.pack({"clean": first})),
        ("ben", *facts, *schema.pack({"via:radio": first, "clean": second, "a": first})),
    ]
    _, profiles = schema.profiles_from(rows)
    np.testing.assert_array_equal(profiles.embeddings["clean"], [first, second])
    np.testing.assert_array_equal(profiles.embeddings["via:radio"], [0 * first, first])
