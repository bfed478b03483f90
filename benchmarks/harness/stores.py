"""Setting Stentor up for a fold: its calibration, its store and its sound check."""

import hashlib
import json
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import signal

import stentor
from harness.audio import RATE, decode, save
from harness.channels import FIXED
from harness.corpora import Clip, recordings_of

EARLY_SECONDS = 2.3  # the recorder of a sound check starts early
CLOCK = 5_001, 5_000  # and its clock runs 0.02% fast


def left_out_models(model: stentor.Model, constants: Path | None) -> dict[str, stentor.Model]:
    """The model with each calibration that tools/fit_calibration.py wrote to `constants`.

    A key names the corpus and the family of channels that were left out, as in ``nemo radio``.
    """
    fits = json.loads(constants.read_text("utf-8")) if constants else {}
    return {
        key: replace(model, card=replace(model.card, calibration=fit)) for key, fit in fits.items()
    }


def store_of(
    clips: Sequence[Clip], model: stentor.Model, cache: Path, link: str | None = None
) -> Path | None:
    """A store of these clips with no effort stated, or None if every one is refused.

    With `link`, it has a sound check over that channel. A store does not depend on the
    calibration, so it is made once and kept in the folder `cache`.
    """
    contents = repr([model.digest, link, *((str(c.path), c.speaker) for c in clips)])
    store = cache / f"{hashlib.sha256(contents.encode()).hexdigest()[:16]}.db"
    if not store.exists():
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            draft = Path(scratch, "voices.db")
            added = stentor.enroll_corpus(recordings_of(clips, "speaker"), store=draft, model=model)
            if all(isinstance(each, stentor.Refusal) for each in added):
                return None
            if link:
                play_soundcheck(link, draft, model)
            draft.rename(store)
    return store


def play_soundcheck(channel: str, store: Path, model: stentor.Model | str) -> None:
    """Play the store's script over a channel, and add what arrives as the sound check ``link``."""
    with tempfile.TemporaryDirectory() as scratch:
        script, recorded = Path(scratch, "script.wav"), Path(scratch, "recorded.wav")
        stentor.write_soundcheck_script(script, store=store)
        played = np.pad(decode(script), (round(EARLY_SECONDS * RATE), RATE))
        save(recorded, signal.resample_poly(FIXED[channel]([played])[0], *CLOCK))
        stentor.add_soundcheck("link", recorded, store=store, model=model)
