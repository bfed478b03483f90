"""Made-up sounds, voices and rooms, each drawn at random from its kind."""

import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy import fft, signal

from stentor.audio.spectrum import RATE

TABLE = 2048


def log_uniform(random, low, high):
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def white(random, size):
    return random.standard_normal(size, np.float32)


def wander(random, size, per_second):
    """A curve of about unit spread, which turns `per_second` times a second."""
    knots = random.normal(size=int(size / RATE * per_second) + 2)
    return np.interp(np.arange(size) * (per_second / RATE), np.arange(len(knots)), knots)


def coloured(random, samples, spread_db, tilt_db=0.0):
    """Filter by a random smooth response, tilted by `tilt_db` an octave."""
    size = fft.next_fast_len(len(samples) + 256, real=True)
    octaves = np.linspace(0, 8, random.integers(4, 18))
    gains = 10 ** ((random.normal(0, spread_db, len(octaves)) + tilt_db * (octaves - 4)) / 20)
    response = np.interp(fft.rfftfreq(size, 1 / RATE), 31.25 * 2**octaves, gains)
    return fft.irfft(fft.rfft(samples, size) * response.astype(np.float32), size)[: len(samples)]


def timbre(random, highest_hz):
    """One period of a wave whose harmonics stay under half the rate."""
    harmonics = np.arange(1, int(np.clip(7_800 / highest_hz, 1, 80)) + 1)
    strengths = harmonics ** -random.uniform(0.2, 3) * random.lognormal(0, 0.6, len(harmonics))
    strengths[1::2] *= random.choice([1, 1, 0.05])
    strengths[random.choice([1, 3, 8, 80, 80]) :] = 0
    wave = fft.irfft(np.append(0, strengths * np.exp(6.3j * random.random(len(harmonics)))), TABLE)
    return (wave / wave.std()).astype(np.float32)


def played(wave, hz):
    return wave[(np.cumsum(hz) * (TABLE / RATE)).astype(np.int64) % TABLE]


def noise(random, size):
    """Steady, swelling or throbbing noise."""
    sound = coloured(random, white(random, size), 5, random.uniform(-9, 1))
    swell = wander(random, size, log_uniform(random, 0.3, 12)) * random.choice([0, 0.2, 0.6])
    return sound * np.exp(swell, dtype=np.float32)


def bursts(random, size):
    """Knocks, clicks, breaths and rustling."""
    sound, at = np.zeros(size, np.float32), 0
    hiss = [coloured(random, white(random, RATE), 8, random.uniform(-8, 3)) for _ in range(3)]
    length, pause = log_uniform(random, 0.01, 0.6), log_uniform(random, 0.03, 1)
    while at < size:
        count = int(np.clip(RATE * length * random.lognormal(0, 0.5), 8, RATE))
        time = np.linspace(0, 1, count)
        shape = np.exp(-6 * time) if random.random() < 0.6 else np.sin(np.pi * time) ** 2
        burst = np.roll(hiss[random.integers(3)], random.integers(RATE))[:count] * shape
        sound[at : at + count] += (burst / burst.std() * random.lognormal(0, 0.7))[: size - at]
        at += int(count * random.uniform(0.3, 1) + RATE * pause * random.exponential())
    return sound


def siren(random, size):
    """A wail, a yelp, two tones, a sweep or a horn."""
    sound = np.zeros(size, np.float32)
    for _ in range(random.choice([1, 1, 2])):
        phase = (np.arange(size) / RATE * log_uniform(random, 0.12, 7) + random.random()) % 1
        shape = random.choice(5)
        if shape < 2:
            course = np.sin(np.pi * phase) ** (shape + 1)
        elif shape < 4:
            course = phase > 0.5 if shape == 2 else phase ** random.uniform(0.4, 2)
        else:
            course = 0.02 * wander(random, size, 2)
        hz = log_uniform(random, 300, 1_100) * random.uniform(1.15, 2.6) ** course
        sound += played(timbre(random, hz.max()), hz) * random.lognormal(0, 0.5)
    return sound * np.exp(0.3 * wander(random, size, log_uniform(random, 0.3, 8)), dtype=np.float32)


def sweeps(random, size):
    """Whistles, zaps and whines that glide over octaves."""
    sound = np.zeros(size, np.float32)
    for _ in range(random.integers(1, 4)):
        pace = log_uniform(random, 0.3, 10)
        saw = (np.arange(size) / RATE * pace / 2 % 1 - 0.5) * random.choice([-3, 3])
        course = saw if random.random() < 0.5 else wander(random, size, pace)
        hz = (log_uniform(random, 250, 3_000) * 2 ** (course * random.uniform(0.1, 1))).clip(0, 7e3)
        swell = np.exp(random.uniform(0, 1.5) * wander(random, size, 2 * pace))
        sound += played(timbre(random, hz.max()), hz) * swell
    return sound


def sneezes(random, size):
    """Sneezes, coughs and snorts: a blast of breath with a little voice in it, and a long pause."""
    sound, at = np.zeros(size, np.float32), int(random.uniform(0, 0.4) * size)
    while at < size:
        count = int(RATE * random.uniform(0.3, 1))
        time = np.linspace(0, 1, count)
        course = 0.04 * wander(random, count, 200) - random.uniform(0, 0.6) * time
        voice = played(timbre(random, 700), log_uniform(random, 180, 550) * np.exp(course))
        voice = voice * np.exp(-(((time - random.random()) / random.uniform(0.1, 0.3)) ** 2))
        early, late = (
            coloured(random, white(random, count), 5, random.uniform(-4, 2)) for _ in "ab"
        )
        breath = early / early.std() * (1 - time) ** 2 + late / late.std() * time
        blast = coloured(random, breath + voice * random.uniform(0, 4), 4)
        shape = (time / log_uniform(random, 0.02, 0.3)).clip(0, 1) * np.exp(-3 * time) * (1 - time)
        sound[at : at + count] = (blast * shape)[: size - at]
        at += count + int(RATE * random.uniform(0.3, 3))
    return sound


def beeps(random, size):
    """Dialling, ringing, buzzers and hum."""
    time = np.arange(size) / RATE / log_uniform(random, 0.12, 4) + random.random()
    sound = np.zeros(size, np.float32)
    for _ in range(random.integers(1, 3)):
        keys = random.uniform(1, random.choice([1, 1.4]), int(time[-1]) + 1)
        hz = log_uniform(random, 45, 2_500) * keys[time.astype(int)]
        sound += played(timbre(random, hz.max()), hz)
    return sound * (time % 1 < random.uniform(0.3, 1.2))


def engine(random, size):
    """A motor that revs."""
    revs = random.uniform(0.02, 0.3) * wander(random, size, log_uniform(random, 0.4, 3))
    hz = log_uniform(random, 25, 260) * np.exp(revs + 0.01 * wander(random, size, 150))
    sound = played(timbre(random, hz.max()), hz) * (1 + random.uniform(0, 1) * white(random, size))
    return coloured(random, sound * np.exp(2 * revs, dtype=np.float32), 6, random.uniform(0, 4))


def cries(random, size):
    """Wordless calls from a small throat: arches of high pitch through unmoving resonances."""
    sound, at = np.zeros(size, np.float32), 0
    base, length = log_uniform(random, 330, 900), log_uniform(random, 0.15, 1.6)
    wave, rough = timbre(random, 1.3 * base), log_uniform(random, 0.002, 0.05)
    while at < size:
        count = int(RATE * length * random.lognormal(0, 0.4))
        arch = np.sin(np.pi * np.linspace(0, 1, count) ** random.uniform(0.4, 1.3)).clip(0)
        course = random.uniform(0, 0.4) * (arch**0.5 - 0.7) + random.normal(0, 0.07)
        course += 0.03 * wander(random, count, 12) + rough * wander(random, count, 300)
        call = played(wave, base * np.exp(course)) + 5 * rough * white(random, count)
        call = call * arch ** random.uniform(0.2, 1) * np.exp(0.3 * wander(random, count, 10))
        sound[at : at + count] = call[: size - at]
        at += count + int(RATE * log_uniform(random, 0.05, 0.8))
    first = random.uniform(900, 1_700)
    peaks = [signal.iirpeak(first * k, random.uniform(2, 6), fs=RATE) for k in (1, 2.4, 3.8)]
    return sum(signal.lfilter(*peak, sound) * random.lognormal(0, 0.7) for peak in peaks)


def melody(random, seconds, beat):
    """Yield the start, the length and the key of each note."""
    centre, at = random.integers(40, 82), 0.0
    key, held = centre, random.uniform(0.4, 1.15)
    while at < seconds:
        length = beat * random.choice([1, 1, 1, 2, 2, 3, 4])
        key = int(np.clip(key + random.integers(-5, 6), centre - 10, centre + 10))
        if random.random() < 0.88:
            yield at, length * held, key
        at += length


def tune(random, size):
    """A synthesiser's tune in up to three parts."""
    sound, beat = np.zeros(size + 4 * RATE, np.float32), log_uniform(random, 0.08, 0.5)
    for _ in range(random.integers(1, 4)):
        notes = list(melody(random, size / RATE, beat))
        wave = timbre(random, 440 * 2 ** ((max((n[2] for n in notes), default=69) - 69) / 12))
        decay, attack = random.choice([0, 2, 5, 10]), log_uniform(random, 0.003, 0.1)
        vibrato, gain = random.choice([0, 0, 0.005, 0.02]), random.lognormal(0, 0.5)
        for start, length, key in notes:
            time = np.arange(int(length * RATE), dtype=np.float32) / RATE
            hz = 440 * 2 ** ((key - 69) / 12) * (1 + vibrato * np.sin(35 * time))
            shape = np.exp(-decay * time) * (np.minimum(time, length - time) / attack).clip(0, 1)
            sound[int(start * RATE) :][: len(time)] += gain * shape * played(wave, hz)
    return sound[:size]


def instruments(random, soundfont: Path, rounds=2, seconds=8):
    """Each General MIDI instrument alone, and then with others, played by FluidSynth."""
    events = []
    for index in range(128 * rounds):
        beat, start = log_uniform(random, 0.08, 0.45), index * seconds
        for part in range(1 if index < 128 else random.integers(1, 4)):
            program = random.integers(112) if part else index % 128
            events += [(start, (0xB0 + part, 120, 0)), (start, (0xC0 + part, program))]
            events.append((start, (0xB0 + part, 1, random.choice([0, 40, 110]))))  # vibrato
            bend = random.choice([0, 0, 30])
            for at, length, key in melody(random, seconds - 0.5, beat):
                events.append((start + at, (0x90 + part, key, random.integers(60, 125))))
                events.append((start + min(at + length, seconds - 0.1), (0x80 + part, key, 0)))
                scoop = random.uniform(-bend, bend) * np.linspace(1, 0, 8)
                events += [
                    (start + at + i / 60, (0xE0 + part, 0, int(64 + amount)))
                    for i, amount in enumerate(scoop)
                ]
    track, last = bytearray(), 0
    for at, message in sorted(events, key=lambda event: event[0]):
        wait, last = round(at * 200) - last, round(at * 200)
        track += bytes([0x80 | wait >> 7, wait & 0x7F, *map(int, message)])
    track += b"\0\xff\x2f\0"
    with tempfile.TemporaryDirectory() as scratch:
        score, sound = Path(scratch, "score.mid"), Path(scratch, "sound.raw")
        header = struct.pack(">4sIHHH4sI", b"MThd", 6, 0, 1, 100, b"MTrk", len(track))
        score.write_bytes(header + track)
        options = ["-niq", "-R0", "-C0", f"-r{RATE}", "-Traw", "-Ofloat", "-F", sound]
        subprocess.run(["fluidsynth", *options, soundfont, score], check=True)
        left = np.fromfile(sound, np.float32)[::2].copy()
    parts = np.split(left, np.arange(1, 128 * rounds + 1) * seconds * RATE)[:-1]
    return [part for part in parts if part.std() > 1e-5]


def room(random):
    """An impulse response, from a close microphone in an office to a far one in a church."""
    seconds = log_uniform(random, 0.15, 3.5)
    time = np.arange(int(RATE * min(seconds, 2)), dtype=np.float32) / RATE
    low = signal.lfilter(*signal.butter(1, 800, fs=RATE), white(random, len(time)))
    damped = white(random, len(time)) * np.exp(-6.9 * time / seconds * random.uniform(1, 2.5))
    tail = damped + 2 * low * np.exp(-6.9 * time / seconds)
    tail *= random.random(len(time)) < 0.02 + (time / random.uniform(0.01, 0.1)) ** 2
    tail *= 10 ** (random.uniform(-12, 14) / 20) / np.linalg.norm(tail)
    tail[0] = 1
    return coloured(random, tail.astype(np.float32), 3)


def revoiced(samples, source):
    """Put the spectral envelope of speech on another `source`, such as noise for a whisper."""
    options = {"nperseg": 320, "noverlap": 240, "nfft": 512}
    power = np.abs(signal.stft(samples, **options)[2]) ** 2
    lags = fft.irfft(power, axis=0)[:21].T.astype(float) * np.exp(-0.5 * (np.arange(21) / 45) ** 2)
    lags[:, 0] = lags[:, 0] * 1.00001 + 1e-18
    toeplitz = lags[:, np.abs(np.arange(20)[:, None] - np.arange(20))]
    predictor = np.linalg.solve(toeplitz, lags[:, 1:, None])[..., 0]
    gain = np.sqrt((lags[:, 0] - (predictor * lags[:, 1:]).sum(axis=1)).clip(0))
    envelope = gain / np.abs(fft.rfft(np.c_[np.ones(len(lags)), -predictor], 512)).T
    shaped = signal.stft(source, **options)[2] * envelope
    return signal.istft(shaped, **options)[1][: len(samples)].astype(np.float32)


def stretched(samples, factor):
    """Drawn out at the same pitch, by waveform-similarity overlap-add."""
    size, reach = 512, 128
    padded, window = np.pad(samples, (reach, 3 * size)), signal.get_window("hann", size)
    result, at = np.zeros(int(len(samples) * factor) + size, np.float32), reach - size // 2
    for start in range(0, len(result) - size, size // 2):
        nominal = int(start / factor)
        around = padded[nominal : nominal + size + 2 * reach]
        at = nominal + np.correlate(around, padded[at + size // 2 :][:size]).argmax()
        result[start : start + size] += window * padded[at : at + size]
    return result
