"""The page of `analyze`, with the plots of the 2009 paper's figures 1 to 7."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stentor.audio.spectrum import FREQUENCIES
from stentor.base.errors import Refusal
from stentor.base.files import PathLike
from stentor.base.page import COLOURS, PAGE_INCHES, plotting, write_page
from stentor.papers.lombard2009.analysis.analyze import Analysis
from stentor.papers.lombard2009.analysis.contrasts import ALL, SpeakerMean
from stentor.papers.lombard2009.analysis.tables import SHOWN, analysis_panels
from stentor.papers.lombard2009.noises import Waterfall

SEX_COLOURS = {"f": COLOURS[1], "m": COLOURS[2], None: "#555555"}
LINE_STYLES = ("-", "--", ":")
WATERFALL_RANGE_DB = 70


def write_analysis_report(analysis: Analysis, path: PathLike) -> None:
    """Write one self-contained HTML page."""
    write_page(
        path,
        "papers/lombard2009/analysis/report.html",
        notes=analysis.notes,
        **analysis_values(analysis),
    )


@plotting()
def analysis_values(analysis: Analysis) -> dict[str, Any]:
    """What ``analysis_sections.html`` shows."""
    means, names = analysis.speakers, list(SHOWN)
    dots = "Bars are means over speakers. Dots are speakers: orange women, green men, grey unknown."
    plots = {
        "silence": [(_bars(means, names[1:4]), dots)],
        "phones": [(_phone_ratios(analysis), "Ratio to neutral speech, with 95% intervals.")],
        "energy": [
            (_bars(means, names[5:8]), f"Low, mid and high-energy frames. {dots}"),
            (_histograms(analysis), "Frame energies. The vertical lines part the three classes."),
        ],
        "spectrum": [(_bars(means, names[8:]), dots)],
    }
    refused = [result for result in analysis.recordings if isinstance(result, Refusal)]
    return {
        "analysis": analysis,
        "measured": analysis.measurements,
        "refused": [vars(refusal) for refusal in refused],
        "panels": analysis_panels(analysis),
        "plots": {part: [plot for plot in found if plot[0]] for part, found in plots.items()},
        "waterfalls": _waterfalls(analysis.waterfalls),
    }


def _bars(means: Sequence[SpeakerMean], measures: Sequence[str]) -> Figure | None:
    measures = [name for name in measures if any(mean.measure == name for mean in means)]
    conditions = list(dict.fromkeys(mean.condition for mean in means))
    if not measures:
        return None
    figure = Figure((PAGE_INCHES, 0.8 + 0.28 * len(conditions)))
    panels = figure.subplots(1, len(measures), sharey=True, squeeze=False)[0]
    for axes, measure in zip(panels, measures, strict=True):
        heading, factor, _ = SHOWN[measure]
        for row, condition in enumerate(conditions):
            if group := [m for m in means if (m.condition, m.measure) == (condition, measure)]:
                values = [factor * mean.value for mean in group]
                axes.barh(row, np.mean(values), 0.7, color=COLOURS[5], alpha=0.55)
                spread = row + np.linspace(-0.3, 0.3, len(group) + 2)[1:-1]
                axes.scatter(values, spread, 6, [SEX_COLOURS[mean.sex] for mean in group], lw=0)
        axes.set_xlabel(heading)
    _name_rows(panels[0], conditions)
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
