"""Converting recordings into files, without ever writing over one of them."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path

from stentor.audio.encode import CODECS, write_audio
from stentor.base.errors import RecordingError, Refusal, StentorError
from stentor.base.files import PathLike, check_output
from stentor.corpus.each import map_recordings
from stentor.corpus.folders import AUDIO_SUFFIXES
from stentor.corpus.lists import parse_sex
from stentor.corpus.names import clean_name
from stentor.corpus.reader import AudioInput, gather
from stentor.corpus.recording import Recording
from stentor.papers.shout2017.mapping.conversion import convert_samples
from stentor.papers.shout2017.mapping.model import MappingInput, SpectralMapping, load_mapping

_OUTPUT = "output"  # where a recording carries its output's path to the worker


@dataclass(frozen=True)
class Conversion:
    """`file` was converted, and written to `output` at `rate`."""

    file: str
    output: Path
    seconds: float
    rate: int


def convert(
    audio: AudioInput,
    output: PathLike,
    *,
    mapping: MappingInput = None,
    speaker: str | None = None,
    sex: str | None = None,
    executor: Executor | None = None,
) -> Iterator[Conversion | Refusal]:
    """Convert recordings with a mapping, yielding each result once its file is written.

    `output` is a WAV or FLAC file for one recording. Otherwise it is a folder, which is made, and
    gets WAV files laid out as the inputs are. `speaker` and `sex` are as in `convert_samples`.
    Raises `StentorError` before any work if an output would replace an input.
    """
    recordings, chosen = gather(audio), load_mapping(mapping)
    speaker, sex = speaker and clean_name(speaker), sex and parse_sex(sex)
    labelled = [replace(r, speaker=speaker or r.speaker, sex=sex or r.sex) for r in recordings]
    _check_groups(chosen, labelled)
    targets = _outputs(recordings, Path(output))
    inputs = {_identity(r.path) for r in recordings if r.path} - {None}
    for target in targets:
        if _identity(target) in inputs:
            raise StentorError(f"{target} is an input, and will not be overwritten")
    jobs = [replace(r, extra={_OUTPUT: str(t)}) for r, t in zip(labelled, targets, strict=True)]
    return map_recordings(partial(_convert_one, chosen, Path.cwd()), jobs, "Converting", executor)


def _convert_one(mapping: SpectralMapping, here: Path, recording: Recording) -> Conversion:
    """`here` is the caller's working folder, which a worker may not share."""
    converted, target = convert_samples(recording, mapping), Path(recording.extra[_OUTPUT])
    try:
        (here / target).parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StentorError(f"cannot make the folder {target.parent}: {error.strerror}") from error
    write_audio(here / target, converted.samples, converted.rate)
    return Conversion(
        recording.name, target, len(converted.samples) / converted.rate, converted.rate
    )


def _check_groups(mapping: SpectralMapping, recordings: Sequence[Recording]) -> None:
    """Say so once, and not for every recording, if the mapping suits none of them."""
    problem = None
    for speaker, sex in dict.fromkeys((r.speaker, r.sex) for r in recordings):
        try:
            mapping.choose(0, speaker=speaker, sex=sex)
        except RecordingError as error:
            problem = problem or error
        else:
            return
    raise StentorError(str(problem))


def _outputs(recordings: Sequence[Recording], output: Path) -> list[Path]:
    if output.suffix.lower() in AUDIO_SUFFIXES and not output.is_dir():
        if output.suffix.lower() not in CODECS:
            raise StentorError(f"cannot write {output}: the name must end in {' or '.join(CODECS)}")
        if len(recordings) > 1:
            raise StentorError(f"{len(recordings)} recordings need a folder as their output")
        return [check_output(output)]
    if output.exists() and not output.is_dir():
        raise StentorError(f"{output} is a file; name a folder, or a .wav or .flac file")
    paths = [Path(os.path.abspath(r.path or Path(r.name).name)) for r in recordings]  # noqa: PTH100
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    taken: set[str] = set()
    targets = []
    for path in paths:
        folder = output.joinpath(*path.parent.parts[max(shared, 1) :])
        target, copy = folder / f"{path.stem}.wav", 1
        while str(target).casefold() in taken:  # a.mp3 and a.flac, or two spans of one file
            copy += 1
            target = folder / f"{path.stem}-{copy}.wav"
        taken.add(str(target).casefold())
        targets.append(target)
    return targets


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name and link of one file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
