import csv
from itertools import product

import numpy as np
import pytest

from lombard_support import filtered
from stentor import StentorError
from stentor.audio.encode import write_audio
from stentor.papers.lombard2009.experiments.reproduce import reproduce_lombard
from stentor.papers.lombard2009.noises import pink_noise
from support import RATE, faster, samples, spoken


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
    sizes = {"I": 18, "II": 9, "III": 60, "IV": 2, "V": 1, "VI": 1, "VII": 30, "VIII": 36}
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
    assert (folder / "a.html").read_text("utf-8").count("data:image/png") == 20
    assert len(list((folder / "out").iterdir())) == 11
