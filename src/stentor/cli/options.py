"""Arguments and options that several commands share."""

import os
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from stentor.base.errors import OptionError
from stentor.base.files import file_path
from stentor.base.filetypes import AUDIO_SUFFIXES, RAW_ENCODINGS

if TYPE_CHECKING:
    from stentor.corpus.recording import Recording
    from stentor.encoders.registry import ModelLike


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


class Device(StrEnum):
    cpu = "cpu"
    cuda = "cuda"


class Precision(StrEnum):
    auto = "auto"
    float = "float"


NameArgument = Annotated[str, Argument(metavar="NAME", help="The speaker's name.")]
AudioArgument = Annotated[
    list[str] | None, Argument(metavar="AUDIO...", help="Audio files, or folders of them.")
]
CorpusArgument = Annotated[
    Path, Argument(metavar="CORPUS", help="A CSV list, a folder of speakers, or a Kaldi folder.")
]
CorporaArgument = Annotated[
    list[Path],
    Argument(metavar="CORPUS...", help="CSV lists, folders of speakers, or Kaldi folders."),
]
FromOption = Annotated[
    Path | None, Option("--from", metavar="LIST", help="Take the recordings from this list.")
]
FormatOption = Annotated[Format, Option("--format", help="A table to read, or lines for programs.")]
StoreOption = Annotated[
    Path | None,
    Option(metavar="DB", parser=file_path, help="The store. Default: voices.db in STENTOR_HOME."),
]
ModelOption = Annotated[
    str | None, Option(metavar="M", help="A name from `stentor models list`, or a model file.")
]
OutputOption = Annotated[
    Path, Option("--output", "-o", metavar="FILE", parser=file_path, help="The file to write.")
]
ChannelOption = Annotated[
    int | None, Option(min=1, metavar="N", help="The channel to use, counting from 1.")
]
TrackOption = Annotated[
    int | None, Option(min=1, metavar="N", help="The sound track to use, counting from 1.")
]
RawRateOption = Annotated[
    int | None,
    Option(min=1, metavar="HZ", help="The rate of headerless audio. .ul, .al and .sln mean 8000."),
]
RawEncodingOption = Annotated[
    str | None,
    Option(metavar="E", help=f"The encoding of headerless audio: {', '.join(RAW_ENCODINGS)}."),
]
ForceOption = Annotated[bool, Option("--force", help="Replace outputs that exist.")]
SeedOption = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
WorkersOption = Annotated[
    int | None, Option(min=1, metavar="N", help="Recordings at a time. Default: one per core.")
]
SchedulerOption = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
]
DeviceOption = Annotated[Device, Option(help="Where a neural model runs.")]
PrecisionOption = Annotated[
    Precision, Option(help="float forces float32; auto takes faster arithmetic where it is safe.")
]
ResumeOption = Annotated[
    Path | None,
    Option(metavar="FILE", help="Keep finished work here, and skip what it already holds."),
]
EffortOption = Annotated[
    str | None,
    Option(metavar="E", help="soft, normal, lombard, raised or shouted. Default: detected."),
]
OneTalkerOption = Annotated[
    bool, Option("--one-talker", help="Trust that no recording holds two people taking turns.")
]
KeepAudioOption = Annotated[
    bool, Option(help="Keep the audio in the store, so that it can move to another model.")
]
KnownOption = Annotated[
    Path | None,
    Option(metavar="FOLDER", help="Use these people and no store: one sub-folder for each."),
]
AmongOption = Annotated[
    list[str] | None,
    Option(metavar="NAMES", help="Only these candidates: ana,ben or a .txt or .csv roster."),
]
ViaOption = Annotated[
    str | None,
    Option(metavar="LINK", help="The sound check to use, or none. Default: told by the sound."),
]
PriorOption = Annotated[
    float, Option(metavar="P", help="The chance, beforehand, that a voice is a candidate's.")
]
ConfidenceOption = Annotated[
    float, Option(metavar="P", help="How sure a match or a no-match must be.")
]


def recordings_from(
    audio: list[str] | None,
    listed: Path | None,
    channel: int | None = None,
    track: int | None = None,
    raw_rate: int | None = None,
    raw_encoding: str | None = None,
) -> list[Recording]:
    """The recordings of a command that takes ``AUDIO...`` or ``--from LIST``."""
    from stentor.corpus.reader import gather, read_corpus

    if bool(audio) == bool(listed):
        raise OptionError("name the recordings, or give a list with --from, but not both")
    return gather(
        read_corpus(listed) if listed else audio or [],
        channel=channel,
        track=track,
        raw_rate=raw_rate,
        raw_encoding=raw_encoding,
    )


def check_name_first(name: str) -> None:
    if name.lower().endswith(tuple(AUDIO_SUFFIXES)) or (os.sep in name and os.path.isdir(name)):  # noqa: PTH112
        raise OptionError(f"{name} looks like audio; the speaker's name comes first")


def roster_from(among: list[str] | None) -> list[str] | None:
    from stentor.corpus.roster import read_roster

    return None if among is None else read_roster(among)


def model_from(
    model: str | None,
    device: Device,
    precision: Precision,
    store: Path | None,
    *,
    storeless: bool = False,
) -> ModelLike | None:
    """The model to pass on. Any but the default arithmetic needs it loaded here."""
    from stentor.encoders.registry import load_model
    from stentor.recognition.migration import model_for
    from stentor.store.connection import store_path

    if device is Device.cpu and precision is Precision.auto:
        return model
    return (
        load_model(model, device=device, precision=precision)
        if storeless
        else model_for(store_path(store), model, device=device, precision=precision)
    )


def executor_from(
    workers: int | None, scheduler: str | None = None
) -> AbstractContextManager[Executor]:
    if scheduler:
        from stentor.base.cluster import cluster_pool

        return cluster_pool(scheduler)
    from stentor.base.batch import local_pool

    return local_pool(workers)
