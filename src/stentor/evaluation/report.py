"""The page and the plots of an evaluation."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from stentor.base.arrays import sigmoid
from stentor.base.files import PathLike, check_output, make_folder
from stentor.base.page import COLOURS, PAGE_INCHES, page_body, plotting, save_plot, write_page
from stentor.evaluation.results import ConditionFigures, Evaluation
from stentor.stats.metrics import LN10, Ranking, rank

TICKS_PERCENT = np.array([0.1, 0.5, 2, 5, 10, 20, 40, 60])
LINE_STYLES = ("-", "--", ":")

TAIL_SHARE = 1e-4  # of a class; scores beyond it would stretch the axis and show nothing

LOG10_PRIOR_ODDS = np.linspace(-3, 3, 121)
MAX_SCORES = 5_000  # in an ECE plot; more are rounded to two decimals

TEMPLATE = "evaluation/report.html"
MAX_PLOTTED = 8  # conditions of one column: the largest ones, with a colour each
LABEL_CHARACTERS = 30


def det_figure(panels: Mapping[str, Mapping[str, Ranking]], inches: float = 3.5) -> Figure:
    """DET plots side by side, by title, each `inches` wide.

    Curves can lie in any corner, so each legend has room of its own underneath.
    """
    legend_inches = 0.1 + 0.17 * max(map(len, panels.values()))
    figure = Figure((inches * len(panels), inches + legend_inches))
    grid = figure.subplots(
        2, len(panels), squeeze=False, height_ratios=(inches - 0.7, legend_inches)
    )
    for (axes, below), (title, curves) in zip(grid.T, panels.items(), strict=True):
        draw_det(axes, curves)
        axes.set_title(title)
        below.set_axis_off()
        lines = axes.lines[: len(curves)]
        below.legend(lines, list(curves), fontsize=8, loc="upper center", borderaxespad=0)
    return figure


def draw_det(axes: Axes, curves: Mapping[str, Ranking]) -> None:
    """Draw one curve for each set of scores, on normal-deviate scales."""
    limits = ndtri([0.0005, 0.7])
    for index, ranking in enumerate(curves.values()):
        misses, false_alarms = (ndtri(rate.clip(4e-4, 1 - 4e-4)) for rate in ranking.error_rates())
        style = LINE_STYLES[index // 8 % len(LINE_STYLES)]
        axes.plot(false_alarms, misses, style, linewidth=1.3)
    axes.plot(limits, limits, color="#bbbbbb", linewidth=0.6)
    ticks, labels = ndtri(TICKS_PERCENT / 100), [f"{tick:g}" for tick in TICKS_PERCENT]
    axes.set_xticks(ticks, labels)
    axes.set_yticks(ticks, labels)
    axes.set(xlim=limits, ylim=limits, xlabel="False alarms (%)", ylabel="Misses (%)")
    axes.grid(True)


def draw_tippett(axes: Axes, ranking: Ranking) -> None:
    """Draw log10 likelihood ratios. The curves' heights at 0 are the rates of misleading evidence.

    Same-speaker trials rise to the right, and different-speaker trials rise to the left.
    """
    misses, false_alarms = ranking.error_rates()
    visible = np.isfinite(ranking.scores)
    visible &= np.maximum(misses, 1 - false_alarms)[1:] > TAIL_SHARE
    visible &= np.maximum(1 - misses, false_alarms)[:-1] > TAIL_SHARE
    shown = ranking.scores[visible]
    low, high = 1.08 * shown.min(initial=-1), 1.08 * shown.max(initial=1)
    steps = np.concatenate([[low], ranking.scores.clip(low, high), [high]])
    for rates, colour, style, label in (
        (misses, COLOURS[0], "-", "Same speaker, at or below"),
        (false_alarms, COLOURS[1], "--", "Different speakers, above"),
    ):
        heights = 100 * np.append(rates, rates[-1])
        axes.step(steps, heights, style, where="post", color=colour, linewidth=1.3, label=label)
    axes.axvline(0, color="#888888", linewidth=0.7)
    axes.set(xlim=(low, high), ylim=(-1, 101), xlabel="log₁₀ likelihood ratio", ylabel="Trials (%)")
    axes.grid(True)
    axes.legend(fontsize=8, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)


def draw_ece(axes: Axes, ranking: Ranking) -> None:
    """Draw the cost of log10 likelihood ratios, of their best calibration, and of always saying 1.

    At prior odds of 1, the first two curves pass through Cllr and its minimum.
    """
    neutral = rank(np.zeros(2), np.array([True, False]))
    priors = sigmoid(LN10 * LOG10_PRIOR_ODDS)
    for curve, colour, style, label in (
        (_rounded(ranking), COLOURS[1], "-", "As given"),
        (ranking.hull(), COLOURS[0], "--", "Best calibration"),
        (neutral, "#555555", ":", "No evidence"),
    ):
        bits = [curve.cross_entropy(prior) for prior in priors]
        axes.plot(LOG10_PRIOR_ODDS, bits, style, color=colour, linewidth=1.3, label=label)
    axes.axvline(0, color="#888888", linewidth=0.7)
    axes.set(xlim=LOG10_PRIOR_ODDS[[0, -1]], ylim=(0, None))
    axes.set(xlabel="log₁₀ prior odds", ylabel="Cross-entropy (bits)")
    axes.grid(True)
    axes.legend(fontsize=8, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0, ncols=2)


def _rounded(ranking: Ranking) -> Ranking:
    if len(ranking.scores) <= MAX_SCORES:
        return ranking
    scores, starts = np.unique(ranking.scores.round(2), return_index=True)
    shares = (np.add.reduceat(share, starts) for share in (ranking.targets, ranking.nontargets))
    return Ranking(scores, *shares)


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
