"""The page of `analyze`, with the 2009 paper's figures 1 to 7 and a plot of every other measure."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stentor.audio.spectrum import FREQUENCIES
from stentor.base.display import html_table
from stentor.base.errors import Refusal
from stentor.base.files import PathLike
from stentor.base.page import COLOURS, PAGE_INCHES, figure_html, page_body, plotting, write_page
from stentor.papers.lombard2009.analysis.acoustics import Tracks
from stentor.papers.lombard2009.analysis.contrasts import ALL, SpeakerMean
from stentor.papers.lombard2009.analysis.results import Analysis
from stentor.papers.lombard2009.analysis.tables import PARTS, SHOWN, analysis_panels
from stentor.papers.lombard2009.analysis.vowel_space import VowelMean, hull
from stentor.papers.lombard2009.noises import Waterfall

TEMPLATE = "papers/lombard2009/analysis/report.html"
DOTS = "Each line is a speaker: orange women, green men, grey unknown. Black marks are the means."
SEX_NAMES = {"f": "Women", "m": "Men", None: "Sex unknown"}
SEX_COLOURS = {"f": COLOURS[1], "m": COLOURS[2], None: "#555555"}
LINE_STYLES = ("-", "--", ":")
WATERFALL_RANGE_DB = 70
LEAST_SPAN_DIGITS = 20  # of an axis, in units of its measure's last decimal


def write_analysis_report(analysis: Analysis, path: PathLike) -> None:
    """Write one self-contained HTML page."""
    write_page(path, TEMPLATE, notes=analysis.notes, **analysis_values(analysis))


def analysis_html(analysis: Analysis) -> str:
    return page_body(TEMPLATE, notes=analysis.notes, **analysis_values(analysis))


@plotting()
def tracks_html(tracks: Tracks) -> str:
    """One recording's tracks against time, above the first rows of their table."""
    panels = {
        "dBFS": {"level": tracks.level_db.clip(tracks.level_db.max() - 70)},
        "pitch Hz": {"pitch": tracks.pitch_hz},
        "Hz": {"F1": tracks.f1_hz, "F2": tracks.f2_hz, "F3": tracks.f3_hz},
        "dB": {"HNR": tracks.hnr_db, "CPP": tracks.cpp_db, "H1–H2": tracks.h1_h2_db}
        | {"alpha ratio": tracks.alpha_ratio_db},
    }
    figure = Figure((PAGE_INCHES, 5))
    figure.suptitle(Path(tracks.file).name)
    for axes, (unit, curves) in zip(figure.subplots(4, sharex=True), panels.items(), strict=True):
        for label, values in curves.items():
            axes.plot(tracks.time_s, values, ".", markersize=2, label=label)
        axes.set_ylabel(unit)
        if len(curves) > 1:
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), markerscale=4, fontsize=8)
    axes.set_xlabel("seconds")
    return figure_html(figure, "Tracks against time") + html_table(tracks.columns(), rows=5)


@plotting()
def analysis_values(analysis: Analysis) -> dict[str, Any]:
    """What ``sections.html`` shows."""
    plots = {part: [(_by_speaker(analysis.speakers, names), DOTS)] for part, names in PARTS.items()}
    plots["phones"] = [(_phone_ratios(analysis), "Ratio to neutral speech, with 95% intervals.")]
    plots["energy"].append(
        (_histograms(analysis), "Frame energies. The vertical lines part the three classes.")
    )
    refused = [result for result in analysis.recordings if isinstance(result, Refusal)]
    return {
        "analysis": analysis,
        "measured": analysis.measurements,
        "refused": [vars(refusal) for refusal in refused],
        "panels": analysis_panels(analysis),
        "plots": {part: [plot for plot in found if plot[0]] for part, found in plots.items()},
        "vowel_spaces": _vowel_spaces(analysis.vowels),
        "waterfalls": _waterfalls(analysis.waterfalls),
    }


def _by_speaker(means: Sequence[SpeakerMean], measures: Sequence[str]) -> Figure | None:
    measures = [name for name in measures if any(mean.measure == name for mean in means)]
    conditions = list(dict.fromkeys(mean.condition for mean in means))
    if not measures:
        return None
    figure = Figure((PAGE_INCHES, 0.9 + 0.4 * len(conditions)))
    panels = figure.subplots(1, len(measures), sharey=True, squeeze=False)[0]
    for axes, measure in zip(panels, measures, strict=True):
        heading, factor, decimals = SHOWN[measure]
        speakers, values = defaultdict(list), defaultdict(list)
        for mean in means:
            if mean.measure == measure:
                row = conditions.index(mean.condition)
                speakers[mean.speaker, mean.sex].append((factor * mean.value, row))
                values[row].append(factor * mean.value)
        for (_, sex), points in speakers.items():
            axes.plot(*np.array(points).T, "o-", color=SEX_COLOURS[sex], ms=2.2, lw=0.4, alpha=0.6)
        axes.plot([np.mean(own) for own in values.values()], list(values), "k|", ms=14, mew=1.8)
        low, high = axes.get_xlim()
        # A difference that the table rounds away must not fill the plot.
        margin = max(LEAST_SPAN_DIGITS / 10**decimals - (high - low), 0) / 2
        axes.set(xlabel=heading, xlim=(low - margin, high + margin))
        axes.locator_params(axis="x", nbins=3)
    _name_rows(panels[0], conditions)
    return figure


def _vowel_spaces(vowels: Sequence[VowelMean]) -> Figure | None:
    """The vowel chart of each sex, with each vowel at its mean over speakers."""
    if not vowels:
        return None
    sexes = [sex for sex in SEX_NAMES if any(mean.sex == sex for mean in vowels)]
    conditions = list(dict.fromkeys(mean.condition for mean in vowels))
    figure, lines = Figure((PAGE_INCHES, 3.4)), {}
    for axes, sex in zip(figure.subplots(1, len(sexes), squeeze=False)[0], sexes, strict=True):
        for index, condition in enumerate(conditions):
            groups = defaultdict(list)
            for mean in vowels:
                if (mean.sex, mean.condition) == (sex, condition):
                    groups[mean.vowel].append((mean.f2_hz, mean.f1_hz))
            points = np.array([np.mean(group, axis=0) for group in groups.values()]).reshape(-1, 2)
            colour, corners = COLOURS[index % len(COLOURS)], hull(points)
            style = LINE_STYLES[index // len(COLOURS) % len(LINE_STYLES)]
            axes.plot(*points.T, ".", color=colour)
            (lines[condition],) = axes.plot(
                *np.r_[corners, corners[:1]].T, style, color=colour, lw=1
            )
            for vowel, point in zip(groups, points, strict=True):
                axes.annotate(
                    vowel, point, (3, 3), textcoords="offset points", color=colour, size=8
                )
        axes.set(xlabel="F2 (Hz)", ylabel="F1 (Hz)", title=SEX_NAMES[sex])
        axes.margins(0.1)
        axes.invert_xaxis()
        axes.invert_yaxis()
    figure.legend(lines.values(), lines, loc="outside right upper")
    return figure


def _phone_ratios(analysis: Analysis) -> Figure | None:
    paired = [c for c in analysis.phone_contrasts if c.sex == ALL and c.change is not None]
    if not paired:
        return None
    classes = list(dict.fromkeys(c.measure for c in paired))
    conditions = list(dict.fromkeys(c.condition for c in paired))
    figure = Figure((PAGE_INCHES, 2.6))
    axes = figure.subplots()
    offsets = np.linspace(-0.45, 0.45, len(conditions) + 2)[1:-1]
    handles = []
    for index, condition in enumerate(conditions):
        own = [c for c in paired if c.condition == condition]
        places = [classes.index(c.measure) + offsets[index] for c in own]
        change, low, high = np.array([(c.change, c.low, c.high) for c in own], float).T
        reach, marker = [change - low, high - change], "os^"[index // len(COLOURS) % 3]
        handles.append(axes.errorbar(places, change, reach, fmt=marker, ms=3.5, lw=1)[0])
    axes.axhline(1, color="#999999", linewidth=0.6)
    axes.set_xticks(range(len(classes)), classes)
    axes.set_ylabel("duration ratio")
    figure.legend(handles, conditions, loc="outside right upper")
    return figure


def _histograms(analysis: Analysis) -> Figure | None:
    if not analysis.energies:
        return None
    figure = Figure((PAGE_INCHES, 2.6))
    axes = figure.subplots()
    conditions = list(dict.fromkeys(b.condition for b in analysis.energies))
    lines = []
    for index, condition in enumerate(conditions):
        own = [
            (b.relative_db, 100 * b.fraction) for b in analysis.energies if b.condition == condition
        ]
        style = LINE_STYLES[index // len(COLOURS) % len(LINE_STYLES)]
        lines += axes.plot(*np.array(own).T, style, drawstyle="steps-mid", linewidth=1.2)
    for edge in analysis.energy_edges_db:
        axes.axvline(edge, color="#999999", linewidth=0.6)
    axes.set(xlabel="dB from the speaker's median neutral frame", ylabel="frames %", ylim=(0, None))
    figure.legend(lines, conditions, loc="outside right upper")
    return figure


def _waterfalls(waterfalls: Mapping[str, Waterfall]) -> dict[str, Figure]:
    figures = {}
    for name, waterfall in waterfalls.items():
        figures[name] = figure = Figure((PAGE_INCHES, 3.2))
        axes: Any = figure.add_subplot(projection="3d")
        levels = (waterfall.levels_db - waterfall.levels_db.max()).clip(-WATERFALL_RANGE_DB)
        for seconds, spectrum in zip(waterfall.seconds[::-1], levels[::-1], strict=True):
            axes.plot(FREQUENCIES / 1000, seconds, spectrum, color=COLOURS[0], lw=0.5, alpha=0.8)
        axes.set(xlabel="kHz", ylabel="seconds", zlabel="dB", zlim=(-WATERFALL_RANGE_DB, 0))
        axes.set_box_aspect((2, 1.6, 0.9), zoom=1.15)
        axes.view_init(28, -65)
    return figures


def _name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [name[:40] for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
