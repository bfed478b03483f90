import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import stentor
from stentor import StentorError
from support import ROOT, clip


def test_a_frame_is_the_corpus_that_its_csv_is(tmp_path):
    path = tmp_path / "corpus.csv"
    path.write_text(
        f"Path,Speaker,sex,channel,room\n{tmp_path}/a.wav,7,F,2,x\n{tmp_path}/b.wav,,,,\n"
    )
    frame, expected = pd.read_csv(path), stentor.read_corpus(path)
    for same in (frame, frame.convert_dtypes(), frame.set_index("Path"), [frame[:1], frame[1:]]):
        assert stentor.read_corpus(same) == expected
    assert stentor.read_corpus(expected.to_frame()) == expected


def test_a_stretch_of_a_file_does_not_come_back_from_a_frame_as_the_whole_file():
    frame = stentor.to_frame([stentor.Recording("a.wav", spans=((1, 2),))])
    with pytest.raises(StentorError, match="no column path"):
        stentor.read_corpus(frame)


def test_a_frame_serves_for_audio_and_for_a_corpus(tmp_path):
    voices = ["john", "john", "cori"]
    paths = [clip("john", "bees"), clip("john", "ferry"), clip("cori", "bees")]
    frame = pd.DataFrame({"path": paths, "speaker": voices})
    assert list(stentor.detect(frame)) == list(stentor.detect(paths))
    (report := tmp_path / "a.html").touch()
    assert stentor.analyze(frame, report=report).to_frame().speaker.tolist() == voices
    (found,) = stentor.identify(clip("john", "smoke"), known=frame, model="builtin")
    assert found.candidates[0].speaker == "john"


def test_trials_and_scores_as_frames_give_the_figures_of_their_files(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT / "examples")
    trials = pd.read_csv("trials.csv")
    scores = stentor.score(trials, model="builtin")
    assert np.array_equal(scores.log10_lr, stentor.score("trials.csv", model="builtin").log10_lr)
    scores.save(tmp_path / "scores.csv")
    expected, frame = stentor.evaluate(tmp_path / "scores.csv").conditions, scores.to_frame()
    assert stentor.evaluate(scores).conditions == expected
    assert stentor.evaluate(frame.astype({"target": bool})).conditions == expected
    keyed = stentor.evaluate(frame.drop(columns="target"), key=trials, report=tmp_path / "a.html")
    assert keyed.conditions[0].cllr == expected[0].cllr


@pytest.mark.parametrize(
    ("function", "columns", "cause"),
    [
        (stentor.read_corpus, {"file": ["a"]}, "has no column path; it has: file"),
        (stentor.read_corpus, {"path": ["a", "b"], "sex": ["f", 3]}, "frame, row 1: the sex is"),
        (stentor.read_corpus, {"path": ["a"], "Path": ["a"]}, "two columns named path"),
        (stentor.read_corpus, {"path": []}, "no recordings"),
        (stentor.read_trials, {"known": [], "questioned": []}, "lists no trials"),
        (stentor.evaluate, {"score": [1.0], "target": [1]}, "no column log10_lr; it has: score"),
        (stentor.evaluate, {"log10_lr": [1, "x"], "target": [1, 0]}, "row 1: log10_lr is 'x'"),
    ],
)
def test_a_bad_frame_is_refused_with_its_cause(function, columns, cause):
    with pytest.raises(StentorError, match=cause):
        function(pd.DataFrame(columns))


def test_pandas_stays_optional():
    program = (
        "import sys; sys.modules['pandas'] = None; import stentor;"
        f"stentor.read_corpus({str(ROOT / 'examples' / 'known')!r})._repr_html_()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("job", ["analyze", "detect", "identify", "embed"])
def test_a_frames_rows_come_back_ready_to_join(job, store):
    paths = [clip("john", "bees"), "missing.wav", clip("cori", "bees")]
    frame = pd.DataFrame({"path": paths, "speaker": ["a", "b", "c"], "age": [30, 40, 50]})
    frame.index = ["x", "y", "z"]
    options = {"identify": {"store": store}, "embed": {"model": "builtin"}}.get(job, {})
    found = getattr(stentor, job)(frame, **options).to_frame()
    usable = found.loc[["x", "z"]]
    assert usable[["path", "age"]].equals(frame.loc[["x", "z"], ["path", "age"]])
    assert usable["speech_seconds"].gt(3).all()
    assert job == "embed" or found.error.notna().tolist() == [False, True, False]


def test_a_column_with_a_results_name_is_kept_apart(store):
    frame = pd.DataFrame({"path": [clip("john", "smoke")], "speaker": ["somebody"]})
    found = stentor.identify(frame, store=store).to_frame()
    assert (found.listed_speaker[0], found.speaker[0]) == ("somebody", "john")
