"""The field protocol of docs/protocols.md, with the shipped and the left-out calibration.

    python benchmarks/field.py DATA --model campplus --left-out constants.json --cache FOLDER

The folds, the channels and the figures are those of DATA/fieldtest.py. Each clip is embedded once
and no store is made, so this is quicker, and can judge with other constants: those that
tools/fit_calibration.py fitted without the corpus and the channel's family.
"""

import argparse
import json
import runpy
import shelve
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import stentor
from stentor.backend.decision import Rule
from stentor.backend.profiles import by_speaker, profiles_of
from stentor.backend.scoring import Backend, Scorer
from stentor.backend.voiceprint import Known
from stentor.recognition.extraction import Extractor
from stentor.recognition.gallery import Gallery

CORPORA = ("ravdess", "nemo", "chapters")
FAMILIES = {
    "clean": "clean",
    "room": "room",
    "din": "noise",
    "unvoiced": "whisper",
    "gsm": "codec",
    "voip": "codec",
    "vocoder": "vocoder",
    "radio": "radio",
    "overdriven": "radio",
}


def with_constants(model, constants):
    return replace(model, card=replace(model.card, calibration=constants))


def voiceprints(extractor, clips, cache):
    """Each clip's voiceprint or refusal. `cache` keeps them under the clips' own names."""
    keys = {clip: "/".join(clip.path.parts[-3:]) for clip in clips}

    def lacks(found):
        return found is None or set(extractor.wanted) - set(
            getattr(found, "embeddings", extractor.wanted)
        )

    if missing := [clip for clip in keys if lacks(cache.get(keys[clip]))]:
        found = extractor.each([stentor.Recording(clip.path) for clip in missing], "Embedding")
        cache.update(zip(map(keys.get, missing), found, strict=True))
    return [cache[keys[clip]] for clip in clips]


def play(protocol, folds, model, cache):
    """The figures by effort."""
    trials, tests, folds = [], [], list(folds)
    learn = partial(voiceprints, Extractor(model), cache=cache)
    learn([clip for enrolled, _ in folds for clip in enrolled])
    for enrolled, tested in folds:
        pairs = zip(enrolled, learn(enrolled), strict=True)
        known = by_speaker(Known(v, c.speaker) for c, v in pairs if hasattr(v, "embeddings"))
        results = [None] * len(tested)
        if people := list(known.values()):
            gallery = Gallery(list(known), Scorer(Backend(model, people), profiles_of(people)))
            results = [
                gallery.judge("", probe, Rule(), 0) if hasattr(probe, "embeddings") else None
                for probe in voiceprints(gallery.extractor(), tested, cache)
            ]
        sexes = {clip.speaker: clip.sex for clip in enrolled}
        for clip, result in zip(tested, results, strict=True):
            ratios = {c.speaker: c.log10_lr for c in result.candidates} if result else {}
            rivals = [name for name, sex in sexes.items() if sex == clip.sex]
            trials += [
                (clip.effort, name == clip.speaker, ratios.get(name, 0.0)) for name in rivals
            ]
            name, decision = (result.speaker, result.decision) if result else (None, "refused")
            outcome = name == clip.speaker, name not in (None, clip.speaker), decision
            tests.append((clip.effort, clip.speaker in sexes, *outcome))
    return protocol["summarise"](
        np.rec.fromrecords(trials, names="effort,target,lr"),
        np.rec.fromrecords(tests, names="effort,enrolled,right,wrong,decision"),
    )


def rows_of(data, model, corpus, channel, constants, folder):
    """Yield a row for each way, effort and set of constants."""
    protocol = runpy.run_path(str(data / "fieldtest.py"))
    clean = protocol["read_corpus"](data / "speech" / corpus)
    place = folder / corpus / channel
    heard = [replace(clip, path=place / f"{i}.wav") for i, clip in enumerate(clean)]
    if not heard[-1].path.exists():
        place.mkdir(parents=True, exist_ok=True)
        protocol["heard_over"](protocol["channels"].CHANNELS[channel], clean, place)
    models = {"shipped": model}
    if apart := constants.get(f"{corpus} {FAMILIES[channel]}"):
        models["left out"] = with_constants(model, apart)
    ways = {"across": partial(protocol["crews"], clean), "within": protocol["individuals"]}
    with shelve.open(folder / corpus / model.card.kind) as cache:
        for way, folds in ways.items():
            for fit, judge in models.items():
                for effort, figures in play(protocol, folds(heard), judge, cache).items():
                    names = {"corpus": corpus, "channel": channel, "way": way, "effort": effort}
                    yield names | {"constants": fit} | figures


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder with fieldtest.py and speech/")
    parser.add_argument("--model", default="campplus")
    parser.add_argument("--corpus", action="append", choices=CORPORA)
    parser.add_argument("--channel", action="append", choices=FAMILIES)
    parser.add_argument("--left-out", type=Path, help="written by tools/fit_calibration.py")
    parser.add_argument("--cache", type=Path, help="a folder for the audio and the voiceprints")
    given = parser.parse_args()
    data, model = given.data.resolve(), stentor.load_model(given.model)
    sys.path.append(str(data))
    constants = json.loads(given.left_out.read_text()) if given.left_out else {}
    with tempfile.TemporaryDirectory() as scratch:
        for corpus in given.corpus or CORPORA:
            for channel in given.channel or FAMILIES:
                folder = given.cache or Path(scratch)
                for row in rows_of(data, model, corpus, channel, constants, folder):
                    print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
