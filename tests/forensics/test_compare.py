from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stentor
from stentor import Recording, StentorError
from stentor.audio.decode import decode
from stentor.corpus.selection import format_times, parse_times
from support import KNOWN, ROOT, clip, joined, samples, save

JOHN = KNOWN / "john"


def test_each_questioned_recording_gets_the_ratio_that_verify_gives(cli, tmp_path):
    asked = [clip("john", "smoke"), clip("cori", "smoke")]
    lines = cli("compare", JOHN, "--questioned", *asked, "--format", "jsonl").lines
    stentor.enroll("john", JOHN, store=tmp_path / "one.db")
    verified = stentor.verify("john", asked, store=tmp_path / "one.db")
    assert [line["file"] for line in lines] == list(map(str, asked))
    for line, result in zip(lines, verified, strict=True):
        assert line["log10_lr"] == pytest.approx(result.candidates[0].log10_lr, abs=1e-3)
        assert (line["validated"], line["strength"]) == (False, None)
    assert lines[0]["log10_lr"] > 1 > -0.5 > lines[1]["log10_lr"]


def test_several_known_speakers_give_the_matrix_of_their_single_comparisons(cli, builtin, few):
    asked = [clip("john", "smoke"), clip("ljspeech", "smoke")]
    known = {name: clip(name, "bees") for name in ("john", "ljspeech")}
    options = {"population": few, "model": builtin}
    matrix = stentor.compare(known, asked, **options).matrix
    assert [[finding.speaker.name for finding in row] for row in matrix] == [list(known)] * 2
    (alone,) = stentor.compare(known["ljspeech"], asked[1], **options).findings
    assert (alone.log10_lr, alone.likeness) == (matrix[1][1].log10_lr, matrix[1][1].likeness)
    named = [word for name, path in known.items() for word in (path, "--speaker", name)]
    lines = cli("compare", *named, "--questioned", *asked, "--format", "jsonl").lines
    assert [line["speaker"] for line in lines] == [*known, *known]
    assert [line["log10_lr"] > 0 for line in lines] == [True, False, False, True]


def test_no_recording_is_given_to_the_wrong_speaker(cli):
    ana, ben = clip("ljspeech", "bees"), clip("john", "bees")
    for words, cause in (
        (("--speaker", "ana", ana, "--speaker", "ben", ben), "must follow"),
        ((ana, "--speaker", "ben", ben), "after every known recording"),
        ((ana, "--speaker", "ana", ana, "--speaker", "ben"), "given for both ana and ben"),
    ):
        done = cli("compare", *words, "--questioned", clip("john", "smoke"))
        assert (done.status, cause in done.err) == (2, True)


def test_a_population_without_the_cases_effort_does_not_validate_it(others):
    shouted = Recording(clip("john", "smoke"), effort="shouted")
    corpus = others / "calm.csv"
    rows = (others / "corpus.csv").read_text().splitlines()
    corpus.write_text("\n".join([rows[0] + ",effort", *(row + ",normal" for row in rows[1:])]))
    comparison = stentor.compare(JOHN, shouted, population=corpus)
    said = stentor.state(comparison, comparison.findings[0])
    assert (said.validated, said.strength) == (False, None)
    assert "too little speech" in said.warnings[0]
    assert "speaking calmly and loudly" in said.warnings[1]


def test_options_belong_to_the_recording_before_them(cli, tmp_path):
    john, cori = samples("john", "smoke")[:60_000], samples("cori", "smoke")[:60_000]
    stereo = save(tmp_path / "call.wav", np.column_stack([cori, john]))
    signal, (_, (start, _)) = joined(("cori", "bridge"), ("john", "bridge"))
    talk = save(tmp_path / "talk.wav", signal)
    asked = (stereo, "--channel", 2, talk, f"--time={start:.2f}-", stereo, "--channel", 1)
    done = cli(
        "compare", JOHN, "--questioned", *asked, "--export", tmp_path / "used", "--format", "jsonl"
    )
    assert [line["log10_lr"] > 0 for line in done.lines] == [True, True, False]
    exported = decode(Recording(tmp_path / "used" / "questioned-2-talk.wav"))
    assert exported.seconds == pytest.approx(done.lines[1]["speech_seconds"], abs=0.5)
    assert "--label" in cli("compare", JOHN, "--questioned", talk, "--label", "x").err


def test_nothing_is_applied_to_the_wrong_recording_or_overwritten(cli, tmp_path):
    asked, sound = clip("john", "smoke"), save(tmp_path / "sound.wav", samples("cori", "bees"))
    before = sound.read_bytes()
    for words, cause in (
        (("--time", "0-3", asked), "must follow"),
        ((asked, "--time", "0-3,60-70"), "past its end"),
        ((asked, "--report", sound), "will not be overwritten"),
        ((asked, "--export", tmp_path), "new or empty folder"),
    ):
        done = cli("compare", JOHN, "--questioned", *words)
        assert done.status == 2
        assert cause in done.err
    assert cli("scan", "--rttm", sound, asked).status == 2
    assert sound.read_bytes() == before


def test_a_recording_is_never_compared_with_itself(cli):
    path = clip("john", "bees")
    done = cli("compare", path, "--time", "0-3", "--questioned", path, "--time", "2-5")
    assert done.status == 2
    assert "same audio" in done.err
    assert cli("compare", path, "--time", "0-2", "--questioned", path, "--time", "2-5").status == 0


def test_an_rttm_label_leaves_out_overlap_and_other_recordings(tmp_path):
    lines = [("a", 0, 10, "ana"), ("a", 4, 2, "ben"), ("b", 20, 5, "ana")]
    rttm = tmp_path / "all.rttm"
    rttm.write_text("".join("SPEAKER {} 1 {} {} <NA> <NA> {} <NA>\r\n".format(*x) for x in lines))
    assert stentor.select_label(Recording("x/a.wav"), rttm, "ana").spans == ((0, 4), (6, 10))
    for name, label, cause in (("c", "ana", "none is called c"), ("a", "eve", "it has ana, ben")):
        with pytest.raises(StentorError, match=cause):
            stentor.select_label(Recording(f"{name}.wav"), rttm, label)


@given(st.text("0123456789:.,- e") | st.from_regex(r"\d{1,3}(\.\d)?-\d:\d\d", fullmatch=True))
def test_any_times_are_read_or_refused(text):
    with suppress(StentorError):
        spans = parse_times(text)
        assert all(start < end for start, end in spans)
        assert np.allclose(parse_times(format_times(spans)), spans)


@given(
    st.lists(
        st.lists(st.sampled_from(["SPEAKER", "a", "1", "2.5", "-1", "nan", "<NA>"]), max_size=10)
    )
)
def test_any_rttm_is_read_or_refused(tmp_path_factory, lines):
    path = tmp_path_factory.mktemp("fuzz") / "x.rttm"
    path.write_text("\n".join(" ".join(["SPEAKER", *line]) for line in lines))
    with suppress(StentorError):
        assert all(a < b for a, b in stentor.select_label(Recording("a.wav"), path, "a").spans)


def test_score_embeds_each_file_once_and_agrees_with_compare(cli, tmp_path, monkeypatch):
    from stentor.recognition import extraction

    read, load = [], extraction.load_speech
    monkeypatch.setattr(extraction, "load_speech", lambda r: read.append(r.path) or load(r))
    scores = stentor.score(ROOT / "examples" / "trials.csv")
    assert len(read) == len(set(read)) < len(scores.trials)
    pair = (ROOT / "examples" / scores.trials.cells[side][0] for side in ("known", "questioned"))
    assert scores.log10_lr[0] == pytest.approx(
        stentor.compare(*pair).findings[0].log10_lr, abs=1e-4
    )
    scores.save(tmp_path / "scores.csv")
    assert cli("evaluate", tmp_path / "scores.csv", "--format", "jsonl").lines[0]["eer"] == 0


def test_score_matches_channels_and_keeps_a_refused_trial(cli, store, tmp_path):
    phone = save(tmp_path / "phone.wav", samples("john", "smoke"), rate=8_000)
    clean = clip("john", "bees")
    pairs = [(clean, phone), (phone, clean), (clean, tmp_path / "gone.wav")]
    (tmp_path / "trials.txt").write_text("".join(f"1 {a} {b}\n" for a, b in pairs))
    done = cli("score", tmp_path / "trials.txt", "--format", "jsonl")
    assert done.status == 1
    assert done.lines[2]["log10_lr"] is None
    assert "no such file" in done.lines[2]["error"]
    for line, pair in zip(done.lines[:2], pairs, strict=False):
        assert line["log10_lr"] == pytest.approx(
            stentor.compare(*pair).findings[0].log10_lr, abs=1e-3
        )
    with_store = cli("score", tmp_path / "trials.txt", "--store", store, "--format", "jsonl")
    assert with_store.lines[0]["score"] != done.lines[0]["score"]
