"""What goes wrong. Each kind of error has a code, unless the place that raises it knows more."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from stentor.base.display import Result
from stentor.base.messages import Code, Field, Message, Text
from stentor.base.progress import log


class StentorError(Exception):
    """The request cannot be carried out. Its `code` and `fields` are for programs."""

    KIND: ClassVar[Code] = "failed"

    def __init__(self, text: Text, code: Code | None = None, /, **fields: Field) -> None:
        self.message = Message(text, code, **fields)
        self.message.code = self.code = self.message.code or self.KIND
        self.fields = self.message.fields
        super().__init__(self.message)


class RecordingError(StentorError):
    """One recording cannot be used. A batch turns this into a `Refusal` and goes on."""

    KIND = "bad-audio"


class OptionError(StentorError):
    KIND = "bad-option"


class ListError(StentorError):
    """A list, a label file or another text cannot be read."""

    KIND = "bad-list"


class CorpusError(StentorError):
    """The recordings were read, but they are too few or lack a label that the work needs."""

    KIND = "unsuitable-corpus"


class ModelError(StentorError):
    KIND = "bad-model"


class StoreError(StentorError):
    KIND = "store-failed"


class OutputError(StentorError):
    KIND = "bad-output"


@dataclass(frozen=True)
class Refusal(Result):
    """Stands in a batch's results for a recording that could not be used."""

    file: str
    error: str

    @property
    def code(self) -> Code:
        return Message(self.error).code or RecordingError.KIND

    @property
    def fields(self) -> Mapping[str, Field]:
        return Message(self.error).fields

    def as_error(self) -> RecordingError:
        """For work that cannot go on without this recording."""
        return RecordingError(t"{self.file}: {self.error}", file=self.file)

    def report(self) -> None:
        """Log it as an error, which makes the command line exit with status 1."""
        log.error(self.as_error().message)
