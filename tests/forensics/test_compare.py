import hashlib
import html
import re
import shlex
import shutil
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stentor
from stentor import Recording, StentorError
from stentor.audio.decode import decode
from stentor.corpus.selection import format_times, parse_times
from stentor.forensics.statement import verbal_strength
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


def test_without_a_population_the_report_says_so_first(cli, tmp_path):
    page = tmp_path / "report.html"
    cli("compare", JOHN, "--questioned", clip("john", "smoke"), "--report", page)
    text = page.read_text(encoding="utf-8")
    assert text.index("Not validated for this case") < text.index("Conclusion")
    assert "much weaker than campplus" in text
    assert not re.search("Tippett|support for", text)


def test_a_validated_report_renders_prints_and_repeats(cli, others, tmp_path, chromium):
    questioned = shutil.copy(clip("ljspeech", "smoke"), tmp_path / "<b>a & b.opus")
    page, pdf = tmp_path / "report.html", tmp_path / "report.pdf"
    words = ("compare", KNOWN / "ljspeech", "--questioned", questioned, "--time", "0:00.5-4")
    (line,) = cli(
        *words, "--sex", "f", "--population", others, "--report", page, "--format", "jsonl"
    ).lines
    assert line["strength"] == "weak support for the same speaker"
    assert line["log10_lr"] <= np.log10(6 + 1)  # the six pairs of women; the men do not count
    assert any("too small" in warning for warning in line["warnings"])
    assert any("sessions are unknown" in warning for warning in line["warnings"])
    rendered = chromium("--dump-dom", page.as_uri())
    assert "&lt;b&gt;a &amp; b.opus" in rendered
    assert "<b>" not in rendered
    assert hashlib.sha256(questioned.read_bytes()).hexdigest() in rendered
    assert "Tippett" in rendered
    assert set(re.findall(r'(?:src|href)="(.{10})', rendered)) == {"data:image"}
    chromium(f"--print-to-pdf={pdf}", page.as_uri())
    sizes = re.findall(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", pdf.read_bytes())
    assert {(round(float(w)), round(float(h))) for w, h in sizes} == {(595, 842)}
    command = html.unescape(re.search('<code id="command">(.*?)</code>', rendered)[1])
    assert cli(*shlex.split(command)[1:], "--format", "jsonl").lines == [line]


def test_a_population_without_the_cases_effort_does_not_validate_it(others):
    shouted = Recording(clip("john", "smoke"), effort="shouted")
    corpus = others / "calm.csv"
    rows = (others / "corpus.csv").read_text().splitlines()
    corpus.write_text("\n".join([rows[0] + ",effort", *(row + ",normal" for row in rows[1:])]))
    comparison = stentor.compare(JOHN, shouted, population=corpus)
    said = stentor.state(comparison, comparison.findings[0])
    assert (said.validated, said.strength) == (False, None)
    assert "too little speech" in said.warnings[0]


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


@pytest.mark.parametrize(
    ("ratio", "words"),
    [
        (1.5, "no support"),
        (5, "weak"),
        (99.9, "moderately strong"),
        (1 / 50, "moderate support for a d"),
    ],
)
def test_the_verbal_scale(ratio, words):
    assert verbal_strength(np.log10(ratio)).startswith(words)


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
