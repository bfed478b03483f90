"""Training a statistical encoder into a model file that is ready to use."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from stentor.audio.speech import load_speech
from stentor.backend.impostor_statistics import MAX_SPEAKERS, impostor_statistics
from stentor.backend.profiles import by_speaker
from stentor.backend.voiceprint import Known
from stentor.base.errors import CorpusError, OptionError
from stentor.base.files import PathLike, check_output
from stentor.base.options import Reading, keywords, only
from stentor.corpus.each import map_recordings
from stentor.corpus.reader import CorpusInput, corpus_files, gather, read_corpus
from stentor.corpus.recording import Recording
from stentor.encoders import gmm_ubm, ivector
from stentor.encoders.gmm_ubm import GmmUbm, GmmUbmSettings
from stentor.encoders.ivector import IVector, IVectorSettings
from stentor.encoders.training.ivector import fit_ivector, of_sex
from stentor.encoders.training.ubm import fit_gmm_ubm
from stentor.recognition.extraction import embed_prepared, prepare_pieces

RECORDINGS_PER_SPEAKER = 4


class _Training(Reading, total=False):
    preset: str | None
    components: int | None
    executor: Executor | None


class _IVectorTraining(_Training, total=False):
    rank: int | None
    lda_size: int | None
    per_sex: bool | None
    sex: str | None
    telephone_copies: bool | None


@keywords
def train_gmm_ubm(
    corpus: CorpusInput,
    output: PathLike,
    *,
    settings: GmmUbmSettings | None = None,
    seed: int = 0,
    **options: Unpack[_Training],
) -> Path:
    """Train a universal background model on the speech of several people, and write it.

    It starts from `settings` or from the `preset` ``lombard-2009``. `components` overrides either.
    """
    settings = _settings(settings, GmmUbmSettings(), gmm_ubm.PRESETS, options)
    recordings, executor = _read(corpus, output, options), options.get("executor")
    encoder = fit_gmm_ubm(recordings, settings, seed=seed, executor=executor)
    return _save(encoder, recordings, output, executor)


@keywords
def train_ivector(
    corpus: CorpusInput,
    output: PathLike,
    *,
    settings: IVectorSettings | None = None,
    seed: int = 0,
    **options: Unpack[_IVectorTraining],
) -> Path:
    """Train an i-vector and PLDA system on recordings that name their speakers, and write it.

    It starts from `settings` or from the `preset` ``shout-2017``. Options that are named as
    fields of `IVectorSettings` override either.
    """
    settings = _settings(settings, IVectorSettings(), ivector.PRESETS, options)
    recordings, executor = _read(corpus, output, options), options.get("executor")
    encoder = fit_ivector(recordings, settings, seed=seed, executor=executor)
    return _save(encoder, of_sex(recordings, encoder.settings.sex), output, executor)


def _settings[S: (GmmUbmSettings, IVectorSettings)](
    given: S | None, default: S, presets: Mapping[str, S], options: Mapping[str, Any]
) -> S:
    if (preset := options.get("preset")) is not None:
        if given is not None:
            raise OptionError("give settings or a preset, but not both")
        if (given := presets.get(preset)) is None:
            raise OptionError(f"there is no preset {preset}; choose {' or '.join(presets)}")
    chosen = {k: v for k, v in options.items() if k in vars(default) and v is not None}
    return replace(given or default, **chosen)


def _read(corpus: CorpusInput, output: PathLike, options: _Training) -> list[Recording]:
    recordings = gather(read_corpus(corpus), **only(Reading, options))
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
