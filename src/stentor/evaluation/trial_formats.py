"""The text of a trial list: CSV, Kaldi's or VoxCeleb's, each read into the same columns."""

from pathlib import Path

import numpy as np

from stentor.base.arrays import Flags
from stentor.base.errors import StentorError
from stentor.base.files import PathLike
from stentor.base.tables import (
    Table,
    find_header,
    parse_table,
    parse_words,
    read_text,
    whole_number,
)
from stentor.corpus.names import check_distinct, parse_speaker
from stentor.evaluation.columns import expand, parse_column

SIDES = ("known", "questioned")
SPEAKER_COLUMNS = ("known_speaker", "questioned_speaker")
TARGET_WORDS = {
    **dict.fromkeys(("1", "true", "target", "tgt", "yes", "y", "same"), True),
    **dict.fromkeys(("0", "false", "nontarget", "non-target", "imp"), False),
    **dict.fromkeys(("impostor", "no", "n", "different"), False),
}


def read_trial_table(path: PathLike) -> Table:
    """Read the columns ``known`` and ``questioned``, with ``target`` and others if there are any.

    The columns keep the list's order, so a VoxCeleb list is the one that starts with ``target``
    and is parted by spaces.
    """
    text = read_text(path)
    if find_header(text, SIDES) or Path(path).suffix.lower() == ".csv":
        table = parse_table(text, path, SIDES)
    else:
        table = _name_columns(parse_words(text, path))
    if not table.lines:
        raise StentorError(f"{path} lists no trials")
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
        raise StentorError(f"the target is {found}; write 1 for the same speaker, or 0")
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
