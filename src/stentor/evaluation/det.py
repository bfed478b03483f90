"""Detection error trade-off curves."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtri

from stentor.stats.metrics import Ranking

TICKS_PERCENT = np.array([0.1, 0.5, 2, 5, 10, 20, 40, 60])
LINE_STYLES = ("-", "--", ":")


def draw_det(axes: Axes, curves: Mapping[str, Ranking]) -> None:
    """Draw one labelled curve for each set of scores, on normal-deviate scales."""
    limits = ndtri([0.0005, 0.7])
    lines = []
    for index, ranking in enumerate(curves.values()):
        misses, false_alarms = (ndtri(rate.clip(4e-4, 1 - 4e-4)) for rate in ranking.error_rates())
        style = LINE_STYLES[index // 8 % len(LINE_STYLES)]
        lines += axes.plot(false_alarms, misses, style, linewidth=1.3)
    axes.plot(limits, limits, color="#bbbbbb", linewidth=0.6)
    ticks, labels = ndtri(TICKS_PERCENT / 100), [f"{tick:g}" for tick in TICKS_PERCENT]
    axes.set_xticks(ticks, labels)
    axes.set_yticks(ticks, labels)
    axes.set(xlim=limits, ylim=limits, xlabel="False alarms (%)", ylabel="Misses (%)", aspect=1)
    axes.grid(True)
    axes.legend(lines, list(curves), fontsize=8, loc="upper right")
