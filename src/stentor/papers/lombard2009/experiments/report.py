"""The page of `reproduce lombard`: the analysis, the paper's tables, figure 16 and DET curves."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from stentor.base.files import PathLike
from stentor.base.page import PAGE_INCHES, page_body, plotting, write_page
from stentor.evaluation.report import det_figure
from stentor.papers.lombard2009.analysis.report import analysis_values
from stentor.papers.lombard2009.experiments.cells import LONGEST, Cell, length_name
from stentor.papers.lombard2009.experiments.inset_recognition import (
    TEST_SECONDS,
    Recognition,
    System,
)
from stentor.papers.lombard2009.experiments.results import LombardResults
from stentor.papers.lombard2009.experiments.tables import KEY, lombard_panels

TEMPLATE = "papers/lombard2009/experiments/report.html"

Curves = Mapping[str, tuple[System, str, int]]  # by label


def write_lombard_report(results: LombardResults, path: PathLike) -> None:
    """Write one self-contained HTML page."""
    write_page(path, TEMPLATE, **_values(results))


def lombard_html(results: LombardResults) -> str:
    return page_body(TEMPLATE, **_values(results))


@plotting()
def _values(results: LombardResults) -> dict[str, Any]:
    return analysis_values(results.analysis) | {
        "notes": (*results.analysis.notes, *results.notes),
        "key": KEY,
        "speakers": results.recognition.speakers,
        "settings": [asdict(results.settings)],
        "tables": list(lombard_panels(results)),
        "summary": _figure_16([cell for cell in results.cells if cell.table == "figure 16"]),
        "dets": list(_det_figures(results.recognition)),
    }


def _figure_16(cells: Sequence[Cell]) -> Figure | None:
    if all(cell.value is None for cell in cells):
        return None
    systems = list(dict.fromkeys(cell.row for cell in cells))
    tests = list(dict.fromkeys(cell.column for cell in cells))
    figure = Figure((PAGE_INCHES, 2.8))
    panels = figure.subplots(1, 2, sharey=True)
    for axes, title, part in zip(
        panels, ("This corpus", "The paper"), ("value", "paper"), strict=True
    ):
        for index, system in enumerate(systems):
            values = np.array([getattr(c, part) for c in cells if c.row == system], float)
            bars = axes.bar(np.arange(len(tests)) + 0.28 * (index - 1), values, 0.27, label=system)
            axes.bar_label(bars, fmt="%.1f", fontsize=7)
        axes.set_xticks(range(len(tests)), tests)
        axes.set(title=title, xlim=(-0.5, len(tests) - 0.5), ymargin=0.1)
    panels[0].set_ylabel("EER %")
    figure.legend(*panels[1].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _det_figures(result: Recognition) -> Iterator[tuple[Figure, str]]:
    if not result.rankings:
        return
    neutral, *others = result.conditions
    lengths = [s for s in TEST_SECONDS if (System(), neutral, s) in result.rankings][-2:]
    plain = {length_name(s): {c: (System(), c, s) for c in result.conditions} for s in lengths}
    yield _dets(result, plain), "Figures 9 and 10: the neutral models, on clean tests."
    if not others:
        return
    adapted = {
        length_name(s): {neutral: (System(), neutral, s)}
        | {c: (System(c, LONGEST), c, s) for c in others}
        for s in lengths
    }
    yield _dets(result, adapted), "Figures 12 and 13: models adapted on the condition tested."
    length = result.longest_test
    compared = {
        c: {
            f"{neutral}, no adaptation": (System(), neutral, length),
            "no adaptation": (System(), c, length),
            "adaptation": (System(c, LONGEST), c, length),
            "adaptation and detector": (System(c, LONGEST, gated=True), c, length),
        }
        for c in others
        if c in result.seconds
    }
    caption = f"Figure 14: before and after adaptation. Tests: {length_name(length)}."
    for start in range(0, len(compared), 2):
        yield _dets(result, dict(list(compared.items())[start : start + 2])), caption


def _dets(result: Recognition, panels: Mapping[str, Curves]) -> Figure:
    rankings = result.rankings
    return det_figure(
        {
            title: {label: rankings[key] for label, key in curves.items() if key in rankings}
            for title, curves in panels.items()
        }
    )
