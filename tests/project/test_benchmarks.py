"""The scripts in benchmarks/ and tools/ start, and need nothing of DATA but its recordings."""

import csv
import json
import logging
import runpy
import sys
from importlib import import_module

import numpy as np
import pytest

from support import ROOT

BENCHMARKS = sorted((ROOT / "benchmarks").glob("*.py"))
TOOLS = [
    ROOT / "tools" / f"{name}.py" for name in ("build_builtin", "fit_calibration", "train_vad")
]


@pytest.fixture
def run(monkeypatch, capsys):
    """Run a script in this process. Returns its exit status, and what it printed."""

    def call(script, *words):
        monkeypatch.syspath_prepend(script.parent)
        monkeypatch.setattr(sys, "argv", [script.name, *map(str, words)])
        try:
            runpy.run_path(str(script), run_name="__main__")
        except SystemExit as stop:
            return stop.code, capsys.readouterr()
        return 0, capsys.readouterr()

    logger = logging.getLogger("stentor")
    level = logger.level
    yield call
    logger.setLevel(level)


@pytest.mark.parametrize("script", BENCHMARKS + TOOLS, ids=lambda script: script.name)
def test_a_script_gives_help(run, request, script):
    if script.name == "train_vad.py":
        request.getfixturevalue("torch")
    status, printed = run(script, "--help")
    assert (status, printed.out[:6]) == (0, "usage:")


def test_the_readme_lists_every_script():
    readme = (ROOT / "benchmarks" / "README.md").read_text("utf-8")
    assert [script.name for script in BENCHMARKS if f"| `{script.name}` |" not in readme] == []


def test_a_folder_without_corpora_is_refused(run, tmp_path):
    status, printed = run(ROOT / "benchmarks" / "field.py", tmp_path)
    assert status == 2
    assert "holds no folder speech/" in printed.err


def test_the_field_protocol_runs_on_a_list_of_recordings_alone(run, shared, tmp_path):
    ravdess, corpus = shared / "speech" / "ravdess", tmp_path / "speech" / "few"
    with (ravdess / "corpus.csv").open(newline="", encoding="utf-8") as file:
        calm = [row for row in csv.DictReader(file) if row["effort"] == "normal"]
    women = {(r["speaker"], r["text"]): r["path"] for r in calm if r["sex"] == "f"}
    corpus.mkdir(parents=True)
    with (corpus / "corpus.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(ravdess / women[key], *key, "f", "normal") for key in sorted(women)[:6]]
        csv.writer(file).writerows([("path", "speaker", "text", "sex", "effort"), *rows])
    options = ("--corpus", "few", "--channel", "radio", "--model", "builtin", "--json")
    status, printed = run(ROOT / "benchmarks" / "field.py", tmp_path, *options)
    found = [json.loads(line) for line in printed.out.splitlines()]
    assert (status, [row["way"] for row in found]) == (0, ["across", "within"])
    assert all(row["refused %"] == 0 and 0 < row["Cllr"] < 1.5 for row in found)


def test_the_computed_peer_is_the_makers_campplus(shared, installed, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.setenv("STENTOR_HOME", str(installed))
    embeddings, ravdess = import_module("peers.cosine").embeddings, shared / "speech" / "ravdess"
    paths = sorted((ravdess / "Actor_01").glob("*.flac"))[::5]
    stored, computed = embeddings(ravdess, paths), embeddings(tmp_path, paths)
    assert np.min([stored[path] @ computed[path] for path in paths]) > 0.9999
