"""The vowel space: each speaker's mean F1 and F2 by aligned vowel, and the area that they span."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from stentor.base.arrays import Floats
from stentor.corpus.recording import Recording
from stentor.corpus.textgrid import Interval
from stentor.papers.lombard2009.analysis.acoustics import Tracks, finite_median
from stentor.papers.lombard2009.analysis.contrasts import SpeakerMean
from stentor.papers.lombard2009.analysis.phone_durations import bare_phone
from stentor.papers.lombard2009.conditions import SpeakingConditions, speaker_of

AREA = "vowel_space_khz2"
UNLABELLED = "all speech"  # the condition, in a corpus that has none


@dataclass(frozen=True)
class VowelMean:
    """The mean over `count` tokens, each of which gives the median of its middle half."""

    speaker: str
    sex: str | None
    condition: str
    vowel: str
    count: int
    f1_hz: float
    f2_hz: float


def vowel_means(
    aligned: Iterable[tuple[Recording, Sequence[Interval], Tracks]],
    classes: Mapping[str, str],
    conditions: SpeakingConditions,
) -> list[VowelMean]:
    """Monophthongs alone count, whatever their stress."""
    tokens, sexes = defaultdict(list), {}
    for recording, phones, tracks in aligned:
        sexes[speaker := speaker_of(recording)] = recording.sex
        for start, end, symbol in phones:
            if classes.get(symbol) == "vowel":
                quarter = (end - start) / 4
                middle = slice(*np.searchsorted(tracks.time_s, [start + quarter, end - quarter]))
                f1, f2 = finite_median(tracks.f1_hz[middle]), finite_median(tracks.f2_hz[middle])
                if f1 and f2:
                    vowel = re.sub(r"(?<=\D)[012]$", "", bare_phone(symbol))
                    tokens[conditions.of(recording) or UNLABELLED, speaker, vowel].append((f1, f2))
    return [
        VowelMean(speaker, sexes[speaker], condition, vowel, len(own), *np.mean(own, 0).tolist())
        for (condition, speaker, vowel), own in sorted(
            tokens.items(), key=lambda item: (conditions.rank(item[0][0]), item[0])
        )
    ]


def vowel_space_areas(vowels: Sequence[VowelMean], neutral: str | None) -> list[SpeakerMean]:
    """The area of the convex hull of each speaker's vowels, in kHz², by condition.

    All of a speaker's conditions are measured on the vowels that they share, so that different
    sentences do not pass for a different space. One with too few to span an area is left out.
    """
    spaces: dict[str, dict[str, list[VowelMean]]] = defaultdict(lambda: defaultdict(list))
    for mean in vowels:
        if mean.condition != UNLABELLED:
            spaces[mean.speaker][mean.condition].append(mean)
    found = []
    for speaker, by_condition in spaces.items():
        spanning = {condition: own for condition, own in by_condition.items() if _area(own)}
        inventories = [{mean.vowel for mean in own} for own in spanning.values()]
        shared = set.intersection(*inventories) if inventories else set()
        areas = {c: _area([m for m in own if m.vowel in shared]) for c, own in spanning.items()}
        for condition, area in areas.items():
            before = None if neutral in (None, condition) else areas.get(str(neutral))
            if area:
                sex = spanning[condition][0].sex
                found.append(SpeakerMean(speaker, sex, condition, AREA, len(shared), area, before))
    order = list(dict.fromkeys(mean.condition for mean in vowels))
    return sorted(found, key=lambda mean: order.index(mean.condition))


def hull(points: Floats) -> Floats:
    """The corners of the convex hull of points (n, 2), in order; none if they span no area."""
    from scipy.spatial import ConvexHull, QhullError

    try:
        return points[ConvexHull(points).vertices] if len(points) > 2 else points[:0]
    except QhullError:
        return points[:0]


def _area(vowels: Sequence[VowelMean]) -> float | None:
    x, y = hull(np.array([(v.f1_hz, v.f2_hz) for v in vowels]).reshape(-1, 2) / 1000).T
    return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2) or None
