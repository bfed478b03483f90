"""Section 2.2: a trained PSM-GMM mapping, and its file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from stentor.base.arrays import Floats
from stentor.base.display import Result
from stentor.base.errors import CorpusError, RecordingError
from stentor.base.files import SHIPPED, PathLike
from stentor.base.modelfile import ModelFile, open_model_file
from stentor.corpus.recording import Recording
from stentor.papers.shout2017.joint_gmm import JointGmm, fit_joint_gmm
from stentor.papers.shout2017.lsf import from_lsf, stabilise
from stentor.papers.shout2017.psm import BANDS, ORDER
from stentor.papers.shout2017.warping import WARPS

KIND = "mapping"
DEFAULT_FILE = SHIPPED / "mapping.safetensors"
COMPONENTS = 6
MIN_FRAMES_PER_COMPONENT = 10
EVERYONE = "everyone"
GROUPINGS = (EVERYONE, "sex", "speaker")


@dataclass(frozen=True, eq=False)
class Predictor(Result):
    """Predicts filters for one group of speakers at one sample rate.

    `limits` (2, 20) is the range of z in training. The regression extrapolates badly, as in the
    empty bands of telephone speech, so z is clipped to it.
    """

    rate: int
    gmm: JointGmm
    limits: Floats

    def filters(self, inputs: Floats) -> Floats:
        """Return a stable A(z), shape (frames, 13), for each z in `inputs` (frames, 20)."""
        return stabilise(from_lsf(self.gmm.predict(inputs.clip(*self.limits))))


def fit_predictor(
    examples: Sequence[tuple[Floats, Floats]],
    rate: int,
    *,
    components: int = COMPONENTS,
    seed: int = 0,
) -> Predictor:
    """Fit the joint mixture to the `Matched.examples` of some pairs."""
    inputs, outputs = (np.concatenate(side) for side in zip(*examples, strict=True))
    if len(inputs) < MIN_FRAMES_PER_COMPONENT * components:
        raise CorpusError(
            f"{len(inputs)} pairs of voiced frames are too few for {components} mixture "
            "components; give more pairs, or ask for fewer components"
        )
    gmm = fit_joint_gmm(inputs, outputs, components, seed=seed)
    return Predictor(rate, gmm, np.array([inputs.min(axis=0), inputs.max(axis=0)]))


@dataclass(frozen=True, eq=False)
class SpectralMapping(Result):
    """Maps speech labelled `source` towards `target`. It was trained on `speakers`.

    `predictors` has a group for each speaker, each sex or ``everyone``, as `per` says, and each
    group has one for each sample rate.
    """

    source: str
    target: str
    per: str
    speakers: tuple[str, ...]
    predictors: Mapping[str, Sequence[Predictor]]

    def choose(self, rate: int, *, speaker: str | None = None, sex: str | None = None) -> Predictor:
        """The group's predictor of the lowest rate that is at least `rate`, or else the highest."""
        group = {"speaker": speaker, "sex": sex}.get(self.per, EVERYONE)
        if group is None and len(self.predictors) == 1:
            (group,) = self.predictors
        if group is None or group not in self.predictors:
            cause = f"has no {self.per} {group}" if group else f"is per {self.per}"
            choices = ", ".join(list(self.predictors)[:20])
            raise RecordingError(
                t"the mapping {cause}; give {self.per:option} as one of: {choices}"
            )
        rising = sorted(self.predictors[group], key=lambda predictor: predictor.rate)
        return next((predictor for predictor in rising if predictor.rate >= rate), rising[-1])

    def to_file(self) -> ModelFile:
        arrays = {
            f"{index}.{predictor.rate}.{name}": array
            for index, group in enumerate(self.predictors.values())
            for predictor in group
            for name, array in _arrays_of(predictor).items()
        }
        groups = [[name, [p.rate for p in group]] for name, group in self.predictors.items()]
        labels = {"source": self.source, "target": self.target, "per": self.per}
        return ModelFile(KIND, {**labels, "speakers": self.speakers, "groups": groups}, arrays)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        settings = file.settings
        predictors = {
            str(name): [_read(file, index, rate) for rate in rates]
            for index, (name, rates) in enumerate(settings["groups"])
        }
        if settings["per"] not in GROUPINGS or not predictors or not all(predictors.values()):
            raise ValueError("not the settings of a mapping")
        source, target, per = (str(settings[name]) for name in ("source", "target", "per"))
        return cls(source, target, per, tuple(map(str, settings["speakers"])), predictors)


MappingInput = SpectralMapping | PathLike | None


def load_mapping(mapping: MappingInput = None) -> SpectralMapping:
    """Read a file from ``stentor train mapping``. The default maps normal speech to shouts."""
    if isinstance(mapping, SpectralMapping):
        return mapping
    with open_model_file(DEFAULT_FILE if mapping is None else mapping, KIND) as file:
        return SpectralMapping.from_file(file)


def group_of(recording: Recording, per: str) -> str | None:
    return EVERYONE if per == EVERYONE else recording.label(per)


def _arrays_of(predictor: Predictor) -> dict[str, Floats]:
    gmm = predictor.gmm
    arrays = gmm.weights, gmm.means, gmm.covariances, predictor.limits
    return dict(zip(_ARRAYS, arrays, strict=True))


def _read(file: ModelFile, index: int, rate: int) -> Predictor:
    arrays = [file.arrays[f"{index}.{rate}.{name}"].astype(float) for name in _ARRAYS]
    weights, means, covariances, limits = arrays
    count, size = len(weights), BANDS + ORDER
    fits = [a.shape for a in arrays] == [(count,), (count, size), (count, size, size), (2, BANDS)]
    finite = all(np.isfinite(array).all() for array in arrays)
    if not (fits and finite and rate in WARPS and weights.min() > 0):
        raise ValueError("not the parameters of a mapping")
    np.linalg.cholesky(covariances)  # raises a ValueError if they are no covariances
    return Predictor(rate, JointGmm(weights, means, covariances, BANDS), limits)


_ARRAYS = ("weights", "means", "covariances", "limits")
