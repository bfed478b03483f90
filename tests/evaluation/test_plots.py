import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.special import ndtr

from stentor.base.page import plotting
from stentor.evaluation.report import det_figure, draw_det, draw_ece, draw_tippett
from stentor.stats.metrics import measure, rank

TARGET = np.arange(8_000) < 2_000
SCORES = np.random.default_rng(0).normal(np.where(TARGET, 0.5, -2), 1.5)


def drawn(draw, what):
    axes = Figure().subplots()
    draw(axes, what)
    return [line.get_data() for line in axes.lines]


def test_tippett_curves_cross_zero_at_the_rates_of_misleading_evidence():
    scores = np.concatenate([[np.inf], SCORES[1:-1], [-np.inf]])
    curves = drawn(draw_tippett, rank(scores, TARGET))[:2]
    heights = [y[np.searchsorted(x, 0) - 1] / 100 for x, y in curves]
    assert heights == pytest.approx([np.mean(scores[TARGET] <= 0), np.mean(scores[~TARGET] > 0)])
    assert np.isfinite(curves).all()


def test_cross_entropy_at_even_odds_is_cllr():
    figures = measure(SCORES, TARGET)
    heights = [np.interp(0, x, y) for x, y in drawn(draw_ece, rank(SCORES, TARGET))[:3]]
    assert heights == pytest.approx([figures.cllr, figures.min_cllr, 1], abs=1e-3)


def test_the_det_curve_has_false_alarms_across_and_misses_up():
    false_alarms, misses = map(ndtr, drawn(draw_det, {"a": rank(SCORES, TARGET)})[0])
    expected = np.mean(SCORES[TARGET] < np.quantile(SCORES[~TARGET], 0.99))
    assert misses[np.argmax(false_alarms <= 0.01)] == pytest.approx(expected, abs=0.01)


@plotting()
@pytest.mark.parametrize("count", [1, 4, 10])
def test_a_det_legend_is_whole_and_covers_no_curve(count):
    ranking = rank(np.arange(4.0), np.array([False, True, False, True]))
    curves = {f"adaptation and detector {n}": ranking for n in range(count)}
    figure = det_figure({"3 s": curves, "12 s": curves})
    figure.draw_without_rendering()
    for axes, below in zip(figure.axes[:2], figure.axes[2:], strict=True):
        box = below.get_legend().get_window_extent()
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max)
        assert not box.overlaps(axes.get_tightbbox())
