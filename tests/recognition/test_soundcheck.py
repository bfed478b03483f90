import os
import shutil
import stat

import numpy as np
import pytest
from scipy import signal

import stentor
from stentor import Recording
from stentor.audio.decode import decode
from stentor.store import schema
from stentor.store.store import open_store
from support import KNOWN, QUESTIONED, RATE, clip, over_radio, radio, save


def far_end(script):
    played = np.pad(decode(Recording(script)).samples, (30_000, 0))
    return save(script.with_name("far.wav"), signal.resample_poly(radio(played), 5001, 5000))


@pytest.fixture(scope="module")
def checked(builtin, tmp_path_factory):
    """A folder with a store before and after a sound check, and its script and far end."""
    folder = tmp_path_factory.mktemp("checked")
    stentor.enroll_corpus(KNOWN, store=folder / "before.db", model=builtin)
    stentor.write_soundcheck_script(folder / "script.wav", store=folder / "before.db", minutes=2)
    after = shutil.copy(folder / "before.db", folder / "after.db")
    stentor.add_soundcheck("radio", far_end(folder / "script.wav"), store=after)
    return folder


@pytest.fixture
def store(checked, tmp_path):
    return shutil.copy(checked / "after.db", tmp_path / "voices.db")


def own_ratio(store, voice, **options):
    (result,) = stentor.identify(over_radio(voice), store=store, top=0, **options)
    return {c.speaker: c.log10_lr for c in result.candidates}[voice]


def test_the_link_is_told(cli, checked, store, tmp_path):
    results = stentor.identify([over_radio(v) for v in ("john", "ljspeech", "cori")], store=store)
    assert [(r.via, r.calibration) for r in results] == [("radio", "soundcheck")] * 3
    assert [r.candidates[0].speaker for r in results[:2]] == ["john", "ljspeech"]
    for voice in ("john", "ljspeech"):
        before = own_ratio(checked / "before.db", voice)
        assert own_ratio(store, voice) != before
        assert own_ratio(store, voice, via="none") == before
    heard = save(tmp_path / "heard.wav", over_radio("john").samples)
    assert " radio " in cli("verify", "john", heard, "--store", store).out.splitlines()[1]


def test_scan_and_search_tell_the_link_of_each_turn(store):
    heard, query = over_radio("john"), KNOWN / "john"
    for via, told in ((None, "radio"), ("none", None)):
        turns = stentor.scan(heard, store=store, via=via).segments
        hits = stentor.search(query, heard, store=store, via=via).hits
        assert {each.via for each in (*turns, *hits)} == {told}


def test_other_recordings_get_what_they_got_unless_the_link_is_named(cli, checked, store):
    before = stentor.identify(QUESTIONED, store=checked / "before.db")
    assert stentor.identify(QUESTIONED, store=store) == before
    words = ("identify", clip("john", "smoke"), "--store", store, "--format", "jsonl", "--via")
    assert cli(*words, "Radio").lines[0]["via"] == "radio"
    assert "the store has radio" in cli(*words, "phone").err


def test_a_wrong_or_partial_recording_is_refused_and_changes_nothing(cli, checked, store, tmp_path):
    before, heard = store.read_bytes(), decode(Recording(checked / "far.wav")).samples
    for name, recording, cause in (
        ("new", clip("john", "smoke"), "not a recording of the script"),
        ("new", save(tmp_path / "part.wav", heard[: 35 * RATE]), "too little of the script"),
        ("RADIO", checked / "far.wav", "replace it with --force"),
        ("None", checked / "far.wav", "another name"),
    ):
        done = cli("soundcheck", "add", name, recording, "--store", store)
        assert (done.status, store.read_bytes()) == (2, before)
        assert cause in done.err


def test_the_script_is_private_and_replaces_nothing(cli, checked, store):
    script = checked / "script.wav"
    assert os.name != "posix" or stat.S_IMODE(script.stat().st_mode) == 0o600
    assert "--force" in cli("soundcheck", "script", "--output", script, "--store", store).err


def test_erasing_a_speaker_or_the_link_erases_their_clips(cli, checked, store):
    with open_store(store) as opened:
        johns = {recording.id for recording in opened.listed(opened.speaker_id("john"))}
        flacs = {c: opened.links.flac(id) for id, c in opened.links.clips().items()}
    traces = {c: [flac[at : at + 30] for at in (20_000, 21_000)] for c, flac in flacs.items()}

    def left():
        content = store.read_bytes()
        return {c for c, pieces in traces.items() if any(piece in content for piece in pieces)}

    assert left() == set(traces)
    assert {c.speed for c in traces if c.recording in johns} > {1}
    stentor.remove_speaker("john", store=store)
    assert left() == {c for c in traces if c.recording not in johns}
    (listed,) = cli("soundcheck", "list", "--store", store, "--format", "jsonl").lines
    assert (listed["name"], listed["speakers"], listed["clips"]) == ("radio", 1, len(left()))
    assert cli("soundcheck", "remove", "radio", "--store", store).status == 0
    assert (left(), stentor.list_soundchecks(store=store)) == (set(), [])


def test_a_recording_of_the_script_still_serves_after_an_erasure(cli, checked, tmp_path):
    store = shutil.copy(checked / "before.db", tmp_path / "voices.db")
    stentor.remove_speaker("john", store=store)
    stentor.write_soundcheck_script(tmp_path / "newer.wav", store=store, minutes=2)
    done = cli("soundcheck", "add", "radio", checked / "far.wav", "--store", store)
    assert "hold 1 of 1 enrolled speaker" in done.out


def test_it_survives_another_model_and_a_newer_front_end(store, ubm, monkeypatch):
    assert stentor.migrate(ubm, store=store).recordings == 6
    (migrated,) = stentor.identify(over_radio("john"), store=store)
    assert (migrated.via, migrated.candidates[0].speaker) == ("radio", "john")
    monkeypatch.setattr(schema, "FRONT_END", schema.FRONT_END + 1)
    assert stentor.identify(over_radio("john"), store=store) == [migrated]
    with open_store(store) as opened:
        assert opened.links.clips(outdated=True) == {}


def test_a_store_without_audio_is_told_why_it_gains_less(cli, tmp_path):
    store, script = tmp_path / "voices.db", tmp_path / "script.flac"
    stentor.enroll_corpus(KNOWN, store=store, model="builtin", keep_audio=False)
    assert "no script" in cli("soundcheck", "add", "a", clip("john", "bees"), "--store", store).err
    done = cli("soundcheck", "script", "--output", script, "--minutes", 2, "--store", store)
    assert "keeps no audio of 2 speakers" in done.err
    done = cli("soundcheck", "add", "radio", far_end(script), "--store", store)
    assert "of synthetic voices" in done.out
    assert stentor.identify(over_radio("john"), store=store)[0].via == "radio"
