"""Training a statistical encoder into a model file that is ready to use."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from stentor.audio.speech import load_speech
from stentor.backend.impostor_statistics import MAX_SPEAKERS, impostor_statistics
from stentor.backend.profiles import by_speaker
from stentor.backend.voiceprint import Known
from stentor.base.errors import CorpusError
from stentor.base.files import PathLike, check_output
from stentor.corpus.each import map_recordings
from stentor.corpus.inputs import corpus_files
from stentor.corpus.reader import CorpusInput, gather, read_corpus
from stentor.corpus.recording import Recording
from stentor.encoders.gmm_ubm import GmmUbm, GmmUbmSettings
from stentor.encoders.ivector import IVector, IVectorSettings
from stentor.encoders.training.ivector import fit_ivector, of_sex
from stentor.encoders.training.ubm import fit_gmm_ubm
from stentor.recognition.extraction import embed_prepared, prepare_pieces

RECORDINGS_PER_SPEAKER = 4


def train_gmm_ubm(
    corpus: CorpusInput,
    output: PathLike,
    *,
    settings: GmmUbmSettings | None = None,
    seed: int = 0,
    channel: int | None = None,
    track: int | None = None,
    raw_rate: int | None = None,
    raw_encoding: str | None = None,
    executor: Executor | None = None,
) -> Path:
    """Train a universal background model on the speech of several people, and write it."""
    recordings = gather(
        _read(corpus, output),
        channel=channel,
        track=track,
        raw_rate=raw_rate,
        raw_encoding=raw_encoding,
    )
    encoder = fit_gmm_ubm(recordings, settings or GmmUbmSettings(), seed=seed, executor=executor)
    return _save(encoder, recordings, output, executor)


def train_ivector(
    corpus: CorpusInput,
    output: PathLike,
    *,
    settings: IVectorSettings | None = None,
    seed: int = 0,
    channel: int | None = None,
    track: int | None = None,
    raw_rate: int | None = None,
    raw_encoding: str | None = None,
    executor: Executor | None = None,
) -> Path:
    """Train an i-vector and PLDA system on recordings that name their speakers, and write it."""
    recordings = gather(
        _read(corpus, output),
        channel=channel,
        track=track,
        raw_rate=raw_rate,
        raw_encoding=raw_encoding,
    )
    encoder = fit_ivector(recordings, settings or IVectorSettings(), seed=seed, executor=executor)
    return _save(encoder, of_sex(recordings, encoder.settings.sex), output, executor)


def _read(corpus: CorpusInput, output: PathLike) -> list[Recording]:
    recordings = read_corpus(corpus)
    check_output(output, corpus_files(corpus, recordings))
    if len(_speakers(recordings)) < 3:
        raise CorpusError("a background model needs the speech of at least three people")
    return recordings


def _speakers(recordings: Sequence[Recording]) -> list[list[Recording]]:
    """An unlabelled recording counts as a person, which can only make the ratios more timid."""
    groups: dict[str, list[Recording]] = {}
    for number, recording in enumerate(recordings):
        speaker = recording.speaker or f"\0{number}"
        groups.setdefault(speaker, []).append(replace(recording, speaker=speaker))
    return list(groups.values())


def _save(
    encoder: GmmUbm | IVector,
    recordings: Sequence[Recording],
    output: PathLike,
    executor: Executor | None,
) -> Path:
    """Measure the impostor scores, which give the calibration its scale."""
    speakers = _speakers(recordings)
    chosen = np.random.default_rng(0).permutation(len(speakers))[:MAX_SPEAKERS]
    sample = [r for i in chosen for r in speakers[i][:RECORDINGS_PER_SPEAKER]]
    results = map_recordings(partial(_known, encoder), sample, "Calibrating", executor)
    known = by_speaker(item for item in results if isinstance(item, Known))
    found = impostor_statistics(encoder, list(known.values()))
    if not found.spread > 0:
        raise CorpusError("too few different voices could be read to calibrate the model")
    file = encoder.to_file()
    scale = {"mean": found.mean, "spread": found.spread}
    replace(file, settings={**file.settings, "scale": scale}).save(output)
    return Path(output)


def _known(encoder: GmmUbm | IVector, recording: Recording) -> Known:
    prepared = prepare_pieces(encoder, load_speech(recording), wanted=())
    return Known.of(recording, embed_prepared(encoder, [prepared])[0].voiceprint)
