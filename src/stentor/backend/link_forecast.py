"""How often a store would name its people over a link, without and with the sound check."""

from typing import NamedTuple

import numpy as np

from stentor.backend.calibration import Calibration, Expectation, Matches
from stentor.backend.decision import Rule
from stentor.backend.link import Link
from stentor.backend.link_calibration import folds
from stentor.backend.profiles import Profiles
from stentor.backend.scoring import Scorer


class Forecast(NamedTuple):
    """The shares of some held-out `clips` that give the evidence for a name."""

    clips: int
    before: float
    after: float


def forecast(link: Link, candidates: int) -> Forecast:
    """Try each held-out clip against the other clips of its speaker, as on another day.

    The clips are the enrolled speakers' own. Without any, synthetic voices stand in for people
    whom the link's map alone describes.
    """
    pairs, calibration, found = link.pairs, Calibration.of(link.model), []
    for told in (True, False):
        for fold in folds(link.model, pairs):
            sides = [
                own
                for own in fold.sides
                if fold.learned[own[0]] == told
                and (pairs[own[0]].speaker if told else pairs[own[0]].speed == 1)
            ]
            if not sides:
                continue
            voices = [pairs[own[0]].voice for own in sides]
            profiles = Profiles.of([pairs[i].clean for i in own] for own in sides)
            scorer, matcher = Scorer(fold.backend, profiles), fold.channel.matcher(profiles, voices)
            for side, own in enumerate(sides):
                for i in np.setdiff1d(np.flatnonzero(~fold.learned), own).tolist():
                    if pairs[i].voice == voices[side]:
                        heard, among = pairs[i].heard, np.array([side])
                        after = matcher.match(fold.channel.probe(heard), among)
                        found.append((scorer.match(heard, among), after))
        if found:
            break
    else:
        return Forecast(0, 0.0, 0.0)
    effect, needed = link.effects[told], Rule().needed(candidates)

    def named(matches: Matches, expected: Expectation) -> float:
        scores = calibration.standardised(matches.score)
        lead = max(float(np.mean(scores - expected.impostor)), 0)
        scores = scores - lead * (1 - 1 / effect.sitting)
        ratios = calibration.bounds.apply(calibration.log_ratios_of(scores, expected))
        return float(np.mean(ratios >= needed))

    before, after = (Matches.join(each) for each in zip(*found, strict=True))
    plain, linked = (calibration.expect(calibration.terms(each)) for each in (before, after))
    return Forecast(len(found), named(before, plain), named(after, effect.on(linked, after)))
