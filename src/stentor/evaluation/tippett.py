"""Tippett plots: how often each strength of evidence is reached, under each hypothesis."""

import numpy as np
from matplotlib.axes import Axes

from stentor.base.page import COLOURS
from stentor.stats.metrics import Ranking

TAIL_SHARE = 1e-4  # of a class; scores beyond it would stretch the axis and show nothing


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
