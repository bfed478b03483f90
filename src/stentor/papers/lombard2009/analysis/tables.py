"""An analysis as tables to read, for the terminal and the page, and as tidy CSV files."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace

from stentor.base.files import PathLike
from stentor.papers.lombard2009.analysis.contrasts import ALL, Contrast
from stentor.papers.lombard2009.analysis.measurements import ENERGY_CLASSES, TILTS
from stentor.papers.lombard2009.analysis.results import Analysis
from stentor.papers.lombard2009.analysis.vowel_space import AREA
from stentor.papers.lombard2009.outputs import ANALYSIS_FILES, Panel, pivot, write_tables

# A measure's heading, the factor to its unit, and its decimals.
SHOWN = {
    "speech_seconds": ("speech s", 1, 2),
    "duration_ratio": ("duration ratio", 1, 3),
    "silence_fraction": ("silence %", 100, 1),
    "pause_fraction": ("pauses %", 100, 1),
    "syllables_per_second": ("syllables/s", 1, 2),
    "level_db": ("level dBFS", 1, 1),
    "spl_db": ("level dB SPL", 1, 1),
    "low_energy_fraction": ("low %", 100, 1),
    "mid_energy_fraction": ("mid %", 100, 1),
    "high_energy_fraction": ("high %", 100, 1),
    "periodogram_tilt_db_per_octave": ("paper's tilt 1–4 kHz", 1, 1),
    "tilt_db_per_octave": ("tilt 1–4 kHz", 1, 1),
    "broad_tilt_db_per_octave": ("tilt 0.1–4 kHz", 1, 1),
    "pitch_hz": ("pitch Hz", 1, 0),
    "pitch_range_semitones": ("range semitones", 1, 1),
    "f1_hz": ("F1 Hz", 1, 0),
    "f2_hz": ("F2 Hz", 1, 0),
    "f3_hz": ("F3 Hz", 1, 0),
    AREA: ("vowel space kHz²", 1, 3),
    "hnr_db": ("HNR dB", 1, 1),
    "cpp_db": ("CPP dB", 1, 1),
    "h1_h2_db": ("H1–H2 dB", 1, 1),
    "alpha_ratio_db": ("alpha ratio dB", 1, 1),
}
# The measures that share a table and a plot.
PARTS = {
    "silence": ("speech_seconds", "duration_ratio", "silence_fraction", "pause_fraction"),
    "prosody": ("syllables_per_second", "pitch_hz", "pitch_range_semitones"),
    "energy": ("level_db", "spl_db", *ENERGY_CLASSES),
    "tilt": TILTS,
    "formants": ("f1_hz", "f2_hz", "f3_hz", AREA),
    "voice": ("hnr_db", "cpp_db", "h1_h2_db", "alpha_ratio_db"),
}
FEWER = "Where a figure rests on fewer speakers than its row has, n says how many."
STARS = "* p < 0.05, ** p < 0.01: paired t-tests over speakers, with Holm's correction."


def analysis_panels(analysis: Analysis) -> dict[str, Panel]:
    """The tables that have something to show, by the name of their part."""
    low, high = analysis.energy_edges_db
    changes = f"In brackets, the change from the same speakers' neutral speech. {STARS}"

    def measures(title: str, part: str, caption: str = "") -> Panel:
        chosen = [c for c in analysis.contrasts if c.measure in PARTS[part]]
        return _panel(title, chosen, _mean_and_change, f"{caption} {changes}".strip())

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
    phones = _panel(
        "Phone duration by class",
        analysis.phone_contrasts,
        _phone_cell,
        f"Milliseconds, or the ratio to the same phones in the speaker's neutral speech. {STARS}",
    )
    panels = {
        "durations": durations,
        "silence": measures("Duration and silence", "silence", "Pauses lie within the speech."),
        "phones": phones,
        "energy": measures(
            "Level and frame energy",
            "energy",
            f"Mid frames are {low:+g} to {high:+g} dB from the speaker's median neutral frame.",
        ),
        "tilt": measures(
            "Spectral tilt",
            "tilt",
            "In dB per octave. The paper averages power, and the others decibels.",
        ),
        "prosody": measures("Pitch and speech rate", "prosody"),
        "formants": measures("Formants", "formants", "Medians over each recording's vowels."),
        "voice": measures("Voice quality", "voice", "Medians over each recording's vowels."),
    }
    return {part: _without_lone_sex(panel) for part, panel in panels.items() if panel.rows}


def write_analysis_tables(analysis: Analysis, folder: PathLike) -> None:
    """Write each table that has rows as a CSV in `folder`, with one observation to a row."""
    tables = {name: map(asdict, getattr(analysis, part)) for name, part in ANALYSIS_FILES.items()}
    write_tables(tables, folder)


def _panel(
    title: str,
    contrasts: Sequence[Contrast],
    cell: Callable[[Contrast, int], tuple[str, str]],
    caption: str,
) -> Panel:
    """A row for each condition and sex. `cell` is told how many speakers its row shows."""
    speakers: dict[tuple[str, str], int] = {}
    for c in contrasts:
        speakers[c.condition, c.sex] = max(c.speakers, speakers.get((c.condition, c.sex), 0))
    cells = [
        ({"condition": c.condition, "sex": c.sex, "speakers": shown}, *cell(c, shown))
        for c in contrasts
        for shown in [speakers[c.condition, c.sex]]
    ]
    fewer = any("n=" in text for _, _, text in cells)
    return Panel(title, pivot(cells), f"{caption} {FEWER}" if fewer else caption)


def _mean_and_change(c: Contrast, shown: int) -> tuple[str, str]:
    heading, factor, decimals = SHOWN[c.measure]
    text = _text(factor * c.mean, decimals) + _count(c.speakers, shown)
    if c.change is not None:
        change = f"×{c.change:.2f}" if c.scale == "ratio" else f"{factor * c.change:+z.{decimals}f}"
        text += f" ({change}{_stars(c)}{_count(c.paired, c.speakers)})"
    return heading, text


def _phone_cell(c: Contrast, shown: int) -> tuple[str, str]:
    if c.change is None:
        return c.measure, f"{1000 * c.mean:.0f} ms{_count(c.speakers, shown)}"
    return c.measure, f"{c.change:.3f}{_stars(c)}{_count(c.paired, shown)}"


def _count(speakers: int, shown: int) -> str:
    return f" n={speakers}" if speakers < shown else ""


def _stars(c: Contrast) -> str:
    return "" if c.p_holm is None else "*" * ((c.p_holm < 0.05) + (c.p_holm < 0.01))


def _text(value: float | None, decimals: int) -> str:
    return "" if value is None else f"{value:z.{decimals}f}"


def _without_lone_sex(panel: Panel) -> Panel:
    if any(row["sex"] != ALL for row in panel.rows):
        return panel
    return replace(panel, rows=[{k: v for k, v in row.items() if k != "sex"} for row in panel.rows])
