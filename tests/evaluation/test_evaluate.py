import csv
import io

import numpy as np
import pytest

from stentor.base.tables import write_table
from stentor.evaluation.evaluate import evaluate
from stentor.stats.metrics import measure

ROOM = "_<b>a & b $x$ ../"


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    return [
        {
            "known": f"{known}/enrol.wav",
            "questioned": f"{questioned}/{take}.wav",
            "log10_lr": random.normal((known == questioned) * (4 - 2 * (take % 2)) - 1.5),
            "target": int(known == questioned),
            "known_speaker": f"s{known}",
            "questioned_speaker": f"s{questioned}",
            "effort": ("normal", "shouted")[take % 2],
            "room": ROOM if take else "=hall",
        }
        for known, questioned, take in np.ndindex(8, 8, 6)
    ]


@pytest.fixture
def saved(tmp_path, rows):
    def call(*without):
        write_table(tmp_path / "s.csv", [{n: r[n] for n in r if n not in without} for r in rows])
        return tmp_path / "s.csv"

    return call


def figures_of(rows):
    scores = np.array([row["log10_lr"] for row in rows])
    return measure(scores, np.array([row["target"] == 1 for row in rows]))


def test_each_condition_has_the_figures_of_its_own_trials(cli, rows, saved):
    outcome = cli("evaluate", saved(), "--by", "Effort", "--format", "jsonl", "--resamples", 99)
    assert (outcome.status, outcome.err) == (0, "")
    assert [line["condition"] for line in outcome.lines] == ["all", "normal", "shouted"]
    for line in outcome.lines:
        expected = figures_of([r for r in rows if line["condition"] in ("all", r["effort"])])
        assert (line["targets"], line["speakers"]) == (expected.targets, 8)
        for name in ("eer", "cllr", "min_cllr", "min_dcf"):
            assert line[name] == pytest.approx(getattr(expected, name))
            assert line[f"{name}_low"] <= line[name] <= line[f"{name}_high"]


def test_an_empty_score_counts_as_a_ratio_of_one(rows, saved):
    rows[0]["log10_lr"] = rows[9]["log10_lr"] = None
    result = evaluate(saved(), resamples=0)
    rows[0]["log10_lr"] = rows[9]["log10_lr"] = 0.0
    assert result.conditions[0].cllr == pytest.approx(figures_of(rows).cllr)
    assert result.notes == ["2 of 384 trials have no score, and count as a likelihood ratio of 1"]


def test_a_raw_score_has_no_cllr_and_an_empty_one_ranks_lowest(rows, saved):
    rows[0]["log10_lr"] = -99
    for row in rows:
        row["cosine"] = row["log10_lr"] / 9 - 5
    rows[0]["cosine"] = None
    [whole] = evaluate(saved(), column="cosine", resamples=20).conditions
    assert (whole.cllr, whole.cllr_low, whole.unscored) == (None, None, 1)
    assert whole.min_cllr == pytest.approx(figures_of(rows).min_cllr)


def test_speakers_are_inferred_from_files_or_there_is_no_interval(saved):
    named = evaluate(saved(), resamples=50)
    inferred = evaluate(saved("known_speaker", "questioned_speaker"), resamples=50)
    assert inferred.conditions == named.conditions
    assert "inferred" in inferred.notes[0]
    bare = evaluate(saved("known_speaker", "questioned_speaker", "known", "questioned"))
    assert (bare.conditions[0].eer, bare.conditions[0].eer_low) == (named.conditions[0].eer, None)
    assert "speakers are unknown" in bare.notes[0]


def test_what_cannot_be_measured_is_said(saved):
    result = evaluate(saved(), by=["target", "known_speaker"], resamples=20)
    assert [c.eer for c in result.conditions if c.by == "target"] == [None, None]
    assert "target: 0; target: 1" in result.notes[0]
    assert "of 5 speakers" in result.notes[1]


@pytest.mark.parametrize(
    ("score", "said"),
    [
        (lambda row: -row["log10_lr"], "are the scores distances"),
        (lambda row: row["target"], "0 to 0 is no bound"),
        (lambda row: 1e308, "Cllr is infinite"),
    ],
)
def test_suspect_scores_get_a_note(rows, saved, score, said):
    for row in rows:
        row["log10_lr"] = score(row)
    assert said in evaluate(saved(), resamples=20).notes[0]


def test_the_table_and_the_csv(cli, rows, saved):
    table = cli("evaluate", saved(), "--resamples", 20).out
    assert f"{100 * figures_of(rows).eer:.2f} (" in table
    text = cli("evaluate", saved(), "--by", "room", "--format", "csv", "--resamples", 0).out
    assert [row["condition"] for row in csv.DictReader(io.StringIO(text))][1] == "'=hall"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--by", "mic"], "no column mic; choose from: known,"),
        (["--by", "log10_lr"], "limited to 200"),
        (["--dcf-prior", "1"], "between 0 and 1"),
        (["--report", "s.csv"], "will not be overwritten"),
        (["--report", "no/r.html"], "no folder"),
        (["--plots", "s.csv"], "s.csv"),
    ],
)
def test_a_bad_request_does_nothing(cli, saved, monkeypatch, words, cause):
    before = (path := saved()).read_bytes()
    monkeypatch.chdir(path.parent)
    outcome = cli("evaluate", path, *words)
    assert (outcome.status, outcome.out, path.read_bytes()) == (2, "", before)
    assert cause in outcome.err


def test_the_report_and_the_plots_keep_labels_as_text(cli, saved, tmp_path, chromium):
    out = tmp_path / "out"
    options = "--by", "room", "--resamples", 20, "--plots", out, "--report", out / "r.html"
    assert cli("evaluate", saved(), *options).status == 0
    page = chromium("--dump-dom", (out / "r.html").as_uri())
    assert "<td>room: _&lt;b&gt;a &amp; b $x$ ../</td>" in page
    assert page.count('<img src="data:image/png') == 5
    plots = {path.name for path in out.glob("*.png")}
    assert len(plots) == 8
    assert {"det.png", "tippett.png", "ece.png", "det-room.png", "ece-room-hall.png"} < plots
