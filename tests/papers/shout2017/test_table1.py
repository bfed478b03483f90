import csv
from dataclasses import replace

import pytest

import stentor
from stentor import read_corpus
from stentor.base.tables import write_table
from stentor.encoders.ivector import IVectorSettings
from stentor.encoders.training.ivector import fit_ivector


def test_table_one(cli, corpus, tmp_path):
    normal = [r for r in read_corpus(corpus) if r.effort == "normal"]
    fit_ivector(normal, IVectorSettings(segment_seconds=1)).to_file().save(tmp_path / "m")
    command = "reproduce", "shout-mapping", corpus, "--model", tmp_path / "m"
    done = cli(*command, "--format", "jsonl")
    assert done.status == 0 and "left out" in done.err and "john" in done.err
    rows = {(line["mapping"], line["condition"]): line for line in done.lines}
    baseline, own = rows["baseline", "S–N"], rows["SD", "S–Ŝ"]
    assert len(rows) == 12 and (own["pooled_tests"], own["single_tests"]) == (8, 16)
    assert rows["baseline", "N–N"]["pooled"] == {"male": None, "female": 100, "all": 100}
    assert (baseline["paper"]["all"], own["paper"]["all"]) == (42.8, 73.5)
    assert (
        own["pooled"]["all"] == 100 and own["frame_distance_db"] < baseline["frame_distance_db"] / 2
    )
    assert "95.5  96.2  95.8" in cli(*command, "--utterances", 1).out
    lines = cli(*command, "--utterances", 1, "--format", "csv").out.splitlines()
    assert next(csv.DictReader(lines))["paper_female"] == "96.2"


def test_table_one_says_what_is_missing(cli, corpus, tmp_path):
    rows = [
        {"path": r.name, "speaker": r.speaker, "text": r.text, "effort": r.effort, "sex": r.sex}
        for r in read_corpus(corpus)
    ]
    write_table(tmp_path / "alone.csv", [row for row in rows if row["speaker"] != "cori"])
    write_table(tmp_path / "sexless.csv", [row | {"sex": ""} for row in rows])
    assert (
        "two speakers of one sex" in cli("reproduce", "shout-mapping", tmp_path / "alone.csv").err
    )
    assert "no pair has a sex" in cli("reproduce", "shout-mapping", tmp_path / "sexless.csv").err


def test_as_written_each_sex_has_its_own_model_and_the_plain_error(cli, corpus, others, tmp_path):
    recordings = read_corpus(others)
    recordings = [replace(r, sex="fm"["82" in r.speaker]) for r in recordings]
    for sex in "fm":
        settings = IVectorSettings(sex=sex, per_sex=True, rate=8000, segment_seconds=1)
        stentor.train_ivector(recordings, tmp_path / sex, settings=settings)
    own = fit_ivector(
        [r for r in recordings if r.sex == "m"], replace(settings, sex=None, per_sex=False)
    )
    assert stentor.load_model(tmp_path / "m").encoder.ubm.means == pytest.approx(
        own.ubm.means, abs=1e-3
    )

    command = "reproduce", "shout-mapping", corpus, "--utterances", 1, "--format", "jsonl"
    female, male = (("--model", tmp_path / sex) for sex in "fm")
    assert "speakers of sex f" in cli(*command, *male).err
    assert "two models are for sex f" in cli(*command, *female, *female).err
    relative = cli(*command, *male, *female).lines
    assert relative == cli(*command, *female).lines
    plain = cli(*command, *male, *female, "--nnls", "plain").lines
    assert plain[0] == relative[0] and plain[1] != relative[1]
