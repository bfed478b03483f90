"""What the examiner says of a case, and the TOML file that holds it."""

import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import PurePosixPath
from typing import Any

from stentor.base.display import Result
from stentor.base.errors import ListError, StentorError
from stentor.base.files import PathLike
from stentor.base.tables import read_text

MAX_CHARACTERS = 10_000  # of one entry


@dataclass(frozen=True)
class Case(Result):
    """The details that a report needs. It has a line to fill in for each that is empty.

    `same_speaker` and `different_speaker` are the two hypotheses in the examiner's words, and
    `population` describes the relevant population. `exhibits` describes recordings by their
    names. The end of a path will do for a name, and so will the folder that a recording is in.
    """

    number: str = ""
    examiner: str = ""
    qualifications: str = ""
    laboratory: str = ""
    requested_by: str = ""
    same_speaker: str = ""
    different_speaker: str = ""
    population: str = ""
    exhibits: Mapping[str, str] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if not isinstance(self.exhibits, Mapping):
            raise ListError('exhibits must be a table of lines such as "call.wav" = "A call"')
        entries = [(name, text) for name, text in vars(self).items() if name != "exhibits"]
        for name, text in [*entries, *self.exhibits.items()]:
            if not isinstance(text, str):
                raise ListError(f"{name} must be text, in quotation marks")
            if len(text) > MAX_CHARACTERS:
                raise ListError(f"{name} is longer than {MAX_CHARACTERS:,} characters")

    def entry_for(self, name: str) -> str | None:
        """The key of `exhibits` for a recording: its own, or else that of its nearest folder."""
        parts = _parts(name)
        keys = {_parts(key): key for key in self.exhibits}
        endings = (parts[start:end] for end in range(len(parts), 0, -1) for start in range(end))
        return next((keys[ending] for ending in endings if ending in keys), None)


def read_case(path: PathLike) -> Case:
    """Read a TOML file whose keys are the fields of `Case`."""
    text = read_text(path)
    try:
        table = tomllib.loads(text, parse_float=str)  # a number such as 2027.10
        if not table:
            raise ListError("it has no entries")
        known = [each.name for each in fields(Case)]
        if unknown := [key for key in table if key not in known]:
            raise ListError(f"there is no entry {unknown[0]}; choose from {', '.join(known)}")
        if isinstance(table.get("exhibits"), dict):
            table["exhibits"] = dict(_undotted(table["exhibits"]))
            if astray := [key for key in table["exhibits"] if key in known]:
                raise ListError(f"{astray[0]} must stand above the line [exhibits]")
        if type(table.get("number")) is int:
            table["number"] = str(table["number"])
        return Case(**table)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ListError(
            f"{path} is not TOML: {error}. Text goes in straight quotation marks, "
            "or single ones if it holds a backslash, and the spaces around it must be plain ones"
        ) from None
    except StentorError as error:
        raise ListError(t"{path}: {error}") from None


def _undotted(table: Mapping[str, Any], before: str = "") -> Iterator[tuple[str, Any]]:
    """TOML takes an unquoted ``call.wav`` for the key ``wav`` of a table ``call``."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _undotted(value, f"{before}{key}.")
        else:
            yield before + key, value


def _parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/")).parts
