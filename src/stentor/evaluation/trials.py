"""Trial lists: which known recordings are to be compared with which questioned one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stentor.base.arrays import Flags, Ints
from stentor.base.errors import StentorError
from stentor.base.files import PathLike
from stentor.base.progress import note
from stentor.base.tables import Table
from stentor.corpus.reader import CorpusInput, read_corpus
from stentor.corpus.recording import Recording
from stentor.evaluation.columns import expand, factorize, parse_column
from stentor.evaluation.trial_formats import (
    SPEAKER_COLUMNS,
    read_speakers,
    read_targets,
    read_trial_table,
)
from stentor.evaluation.trial_index import TrialIndex


@dataclass(frozen=True, eq=False)
class Trials:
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


def read_trials(
    path: PathLike, *, corpus: CorpusInput | None = None, root: PathLike | None = None
) -> Trials:
    """Read a CSV of ``known,questioned``, a Kaldi trial list, or a VoxCeleb trial list.

    Relative paths start at `root`, or else at the list's folder. With a `corpus`, a cell may be
    an utterance id or a file's name without its ending, a known side may be a speaker, and
    recordings take the corpus's labels. Where the list has no targets, its speakers give them.
    """
    if root is not None and not Path(root).is_dir():
        raise StentorError(f"there is no folder {root}")
    table = read_trial_table(path)
    target = read_targets(table)
    listed = [] if corpus is None else read_corpus(corpus)
    index = TrialIndex(listed, Path(path).parent if root is None else Path(root))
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
