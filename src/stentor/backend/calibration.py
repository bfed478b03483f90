"""From scores to likelihood ratios.

A score means less, and a lower one is to be expected, when the two sides differ in effort, are
short, or came over a bad channel. One number, the trial's strength, carries all of that. The
ratio starts from a model's `Prior`, is widened by the store's impostor score statistics, takes a
site's `Correction`, and is finally held within `Bounds`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from stentor.backend.compensation import CENTRE_SPEAKERS, MIN_SPEAKERS
from stentor.backend.impostor_statistics import ImpostorStatistics
from stentor.base.arrays import Flags, Floats, Ints
from stentor.encoders.registry import Model

# Past these log ratios (in nats), further evidence counts only logarithmically. Voices change
# from day to day more than any corpus here shows, and far more often than two people's coincide.
# A weak trial gets a still lower allowance, so that a mismatch cannot rule a speaker out.
TAIL_AGAINST, TAIL_FOR = 4.0, 20.0
UNDECIDED_SHARE, UNDECIDED_SLOPE = 0.4, 0.25
SURVEY_PAIRS = 10  # this many pairs of speakers earn the impostors half its say
MIN_SLOPE_FACTOR = 0.2


@dataclass(frozen=True, eq=False)
class Matches:
    """Trials, as arrays of one length.

    `gap` is the effort that the speaker's recordings do not cover, and `loudness` the effort
    that they do. `shortness` grows as either side's speech gets shorter. The
    `SEVERITY` of the condition in which the two meet is `shared` if both were recorded in it,
    which makes any two voices more alike, and `degraded` if only one was.
    """

    score: Floats
    gap: Floats
    loudness: Floats
    shortness: Floats
    degraded: Floats
    shared: Floats

    def __getitem__(self, chosen: Flags | Ints) -> "Matches":
        return Matches(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        columns = zip(
            *([getattr(part, f.name) for f in fields(cls)] for part in parts), strict=True
        )
        return cls(*map(np.concatenate, columns))


@dataclass(frozen=True)
class Prior:
    """A model's calibration before anything is known of the site.

    Each ``_loss`` takes from the log of the strength. ``slope`` is in nats per unit of score, and
    falls with the strength to ``slope_power``, and with ``channel_doubt`` over a bad channel.
    The ratio is 1 at the score ``floor + rise * strength``, moved by:

    - ``uncentred`` where no centre is known, and ``pull`` where the speaker is much of it;
    - ``channel`` where one side came over a bad one;
    - ``shared`` where both did, and ``shared_uncentred`` more where no centre is known.

    ``spread`` is the widest that other speakers' scores scattered. ``pairs`` and ``targets`` say
    how many different-speaker pairs and same-speaker cases the prior may stand in for.
    ``withheld`` nats come off evidence for a speaker, since small corpora hold few look-alikes.
    """

    slope: float
    slope_power: float
    floor: float
    rise: float
    uncentred: float
    pull: float
    channel: float
    shared: float
    shared_uncentred: float
    gap_loss: float
    shortness_loss: float
    channel_loss: float
    loudness_loss: float
    channel_doubt: float
    spread: float
    pairs: int
    targets: int
    withheld: float = 1.0

    def log_ratios(
        self, matches: Matches, speakers: int | Floats, widening: float | Floats
    ) -> Floats:
        """Natural-log ratios, where the compensation was learned from so many `speakers`."""
        strength = np.exp(
            -self.gap_loss * matches.gap
            - self.shortness_loss * matches.shortness
            - self.channel_loss * matches.degraded
            - self.loudness_loss * matches.loudness
        )
        alone = np.asarray(speakers < MIN_SPEAKERS, np.float32)
        offset = alone * self.uncentred - (1 - alone) * self.pull / (speakers + CENTRE_SPEAKERS)
        offset = offset + (self.shared + alone * self.shared_uncentred) * matches.shared
        excess = matches.score - self.floor - offset - self.channel * matches.degraded
        excess = excess / widening - self.rise * strength
        # Without a centre, a middling score may be another voice in the same room, or the same
        # voice in another room. So it says little, until it is too low for either.
        undecided = alone * UNDECIDED_SHARE * max(self.uncentred, 0)
        excess = np.maximum(excess, np.minimum(UNDECIDED_SLOPE * excess, excess + undecided))
        doubt = np.exp(-self.channel_doubt * (matches.degraded + matches.shared))
        linear = self.slope * strength**self.slope_power * doubt * excess
        linear = linear - np.clip(linear / 2, 0, self.withheld)
        tail = np.where(linear < 0, -TAIL_AGAINST * strength, np.float32(TAIL_FOR))
        return tail * np.log1p(linear / tail)

    def rescaled(self, mean: float, unit: float) -> "Prior":
        """The same prior for scores that are `unit` times as large, plus `mean`."""
        lengths = ("rise", "uncentred", "pull", "channel", "shared", "shared_uncentred", "spread")
        scaled = {name: getattr(self, name) * unit for name in lengths}
        return replace(self, slope=self.slope / unit, floor=mean + self.floor * unit, **scaled)

    def widening(self, impostors: ImpostorStatistics) -> float:
        """How much more alike this store's speakers can be than the prior allows for."""
        trust = impostors.pairs / (impostors.pairs + SURVEY_PAIRS)
        return float(np.sqrt(1 + trust * max((impostors.spread / self.spread) ** 2 - 1, 0)))


def prior_for(model: Model) -> Prior:
    """The constants on a model's card, brought to the scale of a trained model's scores."""
    prior = Prior(**model.card.calibration)
    return prior.rescaled(model.scale.get("mean", 0), model.scale.get("spread", 1))


@dataclass(frozen=True)
class Bounds:
    """A ratio can be no stronger than one over the chance of a case that the data never showed.

    Speakers are the unit, since one person's trials are not independent. `highest` is above 1
    and `lowest` below it.
    """

    highest: float
    lowest: float

    def apply(self, log_ratios: Floats) -> Floats:
        """Return log10 ratios that approach the bounds smoothly, and so keep their order."""
        ratios = np.exp(log_ratios.clip(-30, 30).astype(float))
        # The one Möbius map that takes 0, 1 and infinity to the lowest, 1 and the highest.
        weighted = ratios * ((1 - self.lowest) / (self.highest - 1))
        return np.log10((self.highest * weighted + self.lowest) / (weighted + 1))


@dataclass(frozen=True)
class Correction:
    """What a site's labelled recordings add to the prior: a slope and an offset for each of
    `circumstances`. All zeros change nothing."""

    slopes: tuple[float, ...] = (0.0, 0.0, 0.0)
    offsets: tuple[float, ...] = (0.0, 0.0, 0.0)

    def apply(self, log_ratios: Floats, matches: Matches) -> Floats:
        if not any(self.slopes + self.offsets):
            return log_ratios
        terms = circumstances(matches)
        factor = np.maximum(1 + terms @ self.slopes, MIN_SLOPE_FACTOR)
        return factor * log_ratios + terms @ self.offsets


def circumstances(matches: Matches) -> Floats:
    """How much each trial is of each kind: matched, apart in effort, over a bad channel.

    The three sum to one, so a site that has shown one kind changes little for the others.
    """
    gap = np.minimum(matches.gap / 0.6, 1)
    channel = matches.degraded + matches.shared
    return np.column_stack([(1 - gap) * (1 - channel), gap, (1 - gap) * channel])
