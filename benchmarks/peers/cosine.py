"""The peer in accuracy: CAM++ on whole files, scored by the cosine to a speaker's mean."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

import stentor
from harness.audio import decode
from harness.corpora import Clip
from stentor.audio.spectrum import power_spectra
from stentor.base.arrays import unit
from stentor.features.filterbank import log_mel, mel_matrix


def embeddings(corpus: Path, paths: Iterable[Path]) -> dict[Path, np.ndarray]:
    """Unit vectors by path. Those that the corpus's peer.npz does not hold are computed."""
    found = {}
    if (saved := corpus / "peer.npz").exists():
        with np.load(saved) as stored:
            found = dict(
                zip(map(corpus.joinpath, stored["paths"]), stored["embeddings"], strict=True)
            )
    if missing := sorted(set(paths) - set(found)):
        encoder = stentor.load_model("campplus", precision="float").encoder
        filters = mel_matrix(encoder.recipe.bands)
        for path in missing:  # as it is: no speech is looked for, and no level is set
            found[path] = encoder.embed([log_mel(power_spectra(decode(path)), filters)])[0]
    return {path: unit(vector.astype(float)) for path, vector in found.items()}


def cosines(
    vectors: Mapping[Path, np.ndarray],
    enrolled: Sequence[Clip],
    tests: Sequence[Clip],
    cohort: Sequence[Clip] = (),
) -> tuple[list[str], np.ndarray]:
    """The enrolled names, and the scores (tests, names). A `cohort` S-normalises them."""
    names = sorted({clip.speaker for clip in enrolled})
    means = [np.mean([vectors[c.path] for c in enrolled if c.speaker == n], axis=0) for n in names]
    models, probes = unit(np.array(means)), np.array([vectors[c.path] for c in tests])
    scores = probes @ models.T
    if cohort:
        others = np.array([vectors[c.path] for c in cohort])
        z, t = others @ models.T, others @ probes.T
        scores = (scores - z.mean(0)) / z.std(0) + ((scores.T - t.mean(0)) / t.std(0)).T
    return names, scores
