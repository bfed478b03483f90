"""The report's pictures: where a recording's speech is, and where a case lies among trials."""

import numpy as np
from matplotlib.figure import Figure

from stentor.audio.spectrum import FRAMES_PER_SECOND, RATE
from stentor.base.page import COLOURS, PAGE_INCHES
from stentor.evaluation.plots import draw_tippett
from stentor.forensics.comparison import Finding
from stentor.forensics.exhibits import Exhibit
from stentor.forensics.validation import Validation
from stentor.stats.metrics import rank

WAVEFORM_COLUMNS = 1_000


def draw_speech(exhibit: Exhibit) -> Figure:
    samples, kept = exhibit.speech.audio.samples, exhibit.speech.activity.kept
    starts = np.linspace(0, len(samples), WAVEFORM_COLUMNS, endpoint=False).astype(int)
    low, high = np.minimum.reduceat(samples, starts), np.maximum.reduceat(samples, starts)
    seconds = starts / RATE
    used = kept.take((seconds * FRAMES_PER_SECOND).astype(int) - 1, mode="clip")
    figure = Figure((PAGE_INCHES, 0.9))
    axes = figure.subplots()
    axes.fill_between(seconds, low, high, color="#b5b5b5", linewidth=0.4)
    axes.fill_between(seconds, low, high, where=used, color=COLOURS[0], linewidth=0.4)
    across = axes.get_xaxis_transform()
    axes.fill_between(
        seconds, 0, 1, where=used, transform=across, color=COLOURS[0], alpha=0.1, lw=0
    )
    whole = exhibit.speech.audio.format.seconds
    in_file = not exhibit.recording.spans and abs((whole or 0) - len(samples) / RATE) < 1
    label = "Seconds" if in_file else "Seconds of the parts used, joined"
    axes.set(xlim=(0, len(samples) / RATE), yticks=[], xlabel=label)
    axes.spines["left"].set_visible(False)
    return figure


def draw_validation(finding: Finding, validation: Validation) -> Figure:
    figure = Figure((PAGE_INCHES, 2.6))
    scores, tippett = figure.subplots(1, 2)
    edges = np.histogram_bin_edges(np.append(validation.scores, finding.score), 36)
    for chosen, colour, label in (
        (validation.target, COLOURS[0], "Same speaker"),
        (~validation.target, COLOURS[1], "Different speakers"),
    ):
        shares = np.histogram(validation.scores[chosen], edges)[0] / chosen.sum()
        scores.stairs(100 * shares, edges, fill=True, color=colour, alpha=0.5, label=label)
    scores.set(xlabel="Score", ylabel="Trials (%)")
    scores.legend(loc="lower left", bbox_to_anchor=(0, 1), fontsize=8)
    draw_tippett(tippett, rank(validation.log10_lrs, validation.target))
    if finding.interval:
        tippett.axvspan(*finding.interval, color="black", alpha=0.1, linewidth=0)
    for axes, value in ((scores, finding.score), (tippett, finding.log10_lr)):
        axes.axvline(value, color="black", linewidth=1.4)
        axes.annotate(
            "this case",
            (value, 0.6),
            xycoords=("data", "axes fraction"),
            xytext=(-3, 0),
            textcoords="offset points",
            rotation=90,
            ha="right",
        )
    return figure
