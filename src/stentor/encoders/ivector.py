"""The i-vector encoder: the recogniser of Ramírez López and others (2017), section 3.1."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import ClassVar, Self

import numpy as np

from stentor.audio.spectrum import RATE
from stentor.audio.speech import Speech
from stentor.audio.stream import resample
from stentor.base.arrays import Floats, unit
from stentor.base.errors import OptionError
from stentor.base.modelfile import ModelFile
from stentor.encoders.protocol import Encoder
from stentor.features import lp_mfcc
from stentor.stats.gmm import Gmm, Statistics
from stentor.stats.plda import Plda
from stentor.stats.total_variability import TotalVariability, centre

KIND = "ivector"


@dataclass(frozen=True)
class IVectorSettings:
    """A size of None is chosen to suit the amount of training data.

    With `per_sex`, each sex trains half of the UBM's components. With `sex`, which is ``f`` or
    ``m``, the whole model is gender-dependent: that sex alone trains it. With `all_frames`, pauses
    are kept. Training cuts recordings into pieces of about `segment_seconds`. With
    `telephone_copies` it also hears half of them over a telephone, and learns to discount that.
    """

    components: int | None = None
    rank: int | None = None
    lda_size: int | None = None
    per_sex: bool = False
    rate: int = RATE
    lp_order: int = 24
    mel_bands: int = 40
    all_frames: bool = False
    remove_mean: bool = False
    segment_seconds: float = 2.0
    telephone_copies: bool = False
    iterations: int = 8
    sex: str | None = None

    def __post_init__(self) -> None:
        if self.rate not in (8_000, RATE):
            raise OptionError(f"an i-vector model works at 8000 or {RATE} Hz, not {self.rate}")
        for name in ("components", "rank", "lda_size", "lp_order", "segment_seconds", "iterations"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise OptionError(f"{name} must be above 0, not {value}")
        if self.sex not in (None, "f", "m"):
            raise OptionError(t"{'sex':option} is f or m, not {self.sex}")
        if self.mel_bands <= lp_mfcc.CEPSTRA:
            raise OptionError(f"mel_bands must be above {lp_mfcc.CEPSTRA}, not {self.mel_bands}")
        if self.rank and self.lda_size and self.lda_size > self.rank:
            raise OptionError(f"LDA cannot make {self.lda_size} values out of {self.rank}")

    def features(self, speech: Speech) -> Floats:
        """Return the frames that the UBM models, shape (frames, 60)."""
        samples = speech.audio.samples * speech.gain if self.all_frames else speech.samples
        if self.rate != RATE:
            samples = resample(samples, RATE, self.rate)
        frames = lp_mfcc.lp_mfcc(
            samples, self.rate, lp_order=self.lp_order, mel_bands=self.mel_bands
        )
        return frames - frames.mean(axis=0) if self.remove_mean else frames


PRESETS = {
    "shout-2017": IVectorSettings(
        components=512,
        rank=450,
        lda_size=200,
        per_sex=True,
        rate=8_000,
        lp_order=12,
        mel_bands=27,
        all_frames=True,
        remove_mean=False,
    )
}


@dataclass(frozen=True, eq=False)
class IVector(Encoder):
    """`lda` has shape (rank, size), `mean` (size,) and `wccn` (size, size)."""

    cosine: ClassVar[bool] = False

    settings: IVectorSettings
    ubm: Gmm
    variability: TotalVariability
    lda: Floats
    mean: Floats
    wccn: Floats
    plda: Plda

    @property
    def size(self) -> int:
        return len(self.mean)

    def statistics(self, speech: Speech) -> Statistics:
        """Those of several recordings add up to those of the recordings joined."""
        return self.ubm.statistics(self.settings.features(speech))

    def embed_statistics(self, statistics: Sequence[Statistics]) -> Floats:
        """The i-vectors after LDA, mean removal and length normalisation."""
        ivectors = self.variability.ivectors(centre(self.ubm, statistics))
        return unit(ivectors @ self.lda - self.mean).astype(np.float32)

    def features(self, speech: Speech) -> Floats:
        return self.settings.features(speech)

    def embed(self, pieces: Sequence[Floats]) -> Floats:
        # One at a time, since a batched product would round each row by its neighbours.
        return np.array([self.embed_statistics([self.ubm.statistics(x)])[0] for x in pieces])

    def similarity(self, probes: Floats, profiles: Floats) -> Floats:
        """PLDA's natural-log likelihood ratios, after WCCN."""
        return self.plda.scores(probes @ self.wccn, profiles @ self.wccn)

    def to_file(self) -> ModelFile:
        arrays = self.ubm.to_arrays("ubm")
        arrays |= {"variability": self.variability.matrix, "lda": self.lda}
        arrays |= {"mean": self.mean, "wccn": self.wccn}
        arrays |= {f"plda.{name}": array for name, array in asdict(self.plda).items()}
        return ModelFile(KIND, {"engine": asdict(self.settings)}, arrays)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        arrays, ubm = file.arrays, Gmm.from_arrays(file.arrays, "ubm")
        rank, size = arrays["lda"].shape
        shapes = {"ubm.means": (len(ubm.weights), lp_mfcc.SIZE), "lda": (rank, size)}
        expected = {"variability": (*ubm.means.shape, rank), **shapes}
        expected |= dict.fromkeys(("mean", "plda.mean"), (size,))
        expected |= dict.fromkeys(("wccn", "plda.between", "plda.within"), (size, size))
        if any(
            arrays[n].shape != s or not np.isfinite(arrays[n]).all() for n, s in expected.items()
        ):
            raise ValueError("not the parameters of an i-vector model")
        plda = Plda(*(arrays[f"plda.{field.name}"] for field in fields(Plda)))
        np.linalg.cholesky(plda.within)  # raises a ValueError if it is no covariance
        return cls(
            IVectorSettings(**file.settings["engine"]),
            ubm,
            TotalVariability(arrays["variability"].astype(np.float32, copy=False)),
            arrays["lda"],
            arrays["mean"],
            arrays["wccn"],
            plda,
        )
