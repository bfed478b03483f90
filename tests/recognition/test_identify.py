import csv
import io
import os
import shutil
import unicodedata
from dataclasses import replace

import numpy as np
import pytest

import stentor
from stentor.audio.augmentation import through_telephone
from stentor.audio.speech import load_speech
from support import KNOWN, QUESTIONED, RATE, clip, joined, samples, save, spoken


def test_the_enrolled_are_named_and_a_stranger_is_not(cli, store):
    done = cli("identify", QUESTIONED, "--store", store, "--format", "jsonl", "--top", 0)
    assert done.status == 0
    assert [line["speaker"] for line in done.lines] == [None] * 2 + ["john"] * 2 + ["ljspeech"] * 2
    for line in done.lines:
        ratios = [candidate["log10_lr"] for candidate in line["candidates"]]
        assert len(ratios) == 2
        assert ratios == sorted(ratios, reverse=True)
        assert line["calibration"] == "enrolments"


def test_a_folder_of_known_speakers_equals_a_store(store, builtin, home):
    from_folder = stentor.identify(QUESTIONED, known=KNOWN, model=builtin)
    for one, other in zip(from_folder, stentor.identify(QUESTIONED, store=store), strict=True):
        assert one.candidates[0].log10_lr == pytest.approx(other.candidates[0].log10_lr, abs=1e-3)
    assert not any(home.iterdir())


@pytest.fixture
def neural(installed, tmp_path, monkeypatch):
    """A store of john and ljspeech with campplus, which can rule a stranger out."""
    monkeypatch.setenv("STENTOR_HOME", str(installed))
    stentor.enroll_corpus(KNOWN, store=tmp_path / "neural.db")
    return tmp_path / "neural.db"


def test_the_table_reads_plainly(cli, neural):
    store = neural
    out = cli("identify", clip("john", "smoke"), clip("cori", "ferry"), "--store", store).out
    assert "to 1 for john" in out
    assert "nobody known" in out
    assert "log10" not in out
    assert "yes, john" in cli("verify", "john", clip("john", "smoke"), "--store", store).out
    assert "no, not john" in cli("verify", "john", clip("cori", "ferry"), "--store", store).out


def test_one_speaker_with_one_recording_is_enough(tmp_path, campplus):
    path = tmp_path / "one.db"
    stentor.enroll("john", clip("john", "bees"), store=path, model=campplus)
    asked = [clip("john", "smoke"), clip("cori", "ferry")]
    same, other = stentor.verify("john", asked, store=path, model=campplus)
    assert (same.decision, other.decision, same.calibration) == ("match", "no-match", "prior")


def test_little_speech_gets_a_more_modest_ratio(store):
    speech = samples("john", "smoke")
    whole, little = stentor.verify(
        "john", [(speech, RATE), (speech[8_000:17_600], RATE)], store=store
    )
    assert -0.5 < little.candidates[0].log10_lr < whole.candidates[0].log10_lr - 0.3


@pytest.mark.parametrize("form", ["table", "jsonl", "csv"])
def test_a_bad_file_gets_one_line_and_the_batch_goes_on(cli, store, tmp_path, form):
    bad = save(tmp_path / "silent.wav", np.zeros(RATE))
    done = cli("identify", bad, clip("john", "smoke"), "--store", store, "--format", form)
    assert (done.status, done.err) == (1, f"{bad}: no speech found\n")
    assert "john" in done.out
    if form == "csv":
        rows = list(csv.DictReader(io.StringIO(done.out)))
        assert [(r["error"], r["speaker"]) for r in rows] == [("no speech found", ""), ("", "john")]
    assert cli("identify", bad, "--store", store, "--format", form).status == 2


def test_a_result_depends_on_neither_the_batch_nor_the_workers(cli, store):
    words = ("--store", store, "--format", "jsonl")
    batch = cli("identify", QUESTIONED, *words, "--workers", 3).lines
    assert batch == [
        cli("identify", line["file"], *words, "--workers", 1).lines[0] for line in batch
    ]


def test_the_prior_and_a_roster_move_the_decision_but_not_the_ratio(cli, neural, tmp_path):
    words = ("identify", clip("john", "smoke"), "--store", neural, "--format", "jsonl")
    (tmp_path / "shift.csv").write_text("\ufeffSpeaker;Role\njohn;driver\n", encoding="utf-8")
    plain, doubting = cli(*words).lines[0], cli(*words, "--prior", 0.001).lines[0]
    assert (plain["decision"], doubting["decision"]) == ("match", "inconclusive")
    assert "match-out-of-reach" in doubting["notes"]
    (only,) = cli(*words, "--among", tmp_path / "shift.csv").lines[0]["candidates"]
    assert only["log10_lr"] == pytest.approx(plain["candidates"][0]["log10_lr"], abs=1e-3)
    assert cli(*words, "--among", "ljspeech").lines[0]["decision"] == "no-match"
    assert "did you mean john" in cli(*words, "--among", "ljspeech, John").err


def test_a_stated_effort_overrides_the_detected_one(cli, store):
    words = ("identify", clip("cori", "smoke"), "--store", store, "--format", "jsonl", "--effort")
    calm, loud = (cli(*words, effort).lines[0] for effort in ("normal", "Shouted"))
    assert (calm["effort"], loud["effort"]) == ("normal", "shouted")
    assert loud["candidates"][0]["log10_lr"] > calm["candidates"][0]["log10_lr"]
    assert "soft, normal" in cli(*words, "angry").err


def by_telephone(voice, text):
    return through_telephone(load_speech(spoken(voice, text))).audio.samples, RATE


def test_a_telephone_may_be_on_either_side(campplus, tmp_path):
    options = {"store": tmp_path / "mixed.db", "model": campplus}
    stentor.enroll("john", KNOWN / "john", **options)
    stentor.enroll("lj", [by_telephone("ljspeech", text) for text in ("bees", "ferry")], **options)
    asked = [
        by_telephone("john", "smoke"),
        clip("ljspeech", "smoke"),
        by_telephone("cori", "smoke"),
    ]
    results = stentor.identify(asked, **options)
    assert [result.speaker for result in results] == ["john", "lj", None]
    assert results[0].notes == ("narrowband",)


def test_two_people_taking_turns_are_never_blended(cli, store, tmp_path):
    turns = [(voice, text) for text in ("bridge", "smoke") for voice in ("john", "ljspeech")]
    both = save(tmp_path / "both.wav", joined(*turns, pause=0)[0])
    for words in (("identify", both, "--store", store), ("enroll", "x", both, "--store", store)):
        done = cli(*words)
        assert done.status == 2
        assert "stentor scan" in done.err
    assert "stentor scan" in cli("compare", KNOWN / "john", "--questioned", both).err
    assert cli("identify", both, "--store", store, "--one-talker").status == 0
    alone = save(tmp_path / "alone.wav", joined(turns[0], turns[2])[0])
    assert stentor.identify(alone, store=store)[0].speaker == "john"


def test_two_people_under_one_name_are_questioned(cli, store):
    done = cli("enroll", "john", clip("cori", "bees"), "--store", store)
    assert "sound like different people" in done.err
    assert (
        "different people"
        not in cli("enroll", "ljspeech", clip("ljspeech", "smoke"), "--store", store).err
    )
    assert (
        "may not be one person's"
        in cli("compare", KNOWN, "--questioned", clip("john", "smoke")).out
    )


def test_names_stay_text_and_have_one_form(cli, store):
    composed = "Zoë"
    assert cli("speakers", "rename", "john", "=1+1", "--store", store).status == 0
    out = cli("identify", clip("john", "smoke"), "--store", store, "--format", "csv").out
    assert next(csv.DictReader(io.StringIO(out)))["speaker"] == "'=1+1"
    stentor.enroll(unicodedata.normalize("NFD", composed), clip("cori", "bees"), store=store)
    stentor.enroll(composed, clip("cori", "ferry"), store=store)
    assert len(stentor.show_speaker(composed, store=store).recordings) == 2
    assert "one speaker?" in cli("enroll", "zoë", clip("cori", "smoke"), "--store", store).err
    assert "already enrolled" in cli("speakers", "rename", "=1+1", "ZOË", "--store", store).err


def test_two_files_of_one_name_are_never_confused_even_when_resumed(store, tmp_path, monkeypatch):
    paths = [tmp_path / voice / "call.opus" for voice in ("john", "ljspeech")]
    for path in paths:
        path.parent.mkdir()
        shutil.copy(clip(path.parent.name, "smoke"), path)
        os.utime(path, (0, 0))
    recognizer, journal = stentor.Recognizer(store), tmp_path / "journal"
    plain = list(recognizer.identify(paths))
    list(recognizer.identify(paths[0], resume=journal))
    decoded = []
    monkeypatch.setattr(
        "stentor.recognition.extraction.load_speech",
        lambda recording: decoded.append(recording.path) or load_speech(recording),
    )
    assert list(recognizer.identify(paths, resume=journal)) == plain
    assert decoded == paths[1:]
    shutil.copy(paths[1], paths[0])
    assert next(recognizer.identify(paths, resume=journal)).speaker == "ljspeech"
    with pytest.raises(stentor.StentorError, match="another kind of file"):
        list(recognizer.identify(paths, resume=store))


def test_embed_writes_each_usable_recording(cli, tmp_path):
    output = tmp_path / "prints.npz"
    assert cli("embed", QUESTIONED, "missing.wav", "--output", output).status == 1
    with np.load(output) as saved:
        assert list(saved["paths"]) == [str(path) for path in sorted(QUESTIONED.iterdir())]
        cosines = saved["embeddings"] @ saved["embeddings"].T
    assert np.diag(cosines) == pytest.approx(1, abs=1e-5)
    assert list(np.argsort(cosines)[:, -2]) == [1, 0, 3, 2, 5, 4]


def test_show_says_what_would_help(cli, store):
    assert "john shouting" in cli("speakers", "show", "john", "--store", store).out
    stentor.enroll("john", replace(spoken("john", "smoke", "shouted"), session="2"), store=store)
    assert stentor.show_speaker("john", store=store).advice == ()
    (john, _) = cli("speakers", "list", "--store", store, "--format", "jsonl").lines
    assert (john["recordings"], john["efforts"]) == (4, ["normal", "shouted"])


def test_a_trained_model_serves_in_the_main_job(cli, others, tmp_path):
    model = tmp_path / "own.safetensors"
    assert cli("train", "gmm-ubm", others, "--output", model, "--components", 32).status == 0
    lines = cli(
        "identify", QUESTIONED, "--known", KNOWN, "--model", model, "--format", "jsonl"
    ).lines
    assert [line["candidates"][0]["speaker"] for line in lines[2:]] == ["john"] * 2 + [
        "ljspeech"
    ] * 2
    assert [line["speaker"] for line in lines[:2]] == [None, None]
    assert "is an input" in cli("train", "gmm-ubm", others, "--output", others / "corpus.csv").err
