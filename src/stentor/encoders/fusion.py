"""The two statistical encoders together: score-level fusion of GMM-UBM and i-vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from stentor.audio.speech import Speech
from stentor.base.arrays import Floats
from stentor.base.modelfile import ModelFile
from stentor.encoders.gmm_ubm import GmmUbm
from stentor.encoders.ivector import IVector
from stentor.encoders.protocol import Encoder

KIND = "fusion"


@dataclass(frozen=True, eq=False)
class Fusion(Encoder):
    """An embedding joins the two encoders', so its cosine is a weighted mean of their cosines."""

    gmm_ubm: GmmUbm
    ivector: IVector
    ivector_share: float

    @property
    def size(self) -> int:
        return self.gmm_ubm.size + self.ivector.size

    def features(self, speech: Speech) -> tuple[Floats, Floats]:
        return self.gmm_ubm.features(speech), self.ivector.features(speech)

    def embed(self, pieces: Sequence[tuple[Floats, Floats]]) -> Floats:
        cepstra, lp_cepstra = zip(*pieces, strict=True)
        first = self.gmm_ubm.embed(cepstra) * (1 - self.ivector_share) ** 0.5
        return np.hstack([first, self.ivector.embed(lp_cepstra) * self.ivector_share**0.5])

    def to_file(self) -> ModelFile:
        parts = self.gmm_ubm.to_file(), self.ivector.to_file()
        settings = {"ivector_share": self.ivector_share} | {p.kind: p.settings for p in parts}
        arrays = {f"{p.kind}/{name}": array for p in parts for name, array in p.arrays.items()}
        return ModelFile(KIND, settings, arrays)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        def part(kind: str) -> ModelFile:
            arrays = {name.removeprefix(f"{kind}/"): array for name, array in file.arrays.items()}
            return ModelFile(kind, file.settings[kind], arrays)

        gmm_ubm, ivector = GmmUbm.from_file(part("gmm-ubm")), IVector.from_file(part("ivector"))
        return cls(gmm_ubm, ivector, float(file.settings["ivector_share"]))
