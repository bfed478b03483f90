"""Trial lists, as CSV or in Kaldi's or VoxCeleb's form, and the recordings that they name."""

import os
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stentor.base.arrays import Flags, Ints
from stentor.base.data_frames import DataFrame, is_data_frame, table_of
from stentor.base.display import Columns, Result
from stentor.base.errors import ListError, OptionError
from stentor.base.files import PathLike
from stentor.base.filetypes import AUDIO_SUFFIXES
from stentor.base.progress import note
from stentor.base.tables import (
    Table,
    find_header,
    parse_table,
    parse_words,
    read_text,
    whole_number,
)
from stentor.corpus.lists import exists, resolve_path
from stentor.corpus.names import check_distinct, parse_speaker
from stentor.corpus.reader import CorpusInput, read_corpus
from stentor.corpus.recording import Recording
from stentor.evaluation.columns import expand, factorize, parse_column

SIDES = ("known", "questioned")
SPEAKER_COLUMNS = ("known_speaker", "questioned_speaker")
TARGET_WORDS = {
    **dict.fromkeys(("1", "true", "target", "tgt", "yes", "y", "same"), True),
    **dict.fromkeys(("0", "false", "nontarget", "non-target", "imp"), False),
    **dict.fromkeys(("impostor", "no", "n", "different"), False),
}


@dataclass(frozen=True, eq=False)
class Trials(Result):
    """A trial list by columns, in which each recording stands once.

    Trial ``t`` compares the recordings ``sides[known[t]]`` with ``recordings[questioned[t]]``.
    `cells` holds ``known``, ``questioned`` and the list's further columns as they were written.
    The speakers are one name for each trial, which is empty where it is not known.
    """

    recordings: list[Recording]
    sides: list[tuple[int, ...]]
    known: Ints
    questioned: Ints
    cells: dict[str, list[str]]
    target: Flags | None
    known_speakers: list[str]
    questioned_speakers: list[str]

    def __len__(self) -> int:
        return len(self.known)

    def columns(self) -> Columns:
        speakers = zip(
            SPEAKER_COLUMNS, (self.known_speakers, self.questioned_speakers), strict=True
        )
        target = {} if self.target is None else {"target": self.target.astype(int).tolist()}
        return {**self.cells, **target, **dict(speakers)}


def read_trials(
    path: PathLike | DataFrame, *, corpus: CorpusInput | None = None, root: PathLike | None = None
) -> Trials:
    """Read a CSV or data frame of ``known,questioned``, or Kaldi's or VoxCeleb's trial list.

    Relative paths start at `root`, or else at the list's folder. With a `corpus`, a cell may be
    an utterance id or a file's name without its ending, a known side may be a speaker, and
    recordings take the corpus's labels. Where the list has no targets, its speakers give them.
    """
    if root is not None and not Path(root).is_dir():
        raise OptionError(f"there is no folder {root}")
    table = read_trial_table(path)
    target = read_targets(table)
    listed = [] if corpus is None else read_corpus(corpus)
    index = TrialIndex(listed, table.path.parent if root is None else Path(root))
    numbers, codes = parse_column(table, "questioned", index.recording)
    questioned = np.array(numbers)[codes]
    asked = set(numbers)
    groups, codes = parse_column(table, "known", lambda cell: index.side(cell, asked))
    sides = {side: number for number, side in enumerate(dict.fromkeys(groups))}
    known = np.array([sides[side] for side in groups])[codes]
    if index.shortened:
        note("a known speaker's recordings leave out those that the list questions")

    if any(any(table.columns.get(column, ())) for column in SPEAKER_COLUMNS):
        speakers = read_speakers(table)
    else:
        names = [r.speaker or "" for r in index.recordings]
        speakers = [expand([names[side[0]] for side in sides], known), expand(names, questioned)]
        if not any(names) and table.delimiter == " " and next(iter(table.columns)) == "target":
            speakers = [_first_folders(table, "known"), _first_folders(table, "questioned")]
        if target is not None and _contradict(speakers, target):
            speakers = [[""] * len(known)] * 2  # those were not the speakers after all
    if target is None and all(map(all, speakers)):
        target = _same(speakers)[0]
    cells = {n: c for n, c in table.columns.items() if n not in ("target", *SPEAKER_COLUMNS)}
    return Trials(index.recordings, list(sides), known, questioned, cells, target, *speakers)


def _first_folders(table: Table, column: str) -> list[str]:
    """VoxCeleb's paths are ``speaker/video/clip.wav``."""
    cells, codes = factorize(table.columns[column])
    parts = (cell.replace("\\", "/").removeprefix("./").partition("/") for cell in cells)
    return expand([folder if rest else "" for folder, _, rest in parts], codes)


def _same(speakers: Sequence[list[str]]) -> tuple[Flags, Flags]:
    """For each trial: are the two names equal, and are both known?"""
    known, questioned = (np.array(side, dtype=object) for side in speakers)
    return known == questioned, known.astype(bool) & questioned.astype(bool)


def _contradict(speakers: Sequence[list[str]], target: Flags) -> bool:
    if not all(map(any, speakers)):
        return False
    same, named = _same(speakers)
    return bool((named & (same != target)).any())


def read_trial_table(path: PathLike | DataFrame) -> Table:
    """Read the columns ``known`` and ``questioned``, with ``target`` and others if there are any.

    The columns keep the list's order, so a VoxCeleb list is the one that starts with ``target``
    and is parted by spaces.
    """
    if is_data_frame(path):
        table = table_of(path, SIDES)
    elif find_header(text := read_text(path), SIDES) or Path(path).suffix.lower() == ".csv":
        table = parse_table(text, path, SIDES)
    else:
        table = _name_columns(parse_words(text, path))
    if not table.lines:
        raise ListError(f"{table.path} lists no trials")
    return table


def _name_columns(table: Table) -> Table:
    match [cells[0].lower() for cells in table.columns.values()]:
        case [] | [_, _]:
            names: tuple[str, ...] = SIDES
        case [_, _, last] if last in TARGET_WORDS:
            names = (*SIDES, "target")
        case [first, _, _] if first in TARGET_WORDS:
            names = ("target", *SIDES)
        case _:
            raise table.error(
                0,
                "expected a CSV header that names known and questioned, a Kaldi trial "
                "(enrol-id test-id target), or a VoxCeleb trial (1 a.wav b.wav)",
            )
    return table.named(names)


def read_targets(table: Table) -> Flags | None:
    """Which trials are of one speaker; None where ``target`` is absent or wholly empty."""
    if not any(table.columns.get("target", ())):
        return None
    flags, codes = parse_column(table, "target", _parse_target)
    return np.array(flags)[codes]


def _parse_target(cell: str) -> bool:
    number = whole_number(cell)
    if (word := cell.lower() if number is None else str(number)) not in TARGET_WORDS:
        found = repr(cell) if cell else "empty"
        raise ListError(f"the target is {found}; write 1 for the same speaker, or 0")
    return TARGET_WORDS[word]


def read_speakers(table: Table) -> list[list[str]]:
    """Each trial's known speaker, and its questioned speaker. An unknown one is empty."""
    sides, everyone = [], []
    for column in SPEAKER_COLUMNS:
        if column in table.columns:
            names, codes = parse_column(table, column, lambda cell: parse_speaker(cell) or "")
            sides.append(expand(names, codes))
            everyone += names
        else:
            sides.append([""] * len(table.lines))
    check_distinct(everyone, where=table.path)
    return sides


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
            hint = (
                "nor an id in the corpus" if self._has_corpus else t"and ids need {'corpus':option}"
            )
            raise ListError(t"{cell} is not a file in {self._folder}, {hint}")
        return self._number(identity, Recording(path))

    def side(self, cell: str, questioned: Collection[int]) -> tuple[int, ...]:
        """As `recording`, or all of a speaker's recordings that are not among the `questioned`."""
        name = _composed(cell)
        if name in self._utterances or name not in self._speakers:
            return (self.recording(cell),)
        spare = [r for r in self._speakers[name] if self._numbers.get(r) not in questioned]
        if not spare:
            raise ListError(
                f"every recording of {cell} in the corpus is questioned in this list, "
                "so none is left to enrol"
            )
        if len(spare) < len(self._speakers[name]):
            self.shortened.add(name)
        return tuple(self._number(recording, recording) for recording in spare)

    def _only(self, cell: str, found: list[Recording]) -> int:
        if len(found) > 1:
            raise ListError(f"{cell} may be {found[0].name} or {found[1].name}; give its path")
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
