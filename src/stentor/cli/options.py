"""Arguments and options that several commands share."""

import os
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import stentor
from stentor.base.errors import OptionError
from stentor.base.files import file_path
from stentor.base.filetypes import AUDIO_SUFFIXES
from stentor.base.options import KEEP_AUDIO, Deciding, Reading
from stentor.cli.composition import Made

if TYPE_CHECKING:
    from stentor.corpus.recording import Recording
    from stentor.encoders.registry import Model, ModelLike
    from stentor.recognition.gallery import NamingOptions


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
KeepAudioOption = Annotated[bool, Option(help=KEEP_AUDIO.help)]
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
AnonymousOption = Annotated[
    bool, Option("--no-store", help="Only tell the voices apart, and name nobody.")
]


@dataclass(frozen=True)
class Engine:
    """The model, and how it is run."""

    model: ModelOption = None
    device: DeviceOption = Device.cpu
    precision: PrecisionOption = Precision.auto

    def load(self) -> Model:
        return stentor.load_model(self.model, device=self.device, precision=self.precision)

    def of(self, store: Path | None, *, storeless: bool = False) -> ModelLike | None:
        """The model to pass on. Any but the default arithmetic needs it loaded here."""
        from stentor.recognition.migration import model_for
        from stentor.store.connection import store_path

        if self.device is Device.cpu and self.precision is Precision.auto:
            return self.model
        if storeless:
            return self.load()
        return model_for(
            store_path(store), self.model, device=self.device, precision=self.precision
        )


@dataclass(frozen=True, kw_only=True)
class Candidates:
    """Who may be speaking, and how a name is decided."""

    store: StoreOption = None
    known: KnownOption = None
    among: AmongOption = None
    via: ViaOption = None
    deciding: Deciding
    reading: Reading
    engine: Engine

    def options(self, *, anonymous: bool = False) -> NamingOptions:
        from stentor.corpus.names import read_roster

        return {
            "store": self.store,
            "known": self.known,
            "among": None if self.among is None else read_roster(self.among),
            "via": self.via,
            "model": self.engine.of(self.store, storeless=bool(self.known) or anonymous),
            **self.deciding,
            **self.reading,
        }


def recordings_from(
    *, audio: AudioArgument = None, listed: FromOption = None, reading: Reading
) -> list[Recording]:
    from stentor.corpus.reader import gather, read_corpus

    if bool(audio) == bool(listed):
        raise OptionError("name the recordings, or give a list with --from, but not both")
    return gather(read_corpus(listed) if listed else audio or [], **reading)


def name_first(name: NameArgument) -> str:
    if name.lower().endswith(tuple(AUDIO_SUFFIXES)) or (os.sep in name and os.path.isdir(name)):  # noqa: PTH112
        raise OptionError(f"{name} looks like audio; the speaker's name comes first")
    return name


def _pool(workers: WorkersOption = None) -> AbstractContextManager[Executor]:
    return stentor.local_pool(workers)


def _cluster(
    workers: WorkersOption = None, scheduler: SchedulerOption = None
) -> AbstractContextManager[Executor]:
    return stentor.cluster_pool(scheduler) if scheduler else _pool(workers)


Recordings = Annotated[list[Any], Made(recordings_from)]
Pool = Annotated[AbstractContextManager[Executor], Made(_pool)]
Cluster = Annotated[AbstractContextManager[Executor], Made(_cluster)]
