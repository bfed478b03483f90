"""Arguments and options that several commands share."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from stentor.base.errors import StentorError

if TYPE_CHECKING:
    from stentor.corpus.recording import Recording


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    csv = "csv"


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
    Path | None, Option(metavar="DB", help="The store. Default: voices.db in STENTOR_HOME.")
]
ModelOption = Annotated[
    str | None, Option(metavar="M", help="campplus, builtin, or the path of a model file.")
]
OutputOption = Annotated[Path, Option("--output", "-o", metavar="FILE", help="The file to write.")]
ChannelOption = Annotated[
    int | None, Option(min=1, metavar="N", help="The channel to use, counting from 1.")
]
SeedOption = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
WorkersOption = Annotated[
    int | None, Option(min=1, metavar="N", help="Recordings at a time. Default: one per core.")
]


def recordings_from(
    audio: list[str] | None, listed: Path | None, channel: int | None = None
) -> list["Recording"]:
    """The recordings of a command that takes ``AUDIO...`` or ``--from LIST``."""
    from stentor.corpus.reader import gather, read_corpus

    if bool(audio) == bool(listed):
        raise StentorError("name the recordings, or give a list with --from, but not both")
    return gather(read_corpus(listed) if listed else audio or [], channel=channel)


@contextmanager
def executor_from(workers: int | None) -> Iterator[Executor]:
    from stentor.base.batch import local_pool

    with local_pool(workers) as pool:
        yield pool
