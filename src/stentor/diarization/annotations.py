"""A scan as text: NIST's RTTM, Praat's TextGrid, and rows of a table."""

from pathlib import Path

from stentor.base.files import PathLike, check_outputs, replacing
from stentor.base.wording import clock, evidence
from stentor.diarization.scan import Scan, Segment


def write_rttm(scan: Scan, path: PathLike, *, force: bool = False) -> None:
    """Spaces in names become underscores. Only `force` replaces an existing file."""
    check_outputs([], [scan.file], labels=[path], force=force)
    recording = _field(Path(scan.file).stem)
    fields: dict[str, str] = {}
    for voice in dict.fromkeys(segment.voice for segment in scan.segments):
        field = _field(voice)
        while field in fields.values():  # "a b" and "a_b" are two people
            field += "_"
        fields[voice] = field
    lines = (
        f"SPEAKER {recording} 1 {s.start:.3f} {s.end - s.start:.3f} <NA> <NA> {fields[s.voice]} "
        "<NA> <NA>\n"
        for s in scan.segments
    )
    with replacing(path, force=force) as scratch:
        scratch.write_text("".join(lines), encoding="utf-8", errors="backslashreplace")


def write_textgrid(scan: Scan, path: PathLike, *, force: bool = False) -> None:
    """Write two interval tiers, ``speaker`` and ``effort``. Only `force` replaces a file."""
    from praatio.textgrid import IntervalTier, Textgrid

    check_outputs([], [scan.file], labels=[path], force=force)
    grid = Textgrid(0, scan.seconds)
    for tier, field in (("speaker", "voice"), ("effort", "effort")):
        entries = [(s.start, s.end, getattr(s, field)) for s in scan.segments]
        grid.addTier(IntervalTier(tier, entries, 0, scan.seconds))
    with replacing(path, force=force) as scratch:
        grid.save(str(scratch), "long_textgrid", includeBlankSpaces=True)


def segment_row(segment: Segment) -> dict[str, str]:
    """A turn in words, for a table."""
    row = {"Start": clock(segment.start), "End": clock(segment.end), "Voice": segment.voice}
    row["Effort"] = segment.effort
    if segment.candidate is not None and segment.log10_lr is not None:
        row["Evidence"] = evidence(segment.candidate, segment.log10_lr)
    return row


def _field(text: str) -> str:
    return "_".join(text.split()) or "_"
