"""What is measured in one recording: tracks frame by frame, and their summary.

Duration, silence, level and tilt are section IV's. The rest are the measures that studies of
vocal effort have added since: formants, pitch range, voice quality and speech rate.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np

from stentor.audio.decode import Audio, decode
from stentor.audio.quality import NARROWBAND_HZ, bandwidth_hz
from stentor.audio.spectrum import FRAME, FRAMES_PER_SECOND, HOP, RATE, power_spectra
from stentor.audio.speech import prepare
from stentor.base.arrays import Flags, Floats, Ints, moving, quantile, runs
from stentor.base.display import Result
from stentor.base.errors import RecordingError
from stentor.base.files import PathLike, replacing
from stentor.base.tables import write_rows
from stentor.corpus.recording import Recording
from stentor.features import voice_quality
from stentor.features.formants import CEILING_HZ, MALE_CEILING_HZ, formants
from stentor.features.pitch import pitch
from stentor.features.syllables import sonority_db, syllable_nuclei
from stentor.papers.lombard2009.analysis.spectral_tilt import (
    BROAD_BAND_HZ,
    frame_energies_db,
    loudness_weights,
    mean_log_periodogram_db,
    mean_periodogram_db,
    tilt_db_per_octave,
)

MIN_SPEECH_SECONDS = 0.1  # a single word is enough to measure
VOWEL_RANGE_DB = 15  # without an alignment, vowels are the voiced frames this near the loudest
VOICE_RANGE_DB = 50  # under the loudest frames; what is weaker has no pitch
PITCH_RANGE = (0.05, 0.95)  # quantiles
MAX_PITCH_JUMP_OCTAVES = 0.6  # from the local median; more is an octave error
SUSTAINED_SEMITONES = 6  # the widest pitch range of a held vowel; a siren's is wider
PURE_TONE_DB = 40  # in H1–H2; a voice has more than one harmonic
# Lengths in frames of 10 ms.
NEAR_FRAMES, LOCAL_PITCH_FRAMES, MIN_VOICED_FRAMES, SUSTAINED_FRAMES = 30, 41, 3, 50

VOWEL_MEASURES = ("f1_hz", "f2_hz", "f3_hz", "hnr_db", "cpp_db", "h1_h2_db", "alpha_ratio_db")

# Alignments count as shifted if a lag within this range makes their vowels this much louder.
SHIFTS_SECONDS, SHIFT_GAIN_DB = (0.04, 0.5), 2.0
SHIFT_RECORDINGS, MIN_SHIFT_VOWELS = 30, 20  # the most that are tried, and the least that decide

_FRAMES_AT_ONCE = 256

Phone = tuple[float, float, str]  # its start and end in seconds, and its class


@dataclass(frozen=True, eq=False)
class Tracks(Result):
    """One recording's measures every 10 ms. Those of the voice are NaN where it is not voiced.

    `time_s` is each frame's centre. `speech` flags the frames of speech, and `vowel` those over
    which a recording's medians are taken. `spl_db` is NaN without a calibration tone.
    """

    file: str
    time_s: Floats
    speech: Flags
    vowel: Flags
    level_db: Floats
    spl_db: Floats
    pitch_hz: Floats
    f1_hz: Floats
    f2_hz: Floats
    f3_hz: Floats
    hnr_db: Floats
    cpp_db: Floats
    h1_h2_db: Floats
    alpha_ratio_db: Floats

    def columns(self) -> dict[str, Sequence[object]]:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        return {"file": [self.file] * len(self.time_s), **arrays}

    def save(self, path: PathLike) -> None:
        """Write a CSV with one row for each frame."""
        write_tracks([self], path)


def write_tracks(tracks: Iterable[Tracks], path: PathLike) -> None:
    """Write recordings' tracks as one CSV, with one row for each frame."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        write_rows(file, [[field.name for field in fields(Tracks)]])
        for each in tracks:
            names, *arrays = each.columns().values()
            write_rows(file, zip(names, *map(_cells, arrays), strict=True))


def _cells(column: Sequence[object]) -> list[object]:
    values = np.asarray(column)
    if values.dtype == bool:
        return values.astype(int).tolist()
    return [None if value != value else value for value in values.astype(float).round(4).tolist()]


@dataclass(frozen=True)
class Acoustics:
    """Levels are in dB of full scale, as recorded. What cannot be measured is None.

    `silence_fraction` is of the whole recording. `pause_fraction` and `syllables_per_second` are
    of the time from the first speech to the last. `periodogram_tilt_db_per_octave` is the paper's
    tilt, of averaged periodograms; the other two average decibels, and the broad one starts at
    100 Hz, not 1 kHz. `pitch_hz` is the median. The measures from `f1_hz` to `alpha_ratio_db` are
    medians over the vowels.
    """

    speech_seconds: float
    silence_fraction: float
    pause_fraction: float
    syllables_per_second: float | None
    level_db: float
    peak_db: float
    spl_db: float | None
    tilt_db_per_octave: float
    broad_tilt_db_per_octave: float
    periodogram_tilt_db_per_octave: float
    pitch_hz: float | None
    pitch_range_semitones: float | None
    f1_hz: float | None
    f2_hz: float | None
    f3_hz: float | None
    hnr_db: float | None
    cpp_db: float | None
    h1_h2_db: float | None
    alpha_ratio_db: float | None
    bandwidth_hz: float
    notes: tuple[str, ...]


def measure_acoustics(
    recording: Recording,
    phones: Sequence[Phone] = (),
    *,
    spl_offset_db: float | None = None,
    formant_ceiling_hz: float | None = None,
) -> tuple[Acoustics, Tracks]:
    """Aligned `phones` say where the vowels are, and which nasals to leave out of the tilt.

    `spl_offset_db` is the sound pressure level of full scale.
    """
    audio = decode(recording)
    peak = float(np.abs(audio.samples).max(initial=0))
    samples = audio.samples / np.float32(peak or 1)
    samples -= samples.mean()  # linear prediction would spend a pole on an offset
    power, level = power_spectra(samples), frame_energies_db(audio.samples)
    spoken, notes = _speech_frames(audio, samples, level)
    time, nuclei = _frame_times(len(power)), _nuclei(phones)
    aligned = _within(time, nuclei)
    # The VAD's edges depend a little on the tilt, so the frames around them are candidates too.
    near = np.flatnonzero(_widened(spoken, NEAR_FRAMES) | aligned)
    loudest = np.sort(level[spoken])[-5:][0]
    loud = level > loudest - VOWEL_RANGE_DB
    # A hum in the pauses has a pitch too, beside which the voice's would pass for an error.
    audible = (spoken | aligned | loud) & (level > loudest - VOICE_RANGE_DB)
    hz = _pitch_track(samples, near[audible[near]])[: len(power)]
    spoken = spoken | _held_vowels(np.isfinite(hz) & loud, spoken)
    spoken |= aligned & np.isfinite(hz)  # a voiced, aligned vowel is speech, whatever the VAD says
    hz[~spoken] = np.nan
    voiced, band_hz = np.isfinite(hz), bandwidth_hz(power[spoken])
    ceiling_hz = formant_ceiling_hz or (MALE_CEILING_HZ if recording.sex == "m" else CEILING_HZ)
    voice = _voice_tracks(samples, hz, band_hz, ceiling_hz)

    vowel = voiced & (aligned if nuclei else loud)
    oral = near[~_within(time, [phone for phone in phones if phone[2] == "nasal"])[near]]
    tilted = power[oral if len(oral) else near]
    spectrum = mean_log_periodogram_db(tilted)
    loud_hz = hz[near[loudness_weights(power[near]) > 0.5]]
    loud_hz = loud_hz[np.isfinite(loud_hz)]
    syllables = len(nuclei) or len(syllable_nuclei(power, voiced))
    speaking = int(np.ptp(np.flatnonzero(spoken))) + 1
    level_db = float(10 * np.log10(np.mean(10 ** (level[spoken] / 10))))
    acoustics = Acoustics(
        speech_seconds=int(spoken.sum()) / FRAMES_PER_SECOND,
        silence_fraction=1 - float(spoken.mean()),
        pause_fraction=1 - int(spoken.sum()) / speaking,
        syllables_per_second=syllables * FRAMES_PER_SECOND / speaking or None,
        level_db=level_db,
        peak_db=float(20 * np.log10(peak)),
        spl_db=None if spl_offset_db is None else level_db + spl_offset_db,
        tilt_db_per_octave=tilt_db_per_octave(spectrum),
        broad_tilt_db_per_octave=tilt_db_per_octave(spectrum, BROAD_BAND_HZ),
        periodogram_tilt_db_per_octave=tilt_db_per_octave(mean_periodogram_db(tilted)),
        pitch_hz=finite_median(loud_hz),
        pitch_range_semitones=_range_semitones(loud_hz) if len(loud_hz) else None,
        bandwidth_hz=band_hz,
        notes=notes,
        **{name: finite_median(track[vowel]) for name, track in voice.items()},
    )
    spl = level + (np.nan if spl_offset_db is None else spl_offset_db)
    levels = (track.astype(np.float32) for track in (level, spl, hz))
    return acoustics, Tracks(recording.name, time, spoken, vowel, *levels, **voice)


def alignment_shift(aligned: Sequence[tuple[Recording, Sequence[Phone]]]) -> float:
    """The seconds by which all phones lie later in the audio than their alignments say, or 0.

    A corpus that was padded or trimmed after it was aligned would else have its consonants
    measured for vowels.
    """
    reach = round(SHIFTS_SECONDS[1] * FRAMES_PER_SECOND)
    totals, frames, vowels = np.zeros(2 * reach + 1), 0, 0
    for recording, phones in aligned[:: len(aligned) // SHIFT_RECORDINGS + 1]:
        try:
            power = power_spectra(decode(recording).samples)
        except RecordingError:  # which is reported when it is measured
            continue
        inside = _within(_frame_times(len(power)), _nuclei(phones))
        if inside.any():
            level = sonority_db(power)
            above_floor = (level - level.max() + 40).clip(0)
            totals += np.correlate(np.pad(above_floor, reach), inside.astype(float))
            frames, vowels = frames + int(inside.sum()), vowels + len(_nuclei(phones))
    shift = (int(totals.argmax()) - reach) / FRAMES_PER_SECOND
    clear = vowels >= MIN_SHIFT_VOWELS and totals.max() - totals[reach] > SHIFT_GAIN_DB * frames
    return shift if clear and abs(shift) >= SHIFTS_SECONDS[0] else 0.0


def finite_median(values: Floats) -> float | None:
    finite = values[np.isfinite(values)]
    return float(quantile(finite, 0.5)) if len(finite) else None


def _widened(flags: Flags, reach: int) -> Flags:
    return np.convolve(flags, np.ones(2 * reach + 1))[reach:-reach] > 0


def _speech_frames(audio: Audio, samples: Floats, level: Floats) -> tuple[Flags, tuple[str, ...]]:
    """The VAD's frames and notes. A held vowel is no running speech, but is measured too."""
    try:
        speech = prepare(audio, min_seconds=MIN_SPEECH_SECONDS)
    except RecordingError:
        loud = np.flatnonzero(level > level.max(initial=-np.inf) - VOWEL_RANGE_DB)
        hz = _pitch_track(samples, loud)[: len(level)]
        frames = np.flatnonzero(np.isfinite(hz))
        if len(frames) < max(MIN_SPEECH_SECONDS * FRAMES_PER_SECOND, 0.8 * len(loud)):
            raise
        some = frames[:: len(frames) // _FRAMES_AT_ONCE + 1]
        spectra = voice_quality.narrowband_spectra(samples, some)
        pure = np.median(voice_quality.h1_h2_db(spectra, hz[some])) > PURE_TONE_DB
        if pure or _range_semitones(hz[frames]) > SUSTAINED_SEMITONES:
            raise
        return np.isfinite(hz), ("sustained",)
    return speech.activity.spoken, speech.notes


def _held_vowels(voiced: Flags, spoken: Flags) -> Flags:
    """The long runs of loud voicing, of which a VAD for running speech finds only a part."""
    held = np.zeros_like(spoken)
    for start, stop in runs(voiced):
        held[start:stop] = stop - start >= SUSTAINED_FRAMES and spoken[start:stop].any()
    return held


def _pitch_track(samples: Floats, frames: Ints) -> Floats:
    """The pitch in every frame: NaN outside `frames`, in blips, and at octave errors."""
    hz = np.full(len(samples) // HOP, np.nan)
    if len(frames):
        hz[frames] = pitch(samples, frames)
    if len(voiced := np.flatnonzero(np.isfinite(hz))):
        octaves = np.log2(hz[voiced])
        padded = np.pad(octaves, LOCAL_PITCH_FRAMES // 2, "reflect")
        local = quantile(moving(padded, LOCAL_PITCH_FRAMES), 0.5)[LOCAL_PITCH_FRAMES // 2 :]
        hz[voiced[np.abs(octaves - local[: len(voiced)]) > MAX_PITCH_JUMP_OCTAVES]] = np.nan
    for start, stop in runs(np.isfinite(hz)):
        if stop - start < MIN_VOICED_FRAMES:
            hz[start:stop] = np.nan
    return hz


def _voice_tracks(
    samples: Floats, hz: Floats, band_hz: float, ceiling_hz: float
) -> Mapping[str, Floats]:
    """The `VOWEL_MEASURES` of each frame that has a pitch."""
    tracks = np.full((len(VOWEL_MEASURES), len(hz)), np.nan, np.float32)
    voiced = np.flatnonzero(np.isfinite(hz))
    count = 5
    if band_hz < min(NARROWBAND_HZ, ceiling_hz):  # poles above the band would model its edge
        count = max(round(count * band_hz / ceiling_hz), 3)
        ceiling_hz *= count / 5
    tracks[:3, voiced] = formants(samples, voiced, hz[voiced], ceiling_hz=ceiling_hz, count=count).T
    for start in range(0, len(voiced), _FRAMES_AT_ONCE):
        frames = voiced[start : start + _FRAMES_AT_ONCE]
        spectra = voice_quality.narrowband_spectra(samples, frames)
        tracks[3:, frames] = (
            voice_quality.harmonics_to_noise_db(samples, frames, hz[frames]),
            voice_quality.cepstral_peak_prominence_db(spectra, hz[frames]),
            voice_quality.h1_h2_db(spectra, hz[frames]),
            voice_quality.alpha_ratio_db(spectra),
        )
    return dict(zip(VOWEL_MEASURES, tracks, strict=True))


def _range_semitones(hz: Floats) -> float:
    low, high = (quantile(hz, share) for share in PITCH_RANGE)
    return float(12 * np.log2(high / low))


def _frame_times(frames: int) -> Floats:
    return (np.arange(frames) * HOP + FRAME / 2) / RATE


def _nuclei(phones: Sequence[Phone]) -> list[Phone]:
    return [phone for phone in phones if phone[2] in ("vowel", "diphthong")]


def _within(time: Floats, phones: Sequence[Phone]) -> Flags:
    inside = np.zeros(len(time), bool)
    for start, stop in np.searchsorted(time, [phone[:2] for phone in phones]).reshape(-1, 2):
        inside[start:stop] = True
    return inside
