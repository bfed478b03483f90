"""From scores to likelihood ratios, by one quality-dependent model of the scores.

In any trial, an impostor's score and the true speaker's are normal:

    impostor mean   = Σ weight · quality term
    impostor spread = exp(Σ weight · quality term)
    separation      = exp(Σ weight · quality term)
    target mean     = impostor mean + separation
    target variance = impostor spread² + (doubt · separation)²

The likelihood ratio is that of the two densities. It has a floor, for the chance that nothing of
the voice came through, and is finally held within empirical bounds:

    floor           = exp(-exp(Σ weight · quality term) · (separation / impostor spread)²)

Each model's weights are on its card. docs/calibration.md explains the terms, and
``tools/fit_calibration.py`` fits them.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from stentor.backend.voiceprint import QualityMeasures
from stentor.base.arrays import Flags, Floats, Ints
from stentor.encoders.registry import Model

CLEAN_MODULATION_DB, CLEAN_TREBLE_DB = 10.0, 6.0  # studio speech has this much or more
CLEAN_CROSS_SCORE = 0.1  # where the sides share no more than a studio and a language
LOUD_SELF_SCORE = 0.18  # what a clean shout adds to the self score
ODD_SELF_SCORES = (0.08, 0.2)  # over the store's usual one: from another voice to another channel
STANDARD_SPREAD = 0.1  # a trained model's impostor scores are scaled to this
SITTING_SEPARATION = 1.3  # within one recording, over that between two
WHISPER_LEVEL = -0.5  # a whisper's effort is under this
WHISPER_FLOOR = 0.2  # no trial with a whisper gives a lower ratio

Terms = Mapping[str, Floats]
Weights = Mapping[str, float]

# The terms that each cause of a weak trial acts through.
CAUSES = {
    "degraded": (
        *("self_score", "worse_band", "unlike_band", "shared_band_and_effort"),
        *("worse_modulation", "unlike_modulation", "worse_band_and_modulation"),
    ),
    "short": ("shortness",),
    "effort": ("effort_gap",),
}


@dataclass(frozen=True, eq=False)
class Matches:
    """Trials, as arrays of one length. `known` and `questioned` hold `QualityMeasures` by row.
    So does `usual`, for the speech in the store's centre.

    `score`, `cross_score` and `self_score` are after compensation. The cross score is between the
    questioned side and the known side's imprint, and NaN where the sides are taken to share their
    channel. `self_score` is the known side's. `levels` holds the two sides' efforts, and
    `gap` is the effort that the speaker's recordings do not cover. `shortness` is the sum of one
    over each side's seconds, and `uncentred` the share of the store's centre that stays in the
    embeddings. `kind` is from `trial_kind`.
    """

    score: Floats
    cross_score: Floats
    raw_cross_score: Floats
    self_score: Floats
    known: Floats
    questioned: Floats
    usual: Floats
    levels: Floats
    gap: Floats
    shortness: Floats
    uncentred: Floats
    whisper: Flags
    kind: Ints

    @property
    def both_loud(self) -> Floats:
        """From 0, where either side is calm, to 1 between two shouts."""
        return self.levels.min(axis=1).clip(0, 1)

    def __getitem__(self, chosen: Flags | Ints) -> Matches:
        return Matches(*(getattr(self, each.name)[chosen] for each in fields(self)))

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        rows = ([getattr(part, each.name) for each in fields(cls)] for part in parts)
        return cls(*map(np.concatenate, zip(*rows, strict=True)))


class Expectation(NamedTuple):
    """The scores to expect in each trial, on the scale of `Calibration.standardised`."""

    impostor: Floats
    separation: Floats
    spread: Floats
    floor_decay: Floats


@dataclass(frozen=True)
class Bounds:
    """Empirical lower and upper bounds (ELUB): `lowest` is at most 1, and `highest` at least 1."""

    lowest: float
    highest: float

    def apply(self, log_ratios: Floats) -> Floats:
        """Return log10 ratios that approach the bounds smoothly, and so keep their order."""
        ratios = np.exp(log_ratios.clip(-30, 30).astype(float))
        above = self.highest * ratios / (ratios + self.highest - 1)
        # The approach from below is steeper, since the trial's own floor has already acted there.
        below = np.cbrt(self.lowest**3 + (1 - self.lowest**3) * ratios**3)
        return np.log10(np.where(ratios > 1, above, below))


@dataclass(frozen=True)
class Calibration:
    """A model's constants. `clean_self_score` is the standardised self score of clean, calm speech.

    `scale` is the mean and spread of a trained model's impostor scores, and `cosine` says that
    scores are cosines.
    """

    impostor_mean: Weights
    log_separation: Weights
    log_spread: Weights
    log_floor_decay: Weights
    separation_doubt: float
    clean_self_score: float
    bounds: Bounds
    cosine: bool = True
    scale: tuple[float, float] = (0.0, STANDARD_SPREAD)

    NEEDS_QUESTIONED_SELF_SCORE: ClassVar[bool] = False

    @classmethod
    def of(cls, model: Model) -> Calibration:
        if isinstance(model, Recalibrated):
            return model.calibration
        facts = {**model.card.calibration, "bounds": Bounds(*model.card.calibration["bounds"])}
        scale = model.scale.get("mean", 0.0), model.scale.get("spread", STANDARD_SPREAD)
        return cls(**facts, cosine=model.encoder.cosine, scale=scale)

    def in_one_sitting(self) -> Self:
        """For pieces of one recording, between which the true speaker loses nothing to time."""
        constant = self.log_separation["constant"] + math.log(SITTING_SEPARATION)
        return replace(self, log_separation={**self.log_separation, "constant": constant})

    def standardised(self, scores: Floats) -> Floats:
        """Fisher's transform gives cosines about the same spread at every height."""
        scores = np.arctanh(scores.clip(-0.999, 0.999)) if self.cosine else scores
        return (scores - self.scale[0]) * (STANDARD_SPREAD / self.scale[1])

    def terms(self, matches: Matches) -> Terms:
        """Each trial's quality terms. Only the known side needs copies."""
        sides = matches.known.T, matches.questioned.T
        dull = [np.maximum(1 - side[1] / CLEAN_MODULATION_DB, 0) for side in sides]
        *narrow, usual_narrow = (
            np.maximum(1 - side[2] / CLEAN_TREBLE_DB, 0) for side in (*sides, matches.usual.T)
        )
        raw_excess, excess, usual_excess = (
            self.standardised(score) - self.clean_self_score
            for score in (sides[0][0], matches.self_score, matches.usual[:, 0])
        )
        # Sides that share their channel have a cross score as far above clean as the self score.
        raw_cross, cross = (
            np.where(np.isnan(score), CLEAN_CROSS_SCORE + raw_excess, self.standardised(score))
            for score in (matches.raw_cross_score, matches.cross_score)
        )
        # Each side keeps the share `left` of the store's centre.
        left, shouted = matches.uncentred, LOUD_SELF_SCORE * matches.levels[:, 0].clip(0, 1)
        # Centring removes the store's usual channel, and leaves that of a speaker who has another.
        odd = np.interp(raw_excess - shouted - usual_excess, ODD_SELF_SCORES, (0, 1))
        odd = np.nan_to_num(np.maximum(odd, narrow[0] - usual_narrow)).astype(np.float32)
        both_soft = np.maximum(*matches.levels.T) < WHISPER_LEVEL
        return {
            "constant": np.ones_like(matches.score),
            "uncentred": left**2,
            "half_centred": left * (1 - left),
            "uncentred_cross_score": left**2 * raw_cross,
            "half_centred_cross_score": left * (1 - left) * raw_cross,
            "removed_cross_score": raw_cross - cross,
            # The cross score is noisy, and the sides cannot share more than the known one has.
            "shared_cross_score": np.maximum(np.minimum(cross, 2 * excess), 0),
            "odd_channel": odd,
            "self_score": np.maximum(raw_excess - shouted, 0),
            "shared_band": np.minimum(*narrow),
            "shared_band_and_effort": np.minimum(*narrow) * matches.both_loud,
            "unlike_band": np.abs(narrow[0] - narrow[1]),
            "worse_band": np.maximum(*narrow),
            "uncentred_band": np.maximum(*narrow) * left,
            "uncentred_shared_band": np.minimum(*narrow) * left,
            "worse_modulation": np.maximum(*dull),
            "unlike_modulation": np.abs(dull[0] - dull[1]),
            "worse_band_and_modulation": np.maximum(*narrow) * np.maximum(*dull),
            "whisper": matches.whisper.astype(np.float32),
            "uncentred_shared_whisper": (matches.whisper & both_soft) * left,
            "shortness": matches.shortness,
            "effort_gap": matches.gap,
        }

    def expect(self, terms: Terms) -> Expectation:
        logs = self.log_separation, self.log_spread, self.log_floor_decay
        impostor = _weighed(self.impostor_mean, terms)
        return Expectation(impostor, *(np.exp(_weighed(weights, terms)) for weights in logs))

    def log_ratios_of(self, scores: Floats, expected: Expectation) -> Floats:
        """Natural-log ratios of standardised scores, before the bounds."""
        distance = expected.separation / expected.spread
        extra = (self.separation_doubt * distance) ** 2  # of the target's variance
        # Far below the impostors, the wider density would win again; the ratio stays at its least.
        z = np.maximum((scores - expected.impostor) / expected.spread, -distance / (extra + 1e-9))
        normal = (z**2 - (z - distance) ** 2 / (1 + extra) - np.log1p(extra)) / 2
        floor = np.exp(-expected.floor_decay * distance**2)
        return np.log(floor + (1 - floor) * np.exp(normal.clip(-30, 30)) + 1e-12)

    def log_ratios(self, matches: Matches) -> Floats:
        """Natural-log ratios, before a site's correction and the bounds."""
        return self.log_ratios_of(
            self.standardised(matches.score), self.expect(self.terms(matches))
        )

    def losses(self, matches: Matches) -> dict[str, Floats]:
        """What each of `CAUSES` takes from the log of the separation over the spread."""
        terms = self.terms(matches)
        return {
            cause: _weighed(
                {n: self.log_spread.get(n, 0) - self.log_separation.get(n, 0) for n in names}, terms
            )
            for cause, names in CAUSES.items()
        }

    @property
    def clean_quality(self) -> QualityMeasures:
        raw = self.clean_self_score * self.scale[1] / STANDARD_SPREAD + self.scale[0]
        own = float(np.tanh(raw)) if self.cosine else raw
        return QualityMeasures(own, CLEAN_MODULATION_DB, CLEAN_TREBLE_DB)


@dataclass(frozen=True, eq=False)
class Recalibrated(Model):
    """A model that is given another calibration than its card's."""

    calibration: Calibration = field(kw_only=True, repr=False)


def _weighed(weights: Weights, terms: Terms) -> Floats:
    return sum((weight * terms[name] for name, weight in weights.items()), 0 * terms["constant"])
