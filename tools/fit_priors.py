"""Fit the constants on a model's card, and test them on corpora left out.

    python tools/fit_priors.py ../shared campplus

The trials are the scoreboard's, on all three corpora and both channels, with additions that widen
the prior: stores of one and two speakers, enrolments made over the bad channel too, questioned
speech of about a second, and same-speaker scores lowered at random, as another day would
lower them.
"""

import argparse
import runpy
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from stentor import Recording, RecordingError
from stentor.audio.speech import load_speech, shorten
from stentor.backend.calibration import Bounds, Matches, Prior, prior_for
from stentor.backend.compensation import compensator
from stentor.backend.impostor_statistics import impostor_statistics
from stentor.backend.profiles import by_speaker, profiles_of
from stentor.backend.scoring import Matcher
from stentor.backend.voiceprint import Known
from stentor.base.batch import map_ordered
from stentor.effort.estimate import estimate_effort
from stentor.encoders.registry import load_model
from stentor.recognition.extraction import Extractor
from stentor.stats.metrics import measure

SETTINGS = ("normal-only", "site", "own")
TARGET_ODDS = 0.25  # of the fit: naming a stranger is the worse error
OTHER_DAY = 0.15  # the most that a same-speaker score loses, of its lead over other speakers'
FIXED = ("spread", "pairs", "targets", "withheld")
NEURAL_FIXED = ("floor", "channel")  # its other speakers score about zero in every condition


@dataclass
class Group:
    """The same-sex trials of one effort, in one kind of store."""

    corpus: str
    label: str
    weight: float
    matches: Matches
    target: np.ndarray
    speakers: np.ndarray
    widening: np.ndarray

    def log10_ratios(self, prior):
        log_ratios = prior.log_ratios(self.matches, self.speakers, self.widening)
        return Bounds(prior.pairs, 1 / prior.targets).apply(log_ratios)


def voiceprints(model, clips):
    """By path: the voiceprint with its effort stated, with it detected, and of a short part."""

    def of(clip):
        speech = load_speech(Recording(clip.path))
        heard = Extractor(model, one_talker=True).of_speech(speech)
        try:
            part = shorten(speech, 0.6 + 0.3 * (len(speech.power) % 3))
            short = Extractor(model, (), True).of_speech(part)
        except RecordingError:
            short = None
        return replace(heard, effort=estimate_effort(speech, clip.effort)), heard, short

    return dict(zip((clip.path for clip in clips), map_ordered(of, clips), strict=True))


def stores(fold, setting, prints, through):
    """Yield each kind of store: its name, the enrolled, the site, and which voiceprint to try."""

    def speakers(clips, with_sex=False):
        known = (Known(prints[c.path][0], c.speaker, c.sex if with_sex else None) for c in clips)
        return list(by_speaker(known).values())

    def singly(kind, enrolled):
        for own in enrolled[::3] if len(enrolled) > 4 else enrolled:
            yield kind, [own[:1] + own[-1:] * (setting == "own")], [], 1

    enrolled = speakers(fold.enrolled)
    yield "", enrolled, speakers(fold.site, True) if setting == "site" else [], 1
    if setting == "site":
        return
    yield from singly(" of one", enrolled)
    if through:
        alike = speakers([replace(clip, path=clip.heard) for clip in fold.enrolled])
        yield " alike", alike, [], 1
        yield " half alike", alike[::2] + enrolled[1::2], [], 1
        yield from singly(" of one alike", alike)
    else:
        yield " short", enrolled, [], 2
        yield " of two", enrolled[:2], [], 1


def gather_groups(model, shared, scoreboard, corpora):
    prior, rows, prints = prior_for(model), {}, {}
    for corpus, through in [(c, None) for c in corpora] + [
        ("ravdess", t) for t in ("phone", "noise")
    ]:
        clips = scoreboard["read_corpus"](shared / "speech" / corpus, through)
        prints |= voiceprints(model, [replace(clip, path=clip.heard) for clip in clips])
        sexes = {clip.speaker: clip.sex for clip in clips}
        for setting in SETTINGS:
            for fold in scoreboard["folds"](clips, setting):
                for kind, enrolled, site, which in stores(fold, setting, prints, through):
                    matcher = Matcher(
                        model.encoder, profiles_of(enrolled), compensator(enrolled + site)
                    )
                    surveyed = impostor_statistics(model.encoder, enrolled + site)
                    names = np.array([own[0].speaker for own in enrolled])
                    for clip in fold.tests:
                        same_sex = np.flatnonzero([sexes[name] == clip.sex for name in names])
                        probe = prints[clip.path][which]
                        if probe and len(same_sex) and clip.effort != "raised":
                            label = f"{through or 'clean'} {setting}{kind}, {clip.effort}"
                            weight = (0.4 if kind else 1.0) * (0.4 if through else 1.0)
                            ones = np.ones(len(same_sex))
                            rows.setdefault((corpus, label, weight), []).append(
                                (
                                    matcher.match(probe, same_sex),
                                    names[same_sex] == clip.speaker,
                                    ones * surveyed.speakers,
                                    ones * prior.widening(surveyed),
                                )
                            )
    columns = {key: list(zip(*parts, strict=True)) for key, parts in rows.items()}
    return [Group(*k, Matches.join(c[0]), *map(np.concatenate, c[1:])) for k, c in columns.items()]


def on_another_day(group, random):
    score = group.matches.score.astype(float)
    lead = score - score[~group.target].mean()
    lowered = score - group.target * lead * OTHER_DAY * random.random(len(score))
    return replace(group, matches=replace(group.matches, score=lowered))


def fit(start, groups, fixed):
    random = np.random.default_rng(0)
    groups = [on_another_day(group, random) for group in groups]
    free = [field.name for field in fields(Prior) if field.name not in fixed]
    # Each constant is searched in a unit of its own size.
    steps = np.array(
        [1.0 if name.endswith(("_loss", "_power", "_doubt")) else start.spread for name in free]
    )
    steps[free.index("slope")] = start.slope
    limits = [(0, 3) if name == "slope_power" else (None, None) for name in free]

    def prior_at(values):
        return replace(start, **dict(zip(free, (values * steps).tolist(), strict=True)))

    def cost(values):
        total = 0.0
        for group in groups:
            odds = group.log10_ratios(replace(prior_at(values), withheld=0)) * np.log(10) + np.log(
                TARGET_ODDS
            )
            missed = np.logaddexp(0, -odds[group.target]).mean()
            total += group.weight * (
                TARGET_ODDS * missed + np.logaddexp(0, odds[~group.target]).mean()
            )
        return total

    first = np.array([getattr(start, name) for name in free]) / steps
    return prior_at(
        minimize(
            cost, first, method="L-BFGS-B", bounds=limits, options={"eps": 1e-4, "ftol": 1e-6}
        ).x
    )


def in_family_units(prior, model):
    mean, unit = model.scale.get("mean", 0), model.scale.get("spread", 1)
    prior = prior.rescaled(-mean / unit, 1 / unit)
    return ", ".join(
        f"{f.name}={float(f'{getattr(prior, f.name):.3g}'):g}" for f in fields(Prior)[:-1]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", type=Path, help="the folder with scoreboard.py and speech/")
    parser.add_argument("model")
    parser.add_argument("--constants-only", action="store_true")
    args = parser.parse_args()
    model = load_model(args.model)
    scoreboard = runpy.run_path(str(args.shared / "scoreboard.py"))
    # builtin was trained on EmoDB, so its scores there would flatter it.
    corpora = ["ravdess", "nemo"] + ["emodb"] * (model.name != "builtin")
    groups = gather_groups(model, args.shared, scoreboard, corpora)
    fixed = FIXED + NEURAL_FIXED * (model.card.kind == "campplus")
    fitted = fit(prior_for(model), groups, fixed)
    print(f'"{model.card.kind}": Prior({in_family_units(fitted, model)})')
    if args.constants_only:
        return
    print(f"{'':52}{'fitted on all':>16}{'corpus left out':>18}")
    for corpus in corpora:
        apart = fit(fitted, [group for group in groups if group.corpus != corpus], fixed)
        for group in (group for group in groups if group.corpus == corpus):
            figures = [measure(group.log10_ratios(p), group.target) for p in (fitted, apart)]
            cells = "".join(f"  EER {100 * f.eer:4.1f} Cllr {f.cllr:.2f}" for f in figures)
            print(f"{corpus:8}{group.label:40}{cells}")


if __name__ == "__main__":
    main()
