"""The GMM-UBM encoder: speakers are MAP adaptations of a universal background model.

An embedding is the adapted model's mean supervector, scaled so that the distance between two
of them bounds the divergence between their mixtures (Campbell, Sturim and Reynolds 2006).
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from stentor.audio.speech import Speech
from stentor.base.arrays import Floats, unit
from stentor.base.modelfile import ModelFile
from stentor.encoders.protocol import Encoder
from stentor.features.centroids import centroids
from stentor.features.cepstra import cepstra, with_deltas
from stentor.features.filterbank import log_mel, mel_matrix
from stentor.stats.gmm import Gmm

KIND = "gmm-ubm"


@dataclass(frozen=True)
class GmmUbmSettings:
    components: int = 48
    mel_bands: int = 40
    high_hz: float = 7_600
    cepstra: int = 31
    centroids: int = 0
    delta_order: int = 0
    remove_mean: bool = False  # a short recording's mean is more voice than channel
    relevance: float = 4.0

    def features(self, speech: Speech) -> Floats:
        """Return the frames that the mixtures model, one for each row of `speech.power`."""
        filters = mel_matrix(self.mel_bands, high_hz=self.high_hz)
        static = cepstra(log_mel(speech.power, filters), self.cepstra)
        if self.centroids:
            static = np.hstack(
                [static, centroids(speech.power, self.centroids, high_hz=self.high_hz)]
            )
        if self.remove_mean:
            static = static - static.mean(axis=0)
        return with_deltas(static, self.delta_order)


@dataclass(frozen=True, eq=False)
class GmmUbm(Encoder):
    settings: GmmUbmSettings
    ubm: Gmm

    @property
    def size(self) -> int:
        return self.ubm.means.size

    def adapt(self, frames: Floats, prior: Gmm | None = None) -> Gmm:
        """Return a speaker's model. With their own model as `prior`, this is two-step MAP."""
        prior = prior or self.ubm
        return prior.adapt(prior.statistics(frames), self.settings.relevance)

    def features(self, speech: Speech) -> Floats:
        return self.settings.features(speech)

    def embed(self, pieces: Sequence[Floats]) -> Floats:
        offsets = np.array([self.adapt(frames).means for frames in pieces]) - self.ubm.means
        scaled = offsets * np.sqrt(self.ubm.weights[:, None] / self.ubm.variances)
        return unit(scaled.reshape(len(pieces), -1)).astype(np.float32)

    def to_file(self) -> ModelFile:
        return ModelFile(KIND, {"engine": asdict(self.settings)}, self.ubm.to_arrays("ubm"))

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        return cls(GmmUbmSettings(**file.settings["engine"]), Gmm.from_arrays(file.arrays, "ubm"))


PRESETS: dict[str, GmmUbmSettings] = {
    # Hansen and Varadarajan (2009, section VI-A). They give no relevance factor; 16 is the custom.
    "lombard-2009": GmmUbmSettings(
        components=32,
        mel_bands=24,
        high_hz=7_600,
        cepstra=19,
        centroids=4,
        delta_order=0,
        remove_mean=False,
        relevance=16.0,
    )
}
