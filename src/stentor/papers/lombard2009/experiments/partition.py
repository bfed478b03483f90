"""The experiments' speech: each recording's features, in two halves that share nothing."""

import math
import re
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stentor.audio.augmentation import add_noise
from stentor.audio.spectrum import power_spectra
from stentor.audio.speech import Speech, load_speech
from stentor.base.arrays import Floats
from stentor.base.errors import ListError
from stentor.corpus.recording import Recording
from stentor.encoders.gmm_ubm import GmmUbmSettings
from stentor.papers.lombard2009.classifier import paper_features, teager_features
from stentor.papers.lombard2009.conditions import SpeakingConditions, speaker_of

CLEAN = ""  # in place of a noise's name


@dataclass(frozen=True, eq=False)
class Clip:
    """A recording's frames: the `encoder`'s by added noise, and the classifier's by feature set."""

    recording: Recording
    condition: str
    encoder: Mapping[str, Floats]
    classifier: Mapping[str, Floats]

    def __len__(self) -> int:
        return len(self.encoder[CLEAN])

    def part(self, frames: slice) -> Clip:
        encoder, classifier = (
            {name: x[frames] for name, x in kind.items()}
            for kind in (self.encoder, self.classifier)
        )
        return replace(self, encoder=encoder, classifier=classifier)


Half = Mapping[tuple[str, str], Sequence[Clip]]  # by condition and speaker


@dataclass(frozen=True, eq=False)
class ClipFeaturizer:
    """Makes a recording's `Clip`. Its ``snr`` label, if it has one, goes before `snr_db`."""

    settings: GmmUbmSettings
    conditions: SpeakingConditions
    noises: Mapping[str, Floats]
    snr_db: float
    seed: int

    def __call__(self, recording: Recording) -> Clip:
        speech, condition = load_speech(recording), self.conditions.of(recording) or ""
        random = np.random.default_rng([self.seed, zlib.crc32(speech.audio.samples.tobytes())])
        encoder = {CLEAN: self.settings.features(speech)}
        for name in self.noises_of(condition):
            noisy = _in_noise(speech, self.noises[name], self.snr_of(recording), random)
            encoder[name] = self.settings.features(noisy)
        classifier = {"mfcc": paper_features(speech), "teo": teager_features(speech)}
        return Clip(recording, condition, encoder, classifier)

    def noises_of(self, condition: str) -> list[str]:
        """The noise that caused a condition is the one named in it. Other conditions get all."""
        words = {name: rf"(?i)(?<![a-z]){re.escape(name)}(?![a-z])" for name in self.noises}
        named = [name for name, word in words.items() if re.search(word, condition)]
        caused = named and condition != self.conditions.neutral
        return [max(named, key=len)] if caused else list(self.noises)

    def snr_of(self, recording: Recording) -> float:
        written = recording.label("snr") or self.snr_db
        try:
            if abs(snr_db := float(written)) <= 200:
                return snr_db
        except ValueError:
            pass
        raise ListError(f"{recording.name}: its SNR is {written!r}; give a number of decibels")


def without_repeats(recordings: Sequence[Recording]) -> list[Recording]:
    """Keep the first mention of each piece of audio, which might otherwise be on both sides."""
    first: dict[object, Recording] = {}
    for r in recordings:
        first.setdefault((r.path.resolve() if r.path else r.source, r.part), r)
    return list(first.values())


def halves(clips: Sequence[Clip]) -> tuple[Half, Half]:
    """Deal every speaker's speech in every condition into two halves.

    Sentences are dealt alike for everybody, so that no test says what was trained on. Where that
    would leave a half with under a quarter of the speech, recordings take turns instead, and a
    lone recording is cut in the middle.
    """
    texts = sorted({clip.recording.text or "" for clip in clips})
    side = {text: index % 2 for index, text in enumerate(texts)}
    groups = defaultdict(list)
    for clip in clips:
        groups[clip.condition, speaker_of(clip.recording)].append(clip)
    first, second = {}, {}
    for key, group in groups.items():
        dealt = [[c for c in group if side[c.recording.text or ""] == h] for h in (0, 1)]
        if len(group) == 1:
            middle = math.ceil(len(group[0]) / 2)
            dealt = [[group[0].part(slice(middle))], [group[0].part(slice(middle, None))]]
        elif 4 * min(sum(map(len, half)) for half in dealt) < sum(map(len, group)):
            dealt = [group[::2], group[1::2]]
        first[key], second[key] = dealt
    return first, second


def _in_noise(speech: Speech, noise: Floats, snr_db: float, random: np.random.Generator) -> Speech:
    """The same frames with noise added, so that clean and noisy tests are the same speech."""
    samples = add_noise(speech.audio.samples * np.float32(speech.gain), noise, snr_db, random)
    power = power_spectra(samples)[speech.activity.kept]
    return replace(speech, audio=replace(speech.audio, samples=samples), power=power, gain=1.0)
