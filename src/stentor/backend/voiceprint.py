"""What is kept of a recording for scoring."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from stentor.audio.augmentation import in_noise, through_telephone
from stentor.audio.pieces import cut_points, pieces_at
from stentor.audio.speech import Speech
from stentor.base.arrays import Floats, unit
from stentor.corpus.recording import Recording
from stentor.effort.estimate import Effort, estimate_effort
from stentor.encoders.protocol import Encoder

WHOLE_SECONDS = 5.0  # less speech than this is embedded whole
PIECE_SECONDS = 3.5  # longer pieces would often hold the end of one turn and the start of the next


class Condition(IntEnum):
    """A recording's channel, from best to worst. Two recordings meet in the worse of theirs."""

    CLEAN = 0
    NOISY = 1
    NARROWBAND = 2


# A questioned recording is degraded only for these. Noise gains too little for a second embedding.
PROBE_CONDITIONS = frozenset({Condition.NARROWBAND})

_IMITATIONS = {Condition.NOISY: in_noise, Condition.NARROWBAND: through_telephone}


@dataclass(frozen=True, eq=False)
class Voiceprint:
    """`views` holds a unit vector for each condition that the recording may have to meet."""

    views: Mapping[Condition, Floats]
    condition: Condition
    seconds: float
    effort: Effort
    notes: tuple[str, ...] = ()

    def as_probe(self, condition: Condition) -> Floats:
        return self.views[condition if condition in PROBE_CONDITIONS else self.condition]


@dataclass(frozen=True, eq=False)
class Known:
    """A voiceprint with all its views, and whose it is."""

    voiceprint: Voiceprint
    speaker: str
    sex: str | None = None
    session: str | None = None
    text: str | None = None

    @classmethod
    def of(cls, recording: Recording, voiceprint: Voiceprint) -> Self:
        labels = recording.speaker or "", recording.sex, recording.session, recording.text
        return cls(voiceprint, *labels)


def make_voiceprint(
    encoder: Encoder,
    speech: Speech,
    *,
    effort: str | None = None,
    meeting: Collection[Condition] = tuple(Condition),
    inspect: Callable[[Sequence[Speech], Floats], None] | None = None,
) -> Voiceprint:
    """Embed speech as it is, and once more for each worse condition that it is `meeting`.

    Such a view is the mean of the recording and its degraded copy, since a real channel lies
    somewhere between the two. An encoder that `hears_bandwidth` gets one and the same telephone
    band on both sides instead. Long speech is embedded as the mean of its pieces, which costs
    little more, and lets `inspect` see from their vectors whether they are all one person's.
    """
    points = np.array([0, len(speech.power)])
    if speech.seconds >= WHOLE_SECONDS:
        points = cut_points(speech, shortest=1.2, longest=PIECE_SECONDS, pause=0.3)

    def embed(heard: Speech) -> tuple[list[Speech], Floats, Floats]:
        pieces = pieces_at(heard, points)
        vectors = np.array([encoder.embed(piece) for piece in pieces])
        return pieces, vectors, unit(np.diff(points).astype(np.float32) @ vectors)

    own = condition_of(speech)
    same_band = encoder.hears_bandwidth and own is Condition.NARROWBAND
    pieces, vectors, vector = embed(through_telephone(speech) if same_band else speech)
    if inspect and len(pieces) > 1:
        inspect(pieces, vectors)
    views = {condition: vector for condition in Condition if condition <= own}
    for condition in meeting:
        if condition > own:
            degraded = embed(_IMITATIONS[condition](speech))[2]
            alone = encoder.hears_bandwidth and condition is Condition.NARROWBAND
            views[condition] = degraded if alone else unit(vector + degraded)
    estimate = estimate_effort(speech, effort)
    return Voiceprint(views, own, speech.seconds, estimate, speech.notes + estimate.notes)


def condition_of(speech: Speech) -> Condition:
    if speech.quality.narrowband:
        return Condition.NARROWBAND
    return Condition.NOISY if "noisy" in speech.notes else Condition.CLEAN
