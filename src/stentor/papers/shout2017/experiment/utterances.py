"""What the experiment keeps of each pair of recordings, and of each conversion."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np

from stentor.audio.speech import Speech
from stentor.base.arrays import Floats, unit
from stentor.encoders.ivector import IVector
from stentor.encoders.protocol import Encoder
from stentor.papers.shout2017.mapping.alignment import Matched, match
from stentor.papers.shout2017.mapping.conversion import map_samples, samples_at, with_samples
from stentor.papers.shout2017.mapping.distances import band_shares, frame_distance_db
from stentor.papers.shout2017.mapping.frames import analyse
from stentor.papers.shout2017.mapping.model import Predictor
from stentor.papers.shout2017.mapping.synthesis import apply_filters
from stentor.stats.gmm import Statistics


@dataclass(frozen=True, eq=False)
class Heard:
    """One utterance as the encoder heard it, with its `band_shares`.

    `statistics` is the i-vector encoder's alone. `distances` are to the real shout, by frame.
    """

    voiceprint: Floats
    statistics: Statistics | None
    shares: Floats
    distances: Floats


@dataclass(frozen=True, eq=False)
class Utterance:
    """One speaker's text: normal, shouted, and converted by the oracle.

    `speech` is the normal recording, and `samples` is that at the experiment's rate.
    """

    speech: Speech
    samples: Floats
    matched: Matched
    examples: tuple[Floats, Floats]
    normal: Heard
    shouted: Heard
    oracle: Heard


@dataclass(frozen=True, eq=False)
class Listener:
    """An encoder that hears everything at `rate`, so that conversion alone tells the rows apart."""

    encoder: Encoder
    rate: int

    def utterance(self, normal: Speech, shouted: Speech) -> Utterance:
        samples, shout = samples_at(normal, self.rate), samples_at(shouted, self.rate)
        matched = match(samples, shout, self.rate)
        oracle = apply_filters(samples, self.rate, matched.frames, matched.filters)
        return Utterance(
            normal,
            samples,
            matched,
            matched.examples(),
            self._hear(normal, samples, matched),
            self._hear(shouted, shout, None),
            self._hear(normal, oracle, matched),
        )

    def converted(self, utterance: Utterance, predictor: Predictor) -> Heard:
        samples = map_samples(utterance.samples, predictor)
        return self._hear(utterance.speech, samples, utterance.matched)

    def pool(self, heard: Sequence[Heard]) -> Floats:
        """One voiceprint of them all: the paper's i-vector of their frames, or else the mean."""
        if isinstance(self.encoder, IVector):
            return self.encoder.voiceprint(
                reduce(add, (h.statistics for h in heard if h.statistics))
            )
        return unit(np.mean([each.voiceprint for each in heard], axis=0))

    def _hear(self, original: Speech, samples: Floats, matched: Matched | None) -> Heard:
        speech, bands = with_samples(original, samples, self.rate), analyse(samples, self.rate)
        distances = frame_distance_db(bands, matched) if matched else np.empty(0)
        if not isinstance(self.encoder, IVector):
            return Heard(self.encoder.embed(speech), None, band_shares(bands), distances)
        statistics = self.encoder.statistics(speech)
        compact = replace(
            statistics, sums=statistics.sums.astype(np.float32), squares=np.zeros((), np.float32)
        )
        return Heard(self.encoder.voiceprint(statistics), compact, band_shares(bands), distances)
