"""Sections IV-A, B and D: durations and energy classes, relative to a speaker's neutral speech."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, variance

import numpy as np

from stentor.base.arrays import Floats
from stentor.base.display import Result
from stentor.corpus.recording import Recording
from stentor.papers.lombard2009.analysis.acoustics import VOWEL_MEASURES, Acoustics, Tracks
from stentor.papers.lombard2009.analysis.contrasts import ALL, SpeakerMean
from stentor.papers.lombard2009.analysis.spectral_tilt import TILT_BAND_HZ
from stentor.papers.lombard2009.analysis.vowel_space import AREA
from stentor.papers.lombard2009.conditions import SpeakingConditions, speaker_of

ENERGY_EDGES_DB = (-6.0, 6.0)  # about the median frame of the speaker's neutral speech
HISTOGRAM_EDGES_DB = np.arange(-50, 52, 2)
RATIOS = (
    *("speech_seconds", "duration_ratio", "syllables_per_second", "pitch_hz"),
    *("f1_hz", "f2_hz", "f3_hz", AREA),
)
TILTS = ("periodogram_tilt_db_per_octave", "tilt_db_per_octave", "broad_tilt_db_per_octave")
WIDEBAND_MEASURES = ("cpp_db", "h1_h2_db", "alpha_ratio_db")
ENERGY_CLASSES = ("low_energy_fraction", "mid_energy_fraction", "high_energy_fraction")
MEASURES = (
    *("speech_seconds", "duration_ratio", "silence_fraction", "pause_fraction"),
    *("syllables_per_second", "level_db", "spl_db", *ENERGY_CLASSES, *TILTS),
    *("pitch_hz", "pitch_range_semitones", *VOWEL_MEASURES),
)

Measured = tuple[Recording, Acoustics, Tracks]


@dataclass(frozen=True)
class _Labels:
    file: str
    speaker: str | None
    sex: str | None
    condition: str | None
    text: str | None


@dataclass(frozen=True)
class Measurement(Acoustics, _Labels, Result):
    """One recording's labels and `Acoustics`, and the measures that need neutral speech.

    `duration_ratio` is `speech_seconds` over that of the speaker's neutral readings of the same
    text. The energy fractions share out the frames of speech. Each is None without that speech.
    """

    duration_ratio: float | None
    low_energy_fraction: float | None
    mid_energy_fraction: float | None
    high_energy_fraction: float | None


@dataclass(frozen=True)
class SentenceDurations:
    """Table I: over sentences, and over the `matched` ones that have a `duration_ratio`."""

    condition: str
    sex: str
    sentences: int
    mean_seconds: float
    variance_seconds2: float | None
    matched: int
    mean_ratio: float | None
    variance_ratio: float | None


@dataclass(frozen=True)
class EnergyBin:
    """The share of a condition's frames around `relative_db`. The outer bins take all beyond."""

    condition: str
    relative_db: float
    fraction: float


def relate(
    measured: Sequence[Measured], conditions: SpeakingConditions, edges_db: tuple[float, float]
) -> tuple[list[Measurement], list[EnergyBin]]:
    """Return a measurement for each recording, and each condition's frame-energy histogram."""
    energies, seconds = defaultdict(list), defaultdict(list)
    for recording, acoustics, tracks in measured:
        if conditions.neutral and conditions.of(recording) == conditions.neutral:
            energies[speaker_of(recording)].append(tracks.level_db[tracks.speech])
            seconds[speaker_of(recording), recording.text].append(acoustics.speech_seconds)
    medians = {speaker: np.median(np.concatenate(parts)) for speaker, parts in energies.items()}
    measurements = []
    counts: dict[str, Floats] = defaultdict(lambda: np.zeros(len(HISTOGRAM_EDGES_DB) - 1))
    for r, acoustics, tracks in measured:
        frames = tracks.level_db[tracks.speech]
        speaker, condition = speaker_of(r), conditions.of(r)
        same_text = seconds.get((speaker, r.text)) if r.text else None
        shares: Sequence[float | None] = [None] * 3
        if speaker in medians:
            relative = frames - medians[speaker]
            shares = (
                np.histogram(relative, [-np.inf, *edges_db, np.inf])[0] / len(frames)
            ).tolist()
            if condition:
                inside = relative.clip(HISTOGRAM_EDGES_DB[0], HISTOGRAM_EDGES_DB[-1])
                counts[condition] += np.histogram(inside, HISTOGRAM_EDGES_DB)[0]
        measurements.append(
            Measurement(
                **vars(_Labels(r.name, r.speaker, r.sex, condition, r.text)),
                **vars(acoustics),
                duration_ratio=acoustics.speech_seconds / fmean(same_text) if same_text else None,
                low_energy_fraction=shares[0],
                mid_energy_fraction=shares[1],
                high_energy_fraction=shares[2],
            )
        )
    centres = (HISTOGRAM_EDGES_DB[1:] + HISTOGRAM_EDGES_DB[:-1]) / 2
    return measurements, [
        EnergyBin(condition, float(centre), float(count / counts[condition].sum()))
        for condition in sorted(counts, key=conditions.rank)
        for centre, count in zip(centres, counts[condition], strict=True)
    ]


def speaker_means(
    measurements: Sequence[Measurement], conditions: SpeakingConditions
) -> list[SpeakerMean]:
    """Average each measure by speaker and condition. One counts only if its band is there."""
    values, sexes = defaultdict(list), {}
    for m in measurements:
        sexes[speaker := speaker_of(m)] = m.sex
        for measure in MEASURES:
            cut_off = measure in TILTS and m.bandwidth_hz < TILT_BAND_HZ[1]
            cut_off |= measure in WIDEBAND_MEASURES and "narrowband" in m.notes
            if m.condition and (value := getattr(m, measure)) is not None and not cut_off:
                values[m.condition, measure, speaker].append(value)
    means = []
    for key in sorted(values, key=lambda k: (conditions.rank(k[0]), MEASURES.index(k[1]), k[2])):
        condition, measure, speaker = key
        plain = values.get((conditions.neutral or "", measure, speaker))
        neutral = fmean(plain) if plain and condition != conditions.neutral else None
        own = values[key]
        means.append(
            SpeakerMean(speaker, sexes[speaker], condition, measure, len(own), fmean(own), neutral)
        )
    return means


def sentence_durations(
    measurements: Sequence[Measurement], order: Sequence[str]
) -> list[SentenceDurations]:
    table = []
    for sex in (ALL, "f", "m"):
        for condition in order:
            group = [m for m in measurements if m.condition == condition and sex in (ALL, m.sex)]
            seconds = [m.speech_seconds for m in group]
            ratios = [m.duration_ratio for m in group if m.duration_ratio is not None]
            if group:
                mean_ratio = fmean(ratios) if ratios else None
                plain = len(group), fmean(seconds), _variance(seconds)
                table.append(
                    SentenceDurations(
                        condition, sex, *plain, len(ratios), mean_ratio, _variance(ratios)
                    )
                )
    return table


def _variance(values: Sequence[float]) -> float | None:
    return variance(values) if len(values) > 1 else None
