"""Phone alignments from CTM files and TextGrids, and the recording or labels of each."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path, PurePosixPath
from unicodedata import normalize

from stentor.base.errors import ListError, OptionError
from stentor.base.files import PathLike
from stentor.base.filetypes import AUDIO_SUFFIXES
from stentor.base.progress import track
from stentor.base.tables import read_text
from stentor.corpus.folders import is_hidden
from stentor.corpus.lists import parse_sex
from stentor.corpus.recording import Recording
from stentor.corpus.textgrid import Interval, read_textgrid

Alignments = dict[str, list[Interval]]  # by utterance id

PHONE_TIER_WORDS = ("phone", "phon", "mau", "segment")  # in the tier names of common aligners

SEPARATORS = "_-/"


def read_alignments(path: PathLike, *, tier: str | None = None) -> Alignments:
    """Read a CTM file, a TextGrid, or a folder that holds either kind.

    A TextGrid's utterance id is its path below the folder, without the ending. Its phones are in
    `tier`; by default that is the only tier, or the one with a name such as ``phones``.
    """
    root = Path(path)
    files = list(_files_below(root)) if root.is_dir() else [root]
    alignments: Alignments = {}
    for file in track(files, "Reading alignments", len(files)):
        if file.suffix.lower() == ".textgrid":
            name = file.relative_to(root).with_suffix("").as_posix() if file != root else file.stem
            found = {name: _phone_tier(file, tier)}
        else:
            found = _read_ctm(file)
        if twice := found.keys() & alignments.keys():
            raise ListError(f"{file}: {min(twice)} is aligned in another file too")
        alignments |= found
    if not alignments:
        raise ListError(f"{root} holds no alignments; CTM lines or TextGrid files are needed")
    return alignments


def _files_below(folder: Path) -> Iterator[Path]:
    for file in sorted(folder.rglob("*")):
        hidden = any(map(is_hidden, file.relative_to(folder).parts))
        if file.suffix.lower() in (".ctm", ".textgrid") and not hidden:
            yield file


def _phone_tier(path: Path, wanted: str | None) -> list[Interval]:
    tiers = read_textgrid(path)
    names = [name for name in tiers if wanted in (None, name)]
    if wanted is None and len(names) > 1:
        likely = ([name for name in names if word in name.lower()] for word in PHONE_TIER_WORDS)
        names = next(filter(None, likely), names)
    if len(names) != 1:
        cause = f"has no tier {wanted}" if wanted else "has no one tier of phones"
        raise ListError(
            t"{path} {cause}; choose {'tier':option} from: {', '.join(tiers) or 'none'}"
        )
    return tiers[names[0]]


def _read_ctm(path: Path) -> Alignments:
    alignments: Alignments = defaultdict(list)
    for number, line in enumerate(read_text(path).split("\n"), 1):
        words = line.split()
        if not words or words[0].startswith((";;", "#")):
            continue
        try:
            utterance, _, start, duration, phone = words[:5]
            interval = Interval(float(start), float(start) + float(duration), phone)
            if not 0 <= interval.start <= interval.end < math.inf:
                raise ValueError(interval)
        except ValueError:
            raise ListError(
                f"{path}, line {number}: a CTM line is an utterance, a channel, a start and a "
                f"duration in seconds, and a phone; this is {line.strip()[:60]!r}"
            ) from None
        alignments[utterance].append(interval)
    return dict(alignments)


def match_alignments(recordings: Sequence[Recording], ids: Iterable[str]) -> dict[int, str]:
    """Return the utterance id of each recording that has one, by the recording's index.

    An id is the recording's ``utterance`` label, or else its file name, with as many of the
    folders above as it takes to tell it from others. Raises `StentorError` where that fails.
    """
    by_name = defaultdict(list)
    for utterance in ids:
        parts = _backwards(utterance)
        by_name[parts[:1]].append((utterance, parts))
    claims = []
    for index, recording in enumerate(recordings):
        own = _backwards(recording.label("utterance") or recording.name)
        for utterance, parts in by_name.get(own[:1], ()):
            claims.append(
                (sum(takewhile(bool, map(eq, own, parts, strict=False))), index, utterance)
            )
    matched: dict[int, str] = {}
    depths: dict[int | str, int] = {}  # of the best claim by a recording, or on an id
    for depth, index, utterance in sorted(claims, reverse=True):
        earlier = max(depths.get(index, 0), depths.get(utterance, 0))
        if earlier == depth:
            raise ListError(
                f"cannot tell whether the alignment {utterance} belongs to "
                f"{recordings[index].name}; give the corpus an utterance column with each one's id"
            )
        if not earlier:
            matched[index] = utterance
            depths[index] = depths[utterance] = depth
    return matched


def _backwards(name: str) -> tuple[str, ...]:
    path = PurePosixPath(normalize("NFC", name).replace("\\", "/"))
    bare = path.with_suffix("") if path.suffix.lower() in AUDIO_SUFFIXES else path
    return bare.parts[::-1]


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
            raise ListError(f"the utterance id {utterance} does not fit the layout {layout}")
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
        raise OptionError(f"the layout {layout} needs a {{speaker}}, as in {{speaker}}_{{effort}}")
    return columns, re.compile("(.+?)".join(map(re.escape, pieces[::2])))
