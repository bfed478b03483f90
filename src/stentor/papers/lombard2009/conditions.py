"""Section III: a corpus's speaking conditions, in whatever columns and words it has for them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from stentor.base.errors import CorpusError
from stentor.base.messages import Message, Text
from stentor.base.progress import note
from stentor.base.tables import column_name
from stentor.corpus.recording import LABELS, Recording
from stentor.effort.estimate import LEVELS

NEUTRAL_WORDS = ("normal", "neutral", "neu", "plain", "none", "quiet")  # the likeliest first


class Notes(list[str]):
    """Remarks that the user gets at once, and that a report repeats."""

    def __init__(self, *, quiet: bool = False) -> None:
        super().__init__()
        self._quiet = quiet

    def add(self, text: Text) -> None:
        if (message := Message(text)) not in self:
            if not self._quiet:
                note(message)
            self.append(message)


@dataclass(frozen=True)
class SpeakingConditions:
    """A condition is a recording's labels in `columns`, joined by hyphens.

    A recording is `neutral` if that is its condition or any of those labels, or if it has none of
    them and its effort is that word.
    """

    columns: tuple[str, ...] = ("effort",)
    neutral: str | None = None

    def of(self, recording: Recording) -> str | None:
        words = _words(recording, self.columns)
        if self.neutral in words:
            return self.neutral
        return words[0] if all(map(recording.label, self.columns)) else None

    def rank(self, condition: str) -> tuple[object, ...]:
        """Sorts neutral first, and then as `label_rank` does."""
        return (condition != self.neutral, *label_rank(condition))

    def present(self, recordings: Iterable[Recording]) -> list[str]:
        return sorted(filter(None, dict.fromkeys(map(self.of, recordings))), key=self.rank)


def label_rank(label: str) -> tuple[object, ...]:
    """Sorts efforts as they rise, and other labels by name, with 90 dB before 100 dB."""
    return LEVELS.get(label, 2), re.sub(r"\d+", lambda digits: digits[0].zfill(9), label)


class _Spoken(Protocol):
    @property
    def speaker(self) -> str | None: ...


def speaker_of(recording: _Spoken) -> str:
    return recording.speaker or "unnamed"


def check_columns(recordings: Sequence[Recording], columns: Iterable[str]) -> tuple[str, ...]:
    """Return the columns as the readers name them. Raises `StentorError` if one is not there."""
    names = tuple(dict.fromkeys(map(column_name, columns)))
    for name in names:
        if not any(recording.label(name) for recording in recordings):
            known = dict.fromkeys([*LABELS, *(c for r in recordings for c in r.extra)])
            filled = [c for c in known if any(recording.label(c) for recording in recordings)]
            raise CorpusError(
                f"the corpus has no column {name}, or it is empty; "
                f"its labels are: {', '.join(filled) or 'none'}"
            )
    return names


def find_conditions(
    recordings: Sequence[Recording], columns: Sequence[str], neutral: str | None, notes: Notes
) -> SpeakingConditions:
    """Find the neutral condition. Without `columns`, the conditions are the efforts, if any."""
    names = check_columns(recordings, columns) or ("effort",)
    words = {w.casefold(): w for r in reversed(recordings) for w in _words(r, names) if w}
    wanted = NEUTRAL_WORDS if neutral is None else (neutral.casefold(),)
    conditions = SpeakingConditions(names, next((words[w] for w in wanted if w in words), None))
    present = conditions.present(recordings)
    if conditions.neutral is None and neutral is not None:
        raise CorpusError(f"no condition is {neutral}; there are: {', '.join(present) or 'none'}")
    if not present:
        notes.add("no conditions are compared, for want of an effort column or another named one")
    elif unlabelled := [r for r in recordings if conditions.of(r) is None]:
        notes.add(
            f"recordings with no {' or no '.join(names)} are in no condition: "
            f"{some([r.name for r in unlabelled], 1)}"
        )
    return conditions


def note_unpaired(
    recordings: Sequence[Recording], conditions: SpeakingConditions, what: str, notes: Notes
) -> None:
    """Name the conditions whose speakers have no neutral `what` to be compared with."""
    present = conditions.present(recordings)
    if conditions.neutral is None and present:
        notes.add(t"no neutral partner for {', '.join(present)}; name it with {'neutral':option}")
        return
    spoken = {(conditions.of(r), speaker_of(r)) for r in recordings}
    for condition in present:
        speakers = sorted(speaker for c, speaker in spoken if c == condition)
        if alone := [s for s in speakers if (conditions.neutral, s) not in spoken]:
            notes.add(
                f"{condition} has no neutral partner ({conditions.neutral} {what}) for "
                f"{len(alone)} of its {len(speakers)} speakers: {some(alone)}"
            )


def some(names: Sequence[str], shown: int = 3) -> str:
    return ", ".join(names[:shown]) + (f" and {len(names) - shown} more" if names[shown:] else "")


def _words(recording: Recording, columns: Sequence[str]) -> list[str]:
    """The joined labels, and then each word that might mark the recording as neutral."""
    labels = [label for label in map(recording.label, columns) if label]
    return ["-".join(labels), *(labels or filter(None, [recording.effort]))]
