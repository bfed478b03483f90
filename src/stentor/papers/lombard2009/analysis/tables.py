"""An analysis as tables to read, for the terminal and the page, and as tidy CSV files."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace

from stentor.base.files import PathLike
from stentor.papers.lombard2009.analysis.analyze import Analysis
from stentor.papers.lombard2009.analysis.contrasts import ALL, Contrast
from stentor.papers.lombard2009.outputs import ANALYSIS_FILES, Panel, Record, pivot, write_tables

# A measure's heading, the factor to its unit, and its decimals.
SHOWN = {
    "speech_seconds": ("speech s", 1, 2),
    "duration_ratio": ("duration ratio", 1, 3),
    "silence_fraction": ("silence %", 100, 1),
    "pause_fraction": ("pauses %", 100, 1),
    "level_db": ("level dBFS", 1, 1),
    "low_energy_fraction": ("low %", 100, 1),
    "mid_energy_fraction": ("mid %", 100, 1),
    "high_energy_fraction": ("high %", 100, 1),
    "tilt_db_per_octave": ("tilt 1–4 kHz", 1, 1),
    "broad_tilt_db_per_octave": ("tilt 0.1–4 kHz", 1, 1),
    "pitch_hz": ("pitch Hz", 1, 0),
}
STARS = "* p < 0.05, ** p < 0.01: paired t-tests over speakers, with Holm's correction."


def analysis_panels(analysis: Analysis) -> dict[str, Panel]:
    """The tables that have something to show, by the name of their part."""
    low, high = analysis.energy_edges_db
    changes = f"In brackets, the change from the same speakers' neutral speech. {STARS}"

    def measures(title: str, names: Sequence[str], caption: str = "") -> Panel:
        chosen = [c for c in analysis.contrasts if c.measure in names]
        return Panel(title, _rows(chosen, _mean_and_change), f"{caption} {changes}".strip())

    names = list(SHOWN)
    durations = Panel(
        "Sentence duration without silence",
        [
            {"condition": d.condition, "sex": d.sex, "sentences": d.sentences}
            | {"mean s": _text(d.mean_seconds, 2), "variance": _text(d.variance_seconds2, 3)}
            | {"matched": d.matched, "mean ratio": _text(d.mean_ratio, 3)}
            | {"ratio's variance": _text(d.variance_ratio, 3)}
            for d in analysis.durations
        ],
        "The ratio is to the same speaker's neutral readings of the same text.",
    )
    phones = Panel(
        "Phone duration by class",
        _rows(analysis.phone_contrasts, _phone_cell),
        f"Milliseconds, or the ratio to the same phones in the speaker's neutral speech. {STARS}",
    )
    panels = {
        "durations": durations,
        "silence": measures("Duration and silence", names[:4], "Pauses lie within the speech."),
        "phones": phones,
        "energy": measures(
            "Frame energy",
            names[4:8],
            f"Mid frames are {low:+g} to {high:+g} dB from the speaker's median neutral frame.",
        ),
        "spectrum": measures("Spectral tilt and pitch", names[8:], "Tilt is in dB per octave."),
    }
    return {part: _without_lone_sex(panel) for part, panel in panels.items() if panel.rows}


def write_analysis_tables(analysis: Analysis, folder: PathLike) -> None:
    """Write each table that has rows as a CSV in `folder`, with one observation to a row."""
    tables = {name: map(asdict, getattr(analysis, part)) for name, part in ANALYSIS_FILES.items()}
    write_tables(tables, folder)


def _rows(
    contrasts: Sequence[Contrast], cell: Callable[[Contrast], tuple[str, str]]
) -> list[Record]:
    speakers: dict[tuple[str, str], int] = {}
    for c in contrasts:
        speakers[c.condition, c.sex] = max(c.speakers, speakers.get((c.condition, c.sex), 0))
    return pivot(
        (
            {"condition": c.condition, "sex": c.sex, "speakers": speakers[c.condition, c.sex]},
            *cell(c),
        )
        for c in contrasts
    )


def _mean_and_change(c: Contrast) -> tuple[str, str]:
    heading, factor, decimals = SHOWN[c.measure]
    text = _text(factor * c.mean, decimals)
    if c.change is not None:
        change = f"×{c.change:.2f}" if c.scale == "ratio" else f"{factor * c.change:+z.{decimals}f}"
        text += f" ({change}{_stars(c)})"
    return heading, text


def _phone_cell(c: Contrast) -> tuple[str, str]:
    return (
        c.measure,
        f"{1000 * c.mean:.0f} ms" if c.change is None else f"{c.change:.3f}{_stars(c)}",
    )


def _stars(c: Contrast) -> str:
    return "" if c.p_holm is None else "*" * ((c.p_holm < 0.05) + (c.p_holm < 0.01))


def _text(value: float | None, decimals: int) -> str:
    return "" if value is None else f"{value:z.{decimals}f}"


def _without_lone_sex(panel: Panel) -> Panel:
    if any(row["sex"] != ALL for row in panel.rows):
        return panel
    return replace(panel, rows=[{k: v for k, v in row.items() if k != "sex"} for row in panel.rows])
