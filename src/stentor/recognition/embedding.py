"""Voiceprints for other programs."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

import numpy as np

from stentor.base.arrays import Floats
from stentor.base.display import Columns, Listing, Result
from stentor.base.errors import Refusal
from stentor.base.files import PathLike, replacing
from stentor.base.options import Reading, keywords
from stentor.corpus.reader import AudioInput, gather, listing
from stentor.encoders.registry import ModelLike, load_model
from stentor.recognition.extraction import Extractor
from stentor.store.connection import touch_privately


@dataclass(frozen=True, eq=False)
class Embeddings(Result):
    """Row i of `embeddings` is the unit-length, uncompensated voiceprint of ``paths[i]``."""

    paths: list[str]
    embeddings: Floats
    speech_seconds: Floats
    effort_level: Floats
    model: str
    model_sha256: str
    refused: list[Refusal]
    _listed: tuple[Listing | None, Sequence[int]] = field(default=(None, ()), repr=False)

    def columns(self) -> Columns:
        return {
            "path": self.paths,
            "speech_seconds": self.speech_seconds.tolist(),
            "effort_level": self.effort_level.tolist(),
            "embedding": list(self.embeddings),
        }

    def to_frame(self) -> Any:
        listed, rows = self._listed
        return listed.beside(self.columns(), rows) if listed else super().to_frame()

    def save(self, path: PathLike) -> None:
        """Write every field but `refused` to a NumPy archive, private to its owner."""
        arrays = {
            name: np.asarray(value)
            for name, value in vars(self).items()
            if name not in ("refused", "_listed")
        }
        with replacing(path) as scratch:
            touch_privately(scratch)
            with scratch.open("wb") as file:
                np.savez(file, **arrays)  # type: ignore[arg-type]


@keywords
def embed(
    audio: AudioInput,
    *,
    model: ModelLike | None = None,
    one_talker: bool = False,
    resume: PathLike | None = None,
    executor: Executor | None = None,
    **reading: Unpack[Reading],
) -> Embeddings:
    """Embed the speech of each recording. `resume` is as for `Recognizer.identify`."""
    recordings = gather(audio, **reading)
    loaded = load_model(model)
    unlabelled = [replace(recording, effort=None) for recording in recordings]
    results = Extractor(loaded, (), one_talker).each(unlabelled, "Embedding", executor, resume)
    vectors = np.empty((len(recordings), loaded.encoder.size), np.float32)
    paths: list[str] = []
    facts, refused, rows = [], [], []
    for row, (recording, result) in enumerate(zip(recordings, results, strict=True)):
        if isinstance(result, Refusal):
            refused.append(result)
        else:
            vectors[len(paths)] = result.embedding
            paths.append(recording.name)
            rows.append(row)
            facts.append((result.seconds, result.effort.level))
    seconds, levels = np.array(facts).reshape(-1, 2).T
    listed = listing(audio, recordings, "path"), rows
    return Embeddings(
        paths, vectors[: len(paths)], seconds, levels, loaded.name, loaded.digest, refused, listed
    )
