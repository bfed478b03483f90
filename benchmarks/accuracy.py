"""The scoreboard's figures beside the peer's, with intervals by speaker, as Markdown tables.

    python benchmarks/accuracy.py ../shared --model campplus

The protocol, the peer and the figures are the scoreboard's own. Stentor is called in this
process, through the functions that its commands call.
"""

import argparse
import runpy
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import stentor
from stentor.evaluation.bootstrap import bootstrap

RUNS = [
    ("ravdess", None),
    ("emodb", None),
    ("nemo", None),
    ("ravdess", "phone"),
    ("ravdess", "noise"),
]
CROWD = 200


def recordings(clips, *labels):
    return [stentor.Recording(c.path, **{name: getattr(c, name) for name in labels}) for c in clips]


def answers(board, model, setting, fold, *, crowd=None, trials=None):
    """Play one fold. `crowd` is a store to start from, and `trials` gathers the shouted ones."""
    with tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch, "voices.db")
        if crowd:
            store.write_bytes(crowd.read_bytes())
        options = {"store": store, "model": model}
        stentor.enroll_corpus(recordings(fold.enrolled, "speaker", "effort"), **options)
        if setting == "site":
            stentor.calibrate(recordings(fold.site, "speaker", "sex", "effort", "text"), **options)
        results = stentor.identify(recordings(fold.tests), top=0, **options)
    sexes = {clip.speaker: clip.sex for clip in fold.enrolled}
    found = []
    for clip, result in zip(fold.tests, results, strict=True):
        ratios = {c.speaker: c.log10_lr for c in getattr(result, "candidates", ())}
        ratios = {name: ratio for name, ratio in ratios.items() if name in sexes}
        found.append(board["Answer"](ratios, getattr(result, "speaker", None)))
        if trials is not None and clip.effort == "shouted":
            trials += [(ratios.get(n, 0), n, clip.speaker) for n in sexes if sexes[n] == clip.sex]
    return found


def row(board, model, folder, through, setting, crowd=None):
    clips, trials = board["read_corpus"](folder, through), []
    ours = board["measure"](
        partial(answers, board, model, setting, crowd=crowd, trials=trials), clips, setting
    )
    peer = board["measure_peer"](folder, clips, setting)
    ratios, known, questioned = map(np.array, zip(*trials, strict=True))
    spread = bootstrap(ratios, known == questioned, known, questioned)

    def pair(figure, form):
        return f"{ours[figure]:{form}}" + ("" if crowd else f" / {peer[figure]:{form}}")

    strangers = max(ours[f"{effort} strangers named %"] for effort in ("normal", "shouted"))
    cells = [
        " ".join(filter(None, [folder.name, through, crowd and f"+ {CROWD}"])),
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


def crowd_store(speech, model, folder):
    """A store of `CROWD` background speakers, with up to three recordings each."""
    speakers = {}
    for recording in stentor.read_corpus(speech / "background"):
        speakers.setdefault(recording.speaker, []).append(replace(recording, sex=None))
    chosen = [r for own in list(speakers.values())[::2][:CROWD] for r in own[:3]]
    stentor.enroll_corpus(chosen, store=folder / "crowd.db", model=model, keep_audio=False)
    return folder / "crowd.db"


def effort_figures(board, speech):
    for corpus, through in [*RUNS, ("avid", None)]:
        clips = board["read_corpus"](speech / corpus, through)
        found = stentor.detect([clip.heard for clip in clips])
        levels = {}
        for clip, result in zip(clips, found, strict=True):
            levels.setdefault(clip.effort, []).append(result.level)
        right = np.mean(np.array(levels["normal"]) < 0.5) + np.mean(
            np.array(levels["shouted"]) >= 0.5
        )
        means = [
            f"{np.mean(levels[e]):.2f}" if e in levels else ""
            for e in ("soft", "normal", "raised", "shouted")
        ]
        print(
            "|", " | ".join([f"{corpus} {through or ''}".strip(), f"{50 * right:.1f}", *means]), "|"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", type=Path, help="the folder with scoreboard.py and speech/")
    parser.add_argument("--model", default="campplus")
    given = parser.parse_args()
    board = runpy.run_path(str(given.shared / "scoreboard.py"))
    speech, model = given.shared.resolve() / "speech", stentor.load_model(given.model)
    for corpus, through in RUNS:
        for setting in board["SETTINGS"]:
            row(board, model, speech / corpus, through, setting)
    with tempfile.TemporaryDirectory() as scratch:
        crowd = crowd_store(speech, model, Path(scratch))
        row(board, model, speech / "ravdess", None, "own", crowd)
    print()
    effort_figures(board, speech)


if __name__ == "__main__":
    main()
