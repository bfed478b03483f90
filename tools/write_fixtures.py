"""Write a store, or one model of each kind, which every later version must open.

    python tools/write_fixtures.py tests/data/format-2 store
    python tools/write_fixtures.py tests/data/format-2 models

Run it once for each new format version, into a new folder. Never rewrite an old one.
"""

import json
import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import stentor

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import SEXES, TEXTS, faster, readings, spoken


def coarse(signal):
    """Two seconds at 12 bits, which keeps the store small."""
    return np.round(signal[:32_000] * 2048) / 2048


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


def store():
    enrolled = [
        spoken("john", "bees", None, coarse),
        spoken("john", "ferry", "shouted", coarse),
        spoken("ljspeech", "bees", "normal", coarse, speaker="Zoë"),
    ]
    site = [
        replace(spoken(voice, text, None, lambda x: coarse(faster(x, 1.2))), session=text)
        for voice in SEXES
        for text in TEXTS[:2]
    ]
    stentor.enroll_corpus(enrolled, store="voices.db", model="builtin")
    stentor.calibrate(site, store="voices.db")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    os.chdir(sys.argv[1])
    {"store": store, "models": models}[sys.argv[2]]()
