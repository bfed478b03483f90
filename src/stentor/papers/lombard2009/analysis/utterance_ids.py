"""Labels for utterances that no list names, read from ids such as ``s10_l_bbat9p``."""

import re
from collections.abc import Iterable, Mapping, Sequence

from stentor.base.errors import StentorError
from stentor.corpus.lists import parse_sex
from stentor.corpus.recording import Recording

SEPARATORS = "_-/"


def label_ids(ids: Iterable[str], layout: str, listed: Mapping[str, Recording]) -> list[Recording]:
    """Return a recording without audio for each id, labelled by its `layout`.

    In ``{speaker}_{effort}_{}``, each name is a column, and ``{}`` is passed over. `listed` are
    the corpus's recordings by id. They lend each speaker's sex, and the corpus's own words, so
    that ``l`` in an id becomes ``lombard`` if it always does there.
    """
    columns, pattern = _compile(layout)
    known = [(match, r) for i, r in listed.items() if (match := pattern.fullmatch(i))]
    words = [
        _translation((match[place], r.label(column)) for match, r in known) or {}
        for place, column in enumerate(columns, 1)
    ]
    sexes = {r.speaker: r.sex for r in listed.values()}
    recordings = []
    for utterance in ids:
        if not (match := pattern.fullmatch(utterance)):
            raise StentorError(f"the utterance id {utterance} does not fit the layout {layout}")
        row = {c: w.get(x, x) for c, w, x in zip(columns, words, match.groups(), strict=True)}
        speaker = row.get("speaker")
        sex = parse_sex(row["sex"]) if "sex" in row else sexes.get(speaker)
        recordings.append(
            Recording(utterance, speaker, sex, row.get("effort"), row.get("text"), extra=row)
        )
    return recordings


def infer_layout(listed: Mapping[str, Recording], columns: Sequence[str]) -> str | None:
    """Find the parts of the listed ids that are the speaker and stand for each of `columns`."""
    for separator in SEPARATORS:
        parts = [utterance.split(separator) for utterance in listed]
        if len(set(map(len, parts))) != 1:
            continue
        fields = list(zip(*parts, strict=True))
        places: dict[int, str] = {}
        for column in ("speaker", *columns):
            labels = [recording.label(column) for recording in listed.values()]
            fitting = [
                place
                for place, field in enumerate(fields)
                if place not in places and _stands_for(field, labels)
            ]
            if len(fitting) != 1:
                break
            places[fitting[0]] = column
        else:
            return separator.join(f"{{{places.get(place, '')}}}" for place in range(len(fields)))
    return None


def _stands_for(field: Sequence[str], labels: Sequence[str | None]) -> bool:
    words = _translation(zip(field, labels, strict=True)) or {}
    one_to_one = len(words) == len(set(labels)) > 1
    return one_to_one or list(field) == labels


def _translation(pairs: Iterable[tuple[str, str | None]]) -> dict[str, str] | None:
    """Each part's label, or None if a part has two."""
    distinct = {(part, label) for part, label in pairs if label}
    words = dict(distinct)
    return words if len(words) == len(distinct) else None


def _compile(layout: str) -> tuple[list[str], re.Pattern[str]]:
    pieces = re.split(r"\{([^{}]*)\}", layout)
    columns = [name.strip().lower() for name in pieces[1::2]]
    if "speaker" not in columns:
        raise StentorError(f"the layout {layout} needs a {{speaker}}, as in {{speaker}}_{{effort}}")
    return columns, re.compile("(.+?)".join(map(re.escape, pieces[::2])))
