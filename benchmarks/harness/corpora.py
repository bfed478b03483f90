"""Reading the corpora, dealing their speakers and sentences, and writing lists."""

import csv
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import stentor

EFFORTS = ("normal", "shouted")
LABELS = ("speaker", "sex", "effort", "text")
GROUPS = 3  # of speakers
FOLDS = [(group, half) for group in range(GROUPS) for half in range(2)]
MOST_ENROLLED = {"normal": 6, "shouted": 3}  # recordings of each speaker


@dataclass(frozen=True)
class Clip:
    """A labelled file. `half` is the half of the sentences, 0 or 1, that its text is in."""

    path: Path
    speaker: str
    sex: str
    effort: str
    text: str
    half: int


type Labelled = Clip | stentor.Recording
type Turn = tuple[float, float, str]  # start and end in seconds, and the speaker


def read_clips(corpus: Path, efforts: Collection[str] | None = EFFORTS) -> list[Clip]:
    """The clips at these `efforts`, or at all for None, in the order of the corpus's list."""
    listed = stentor.read_corpus(corpus, needs=["speaker", "text"])
    kept = [r for r in listed if efforts is None or r.effort in efforts]
    half = halves(kept)
    return [Clip(r.path, r.speaker, r.sex or "", r.effort, r.text, half[r.text]) for r in kept]


def read_meetings(data: Path) -> dict[Path, list[Turn]]:
    """Each meeting's file, with the turns that its makers labelled."""
    folder = data / "speech" / "meetings"
    lines = [line.split() for line in (folder / "reference.rttm").read_text("utf-8").splitlines()]
    turns = [(w[1], (float(w[3]), float(w[3]) + float(w[4]), w[7])) for w in lines]
    return {
        path: [turn for name, turn in turns if name == path.stem]
        for path in sorted(folder.glob("*.flac"))
    }


def halves(clips: Iterable[Labelled]) -> dict[str, int]:
    """Deal the sentences, or the sessions, into halves 0 and 1."""
    return {text: i % 2 for i, text in enumerate(sorted({clip.text for clip in clips}))}


def speakers_by_sex(clips: Iterable[Labelled]) -> list[str]:
    """In this order, every n-th speaker makes a group that is balanced by sex."""
    return [speaker for _, speaker in sorted({(clip.sex, clip.speaker) for clip in clips})]


def group_of(clips: Iterable[Labelled], number: int) -> list[str]:
    """A third of the speakers. The numbers wrap around."""
    return speakers_by_sex(clips)[number % GROUPS :: GROUPS]


def first(clips: Iterable[Clip], speaker: str, effort: str, half: int, count: int) -> list[Clip]:
    return [c for c in clips if (c.speaker, c.effort, c.half) == (speaker, effort, half)][:count]


def enrolment(
    clips: Sequence[Clip], speakers: Iterable[str], half: int, *, shouts: bool = False
) -> list[Clip]:
    """What the protocols enrol of these speakers: normal speech, and perhaps `shouts`."""
    return [
        clip
        for speaker in speakers
        for effort in (EFFORTS if shouts else ["normal"])
        for clip in first(clips, speaker, effort, half, MOST_ENROLLED[effort])
    ]


def recordings_of(clips: Iterable[Clip], *labels: str) -> list[stentor.Recording]:
    """The clips as Stentor gets them, with no labels but these."""
    return [stentor.Recording(c.path, **{name: getattr(c, name) for name in labels}) for c in clips]


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(rows)
    return path


def write_list(path: Path, clips: Iterable[Labelled], labels: Sequence[str] = ("speaker",)) -> Path:
    rows = ([c.path.resolve(), *(getattr(c, name) for name in labels)] for c in clips)
    return write_csv(path, ("path", *labels), rows)
