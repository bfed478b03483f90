"""Files of scored trials, from Stentor or from another system."""

import re
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from stentor.base.arrays import Flags, Floats
from stentor.base.data_frames import DataFrame, is_data_frame, table_of
from stentor.base.display import Result
from stentor.base.errors import ListError
from stentor.base.files import PathLike
from stentor.base.tables import Table, column_name, find_header, parse_table, parse_words, read_text
from stentor.evaluation.columns import expand, parse_numbers
from stentor.evaluation.trials import (
    SIDES,
    TARGET_WORDS,
    read_speakers,
    read_targets,
    read_trial_table,
)

ScoresInput = PathLike | DataFrame | Result  # the last is what `score` returns

RATIO_COLUMN = "log10_lr"
HUGE = 1e100  # a score beyond this stands for infinity, and would overflow a sum
NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?([\d.,]*\d[\d.,]*(e[-+]?\d+)?|inf|nan)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class ScoreFile:
    """Scored trials by columns. A trial with no score has NaN, and an unknown speaker is empty.

    The `values` came from `column` of `source`. `cells` holds every column as it was written.
    `unkeyed` counts the scores that were left out because the key does not list their trials.
    """

    source: str
    column: str
    values: Floats
    target: Flags
    known_speakers: list[str]
    questioned_speakers: list[str]
    cells: dict[str, list[str]]
    unkeyed: int = 0


def read_scores(
    scores: ScoresInput, *, column: str | None = None, key: PathLike | DataFrame | None = None
) -> ScoreFile:
    """Read a table with ``log10_lr`` (or `column`) and ``target``, or Kaldi's lines of scores.

    `key` is a trial list that holds the targets. It then decides which trials count.
    """
    name = column_name(column or RATIO_COLUMN)
    if isinstance(scores, Result):
        table = table_of(scores.columns(), [name])
    elif is_data_frame(scores):
        table = table_of(scores, [name])
    else:
        table, name = _read_file(scores, name, name if column else "score")
    if not table.lines:
        raise ListError(f"{table.path} holds no scores")
    path = table.path
    values, unkeyed = parse_numbers(table, name), 0
    values[np.abs(values) > HUGE] *= np.inf
    if key is not None:
        table, values, unkeyed = _join(table, values, read_trial_table(key))
    if np.isnan(values).all():
        raise ListError(f"{path}: no trial has a value for {name}")
    if (target := read_targets(table)) is None:
        raise ListError(
            t"{table.path} does not say which trials are of the same speaker; add a target column "
            t"of 1 and 0, or give a trial list that has one with {'key':option}"
        )
    known, questioned = read_speakers(table)
    return ScoreFile(str(path), name, values, target, known, questioned, table.columns, unkeyed)


def _read_file(path: PathLike, name: str, unnamed: str) -> tuple[Table, str]:
    """Return the table and its column of scores: `name`, or `unnamed` where there is no header."""
    text = read_text(path)
    if find_header(text, [name]):
        return parse_table(text, path, [name]), name
    if any(find_header(text, [heading]) for heading in ("score", "known", "questioned")) or (
        Path(path).suffix.lower() == ".csv"
    ):
        raise ListError(
            t"{path} has no column {name}; name the scores' column with {'column':option}"
        )
    return _name_columns(parse_words(text, path), unnamed), unnamed


def _name_columns(table: Table, name: str) -> Table:
    match [cells[0].lower() for cells in table.columns.values()]:
        case []:
            return table
        case [score, last] if NUMBER.fullmatch(score) and last in TARGET_WORDS:
            return table.named([name, "target"])
        case [_, _, score, *rest] if NUMBER.fullmatch(score) and len(rest) <= 1:
            return table.named([*SIDES, name, "target"])
        case [score, _, _] if NUMBER.fullmatch(score):
            return table.named([name, *SIDES])
    raise table.error(
        0,
        t"expected a CSV header that names {RATIO_COLUMN} (or the {'column':option}) and target, "
        t"or Kaldi's scores (enrol-id test-id score)",
    )


def _join(scored: Table, values: Floats, key: Table) -> tuple[Table, Floats, int]:
    """Return the key with the scores' further columns, its trials' values, and how many remain."""
    if not set(SIDES) <= set(scored.columns):
        raise ListError(f"{scored.path} needs known and questioned to be matched with a key")
    rows: dict[str, int] = {}
    for row, pair in enumerate(_pairs(scored)):
        earlier = rows.setdefault(pair, row)
        if earlier != row and not np.array_equal(values[earlier], values[row], equal_nan=True):
            raise scored.error(row, f"this trial has another score on line {scored.lines[earlier]}")
    found = np.array([rows.get(pair, -1) for pair in _pairs(key)])  # -1 takes the blank added last
    if not (matched := len(np.unique(found[found >= 0]))):
        raise ListError(f"{scored.path} scores none of the trials in {key.path}")
    further = {
        n: expand([*c, ""], found) for n, c in scored.columns.items() if n not in key.columns
    }
    joined = replace(key, columns=key.columns | further)
    return joined, np.append(values, np.nan)[found], len(rows) - matched


def _pairs(table: Table) -> list[str]:
    pairs = map("\0".join, zip(*(table.columns[side] for side in SIDES), strict=True))
    return [unicodedata.normalize("NFC", pair) for pair in pairs]
