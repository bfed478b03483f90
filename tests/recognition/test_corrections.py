import os
import shutil

import numpy as np
import pytest

import stentor
from stentor.store.store import open_store
from support import KNOWN, ROOT, clip, samples, spoken

ASKED = [clip(voice, "smoke") for voice in ("john", "ljspeech", "cori")]


def ratios(store):
    results = stentor.identify(ASKED, store=store, top=0)
    return {(r.file, c.speaker): c.log10_lr for r in results for c in r.candidates}


def traces(store, id):
    """Pieces of a recording's audio and voiceprint, as they lie in the file."""
    with open_store(store) as opened:
        found = [opened.flac(id)[40_000:40_040], opened.voiceprint(id).embedding.tobytes()[:40]]
    assert any(trace in store.read_bytes() for trace in found)
    return found


def test_removing_a_recording_erases_it_and_gives_the_store_that_never_had_it(cli, store):
    before = ratios(store)
    (wrong,) = stentor.enroll("john", clip("cori", "bees"), store=store)
    lines = cli("recordings", "list", "john", "--store", store, "--format", "jsonl").lines
    assert [line["id"] for line in lines if "cori" in line["file"]] == [wrong.id]
    assert ratios(store) != before
    gone = [*traces(store, wrong.id), b"cori"]
    assert cli("recordings", "remove", wrong.id, "--store", store).status == 0
    assert ratios(store) == before
    assert [trace for trace in gone if trace in store.read_bytes()] == []


def test_a_removed_recording_also_goes_from_the_calibration_corpus(store):
    site = [spoken(v, t) for v in ("john", "ljspeech", "cori") for t in ("bees", "ferry")]
    stentor.calibrate(site, store=store)
    bees = stentor.list_recordings("john", store=store)[0].id
    gone = traces(store, bees)
    stentor.remove_recording(bees, store=store)
    assert [trace for trace in gone if trace in store.read_bytes()] == []
    assert stentor.identify(ASKED[0], store=store)[0].candidates[0].speaker == "john"


def test_an_id_is_never_used_twice(cli, store):
    (first,) = stentor.enroll("cori", clip("cori", "bees"), store=store)
    assert "no longer enrolled" in cli("recordings", "remove", first.id, "--store", store).err
    assert [s.speaker for s in stentor.list_speakers(store=store)] == ["john", "ljspeech"]
    stentor.enroll("cori", clip("cori", "ferry"), store=store)
    before = store.read_bytes()
    for id in (first.id, 10**30):
        done = cli("recordings", "remove", id, "--store", store)
        assert (done.status, store.read_bytes()) == (2, before)
        assert "no enrolled recording" in done.err


def test_moving_gives_the_store_that_was_enrolled_rightly(cli, store, tmp_path):
    right = shutil.copy(store, tmp_path / "right.db")
    stentor.enroll("cori", clip("cori", "bees"), store=right)
    (wrong,) = stentor.enroll("john", clip("cori", "bees"), store=store)
    assert cli("recordings", "move", wrong.id, "LJSpeech", "--store", store).status == 2
    assert "new speaker" in cli("recordings", "move", wrong.id, "cori", "--store", store).err
    assert ratios(store) == ratios(right)


def test_a_second_name_is_questioned_and_a_merge_mends_it(cli, campplus, tmp_path):
    store, right = tmp_path / "voices.db", tmp_path / "right.db"
    assert not any(e.sounds_like for e in stentor.enroll_corpus(KNOWN, store=store, model=campplus))
    shutil.copy(store, right)
    stentor.enroll("john", clip("john", "bridge"), store=right, model=campplus)
    (second,) = stentor.enroll("jon-two", clip("john", "bridge"), store=store, model=campplus)
    assert (second.sounds_like, second.notes) == ("john", ("sounds-like-another",))
    assert stentor.identify(ASKED[0], store=store, model=campplus)[0].reason == "alike"
    assert cli("speakers", "merge", "john", "john", "--store", store).status == 2
    assert "4 recordings" in cli("speakers", "merge", "john", "jon-two", "--store", store).out
    assert b"jon-two" not in store.read_bytes()
    answers = [stentor.identify(ASKED, store=path, model=campplus) for path in (store, right)]
    assert answers[0] == answers[1]
    assert answers[0][0].speaker == "john"


def test_the_command_questions_a_second_name_once(cli, store):
    done = cli("enroll", "jon", clip("john", "smoke"), clip("john", "bridge"), "--store", store)
    assert (done.status, done.err.count("is jon the same person as john?")) == (0, 1)
    assert "same person" not in cli("enroll", "cori", clip("cori", "bees"), "--store", store).err


def test_kept_audio_is_read_back_by_its_id(store):
    bees = stentor.list_recordings("john", store=store)[0]
    heard = stentor.recording_audio(bees.id, store=store)
    assert np.corrcoef(heard.samples, samples("john", "bees"))[0, 1] > 0.9999
    (bare,) = stentor.enroll("cori", clip("cori", "bees"), store=store, keep_audio=False)
    assert not stentor.list_recordings("cori", store=store)[0].audio_kept
    with pytest.raises(stentor.StentorError, match="not kept"):
        stentor.recording_audio(bare.id, store=store)


def test_the_list_shows_who_lacks_shouts_or_a_second_day(cli, tmp_path):
    store, files = tmp_path / "voices.db", shutil.copytree(KNOWN, tmp_path / "known")
    for path in files.glob("*/*"):
        os.utime(path, (0, 86_400 * (400 + (path.match("john/bees.opus")))))
    stentor.enroll_corpus(files, store=store, model="builtin")
    stentor.enroll(
        "cori", [spoken("cori", text, "shouted") for text in ("bees", "ferry")], store=store
    )
    assert [(s.days, s.lacks) for s in stentor.list_speakers(store=store)] == [
        (1, ("calm speech", "a second day")),
        (2, ("shouts",)),
        (1, ("shouts", "a second day")),
    ]
    assert "shouts, a second day" in cli("speakers", "list", "--store", store).out
    old = shutil.copy(ROOT / "tests" / "data" / "format-1" / "voices.db", tmp_path / "old.db")
    assert [s.days for s in stentor.list_speakers(store=old)] == [None, 1]
