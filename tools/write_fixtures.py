"""Write stores, or one model of each kind, which every later version must open.

    python tools/write_fixtures.py tests/data/format-3 store
    python tools/write_fixtures.py tests/data/format-3 models
    python tools/write_fixtures.py tests/data/format-2 cases PROGRAM

Run it once for each new format version, into a new folder. Never rewrite an old one. `cases` are
the stores that need more of a migration. PROGRAM is the `stentor` command of the release that is
to write them, with the libraries of its day.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import chdir, closing
from pathlib import Path

import stentor
from stentor.audio.decode import decode
from stentor.base.tables import write_table

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from planted import SHERPA, small_onnx_encoder
from support import (
    KNOWN,
    SEXES,
    TEXTS,
    coarse,
    coarse_radio,
    faster,
    readings,
    samples,
    save,
    small_lists,
    small_store,
    spoken,
)


def models():
    people = [
        spoken(voice, text, None, lambda x, f=factor: faster(x, f), speaker=f"{voice} {factor}")
        for voice in SEXES
        for factor in (0.85, 1, 1.2)
        for text in TEXTS
    ]
    efforts = [
        spoken(voice, text, effort, lambda x, f=factor: faster(x, f))
        for voice in SEXES
        for text in TEXTS
        for effort, factor in (("normal", 1), ("shouted", 1.25))
    ]
    small = stentor.GmmUbmSettings(components=8)
    stentor.train_gmm_ubm(people, "gmm-ubm.safetensors", settings=small)
    small = stentor.IVectorSettings(components=4, rank=10, lda_size=6)
    stentor.train_ivector(people, "ivector.safetensors", settings=small)
    stentor.train_classifier(efforts, "classifier.safetensors", components=2)
    stentor.train_mapping(efforts, "mapping.safetensors", rate=8_000, components=1)
    Path("readings.json").write_text(json.dumps(readings(Path()), indent=1) + "\n")


def cases(program):
    folder = Path.cwd()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):

        def run(*words):
            subprocess.run([program, *words], check=True, env=os.environ | {"STENTOR_HOME": "home"})

        shutil.copytree(KNOWN, "known")
        run("enroll", "--from", "known", "--store", "no-audio.db", "--no-keep-audio")
        Path("wespeaker.onnx").write_bytes(small_onnx_encoder(SHERPA).SerializeToString())
        save("john.wav", coarse(samples("john", "bees")))
        save("john.m4a", samples("john", "bees")[:40_000])
        for audio in ("keep-audio", "no-keep-audio"):
            how = f"--{audio}", "--store"
            if folder.name == "format-1":
                store = f"wespeaker-{audio}.db"
                run("enroll", "john", "john.wav", "--model", "wespeaker.onnx", *how, store)
                forget_folder(store, os.path.realpath(scratch))
            else:
                run("enroll", "john", "john.m4a", *how, f"aac-{audio}.db")
        if folder.name == "format-1":
            shutil.copy("wespeaker.onnx", folder)
        else:
            Path("no-audio.db").unlink()
            shutil.copy("john.m4a", folder)
            store, (enrolled, site) = ("--store", "checked.db"), small_lists()
            run("enroll", "--from", listed(enrolled, "enrolled.csv"), *store)
            run("calibrate", listed(site, "site.csv"), *store)
            run("soundcheck", "script", "-o", "script.wav", "--minutes", "2", *store)
            far = save("far.wav", coarse_radio(decode(stentor.Recording("script.wav")).samples))
            run("soundcheck", "add", "radio", far, *store)
        for store in Path().glob("*.db"):
            shutil.copy(store, folder)


def listed(recordings, path):
    labels = "speaker", "sex", "effort", "text", "session"
    rows = [
        {"path": save(f"{path}-{i}.wav", r.source.samples)} | {n: getattr(r, n) for n in labels}
        for i, r in enumerate(recordings)
    ]
    write_table(path, rows)
    return path


def forget_folder(store, folder):
    """A store names its model's file by its whole path, which no other machine has."""
    with closing(sqlite3.connect(store, autocommit=True)) as opened:
        opened.execute("UPDATE settings SET value = replace(value, ?, '')", [f"{folder}/"])
        opened.execute("VACUUM")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    os.chdir(sys.argv[1])
    jobs = {"store": lambda: small_store("voices.db"), "models": models, "cases": cases}
    jobs[sys.argv[2]](*sys.argv[3:])
