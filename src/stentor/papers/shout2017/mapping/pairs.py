"""Pairing the recordings in which one speaker says one text in two ways."""

from collections import defaultdict
from collections.abc import Sequence

from stentor.base.errors import StentorError
from stentor.corpus.recording import Recording

Pair = tuple[Recording, Recording]


def find_pairs(
    recordings: Sequence[Recording], source: str, target: str, *, column: str = "effort"
) -> list[Pair]:
    """Pair recordings labelled `source` with those labelled `target`, by speaker and text.

    Where there are several takes, each is used, and the side with fewer repeats its own. Pairs
    are sorted by speaker and text. Raises `StentorError` with what is missing if there are none.
    """
    if source.casefold() == target.casefold():
        raise StentorError(f"a mapping needs two different labels, and both are {source}")
    for needed in (column, "speaker", "text"):
        if not any(recording.label(needed) for recording in recordings):
            raise StentorError(
                f"no recording has a label for {needed}; pairing needs a list with the columns "
                f"path, speaker, text and {column}"
            )
    sources, targets = (_takes(recordings, column, label) for label in (source, target))
    pairs = [
        (sources[key][take % len(sources[key])], targets[key][take % len(targets[key])])
        for key in sorted(sources.keys() & targets.keys())
        for take in range(max(len(sources[key]), len(targets[key])))
    ]
    if not pairs:
        raise StentorError(
            f"there are no pairs: no speaker has the same text both {source} and {target}"
        )
    return pairs


def _takes(
    recordings: Sequence[Recording], column: str, label: str
) -> dict[tuple[str, str], list[Recording]]:
    labelled = [r for r in recordings if (r.label(column) or "").casefold() == label.casefold()]
    if not labelled:
        present = sorted({found for r in recordings if (found := r.label(column))})
        raise StentorError(
            f"there are no pairs: no recording's {column} is {label}; "
            f"there are: {', '.join(present[:20])}"
        )
    takes = defaultdict(list)
    for recording in labelled:
        if recording.speaker and recording.text:
            takes[recording.speaker, recording.text].append(recording)
    return takes
