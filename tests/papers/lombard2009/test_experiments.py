import csv
from itertools import product
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lombard_support import filtered
from stentor import Recording, StentorError
from stentor.audio.encode import write_audio
from stentor.encoders.gmm_presets import PRESETS
from stentor.encoders.gmm_ubm import GmmUbm
from stentor.papers.lombard2009.experiments import published
from stentor.papers.lombard2009.experiments.inset import Fold, draw_in_sets, ucn_lrt
from stentor.papers.lombard2009.experiments.material import (
    CLEAN,
    Clip,
    halves,
    pink_noise,
    without_repeats,
)
from stentor.papers.lombard2009.experiments.recognition import System, recognise
from stentor.papers.lombard2009.experiments.run import reproduce_lombard
from stentor.papers.lombard2009.experiments.tables import recognition_cells
from stentor.stats.gmm import Gmm
from support import RATE, faster, samples, spoken

SPEAKERS = [f"s{n:02}" for n in range(16)]
SIZE = 30  # of a made-up frame


def clip_of(frames, speaker="a", condition="normal", text=None):
    return Clip(Recording("x", speaker, text=text), condition, {CLEAN: frames}, {"mfcc": frames})


def test_ucn_by_hand():
    scores = np.array([[1.0, 9, 4, 2], [0, 0, 0, 3]])
    assert ucn_lrt(scores, np.zeros(2), cohort=2).tolist() == [6, 3]
    assert ucn_lrt(scores[:, :1], np.array([-1.0, 5])).tolist() == [2, -5]


@given(st.lists(st.tuples(st.integers(2, 50), st.sampled_from([None, *"abc"])), min_size=1))
def test_every_frame_is_in_one_half(recordings):
    ends = np.cumsum([0, *(length for length, _ in recordings)])
    clips = [
        clip_of(np.arange(start, start + length)[:, None], text=text)
        for start, (length, text) in zip(ends, recordings, strict=False)
    ]
    sides = [np.concatenate([c.encoder[CLEAN] for c in h["normal", "a"]]) for h in halves(clips)]
    assert all(map(len, sides))
    assert sorted(np.concatenate(sides).ravel()) == list(range(ends[-1]))


def test_a_sentence_is_on_one_side_in_every_condition():
    ways = [("normal", "abcd"), ("loud", "dcab")]
    clips = [clip_of(np.zeros((9, 1)), "a", c, text) for c, texts in ways for text in texts]
    first, second = ({c.recording.text for g in h.values() for c in g} for h in halves(clips))
    assert not first & second


def test_a_file_listed_twice_counts_once(tmp_path):
    (tmp_path / "b").mkdir()
    twice = [Recording(tmp_path / "a.wav"), Recording(tmp_path / "b" / ".." / "a.wav")]
    assert without_repeats(twice) == twice[:1]


def test_in_sets_are_balanced_and_take_turns():
    draws = draw_in_sets(list("ffffmmmmmm"), 3, 0)
    assert draws[:, :4].sum(axis=1).tolist() == [2] * 6
    assert draws.sum(axis=0).tolist() == [3] * 10


def planted(voice, seconds=16):
    """Run the protocol on frames around `voice(random, speaker, condition, half)`."""
    random = np.random.default_rng(0)
    clips = [
        clip_of(random.normal(voice(random, n, c, h), 1, (100 * seconds, SIZE)), speaker, c, h)
        for (n, speaker), c, h in product(enumerate(SPEAKERS), ("normal", "loud"), "ab")
    ]
    encoder = GmmUbm(
        PRESETS["lombard-2009"], Gmm(np.ones(1), np.zeros((1, SIZE)), np.ones((1, SIZE)))
    )
    in_sets, sides = draw_in_sets([None] * 16, 1, 0), halves(clips)
    folds = [Fold(*pair, SPEAKERS, "normal", in_sets, encoder, 0) for pair in (sides, sides[::-1])]
    return recognise(folds, ["normal", "loud"], [])


def test_adaptation_mends_a_planted_mismatch_and_the_gate_protects_neutral_speech():
    plain, loud = np.random.default_rng(1).normal(0, 1, (2, 16, SIZE))
    result = planted(lambda _, n, condition, __: loud[n] + 2 if condition == "loud" else plain[n])
    eer = {
        (c.table, c.row, c.column): c.value
        for c in recognition_cells(result, {"normal": [], "loud": []})
    }
    assert result.longest_test == 12
    assert eer["VII", "normal", "12 s"] < 20
    assert eer["IX", "loud", "loud"] < eer["VII", "loud", "12 s"] / 2
    assert eer["IX", "loud", "normal"] > 35
    assert eer["XI", "loud", "normal"] == pytest.approx(eer["VII", "normal", "12 s"], abs=2)
    assert eer["X", "loud, 15 s", "loud"] == eer["figure 16", "adaptation", "matched"]
    gain = 100 - 100 * eer["XI", "loud", "loud"] / eer["VII", "loud", "12 s"]
    assert eer["XII", "adaptation and detector", "loud"] == pytest.approx(gain)


def test_voices_that_share_nothing_between_halves_are_at_chance():
    result = planted(lambda random, *_: random.normal(0, 1, SIZE), seconds=4)
    assert len(result.rankings) == 5 * 2 * 2  # systems, conditions, and no tests of 12 s
    assert min(ranking.eer() for ranking in result.rankings.values()) > 0.25
    assert result.eer_percent(System(), "normal", 12) is None


def test_the_papers_figures_agree_with_its_own_averages():
    assert fmean(published.CLEAN_EER[12]) == pytest.approx(26.92, abs=0.01)
    for gated, means in published.MEAN_EER.items():
        diagonal = [published.adapted_eer(name, name, gated) for name in published.NAMES]
        assert fmean(diagonal) == pytest.approx(means["matched"], abs=0.01)
        gains = 100 - 100 * np.divide(diagonal, published.CLEAN_EER[12])
        assert gains == pytest.approx(published.GAIN[gated], abs=0.05)


def test_a_corpus_without_neutral_speech_is_refused():
    with pytest.raises(StentorError, match="no neutral partner for raised"):
        reproduce_lombard([spoken("john", "bees", "raised")])


def test_a_corpus_too_small_for_everything_says_so():
    results = reproduce_lombard([spoken("john", "bees"), spoken("john", "bees", "raised")])
    assert all(c.value is None for c in results.cells if c.table not in ("I", "III"))
    assert all(result.confusion is None for result in results.classifiers)
    assert "too small for recognition" in results.notes[-1]


@pytest.fixture
def nine_conditions(tmp_path):
    """Four voices. Each noise type raises a band of its own, and each level adds effort."""
    voices = {"a": ("john", 1), "b": ("john", 1.2), "c": ("ljspeech", 1), "d": ("cori", 1)}
    centres = {"HWY": 1500, "LCR": 3000, "PNK": 5000}
    rows, ctm = [("path", "speaker", "sex", "text", "noise", "level")], []
    for (speaker, (voice, speed)), text in product(voices.items(), ("ferry", "valves")):
        for noise, level in [("none", 0), *product(centres, (1, 2, 3))]:

            def gain_db(hz, noise=noise, level=level):
                centre = centres.get(noise, 0)
                return (level and 10 + 4 * level) * np.exp(
                    -(((hz - centre) / 700) ** 2)
                ) + 3 * level

            name = f"{speaker}{noise}{level}{text}"
            speech = filtered(faster(samples(voice, text), speed)[: 2 * RATE], gain_db)
            write_audio(tmp_path / f"{name}.wav", speech / 30, RATE)
            rows.append((f"{name}.wav", speaker, "fm"[voice == "john"], text, noise, level or ""))
            ctm.append(f"{name} 1 0 {0.1 + 0.01 * level} aa\n")
    with (tmp_path / "corpus.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    (tmp_path / "phones.ctm").write_text("".join(ctm))
    (tmp_path / "noises").mkdir()
    for seed, noise in enumerate(centres):
        write_audio(tmp_path / "noises" / f"{noise}.wav", pink_noise(seed, 1), RATE)
    return tmp_path


def test_nine_conditions_run_through_everything(cli, nine_conditions):
    folder = nine_conditions
    done = cli(
        *("reproduce", "lombard", folder, "--condition", "noise", "--condition", "level"),
        *("--phones", folder / "phones.ctm", "--noise", folder / "noises", "--rounds", 1),
        *("--report", folder / "a.html", "--tables", folder / "out", "--format", "jsonl"),
    )
    assert done.status == 0, done.err
    cells = {(c["table"], c["row"], c["column"]): c for c in done.lines}
    tables = [table for table, _, _ in cells]
    sizes = {"I": 18, "II": 9, "III": 30, "IV": 2, "V": 1, "VI": 1, "VII": 30, "VIII": 36}
    sizes |= {"IX": 100, "X": 252, "XI": 100, "XII": 20, "figure 16": 9}
    assert {table: tables.count(table) for table in tables} == sizes
    assert cells["II", "LCR-3", "vowel"]["value"] == pytest.approx(1.3)
    assert cells["V", "the rest by noise", "mfcc"]["value"] > 60
    assert cells["IX", "HWY-3", "PNK-1"]["paper"] == 20.39
    assert cells["VIII", "LCR-2 + LCR", "whole recordings"]["value"] is not None
    assert cells["VII", "none", "12 s"]["note"] == "too small"
    assert all(
        c["value"] is not None for c in done.lines if c["table"] in ("IX", "XI", "figure 16")
    )
    assert "too small for the paper's 15 s of adaptation" in done.err
    assert (folder / "a.html").read_text("utf-8").count("data:image/png") == 16
    assert len(list((folder / "out").iterdir())) == 10
