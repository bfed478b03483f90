"""Training examples: speech and other sounds in random rooms, noises and channels.

The labels are measured on each utterance while it is still clean.
"""

from dataclasses import dataclass

import numpy as np
from benchmark_channels import channels
from scipy import ndimage, signal

from stentor.audio.spectrum import (
    DEEMPHASIS,
    FRAME,
    FREQUENCIES,
    HOP,
    RATE,
    band_matrix,
    power_spectra,
)
from stentor.audio.tcn import STEP, features
from stentor.base.arrays import TINY, decibels
from stentor.features.pitch import pitch
from vad_training import synthesis
from vad_training.synthesis import coloured, log_uniform, white

STEPS, STRIDE = 300, STEP * HOP
SIZE = STEPS * STRIDE
# The columns of the labels. The last three are the cues of effort, and count in vowels alone.
SPEECH, VOWEL, WHISPER, CUES = 0, 1, 2, slice(3, 6)

SPEAKERS = {
    "background": 0.48,
    "emodb normal": 0.07,
    "emodb raised": 0.09,
    "emodb shouted": 0.26,
    "lombard-grid": 0.1,
}
FOREGROUNDS = {
    **{"music": 20, "instruments": 13, "tune": 6, "siren": 4, "beeps": 2, "engine": 2},
    **{"babies": 8, "pets": 7, "animals": 8, "cries": 3, "bodies": 6, "things": 8},
    **{"sneezes": 3, "sweeps": 3},
    **{"bursts": 4, "engines": 3, "noises": 3, "noise": 1, "babble": 2},
}
BACKGROUNDS = {
    **{"noise": 20, "noises": 20, "music": 14, "instruments": 5, "tune": 2, "siren": 14},
    **{"engine": 6, "engines": 9, "babble": 7, "bursts": 3, "things": 3, "beeps": 1, "pets": 1},
}
CODECS = (
    ("-c:a libopus -b:a 7k -compression_level 2 -application voip", "ogg", 16_000),
    ("-c:a libspeex -b:a 6k", "ogg", 8_000),
    ("-c:a libcodec2 -mode 3200", "codec2", 8_000),
    ("-c:a libcodec2 -mode 1400", "codec2", 8_000),
    ("-c:a libmp3lame -b:a 8k", "mp3", 8_000),
    ("-c:a g726 -b:a 16k", "wav", 8_000),
)
GSM = ("-c:a libgsm", "gsm", 8_000)
GROUP, CODED = 200, 20  # of each group of scenes, this many pass through a codec, and GSM too

_BANDS = np.hstack([band_matrix((350, 1200)), band_matrix((350, 3400))]) * DEEMPHASIS[:, None]


def label(samples):
    """Return (steps, 6) for a clean utterance. Speech is what is audible near a vowel."""
    power = power_spectra(np.pad(samples, (0, FRAME)))[: len(samples) // STRIDE * STEP]
    power = power[::STEP] + power[1::STEP]
    hz = pitch(np.pad(samples, (0, FRAME)), np.arange(len(power)) * STEP)
    bands = power @ band_matrix((100, 500, 1_000, 2_000, 3_500, 8_000))
    level = decibels(bands.sum(axis=1))
    above = decibels((bands / (np.quantile(bands, 0.05, axis=0) + TINY)).mean(axis=1))
    peak = ndimage.median_filter(level, 3).max()
    low = decibels(power @ _BANDS[:, 1])
    voiced = ndimage.binary_opening(np.isfinite(hz) & (low > low.max() - 30), np.ones(2))
    near = ndimage.maximum_filter1d(voiced, 25)
    audible = near & (level > peak - 45) & (above > 8) | voiced & (above > 4)
    speech = ndimage.binary_closing(np.pad(audible, 6), np.ones(6))[6:-6]
    speech = ndimage.binary_opening(speech, np.ones(3))
    labels = np.zeros((len(power), 6), np.float32)
    if (speech & voiced).any():
        loudness = decibels(bands[:, :-1].sum(axis=1))
        usual = np.median(hz[speech & voiced])
        steady = np.abs(np.log2(hz / usual)) < 0.8  # the rest are the tracker's octave errors
        centroids = (power @ (_BANDS * FREQUENCIES[:, None]) + TINY) / (power @ _BANDS + TINY)
        labels[:, SPEECH] = speech
        labels[:, VOWEL] = speech & steady & (loudness >= np.median(loudness[speech]))
        labels[:, CUES] = np.log2(np.c_[centroids, np.nan_to_num(hz, nan=usual)])
    return labels


def level(samples):
    """The RMS of the steps within 30 dB of the loudest."""
    power = np.square(samples[: len(samples) // STRIDE * STRIDE]).reshape(-1, STRIDE).mean(axis=1)
    return float(np.sqrt(power[power >= power.max() / 1_000].mean())) + 1e-12


@dataclass
class Scenes:
    speech: dict
    sounds: dict
    random: np.random.Generator

    def __post_init__(self):
        self.rooms = [synthesis.room(self.random) for _ in range(600)]
        self.babble = [self._babble() for _ in range(40)]

    def chance(self, share):
        return self.random.random() < share

    def pick(self, items):
        return items[self.random.integers(len(items))]

    def kind(self, weights):
        shares = np.array(list(weights.values()), float)
        return list(weights)[self.random.choice(len(shares), p=shares / shares.sum())]

    def gain(self, low_db, high_db):
        return 10 ** (self.random.uniform(low_db, high_db) / 20)

    def excerpt(self, samples, size):
        return samples[self.random.integers(max(len(samples) - size, 0) + 1) :][:size]

    def warped(self, samples, speed):
        return signal.resample_poly(samples, 16, round(16 * speed)).astype(np.float32)

    def _babble(self):
        talkers = (
            self.pick(self.speech["background"]) for _ in range(self.random.integers(14, 40))
        )
        return sum(
            np.roll(np.resize(each, SIZE), self.random.integers(SIZE)) / level(each)
            for each in talkers
        )

    def utterance(self):
        """Speech at another speed, and now and then drawn out, screamed or whispered."""
        random = self.random
        group = self.kind(SPEAKERS)
        samples = self.excerpt(self.pick(self.speech[group]), 5 * RATE)
        speed = log_uniform(random, 0.8, 1.4 if "emodb" in group else 1.2)
        speed = speed if self.chance(0.7) else 1
        samples = self.warped(samples, speed)
        if self.chance(0.6 if speed > 1.1 else 0.2):
            samples = synthesis.stretched(samples, random.uniform(1.1, 1.8))
        labels = label(samples)
        samples = samples[: len(labels) * STRIDE]
        if self.chance(0.18) and labels[:, VOWEL].any():
            samples = self.repitched(samples, labels)
            labels[:, CUES] = label(samples)[:, CUES]
            labels[:, VOWEL] *= labels[:, CUES].all(axis=1)
        elif self.chance(0.11):
            if self.chance(0.15):
                samples = channels.unvoiced(samples, random).astype(np.float32)
            else:
                samples = synthesis.revoiced(samples, white(random, len(samples)))
                samples = coloured(random, samples, 2, random.uniform(0, 6))
            labels[:, WHISPER] = labels[:, SPEECH]
        if self.chance(0.3):  # a shout's stressed syllables stand far above the rest
            stress = ndimage.gaussian_filter1d(samples.reshape(-1, STRIDE).std(axis=1), 3)
            stress = (stress / stress.max()).clip(0.05) ** random.uniform(0.2, 0.8)
            samples = samples * ndimage.uniform_filter1d(stress.repeat(STRIDE), STRIDE)
        return samples / level(samples), labels

    def repitched(self, samples, labels):
        """The same words and formants, at any pitch from a monotone's to a scream's."""
        random, vowels = self.random, np.flatnonzero(labels[:, VOWEL])
        octaves = labels[vowels, -1] - np.median(labels[vowels, -1])
        course = np.interp(np.arange(len(samples)) / STRIDE, vowels, octaves)
        course = course * random.uniform(0.1, 1.1) + 0.012 * synthesis.wander(
            random, len(course), 90
        )
        hz = log_uniform(random, *self.pick([(100, 300), (280, 560), (330, 780)])) * 2**course
        pulses = np.fft.irfft(np.arange(1_025) * np.median(hz) < 7_000, synthesis.TABLE)
        source = synthesis.played((pulses - pulses.mean()) / pulses.std(), hz)
        voicing = np.isfinite(pitch(np.pad(samples, (0, FRAME)), np.arange(len(labels)) * STEP))
        share = np.interp(np.arange(len(samples)) / STRIDE, np.arange(len(labels)), voicing)
        source = share * source + (1.1 - share) * white(random, len(samples))
        return coloured(random, synthesis.revoiced(samples, source), 1, random.uniform(0, 3))

    def sound(self, kind, size):
        """Anything but speech, at unit level. Short recordings follow each other."""
        if kind == "babble":
            sound = np.roll(self.pick(self.babble), self.random.integers(SIZE))[:size]
        elif kind in self.sounds:
            parts, source = [], self.pick(self.sounds[kind])
            joined = kind in ("music", "instruments", "noises", "engines")
            pause = 0 if joined else log_uniform(self.random, 0.02, 4)
            while sum(map(len, parts)) < size:
                longest = size if joined else int(RATE * self.random.uniform(0.7, 5))
                part = self.excerpt(source, longest)
                part = part[::-1] if self.chance(0.1) else part
                part = self.warped(part, log_uniform(self.random, 0.72, 1.35))
                parts += [part, np.zeros(int(RATE * pause * self.random.exponential()), np.float32)]
                if not joined and self.chance(0.3):
                    source = self.pick(self.sounds[kind])
            sound = np.concatenate(parts)[:size]
        else:
            sound = getattr(synthesis, kind)(self.random, size).astype(np.float32)
        return sound / level(sound)

    def foreground(self):
        """Turns of speech, of other sounds, or of both."""
        samples, labels = np.zeros(SIZE, np.float32), np.zeros((STEPS, 6), np.float32)
        talk = self.random.choice([0, 0.55, 1], p=[0.35, 0.22, 0.43])
        step = int(self.chance(0.5) * self.random.uniform(0, 70))
        while step < STEPS - 15:
            if self.chance(talk):
                part, marks = self.utterance()
                start = int(self.chance(0.3) * self.random.uniform(0, len(marks) / 2))
                count = self.random.integers(25, 70) if self.chance(0.15) else STEPS
                marks = marks[start:][: min(count, STEPS - step)]
                part = part[start * STRIDE :][: len(marks) * STRIDE]
                turn = labels[step : step + len(marks)]
                turn[:] = np.where(turn[:, [SPEECH]], turn * [1, 0, 1, 1, 1, 1], marks)
            else:
                count = min(self.random.integers(40, 200 if talk else 500), STEPS - step)
                part = self.sound(self.kind(FOREGROUNDS), count * STRIDE)
            distant = step > 100 and self.chance(0.12)
            samples[step * STRIDE :][: len(part)] += part * self.gain(-22 if distant else -5, 5)
            step += len(part) // STRIDE
            if talk == 1 and self.chance(0.1):  # the next talker cuts in
                step -= int(self.random.uniform(0, 0.6) * len(part) / STRIDE)
            elif self.chance(0.6):
                step += int(self.random.exponential(25))
        for _ in range(self.random.poisson(0.25)):  # a click, a bang or a bleep, far louder
            count = int(log_uniform(self.random, 1, 30))
            step = self.random.integers(STEPS - count)
            sound = self.sound(self.pick(["things", "noise", "siren", "bursts"]), RATE)
            samples[step * STRIDE :][: count * STRIDE] = sound[: count * STRIDE] * self.gain(8, 30)
            labels[step : step + count] *= count < 4
        return samples, labels

    def in_room(self, samples):
        heard = signal.fftconvolve(samples, self.pick(self.rooms))[: len(samples)]
        return heard * (level(samples) / level(heard))

    def surroundings(self, samples):
        """A room, a noise or two, and a microphone."""
        if self.chance(0.4):
            samples = self.in_room(samples)
        if self.chance(0.62):
            kinds = [self.kind(BACKGROUNDS), *["noises"] * self.chance(0.25)]
            noise = sum(self.sound(kind, SIZE) * self.gain(-6, 0) for kind in kinds)
            noise = self.in_room(noise) if self.chance(0.2) else noise
            loudest = -4 if "babble" in kinds else 4
            quietest = -12 if self.chance(0.55) else -35
            samples = samples + noise / level(noise) * self.gain(quietest, loudest)
        if self.chance(0.6):
            samples = samples + self.sound("noise", SIZE) * self.gain(-60, -20)
        if self.chance(0.6):
            samples = coloured(self.random, samples, 3, self.random.normal(0, 1.2))
        return samples

    def link(self, samples):
        """A telephone, a radio, a clipping recorder or a gate, or none of them."""
        random, draw = self.random, self.random.random()
        band = (log_uniform(random, 120, 550), random.uniform(2_300, 3_900))
        sections = signal.butter(random.integers(2, 6), band, "band", fs=RATE, output="sos")
        if draw < 0.1:
            samples = signal.resample_poly(signal.resample_poly(samples, 1, 2), 2, 1)
        elif draw < 0.2:
            samples = signal.sosfilt(sections, samples + 1e-6)
        elif draw < 0.38:
            samples = signal.sosfilt(sections, samples + 1e-6)
            samples = np.tanh(samples / level(samples) * log_uniform(random, 0.5, 14))
            hiss = white(random, SIZE) * level(samples) * self.gain(-45, -8)
            samples = signal.sosfilt(sections, samples + hiss)
        elif draw < 0.46:
            samples = np.clip(samples / level(samples) * log_uniform(random, 0.5, 10), -1, 1)
        steps = samples.reshape(STEPS, STRIDE)
        if self.chance(0.06):  # lost packets
            steps[random.random(STEPS) < 0.04] = 0
        if self.chance(0.06):  # a squelch, or silence suppression
            steps[ndimage.maximum_filter1d(steps.std(axis=1), 7) < level(samples) / 12] = 0
        return samples.astype(np.float32)

    def group(self, index):
        """Return the features and the labels of `GROUP` scenes."""
        self.random = np.random.default_rng([1, index])
        clips, labels = [], []
        for _ in range(GROUP):
            samples, marks = self.foreground()
            clips.append(self.link(self.surroundings(samples)))
            labels.append(marks)
        for start, codec in ((0, CODECS[index % len(CODECS)]), (CODED, GSM)):
            part = slice(start, start + CODED)
            clips[part] = channels.codec(*codec)([clip + 1e-9 for clip in clips[part]])
        spectra = (power_spectra(np.pad(clip, (0, FRAME)))[: STEPS * STEP] for clip in clips)
        return np.array([features(power) for power in spectra], np.float16), np.array(labels)
