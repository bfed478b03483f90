import csv
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pytest
from scipy.stats import ttest_1samp

from lombard_support import filtered, tilted
from stentor import StentorError
from stentor.audio.encode import write_audio
from stentor.papers.lombard2009.analysis.acoustics import measure_acoustics
from stentor.papers.lombard2009.analysis.analyze import analyze
from stentor.papers.lombard2009.analysis.tables import analysis_panels
from support import KNOWN, RATE, SEXES, TEXTS, clip, faster, spoken

IDS = "{speaker}_{effort}_{}"


def changes(contrasts, condition):
    return {c.measure: c for c in contrasts if (c.condition, c.sex) == (condition, "all")}


def paired(change, effort="raised"):
    both = (("normal", lambda x: x), (effort, change))
    return [spoken(voice, text, *way) for voice in SEXES for text in TEXTS[:2] for way in both]


@pytest.mark.parametrize("slope", [-6, 3, 6])
def test_a_filter_moves_the_tilt_by_its_slope(slope):
    measured = analyze(paired(lambda x: tilted(x, slope))).recordings
    for before, after in zip(measured[::2], measured[1::2], strict=True):
        assert after.tilt_db_per_octave - before.tilt_db_per_octave == pytest.approx(slope, abs=0.3)


def test_a_planted_6_db_shows_in_the_energies_alone():
    analysis = analyze(paired(lambda x: x * 10 ** (6 / 20)), energy_edges_db=(0, 6))
    loud, plain = (changes(analysis.contrasts, c) for c in ("raised", "normal"))
    assert loud["level_db"].change == pytest.approx(6, abs=0.01)
    # Half of the neutral frames are over their median, so half of these are 6 dB over it.
    assert plain["low_energy_fraction"].mean == pytest.approx(0.5, abs=0.02)
    assert loud["high_energy_fraction"].mean == pytest.approx(0.5, abs=0.02)
    assert loud["tilt_db_per_octave"].change == pytest.approx(0, abs=0.01)
    centres = {
        c: sum(b.relative_db * b.fraction for b in analysis.energies if b.condition == c)
        for c in ("normal", "raised")
    }
    assert centres["raised"] - centres["normal"] == pytest.approx(6, abs=0.1)


def test_duration_and_pitch_follow_the_speed():
    analysis = analyze(paired(lambda x: faster(x, 1.15)))
    found = changes(analysis.contrasts, "raised")
    assert found["duration_ratio"].change == pytest.approx(1 / 1.15, abs=0.03)
    assert found["pitch_hz"].change == pytest.approx(1.15, abs=0.03)
    assert {(d.sex, d.matched) for d in analysis.durations} == {("all", 6), ("f", 4), ("m", 2)}


def test_padding_is_silence_but_neither_speech_nor_pause():
    plain, _ = measure_acoustics(spoken("john", "bees"))
    padded, _ = measure_acoustics(spoken("john", "bees", change=lambda x: np.pad(x, (0, len(x)))))
    assert padded.speech_seconds == pytest.approx(plain.speech_seconds, abs=0.1)
    assert padded.pause_fraction == pytest.approx(plain.pause_fraction, abs=0.02)
    assert 1 - padded.silence_fraction == pytest.approx((1 - plain.silence_fraction) / 2, abs=0.02)


def test_aligned_nasals_are_left_out_of_the_tilt(tmp_path):
    twice = spoken("john", "bees", change=lambda x: np.concatenate([x, tilted(x, -4)]))
    half = len(twice.source.samples) / RATE / 2
    (tmp_path / "a.ctm").write_text(f"{twice.name} 1 {half} {half} m\n")
    alone, mixed = (
        analyze([r]).recordings[0].tilt_db_per_octave for r in (spoken("john", "bees"), twice)
    )
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        (oral,) = analyze([twice], phones=tmp_path / "a.ctm", executor=pool).recordings
    assert oral.tilt_db_per_octave == pytest.approx(alone, abs=0.2)
    assert mixed < alone - 1


def test_normalised_and_narrowband_corpora_are_noted():
    def notes(change):
        corpus = [spoken(v, t, change=change) for v in SEXES for t in TEXTS[:2]]
        analysis = analyze(corpus)
        return " ".join(analysis.notes), {c.measure for c in analysis.contrasts}

    gains = iter(np.geomspace(0.05, 0.8, 6))
    assert "normalised" not in notes(lambda x: x * next(gains))[0]
    assert "normalised (most have the same peak)" in notes(lambda x: x / abs(x).max() / 2)[0]
    said, measures = notes(lambda x: filtered(x, lambda hz: -120.0 * (hz > 3400)))
    assert "6 of 6 recordings look narrowband" in said
    assert "tilt_db_per_octave" not in measures


def test_missing_columns_and_partners_are_named():
    corpus = [spoken("john", "bees", room="a"), spoken("cori", "bees", "crowd-80dB", room="b")]
    assert "crowd-80dB has no neutral partner" in analyze(corpus).notes[0]
    assert "no neutral partner for a, b" in analyze(corpus, columns=["Room"]).notes[0]
    with pytest.raises(StentorError, match=r"no column level.*speaker, sex, effort, text, room"):
        analyze(corpus, columns=["level"])
    with pytest.raises(StentorError, match="no condition is calm; there are: normal, crowd-80dB"):
        analyze(corpus, neutral="calm")
    (lone,) = analyze([replace(corpus[0], speaker=None, effort=None)]).recordings
    assert lone.speech_seconds > 1
    assert lone.duration_ratio is lone.high_energy_fraction is None


def write_ctm(path, rows):
    path.write_text("".join(f"{name} 1 0 {seconds} {phone}\n" for name, phone, seconds in rows))
    return path


def test_phone_ratios_take_the_speaker_as_the_unit(tmp_path):
    ratios = {"ana": 1.1, "bo": 1.2, "cy": 1.4}
    rows = []
    for tokens, (speaker, ratio) in zip((500, 2, 2), ratios.items(), strict=True):
        rows += [(f"{speaker}_plain_1", phone, s) for phone, s in (("aa", 0.2), ("ih", 0.05))]
        # Other sentences, with only the short vowel, and one vowel that the plain speech lacks.
        rows += [(f"{speaker}_loud_2", "ih_I", 0.05 * ratio)] * tokens
        rows += [(f"{speaker}_loud_2", "uw", 9), (f"{speaker}_loud_2", "zz_B", 1)]
    analysis = analyze(phones=write_ctm(tmp_path / "a.ctm", rows), ids=IDS)
    (vowels,) = changes(analysis.phone_contrasts, "loud").values()
    logs = np.log(list(ratios.values()))
    assert (vowels.measure, vowels.paired) == ("vowel", 3)
    assert vowels.change == pytest.approx(np.exp(logs.mean()))
    assert vowels.p == pytest.approx(ttest_1samp(logs, 0).pvalue)
    assert "zz (3)" in analysis.notes[0]


def test_alignments_that_cannot_be_used_say_why(tmp_path):
    with pytest.raises(StentorError, match=r"most phone symbols are unknown: 17 \(1\)"):
        analyze(phones=write_ctm(tmp_path / "a.ctm", [("a_b_c", "17", 1)]), ids=IDS)
    with pytest.raises(StentorError, match=r"a_b_c.*`ids=`"):
        analyze(phones=write_ctm(tmp_path / "a.ctm", [("a_b_c", "m", 1)]))


def test_the_command_refuses_one_file_and_writes_the_rest(cli, tmp_path):
    hostile = "=<script>$x^$"
    rows = [
        (clip("john", "bees"), "normal"),
        ("gone.wav", "normal"),
        (clip("john", "ferry"), hostile),
    ]
    corpus = tmp_path / "corpus.csv"
    corpus.write_text("path,speaker,effort\n" + "".join(f"{p},john,{e}\n" for p, e in rows))
    write_audio(tmp_path / "hiss.wav", np.random.default_rng(0).uniform(-0.1, 0.1, RATE), RATE)
    out = tmp_path / "out"
    options = ["--tables", out, "--report", out / "a.html", "--noise", tmp_path / "hiss.wav"]
    done = cli("analyze", corpus, "--format", "jsonl", *options)
    assert done.status == 1
    assert done.lines[0].keys() >= {
        "file",
        "speech_seconds",
        "silence_fraction",
        "tilt_db_per_octave",
    }
    assert ["error" in line for line in done.lines] == [False, True, False]
    page = (out / "a.html").read_text("utf-8")
    assert "<script>" not in page
    assert page.count("data:image/png") == 8
    with (out / "conditions.csv").open(encoding="utf-8") as file:
        assert {row["condition"] for row in csv.DictReader(file)} == {"normal", f"'{hostile}"}


def test_the_command_keeps_its_inputs(cli, tmp_path):
    corpus = tmp_path / "recordings.csv"
    corpus.write_text(before := f"path\n{clip('john', 'bees')}\n")
    for options in (["--report", corpus], ["--tables", tmp_path]):
        done = cli("analyze", corpus, *options)
        assert (done.status, corpus.read_text()) == (2, before)
        assert "is an input" in done.err


def test_a_report_replaces_no_recording_and_the_refusal_comes_before_the_work(tmp_path):
    write_audio(other := tmp_path / "other.wav", np.zeros(RATE), RATE)
    with pytest.raises(StentorError, match="is a recording, and will not be overwritten"):
        analyze([spoken("john", "bees")], report=other, tables=tmp_path / "tables")
    assert list(tmp_path.iterdir()) == [other]


def test_a_corpus_without_conditions_shows_its_recordings(cli):
    done = cli("analyze", KNOWN)
    assert (done.status, done.out.count(".opus")) == (0, 6)


def test_lombard_grid_has_54_talkers_with_longer_vowels(shared):
    grid = shared / "speech" / "lombard-grid"
    analysis = analyze(grid, phones=grid / "phones.ctm", audio=False)
    found = changes(analysis.phone_contrasts, "lombard")
    assert [c.paired for c in found.values()] == [54] * 7
    assert found["vowel"].low > max(1, found["stop"].high)


def test_avid_flattens_as_effort_rises(shared):
    contrasts = analyze(shared / "speech" / "avid").contrasts
    by_effort = [changes(contrasts, c) for c in ("soft", "normal", "raised", "shouted")]
    assert (np.diff([row["broad_tilt_db_per_octave"].mean for row in by_effort]) > 0).all()
    *others, shouted = (row["tilt_db_per_octave"].mean for row in by_effort)
    assert shouted > max(others)


def test_a_figure_that_rests_on_fewer_speakers_says_so():
    corpus = [spoken("john", "bees", e) for e in ("normal", "raised")]
    corpus += [spoken("cori", "bees"), spoken("cori", "ferry", "raised")]
    corpus.append(spoken("ljspeech", "bees", "raised"))
    row = analysis_panels(analyze(corpus))["silence"].rows[1]
    assert (row["speakers"], row["duration ratio"]) == (3, "1.000 n=1 (×1.00)")
    assert row["speech s"].endswith("n=2)")
