"""The shout protocol of docs/protocols.md: Stentor beside the peer, with intervals.

    python benchmarks/accuracy.py DATA --model campplus [--left-out constants.json]

Speakers are dealt into three groups, balanced by sex: enrolled, strangers and site. Every group
takes every role once. Sentences are dealt into two halves: one is enrolled and the other tested,
then the reverse. There are three settings:

    normal-only  normal speech is enrolled, and nothing else is known
    site         the same, after `calibrate` on the site group's recordings
    own          as normal-only, plus up to three shouted recordings of each enrolled speaker

With --through, the tests are the corpus's telephone or noisy copies. Enrolment stays clean, and the
site group is given both ways.

The peer is CAM++ on whole files, so campplus must be installed unless the corpus has a peer.npz. It
has no likelihood ratios, so it gets one logistic calibration, fitted on the very trials that are
scored (their normal speech alone in normal-only). In site it gets the better of plain and
S-normalised scores, figure by figure.

A pair in the table is Stentor / the peer. --json gives every figure of both. Among them, "in/out"
is the watch-list task: is this voice any of those enrolled?
"""

import json
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import stentor
from harness.corpora import (
    EFFORTS,
    FOLDS,
    LABELS,
    Clip,
    enrolment,
    group_of,
    read_clips,
    recordings_of,
)
from harness.figures import Answer, Figures, Tally, cllr, eer_percent, percent
from harness.options import parser_for, print_row
from harness.stores import left_out_models
from peers.cosine import cosines, embeddings
from stentor.evaluation.bootstrap import bootstrap

CORPORA = ("ravdess", "emodb", "nemo")
SETTINGS = ("normal-only", "site", "own")
HEADINGS = (
    *("Corpus", "Setting", "Shouted EER", "Its interval", "Shouted Cllr", "Its interval"),
    *("Shouts not named", "Normal EER", "Normal Cllr", "Normal not named", "Strangers named"),
    "Refused",
)


@dataclass(frozen=True)
class Fold:
    """`site` is empty in the settings that have no site group."""

    enrolled: list[Clip]
    site: list[Clip]
    tests: list[Clip]


type System = Callable[[Fold], list[Answer]]


def deal(corpus: Path, setting: str, through: str | None = None) -> Iterator[Fold]:
    """`through` names the corpus's folder of copies, which are tested in place of the files."""
    clean = heard = read_clips(corpus, efforts=None)
    if through:
        copies = {path.stem: path for path in (corpus / through).iterdir()}
        heard = [replace(clip, path=copies[clip.path.stem]) for clip in clean]
    for group, half in FOLDS:
        crew, site = sorted(group_of(clean, group)), group_of(clean, group + 1)
        given = dict.fromkeys(clean + heard) if setting == "site" else ()
        yield Fold(
            enrolled=enrolment(clean, crew, half, shouts=setting == "own"),
            site=[c for c in given if c.speaker in site],
            tests=[c for c in heard if c.speaker not in site and c.half != half],
        )


def by_stentor(model: stentor.Model, fold: Fold) -> list[Answer]:
    with tempfile.TemporaryDirectory() as scratch:
        options = {"store": Path(scratch, "voices.db"), "model": model}
        stentor.enroll_corpus(recordings_of(fold.enrolled, "speaker", "effort"), **options)
        if fold.site:
            stentor.calibrate(recordings_of(fold.site, *LABELS), **options)
        results = stentor.identify(recordings_of(fold.tests), top=0, **options)
    return [Answer.of(result) for result in results]


def by_peer(
    vectors: Mapping[Path, np.ndarray], snorm: bool, slope: float, offset: float, fold: Fold
) -> list[Answer]:
    names, scores = cosines(vectors, fold.enrolled, fold.tests, fold.site if snorm else ())
    bar = np.log10(9 * len(names))  # 90% sure, from even odds that the voice is enrolled
    answers = []
    for row in scores * slope + offset:
        verdict = (names[row.argmax()], "match") if row.max() > bar else (None, "inconclusive")
        answers.append(Answer(dict(zip(names, row, strict=True)), *verdict))
    return answers


def play(system: System, folds: Sequence[Fold]) -> Tally:
    tally = Tally()
    for fold in folds:
        sexes = {clip.speaker: clip.sex for clip in fold.enrolled}
        for clip, answer in zip(fold.tests, system(fold), strict=True):
            if answer.log10_lr and answer.log10_lr.keys() != sexes.keys():
                raise SystemExit(f"{clip.path}: the candidates are not the enrolled speakers")
            tally.add(clip, answer, sexes)
    return tally


def figures_of(tally: Tally) -> Figures:
    figures = {
        "refused %": percent(tally.tests().decision == "refused"),
        "all EER %": eer_percent(tally.trials().target, tally.trials().log10_lr),
    }
    for effort in EFFORTS:
        trials, tests = tally.trials(effort), tally.tests(effort)
        figures |= {
            f"{effort} EER %": eer_percent(trials.target, trials.log10_lr),
            f"{effort} Cllr": cllr(trials.target, trials.log10_lr),
            f"{effort} in/out EER %": eer_percent(tests.enrolled, tests.log10_lr),
            f"{effort} not named %": percent(~tests.right[tests.enrolled]),
            f"{effort} strangers named %": percent(tests.wrong[~tests.enrolled]),
        }
    return figures


def play_stentor(model: stentor.Model, folds: Sequence[Fold]) -> Tally:
    return play(partial(by_stentor, model), folds)


def measure_peer(
    vectors: Mapping[Path, np.ndarray], folds: Sequence[Fold], setting: str
) -> Figures:
    runs = []
    for snorm in (False, True) if setting == "site" else (False,):
        raw = play(partial(by_peer, vectors, snorm, 1, 0), folds)
        trials = raw.trials("normal" if setting == "normal-only" else None)
        fit = LogisticRegression(alpha=trials.log10_lr.var(), class_weight="balanced")
        fit.fit(trials.log10_lr[:, None], trials.target)
        slope, offset = np.array([fit.coef_.item(), fit.intercept_.item()]) / np.log(10)
        runs.append(figures_of(play(partial(by_peer, vectors, snorm, slope, offset), folds)))
    return {figure: min(run[figure] for run in runs) for figure in runs[0]}


def cells(tally: Tally, peer: Figures) -> list[str]:
    ours, shouts = figures_of(tally), tally.trials("shouted")
    spread = bootstrap(shouts.log10_lr, shouts.target, shouts.known, shouts.questioned)

    def pair(figure: str, form: str) -> str:
        return f"{ours[figure]:{form}} / {peer[figure]:{form}}"

    return [
        pair("shouted EER %", ".1f"),
        "{:.1f}–{:.1f}".format(*(100 * end for end in spread.eer)),
        pair("shouted Cllr", ".2f"),
        "{:.2f}–{:.2f}".format(*spread.cllr),
        pair("shouted not named %", ".0f"),
        pair("normal EER %", ".1f"),
        f"{ours['normal Cllr']:.2f}",
        f"{ours['normal not named %']:.0f}",
        f"{max(ours[f'{effort} strangers named %'] for effort in EFFORTS):.1f}",
        f"{ours['refused %']:.1f}",
    ]


def main() -> None:
    parser = parser_for(__doc__, model=True)
    parser.add_argument("--corpus", action="append", help=f"default: {', '.join(CORPORA)}")
    parser.add_argument("--setting", choices=SETTINGS, action="append", help="default: all")
    parser.add_argument("--through", choices=("phone", "noise"), help="with --corpus ravdess")
    parser.add_argument("--left-out", type=Path, help="written by tools/fit_calibration.py")
    parser.add_argument("--json", action="store_true", help="print JSON lines")
    given = parser.parse_args()
    shipped = stentor.load_model(given.model)
    left_out = left_out_models(shipped, given.left_out)
    corpora = [given.data / "speech" / name for name in given.corpus or CORPORA]
    for corpus in corpora:
        if given.left_out and f"{corpus.name} clean" not in left_out:
            parser.error(f"{given.left_out} has no calibration that leaves {corpus.name} out")
        if given.through and not (corpus / given.through).is_dir():
            parser.error(f"{corpus} has no folder {given.through}/; choose a --corpus that has")
    if not given.json:
        print_row(*HEADINGS)
        print_row(*["---"] * len(HEADINGS))
    for corpus in corpora:
        dealt = {s: list(deal(corpus, s, given.through)) for s in given.setting or SETTINGS}
        used = (fold.enrolled + fold.site + fold.tests for own in dealt.values() for fold in own)
        vectors = embeddings(corpus, (clip.path for clips in used for clip in clips))
        for setting, folds in dealt.items():
            tally = play_stentor(left_out.get(f"{corpus.name} clean", shipped), folds)
            peer = measure_peer(vectors, folds, setting)
            if given.json:
                both = {"stentor": figures_of(tally), "peer": peer}
                print(json.dumps({"corpus": corpus.name, "setting": setting} | both), flush=True)
            else:
                print_row(corpus.name, setting, *cells(tally, peer))


if __name__ == "__main__":
    main()
