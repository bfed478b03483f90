"""Finding the recordings that a trial list means by a path, an utterance id or a speaker."""

import os
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path

from stentor.base.errors import StentorError
from stentor.corpus.folders import AUDIO_SUFFIXES
from stentor.corpus.lists import exists, resolve_path
from stentor.corpus.recording import Recording


class TrialIndex:
    """Numbers each recording as it is first asked for, however its name is spelled."""

    def __init__(self, corpus: Sequence[Recording], folder: Path) -> None:
        self.recordings: list[Recording] = []
        self.shortened: set[str] = set()  # speakers whose questioned recordings were left out
        self._folder = folder
        self._numbers: dict[Recording | str, int] = {}
        self._utterances: dict[str, list[Recording]] = {}
        self._speakers: dict[str, list[Recording]] = {}
        self._stems: dict[str, list[Recording]] = {}
        self._files: dict[str, list[Recording]] = {}
        self._has_corpus = bool(corpus)
        for recording in dict.fromkeys(corpus):
            path = recording.path
            for index, key in (
                (self._utterances, _composed(recording.label("utterance") or "")),
                (self._speakers, recording.speaker),
                (self._stems, _composed(path.stem if path else recording.name)),
                (self._files, path and _identity(path)),
            ):
                if key:
                    index.setdefault(key, []).append(recording)

    def recording(self, cell: str) -> int:
        """The one recording that `cell` names."""
        name = _composed(cell)
        if found := self._utterances.get(name) or self._stems.get(name):
            return self._only(cell, found)
        path = resolve_path(cell, self._folder)
        identity = _identity(path)
        if len(listed := self._files.get(identity, [])) == 1 and not listed[0].spans:
            return self._number(listed[0], listed[0])
        if path.suffix.lower() not in AUDIO_SUFFIXES and not exists(path):
            hint = "nor an id in the corpus" if self._has_corpus else "and ids need --corpus"
            raise StentorError(f"{cell} is not a file in {self._folder}, {hint}")
        return self._number(identity, Recording(path))

    def side(self, cell: str, questioned: Collection[int]) -> tuple[int, ...]:
        """As `recording`, or all of a speaker's recordings that are not among the `questioned`."""
        name = _composed(cell)
        if name in self._utterances or name not in self._speakers:
            return (self.recording(cell),)
        spare = [r for r in self._speakers[name] if self._numbers.get(r) not in questioned]
        if not spare:
            raise StentorError(
                f"every recording of {cell} in the corpus is questioned in this list, "
                "so none is left to know them by"
            )
        if len(spare) < len(self._speakers[name]):
            self.shortened.add(name)
        return tuple(self._number(recording, recording) for recording in spare)

    def _only(self, cell: str, found: list[Recording]) -> int:
        if len(found) > 1:
            raise StentorError(f"{cell} may be {found[0].name} or {found[1].name}; give its path")
        return self._number(found[0], found[0])

    def _number(self, key: Recording | str, recording: Recording) -> int:
        number = self._numbers.setdefault(key, len(self.recordings))
        if number == len(self.recordings):
            self.recordings.append(recording)
        return number


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _identity(path: Path) -> str:
    """One spelling for a file. Only ``..`` needs the disk, since it may follow a link."""
    return os.path.realpath(path) if ".." in path.parts else os.path.abspath(path)  # noqa: PTH100
