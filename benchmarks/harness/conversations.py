"""Conversations and radio logs, built from corpora of single talkers, with their true turns.

A turn is (start, end, speaker), in seconds.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import av
import numpy as np
from scipy.signal import fftconvolve

import stentor
from harness import channels
from stentor.audio.decode import decode
from stentor.audio.spectrum import HOP, RATE
from stentor.audio.speech import load_speech
from stentor.audio.stream import as_frame
from stentor.base.arrays import runs

CORPORA = ("chapters", "nemo", "emodb", "ravdess")
ROOMS = ("living-room", "empty-bedroom", "basement")
PAUSE_FRAMES = 30  # a shorter pause is a part of the speech, as in the meetings' labels


@cache
def utterance(recording):
    """A recording's samples from the first word to the last, and which hops are speech."""
    speech = load_speech(recording)
    spoken = speech.activity.spoken.copy()
    for start, stop in runs(~spoken)[1:-1]:
        spoken[start:stop] = stop - start < PAUSE_FRAMES
    first, last = np.flatnonzero(spoken)[[0, -1]]
    return speech.audio.samples[first * HOP : last * HOP] * speech.gain, spoken[first:last]


def talk(recordings, seconds, random):
    """About `seconds` of one person, from recordings in turn, with a fade at the cut."""
    parts = []
    while sum(len(flags) for _, flags in parts) * HOP < seconds * RATE:
        recordings.append(recordings.pop(0))
        parts += [utterance(recordings[-1]), (np.zeros(10 * HOP), np.ones(10, bool))]
    samples, spoken = map(np.concatenate, zip(*parts[:-1], strict=True))
    hops = min(round(seconds * RATE / HOP), len(spoken))
    start = random.choice(np.flatnonzero(spoken[: len(spoken) - hops + 1]))
    hops = np.flatnonzero(spoken[start : start + hops])[-1] + 1
    fade = np.minimum(np.arange(hops * HOP), np.arange(hops * HOP)[::-1]).clip(0, HOP) / HOP
    return samples[start * HOP :][: hops * HOP] * fade, spoken[start : start + hops]


def cast(corpus, people, efforts, random):
    """Some speakers' recordings at these efforts, shuffled, by name."""
    recordings = [r for r in stentor.read_corpus(corpus) if r.effort in efforts]
    recordings = [r for r in recordings if corpus.name != "chapters" or r.text == "a"]
    names = random.choice(sorted({r.speaker for r in recordings}), people, replace=False)
    shuffled = [recordings[i] for i in random.permutation(len(recordings))]
    return {str(name): [r for r in shuffled if r.speaker == name] for name in names}


def conversation(data, seed, seconds=60, people=None):
    """Two to four people who interrupt each other, in a room with noise. Returns samples and turns.

    Everybody has their own distance from the microphone, and their own share of the talk.
    """
    random = np.random.default_rng(seed)
    corpus = data / "speech" / CORPORA[seed % len(CORPORA)]
    pools = cast(corpus, people or random.integers(2, 5), ["normal"], random)
    shares = dict(zip(pools, random.dirichlet([2] * len(pools)), strict=True))
    voices = {name: np.zeros((seconds + 30) * RATE, np.float32) for name in pools}
    turns, now, holder = [], 0.5, None

    def say(start, length, besides):
        names = [name for name in pools if name != besides]
        chances = np.array([shares[name] for name in names])
        name = str(random.choice(names, p=chances / chances.sum()))
        start = max(start, *(end + 0.1 for _, end, own in turns[-20:] if own == name), 0)
        samples, spoken = talk(pools[name], length, random)
        voices[name][round(start * RATE) :][: len(samples)] = samples
        turns.extend((*(start + span * HOP / RATE), name) for span in runs(spoken))
        return name, start + len(samples) / RATE

    while now < seconds:
        length = np.clip(random.lognormal(1.0, 0.8), 0.5, 15)
        holder, end = say(now, length, holder)
        if length > 2 and random.random() < 0.4:
            say(random.uniform(now + 0.5, end - 0.5), random.uniform(0.3, 1.0), holder)
        interrupted = random.random() < 0.35
        now = end + (
            -min(random.exponential(0.7), length / 2) if interrupted else random.exponential(0.6)
        )
    room = _sound(data / "sounds" / "rooms" / f"{random.choice(ROOMS)}.flac")
    room = room[np.abs(room).argmax() :][:RATE]
    mixed = 0
    for voice in voices.values():
        response = np.append(room[:40], room[40:] * random.uniform(0.15, 0.6))
        gain = 10 ** (random.uniform(-4, 4) / 20) / np.linalg.norm(response)
        mixed = (
            mixed
            + gain
            * fftconvolve(voice[: seconds * RATE], response.astype(np.float32))[: seconds * RATE]
        )
    noise = _sound(random.choice(sorted((data / "sounds" / "ambience").iterdir())))
    noise = np.resize(noise, len(mixed)) / noise.std()
    mixed += noise * mixed.std() * 10 ** (-random.uniform(12, 30) / 20)
    turns = [(start, min(end, seconds), name) for start, end, name in turns if start < seconds]
    return (0.5 * mixed / np.abs(mixed).max()).astype(np.float32), turns


def radio_log(data, pools, channel, transmissions, random):
    """Transmissions of 2 to 4 s over a channel, 0.5 to 2 s of silence apart.

    `pools` holds lists of recordings by (speaker, effort). Returns samples and turns.
    """
    keys = [list(pools)[i] for i in random.integers(len(pools), size=transmissions)]
    clips = [talk(pools[key], random.uniform(2, 4), random)[0] for key in keys]
    parts, turns, now = [], [], 0
    for (name, _), clip in zip(keys, channels.named(data)[channel](clips), strict=True):
        silence = np.zeros(round(random.uniform(0.5, 2) * RATE))
        parts += [0.5 * clip / np.abs(clip).max(), silence]
        turns.append((now / RATE, (now + len(clip)) / RATE, name))
        now += len(clip) + len(silence)
    return np.concatenate(parts, dtype=np.float32), turns


def write_long(path: Path, parts: Iterable[np.ndarray]) -> Path:
    """Write a FLAC file part by part, so that it can be longer than the memory."""
    with av.open(str(path), "w") as output:
        stream = output.add_stream("flac", rate=RATE, layout="mono", format="s16")
        for part in parts:
            output.mux(stream.encode(as_frame(part[:, None], RATE)))
        output.mux(stream.encode(None))
    return path


@cache
def _sound(path):
    return decode(stentor.Recording(path)).samples
