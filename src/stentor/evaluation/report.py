"""The page and the plots of an evaluation."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stentor.base.files import PathLike, check_output, make_folder
from stentor.base.page import PAGE_INCHES, page_body, plotting, save_plot, write_page
from stentor.evaluation.plots import det_figure, draw_ece, draw_tippett
from stentor.evaluation.results import ConditionFigures, Evaluation
from stentor.stats.metrics import Ranking

TEMPLATE = "evaluation/report.html"
MAX_PLOTTED = 8  # conditions of one column: the largest ones, with a colour each
LABEL_CHARACTERS = 30
CALIBRATION_PLOTS: dict[str, Callable[[Axes, Ranking], None]] = {
    "tippett": draw_tippett,
    "ece": draw_ece,
}


def write_evaluation_report(evaluation: Evaluation, path: PathLike) -> None:
    """Write one HTML file with the figures, the notes, the plots and the method."""
    check_output(path, [evaluation.file])
    write_page(path, TEMPLATE, evaluation=evaluation, sections=_sections(evaluation))


def evaluation_html(evaluation: Evaluation) -> str:
    return page_body(TEMPLATE, evaluation=evaluation, sections=_sections(evaluation))


@plotting()
def _sections(evaluation: Evaluation) -> list[dict[str, object]]:
    return [
        {
            "by": by,
            "rows": [c.summary("\n") for c in evaluation.conditions if c.by == by],
            "det": _det(curves) if curves else None,
            "cut": len(curves) < sum(c.by == by for c in evaluation.rankings),
            "calibration": [
                (c, _calibration(r)) for c, r in curves.items() if evaluation.has_ratios
            ],
        }
        for by, curves in _groups(evaluation)
    ]


@plotting()
def save_evaluation_plots(evaluation: Evaluation, folder: PathLike) -> list[Path]:
    """Write ``det.png``, ``tippett.png`` and ``ece.png``, and the like for each condition.

    The folder is made if need be. Raw scores get DET plots only. Returns the files' paths.
    """
    make_folder(folder)
    paths: list[Path] = []

    def save(figure: Figure, *words: str) -> None:
        stem = re.sub(r"[^\w+]+", "-", " ".join(words).lower()).strip("-")[:60]
        path = Path(folder, f"{stem}.png")
        paths.append(path.with_stem(f"{stem}.{len(paths)}") if path in paths else path)
        save_plot(figure, paths[-1])

    for by, curves in _groups(evaluation):
        if curves:
            save(_det(curves), "det", by or "")
        for condition, ranking in curves.items() if evaluation.has_ratios else ():
            for name, draw in CALIBRATION_PLOTS.items():
                figure = Figure(figsize=(4.6, 3.8))
                figure.suptitle(_short(condition.label))
                draw(figure.subplots(), ranking)
                save(figure, name, condition.label if by else "")
    return paths


def _groups(evaluation: Evaluation) -> Iterator[tuple[str | None, dict[ConditionFigures, Ranking]]]:
    """Each column, with those of its conditions that are plotted."""
    for by in dict.fromkeys(c.by for c in evaluation.conditions):
        members = [c for c in evaluation.rankings if c.by == by]
        largest = sorted(members, key=lambda c: -c.targets - c.nontargets)[:MAX_PLOTTED]
        yield by, {c: evaluation.rankings[c] for c in members if c in largest}


def _det(curves: dict[ConditionFigures, Ranking]) -> Figure:
    labelled = {f"{_short(c.label)} (EER {c.eer:.2%})": r for c, r in curves.items()}
    return det_figure({"": labelled}, inches=4.4)


def _calibration(ranking: Ranking) -> Figure:
    figure = Figure(figsize=(PAGE_INCHES, 2.9))
    for axes, draw in zip(figure.subplots(1, 2), CALIBRATION_PLOTS.values(), strict=True):
        draw(axes, ranking)
    return figure


def _short(label: str) -> str:
    half = LABEL_CHARACTERS // 2
    return label if len(label) <= LABEL_CHARACTERS else f"{label[:half]}…{label[-half:]}"
