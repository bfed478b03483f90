"""A scan as text: NIST's RTTM, Praat's TextGrid, and rows of a table."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from stentor.base.errors import OutputError
from stentor.base.files import PathLike, check_outputs, replacing
from stentor.base.wording import EVEN, clock, evidence
from stentor.corpus.selection import OVERLAP_TIER
from stentor.diarization.results import Overlap, Scan, Segment


def write_rttm(scans: Scan | Iterable[Scan], path: PathLike, *, force: bool = False) -> None:
    """Write the turns and overlaps of one scan or many. Only `force` replaces an existing file.

    Spaces in names become underscores.
    """
    scans = [scans] if isinstance(scans, Scan) else list(scans)
    files = [scan.file for scan in scans]
    check_outputs([], files, labels=[path], force=force)
    fields: dict[str, str] = {}
    taken: set[str] = set()
    lines = []
    for scan, recording in zip(scans, recording_ids(files), strict=True):
        spoken: list[Segment | Overlap] = [*scan.segments, *scan.overlaps]
        for each in sorted(spoken, key=lambda each: each.start):
            if each.voice not in fields:
                field = _field(each.voice)
                while field in taken:  # "a b" and "a_b" are two people
                    field += "_"
                fields[each.voice] = field
                taken.add(field)
            times = f"{each.start:.3f} {each.end - each.start:.3f}"
            lines.append(
                f"SPEAKER {recording} 1 {times} <NA> <NA> {fields[each.voice]} <NA> <NA>\n"
            )
    with replacing(path, force=force) as scratch:
        scratch.write_text("".join(lines), encoding="utf-8", errors="backslashreplace")


def recording_ids(files: Sequence[str]) -> list[str]:
    """What label files call each recording. Raises `StentorError` if two would be called alike."""
    found: dict[str, str] = {}
    for file in files:
        if (name := _field(Path(file).stem)) in found:
            raise OutputError(
                f"{found[name]} and {file} would both be {name} in the outputs; "
                "rename one, or scan them apart"
            )
        found[name] = file
    return list(found)


def write_textgrid(scan: Scan, path: PathLike, *, force: bool = False) -> None:
    """Write the tiers ``speaker``, ``effort`` and ``overlap``. Only `force` replaces a file.

    An interval of the last names both talkers, as in ``ana + voice-1``.
    """
    from praatio.textgrid import IntervalTier, Textgrid

    check_outputs([], [scan.file], labels=[path], force=force)
    tiers = {
        "speaker": [(s.start, s.end, s.voice) for s in scan.segments],
        "effort": [(s.start, s.end, s.effort) for s in scan.segments],
        OVERLAP_TIER: [
            (max(s.start, o.start), min(s.end, o.end), f"{s.voice} + {o.voice}")
            for o in scan.overlaps
            for s in scan.segments[o.during(scan.segments)]
        ],
    }
    grid = Textgrid(0, scan.seconds)
    for tier, entries in tiers.items():
        grid.addTier(IntervalTier(tier, entries, 0, scan.seconds))
    with replacing(path, force=force) as scratch:
        grid.save(str(scratch), "long_textgrid", includeBlankSpaces=True)


def segment_row(segment: Segment) -> dict[str, str]:
    """A turn in words, for a table. Evidence for somebody stands only beside their name."""
    row = {"Start": clock(segment.start), "End": clock(segment.end), "Voice": segment.voice}
    row["Effort"] = segment.effort
    if segment.candidate is not None and segment.log10_lr is not None:
        row["Evidence"] = evidence(segment.candidate, segment.log10_lr)
        if segment.speaker is None and segment.log10_lr >= EVEN:
            row["Evidence"] = "too little for a name"
        elif segment.speaker and segment.log10_lr < EVEN:
            row["Evidence"] = "the rest of this voice"
    if segment.via:
        row["Via"] = segment.via
    if segment.overlap:
        row["Also speaking"] = ", ".join(segment.overlap)
    return row


def _field(text: str) -> str:
    return "_".join(text.split()) or "_"
