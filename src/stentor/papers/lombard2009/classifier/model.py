"""The speech-type classifier of Hansen and Varadarajan (2009, section V): one GMM to a label."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from stentor.audio.speech import Speech
from stentor.base.arrays import Floats
from stentor.base.errors import StentorError
from stentor.base.files import PathLike
from stentor.base.modelfile import ModelFile, open_model_file
from stentor.features.centroids import centroids
from stentor.features.cepstra import cepstra
from stentor.features.filterbank import log_mel, mel_matrix
from stentor.papers.lombard2009.classifier.teager import teo_cb_auto_env
from stentor.stats.gmm import Gmm

KIND = "classifier"
COMPONENTS = 64
MEL_BANDS, HIGH_HZ = 24, 7_600


def paper_features(speech: Speech) -> Floats:
    """Return 19 MFCCs, without the energy term, and 4 centres of gravity; shape (frames, 23).

    No mean is removed, because the long-term spectrum is what effort changes most.
    """
    static = cepstra(log_mel(speech.power, mel_matrix(MEL_BANDS, high_hz=HIGH_HZ)), 19)
    return np.hstack([static, centroids(speech.power, 4, high_hz=HIGH_HZ)])


def teager_features(speech: Speech) -> Floats:
    return teo_cb_auto_env(speech.samples)


FEATURE_SETS = {"mfcc": (paper_features, 23), "teo": (teager_features, 16)}


def feature_set(name: str) -> Callable[[Speech], Floats]:
    if name not in FEATURE_SETS:
        raise StentorError(f"there is no feature set {name!r}; choose {' or '.join(FEATURE_SETS)}")
    return FEATURE_SETS[name][0]


@dataclass(frozen=True, eq=False)
class Classifier:
    """A mixture for each label, over the frames of the feature set that `features` names."""

    mixtures: Mapping[str, Gmm]
    features: str = "mfcc"

    def log_likelihoods(self, frames: Floats) -> Floats:
        """Return each frame's log density under each label, shape (frames, labels)."""
        return np.column_stack([gmm.log_likelihoods(frames) for gmm in self.mixtures.values()])

    def to_file(self) -> ModelFile:
        arrays: dict[str, Floats] = {}
        for index, gmm in enumerate(self.mixtures.values()):
            arrays |= gmm.to_arrays(str(index))
        return ModelFile(KIND, {"labels": list(self.mixtures), "features": self.features}, arrays)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with open_model_file(path, KIND) as file:
            labels, features = file.settings["labels"], file.settings["features"]
            mixtures = {str(x): Gmm.from_arrays(file.arrays, str(i)) for i, x in enumerate(labels)}
            if {gmm.means.shape[1] for gmm in mixtures.values()} != {FEATURE_SETS[features][1]}:
                raise ValueError("the mixtures do not fit the features")
            return cls(mixtures, features)
