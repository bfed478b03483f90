"""Random channels, by family, on which the calibration is fitted. The codecs need `ffmpeg`."""

from functools import cache

import numpy as np
from benchmark_channels import channels
from scipy import linalg, signal

from stentor import Recording
from stentor.audio.decode import decode

RATE = 16_000
# FFmpeg's encoder, its container, the sample rate, and the bit rates or modes to draw from.
CODECS = [
    ("libgsm", "gsm", 8_000, [""]),
    ("libopus", "ogg", 16_000, ["-b:a 6k", "-b:a 7k", "-b:a 10k"]),
    ("libspeex", "ogg", 8_000, ["-b:a 4k", "-b:a 6k", "-b:a 11k"]),
    ("libmp3lame", "mp3", 8_000, ["-b:a 8k", "-b:a 16k"]),
    ("libmp3lame", "mp3", 16_000, ["-b:a 8k", "-b:a 16k"]),
    ("g723_1", "g723_1", 8_000, ["-b:a 6300"]),
    ("g726", "wav", 8_000, ["-b:a 16k", "-b:a 32k"]),
    ("pcm_mulaw", "wav", 8_000, [""]),
]
WIDEBAND_CODECS = [
    ("libopus", "ogg", 16_000, ["-b:a 9k -cutoff 8000", "-b:a 12k -cutoff 8000"]),
    ("libspeex", "ogg", 16_000, ["-b:a 6k", "-b:a 10k"]),
    ("libmp3lame", "mp3", 16_000, ["-b:a 16k -cutoff 7500"]),
    ("aac", "matroska", 16_000, ["-b:a 12k -cutoff 7000"]),
]
VOCODERS = [("libcodec2", "codec2", 8_000, [f"-mode {m}" for m in (3200, 1600, 1300, "700C")])]


class Simulator:
    """Each family's method draws one channel, and returns the clips as heard over it."""

    def __init__(self, sounds, seed):
        self.random = np.random.default_rng(seed)
        self.rooms = sorted(sounds.glob("rooms/*"))
        self.noises = [
            *sorted(sounds.glob("ambience/*")),
            *sorted(sounds.glob("not-speech/*"))[::5],
        ]

    def codec(self, clips, codecs=CODECS):
        """A telephone network: perhaps a handset, street noise, and hiss after the decoder."""
        if codecs is CODECS and self.random.random() < 0.5:
            clips = self.microphone(clips, drive=False)
        if self.random.random() < 0.3:
            clips = self.noise(clips, snr_db=(15, 30))
        encoder, container, rate, modes = self.pick(codecs)
        options = f"-c:a {encoder} {self.pick(modes)}"
        heard = channels.round_trip(clips, options, container, rate, peak=0.5)
        return (
            self.hiss(heard, self.random.uniform(25, 45)) if self.random.random() < 0.3 else heard
        )

    def wideband(self, clips):
        """A microphone and a starved codec that keep the treble, so that all looks clean."""
        return self.codec(self.microphone(clips, drive=False), WIDEBAND_CODECS)

    def vocoder(self, clips):
        return self.codec(clips, VOCODERS)

    def radio(self, clips):
        """A narrow band, a limiter, and hiss inside the band or over all of it."""
        edges = self.random.uniform(200, 500), self.random.uniform(2_400, 3_800)
        band = signal.butter(self.random.integers(2, 7), edges, "band", fs=RATE, output="sos")
        drive, snr_db = np.exp(self.random.uniform(-1, 2.2)), self.random.uniform(12, 40)
        narrow = (signal.sosfilt(band, clip) for clip in clips)
        heard = self.hiss([np.tanh(drive * x / level(x)) for x in narrow], snr_db)
        return [signal.sosfilt(band, x) for x in heard] if self.random.random() < 0.7 else heard

    def room(self, clips):
        """One room for everybody, or another for each clip; measured or synthetic, with noise."""
        responses = [self.response() for _ in range(self.pick([1, 8]))]
        heard = [signal.fftconvolve(x, self.pick(responses))[: len(x) + RATE // 4] for x in clips]
        return self.noise(heard, snr_db=(5, 30))

    def noise(self, clips, snr_db=(-2, 15)):
        """One noise for everybody, or several."""
        noises = [sound(self.pick(self.noises)) for _ in range(self.pick([1, 8]))]
        middle = self.random.uniform(*snr_db)
        return [self.mix(x, self.pick(noises), middle + self.random.uniform(-4, 4)) for x in clips]

    def microphone(self, clips, drive=True):
        """A mask or a cheap microphone: resonances, a tilt, and perhaps overload over all bands."""
        hz = np.linspace(0, RATE / 2, 257)
        knots = np.sort(self.random.uniform(0, RATE / 2, 14))
        gain_db = np.interp(hz, knots, self.random.normal(0, 7, 14))
        gain_db += self.random.normal(-1, 3) * np.log2((hz + 200) / 1_000)
        taps = signal.firwin2(255, hz, 10 ** (gain_db / 20), fs=RATE)
        heard = [signal.fftconvolve(clip, taps) for clip in clips]
        if drive and self.random.random() < 0.5:
            gain = np.exp(self.random.uniform(-0.5, 2))
            heard = [np.clip(gain * x / level(x), -1, 1) for x in heard]
        return self.hiss(heard, self.random.uniform(25, 55))

    def overload(self, clips):
        """A good microphone that is turned up too far, and clips over all bands."""
        gain = np.exp(self.random.uniform(-0.7, 1))
        return [np.clip(gain * clip / level(clip), -1, 1) for clip in clips]

    def whisper(self, clips):
        """Noise, shaped frame by frame by the clip's linear-prediction envelope."""
        stft = signal.ShortTimeFFT(signal.windows.hann(512, False), 128, RATE)
        order, tilt = self.random.integers(14, 25), self.random.uniform(0.3, 0.95)
        heard = []
        for clip in clips:
            lags = np.fft.irfft(np.abs(stft.stft(signal.lfilter([1, -tilt], 1, clip))) ** 2, axis=0)
            lags[0] = lags[0] * 1.001 + 1e-10
            envelope = []
            for lag in lags[: order + 1].T:
                predictor = linalg.solve_toeplitz(lag[:-1], lag[1:])
                gain = np.sqrt(max(lag[0] - predictor @ lag[1:], 0))
                envelope.append(gain / np.abs(np.fft.rfft(np.r_[1, -predictor], 512)))
            breath = stft.stft(self.random.normal(size=len(clip)))
            heard.append(stft.istft(breath * np.transpose(envelope), k1=len(clip)))
        return heard

    def response(self):
        if self.random.random() < 0.4:
            measured = sound(self.pick(self.rooms))
            return measured[np.abs(measured).argmax() :]
        seconds = np.exp(self.random.uniform(np.log(0.2), np.log(2)))  # to fall by 60 dB
        tail = self.random.normal(size=RATE) * 1e-3 ** (np.arange(RATE) / RATE / seconds)
        tail = signal.lfilter([1], [1, -self.random.uniform(0, 0.8)], tail)
        tail *= 10 ** (self.random.uniform(-8, 12) / 20) / np.linalg.norm(tail)
        return np.r_[1, tail]

    def hiss(self, clips, snr_db):
        return [self.mix(clip, self.random.normal(size=len(clip)), snr_db) for clip in clips]

    def mix(self, clip, noise, snr_db):
        part = np.resize(np.roll(noise, self.random.integers(len(noise))), len(clip))
        return clip + part * level(clip) / noise.std() / 10 ** (snr_db / 20)

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]


def level(clip):
    """The RMS of the louder half of the samples' envelope."""
    power = signal.fftconvolve(np.square(clip), np.full(320, 1 / 320), "same")
    return np.sqrt(power[power >= np.median(power)].mean())


@cache
def sound(path):
    return decode(Recording(path)).samples
