import csv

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
