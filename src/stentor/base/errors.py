"""What goes wrong, in words that name the cause."""

from dataclasses import dataclass

from stentor.base.display import Result
from stentor.base.progress import log


class StentorError(Exception):
    """The request cannot be carried out. The message is one line, written for the user."""


class RecordingError(StentorError):
    """One recording cannot be used. A batch turns this into a `Refusal` and goes on."""


@dataclass(frozen=True)
class Refusal(Result):
    """Stands in a batch's results for a recording that could not be used."""

    file: str
    error: str

    def report(self) -> None:
        """Log it as an error, which makes the command line exit with status 1."""
        log.error("%s: %s", self.file, self.error)
