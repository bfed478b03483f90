import csv
from importlib import import_module

import pytest

import stentor
from support import ROOT


@pytest.fixture
def benchmarks(monkeypatch):
    """Imports a module of benchmarks/."""
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return import_module


@pytest.mark.parametrize("name", ["builtin", "campplus"])
def test_every_ordinary_and_bad_file_gets_its_result(shared, request, tmp_path, name):
    options = {"store": tmp_path / "voices.db", "model": request.getfixturevalue(name)}
    corpus = stentor.read_corpus(shared / "speech" / "emodb")
    stentor.enroll_corpus(
        [r for r in corpus if r.effort == "normal" and r.text != "b03"], **options
    )
    with (shared / "inputs" / "cases.csv").open() as file:
        cases = {row["path"]: row["expected"] for row in csv.DictReader(file)}
    found = stentor.identify([shared / "inputs" / path for path in cases], **options)
    results = dict(zip(cases, found, strict=True))
    clean = results["clean.wav"]
    for path, expected in cases.items():
        result = results[path]
        assert isinstance(result, stentor.Refusal) == (expected == "refused"), path
        if expected != "refused":
            best = result.candidates[0]
            assert best.speaker == "emodb03", path
            assert ("narrowband" in result.notes) == (expected == "narrowband"), path
            assert ("clipped" in result.notes) == (path == "clipped.wav"), path
        if expected == "same":
            assert (result.decision, result.effort) == (clean.decision, clean.effort), path
            assert best.log10_lr == pytest.approx(clean.candidates[0].log10_lr, abs=0.3), path
    two = "two-talkers-two-channels.wav"
    assert "`channel=`" in results[two].error
    chosen = [stentor.identify(shared / "inputs" / two, channel=c, **options)[0] for c in (1, 2)]
    assert [result.candidates[0].speaker for result in chosen].count("emodb03") == 1


@pytest.mark.parametrize(
    ("name", "setting", "limits"),
    [
        (
            "campplus",
            "normal-only",
            {"normal EER %": 0.3, "normal not named %": 10, "shouted Cllr": 0.55},
        ),
        (
            "campplus",
            "own",
            {"shouted EER %": 1.4, "shouted not named %": 27, "shouted Cllr": 0.12},
        ),
        (
            "builtin",
            "normal-only",
            {"normal Cllr": 0.35, "normal not named %": 50, "shouted Cllr": 1.05},
        ),
    ],
)
def test_the_shout_protocol_on_ravdess(shared, benchmarks, request, name, setting, limits):
    accuracy = benchmarks("accuracy")
    folds = list(accuracy.deal(shared / "speech" / "ravdess", setting))
    figures = accuracy.figures_of(accuracy.play_stentor(request.getfixturevalue(name), folds))
    limits |= {"normal strangers named %": 3, "shouted strangers named %": 3, "refused %": 1}
    assert {f: figures[f] for f, limit in limits.items() if figures[f] > limit} == {}


@pytest.mark.parametrize(("name", "cllr"), [("campplus", 1.0), ("builtin", 1.05)])
def test_no_confident_wrong_answer_over_an_overdriven_radio(
    shared, benchmarks, request, tmp_path, name, cllr
):
    clips = benchmarks("harness.corpora").read_clips(shared / "speech" / "ravdess")
    half = [clip for clip in clips if clip.speaker <= "actor12"]
    ways, model = ("across", "within"), request.getfixturevalue(name)
    rows = list(benchmarks("field").measure(shared, half, "overdriven", ways, model, tmp_path))
    limits = {"misnamed %": 3, "ruled out %": 5, "Cllr": cllr, "refused %": 13}
    over = [(*row[:2], f) for row in rows for f, limit in limits.items() if row[2][f] > limit]
    assert (len(rows), over) == (4, [])
