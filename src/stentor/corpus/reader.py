"""Turning whatever the user names into recordings."""

import io
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, Unpack, cast

import numpy as np
from numpy.typing import NDArray

from stentor.base.data_frames import DataFrame, is_data_frame, snapshot, table_of
from stentor.base.display import Listing, Results, columns_of
from stentor.base.errors import CorpusError, ListError, OptionError
from stentor.base.files import PathLike
from stentor.base.filetypes import AUDIO_SUFFIXES
from stentor.base.options import Reading, only
from stentor.base.progress import note
from stentor.corpus.folders import audio_files, is_hidden
from stentor.corpus.kaldi import read_kaldi
from stentor.corpus.lists import read_list, recordings_of
from stentor.corpus.names import check_distinct, clean_name
from stentor.corpus.recording import LABELS, BinaryStream, Encoded, Recording, Samples

MAX_STREAM_BYTES = 2**31

AudioLike = (
    PathLike | bytes | BinaryStream | Encoded | Samples | Recording | tuple[NDArray[Any], int]
)
AudioInput = AudioLike | DataFrame | Iterable[AudioLike]
CorpusInput = PathLike | DataFrame | Iterable[PathLike | DataFrame | Recording]

LIST_NAMES = ("corpus.csv", "wav.scp", "segments", "utt2spk", "spk2gender", "text", "utt2effort")


def read_corpus(corpus: CorpusInput, *, needs: Sequence[str] = ()) -> Results[Recording]:
    """Read one or several corpora, or take recordings as they are.

    A corpus is a CSV or data frame with a ``path`` column, a folder that holds ``corpus.csv``, a
    Kaldi data directory, or a folder with one sub-folder per speaker. Raises `StentorError` if it
    is empty, or if a recording lacks one of the labels in `needs`.
    """
    recordings = Results[Recording]()
    for part in corpus_parts(corpus):
        found = [_tidy(part)] if isinstance(part, Recording) else _read_one(part)
        where = f"{part}: " if isinstance(part, str | os.PathLike) else ""
        if not found:
            raise ListError(f"{where}no recordings are listed or found there")
        for column in needs:
            if unlabelled := [r for r in found if r.label(column) is None]:
                whose = "no recording has a" if len(unlabelled) == len(found) > 1 else None
                raise CorpusError(f"{where}{whose or f'{unlabelled[0].name} has no'} {column}")
        recordings += found
    if not recordings:
        raise OptionError("no recordings were given")
    check_distinct(dict.fromkeys(r.speaker for r in recordings if r.speaker))
    return recordings


def corpus_parts(corpus: CorpusInput) -> Iterable[PathLike | DataFrame | Recording]:
    return [corpus] if isinstance(corpus, str | os.PathLike) or is_data_frame(corpus) else corpus


def read_recordings(corpus: CorpusInput) -> list[Recording]:
    """As `read_corpus`, for work in which an audio file will do for a corpus."""

    def wrapped(part: PathLike | DataFrame | Recording) -> PathLike | DataFrame | Recording:
        if isinstance(part, str | os.PathLike) and Path(part).suffix.lower() in AUDIO_SUFFIXES:
            return part if Path(part).is_dir() else Recording(part)
        return part

    return read_corpus(map(wrapped, corpus_parts(corpus)))


def _tidy(recording: Recording) -> Recording:
    recording = _buffered(recording)
    if recording.speaker is None:
        return recording
    return replace(recording, speaker=clean_name(recording.speaker))


def _read_one(part: PathLike | DataFrame) -> list[Recording]:
    if is_data_frame(part):
        return recordings_of(table_of(part, ["path"]))
    path = Path(part)
    if path.suffix.lower() in AUDIO_SUFFIXES and path.is_file():
        raise OptionError(f"{path} is one recording; a CSV list or a folder is needed here")
    if not path.is_dir():
        return read_list(path)
    if (path / "corpus.csv").is_file():
        return read_list(path / "corpus.csv")
    if (path / "wav.scp").is_file():
        return read_kaldi(path)
    below = [(file, file.relative_to(path).parts) for file in audio_files(path)]
    heard = {parts[0] for _, parts in below}
    for folder in sorted(path.iterdir()) if below else ():
        if folder.name not in heard and not is_hidden(folder.name) and folder.is_dir():
            note(f"{folder.name} is left out: there is no audio in {folder}")
    return [Recording(f, clean_name(parts[0]) if parts[1:] else None) for f, parts in below]


def gather(audio: AudioInput, **reading: Unpack[Reading]) -> list[Recording]:
    """List the recordings in files, folders and memory."""
    given: dict[str, Any] = {name: value for name, value in reading.items() if value is not None}
    recordings = [
        replace(r, **{k: v for k, v in given.items() if getattr(r, k) is None}) if given else r
        for r in _expand(audio)
    ]
    if not recordings:
        raise OptionError("no recordings were given")
    return recordings


def listing(given: object, recordings: Sequence[Recording], *echoed: str) -> Listing | None:
    """The table that `recordings` came from: the data frame `given`, or else their own labels."""
    if is_data_frame(given):
        return Listing(snapshot(given), echoed)
    labelled = any(r.extra or any(map(r.label, LABELS)) for r in recordings)
    return Listing(columns_of(recordings), echoed) if labelled else None


def with_raw_format(corpus: CorpusInput | None, reading: Reading) -> CorpusInput | None:
    """Describe the headerless audio of the known speakers as that of the questioned recordings."""
    raw = only(Reading, {k: v for k, v in reading.items() if k.startswith("raw_") and v})
    return gather(read_corpus(corpus), **raw) if raw and corpus is not None else corpus


def _expand(audio: Any) -> Iterator[Recording]:
    match audio:
        case Recording():
            yield _buffered(audio)
        case Samples() | Encoded() | bytes() | bytearray() | memoryview() | BinaryStream():
            yield _buffered(Recording(cast(Any, audio)))
        case (np.ndarray() as samples, Real() as rate) | (Real() as rate, np.ndarray() as samples):
            yield Recording(Samples(samples, round(float(rate))))
        case str() | os.PathLike() if not os.path.isdir(audio):  # noqa: PTH112
            yield Recording(audio)
        case str() | os.PathLike():
            if not (files := audio_files(Path(audio))):
                raise ListError(f"{audio}: no audio files are in this folder")
            yield from map(Recording, files)
        case _ if is_data_frame(audio):
            yield from _read_one(audio)
        case Iterable() if not isinstance(audio, np.ndarray):
            for item in audio:
                yield from _expand(item)
        case _:
            raise OptionError(
                "give a path, a file's bytes, or samples with their rate as Samples(array, rate), "
                f"not a bare {type(audio).__name__}"
            )


def _buffered(recording: Recording) -> Recording:
    """Read an open stream to its end, so that it can be decoded twice or sent to a worker."""
    source: object = recording.source
    if isinstance(source, str | os.PathLike | Samples):
        return recording
    data = source.data if isinstance(source, Encoded) else source
    name = getattr(source, "name", None)
    name = name if isinstance(name, str) else Encoded.name  # a pipe's name is a number
    return replace(recording, source=Encoded(_content(data, name), name))


def _content(data: object, name: str) -> bytes:
    if isinstance(data, bytes | bytearray | memoryview):
        return bytes(data)
    if not isinstance(data, BinaryStream) or isinstance(data, io.TextIOBase):
        raise OptionError(f"{name}: give bytes, or a stream that was opened in binary mode")
    content = io.BytesIO()
    try:
        while part := data.read(2**20):
            content.write(part)
            if content.tell() > MAX_STREAM_BYTES:
                raise OptionError(f"{name}: a stream is limited to 2 GiB; give a file's path")
    except (OSError, ValueError) as error:
        raise ListError(f"cannot read {name}: {error}") from error
    return content.getvalue()


def corpus_files(corpus: CorpusInput, recordings: Iterable[Recording]) -> Iterator[Path]:
    """Yield the lists and the audio files. Some of the lists may not exist."""
    for part in corpus_parts(corpus):
        if isinstance(part, str | os.PathLike):
            yield Path(part)
            yield from (Path(part) / name for name in LIST_NAMES)
    yield from filter(None, (recording.path for recording in recordings))
