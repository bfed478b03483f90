"""The shout protocol of docs/protocols.md beside the peer, with intervals, as a Markdown table.

    python benchmarks/accuracy.py DATA --model campplus --left-out constants.json

The folds, the peer and the figures are those of DATA/scoreboard.py. Stentor is called in this
process, through the functions that its commands call.
"""

import argparse
import json
import runpy
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import stentor
from stentor.evaluation.bootstrap import bootstrap

CORPORA = ("ravdess", "emodb", "nemo")


def recordings(clips, *labels):
    return [stentor.Recording(c.path, **{name: getattr(c, name) for name in labels}) for c in clips]


def answers(board, model, setting, fold, *, trials=None):
    """Play one fold. `trials` gathers the shouted ones."""
    with tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch, "voices.db")
        options = {"store": store, "model": model}
        stentor.enroll_corpus(recordings(fold.enrolled, "speaker", "effort"), **options)
        if setting == "site":
            stentor.calibrate(recordings(fold.site, "speaker", "sex", "effort", "text"), **options)
        results = stentor.identify(recordings(fold.tests), top=0, **options)
    sexes = {clip.speaker: clip.sex for clip in fold.enrolled}
    found = []
    for clip, result in zip(fold.tests, results, strict=True):
        ratios = {c.speaker: c.log10_lr for c in getattr(result, "candidates", ())}
        found.append(board["Answer"](ratios, getattr(result, "speaker", None)))
        if trials is not None and clip.effort == "shouted":
            trials += [(ratios.get(n, 0), n, clip.speaker) for n in sexes if sexes[n] == clip.sex]
    return found


def row(board, model, folder, setting):
    clips, trials = board["read_corpus"](folder), []
    ours = board["measure"](partial(answers, board, model, setting, trials=trials), clips, setting)
    peer = board["measure_peer"](folder, clips, setting)
    ratios, known, questioned = map(np.array, zip(*trials, strict=True))
    spread = bootstrap(ratios, known == questioned, known, questioned)

    def pair(figure, form):
        return f"{ours[figure]:{form}} / {peer[figure]:{form}}"

    strangers = max(ours[f"{effort} strangers named %"] for effort in ("normal", "shouted"))
    cells = [
        folder.name,
        setting,
        pair("shouted EER %", ".1f"),
        "{:.1f}–{:.1f}".format(*(100 * end for end in spread.eer)),
        pair("shouted Cllr", ".2f"),
        "{:.2f}–{:.2f}".format(*spread.cllr),
        pair("shouted not named %", ".0f"),
        pair("normal EER %", ".1f"),
        f"{ours['normal Cllr']:.2f}",
        f"{ours['normal not named %']:.0f}",
        f"{strangers:.1f}",
        f"{ours['refused %']:.1f}",
    ]
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder with scoreboard.py and speech/")
    parser.add_argument("--model", default="campplus")
    parser.add_argument("--corpus", action="append", choices=CORPORA)
    parser.add_argument("--left-out", type=Path, help="written by tools/fit_calibration.py")
    given = parser.parse_args()
    board = runpy.run_path(str(given.data / "scoreboard.py"))
    speech, model = given.data.resolve() / "speech", stentor.load_model(given.model)
    for corpus in given.corpus or CORPORA:
        if given.left_out:
            constants = json.loads(given.left_out.read_text())[f"{corpus} clean"]
            model = replace(model, card=replace(model.card, calibration=constants))
        for setting in board["SETTINGS"]:
            row(board, model, speech / corpus, setting)


if __name__ == "__main__":
    main()
