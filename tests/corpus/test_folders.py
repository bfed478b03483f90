import sqlite3
from contextlib import closing

import numpy as np

import stentor
from support import ROOT, samples, save


def test_files_count_by_content_and_the_rest_is_named(tmp_path, caplog):
    for name in ("ana", "ben", "cy", ".git"):
        (tmp_path / name).mkdir()
    kept = {"call.dat": "wav", "call": "mp3", "call.2024-05": "adts", "call.txt": "flac"}
    for name, container in kept.items():
        save(tmp_path / "ana" / name, samples("john", "smoke"), container=container)
    (tmp_path / "ana" / "broken.wav").write_text("refused later, by name")
    (tmp_path / "ben" / "notes.txt").write_text("Zoë rang")
    (tmp_path / "ben" / "photo.png").write_bytes((ROOT / "docs" / "report.png").read_bytes())
    np.save(tmp_path / "ben" / "features.npy", np.random.default_rng(0).normal(size=9_000))
    with closing(sqlite3.connect(tmp_path / "voices.db")) as database:
        database.execute("CREATE TABLE t (x)")
    found = stentor.read_corpus(tmp_path)
    assert {r.path.name for r in found} == {*kept, "broken.wav"}
    counted, *left_out = caplog.messages
    assert "passed over 4 files" in counted
    assert [message.split()[0] for message in left_out] == ["ben", "cy"]
