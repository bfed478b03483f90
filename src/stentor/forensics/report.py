"""The report for a case file."""

import numpy as np
from matplotlib.figure import Figure

from stentor.audio.spectrum import FRAMES_PER_SECOND, RATE
from stentor.base.errors import Refusal
from stentor.base.files import PathLike, check_output
from stentor.base.page import COLOURS, PAGE_INCHES, plotting, write_page
from stentor.base.wording import clock, count, times
from stentor.corpus.selection import format_times
from stentor.evaluation.plots import draw_tippett
from stentor.forensics import statement
from stentor.forensics.comparison import Comparison, Finding
from stentor.forensics.exhibits import Exhibit
from stentor.forensics.validation import Validation
from stentor.recognition.gallery import NOTES
from stentor.stats.metrics import rank

WAVEFORM_COLUMNS = 1_000
MAX_SPANS_SHOWN = 12


@plotting()
def write_comparison_report(comparison: Comparison, path: PathLike) -> None:
    """Write one HTML file that opens offline and prints on A4."""
    sides = {"Known": list(comparison.known), "Questioned": comparison.questioned}
    check_output(path, [e.recording.path for s in sides.values() for e in s if e.recording.path])
    findings = [finding for finding in comparison.findings if isinstance(finding, Finding)]
    write_page(
        path,
        "forensics/report.html",
        comparison=comparison,
        findings=[_finding(comparison, finding) for finding in findings],
        exhibits=[
            {"title": f"{side} recording {number}", "facts": _facts(e), "figure": _draw_speech(e)}
            for side, exhibits in sides.items()
            for number, e in enumerate(exhibits, 1)
        ],
        refused=[*comparison.unused, *(f for f in comparison.findings if isinstance(f, Refusal))],
        command=statement.repeating_command(comparison),
        words=statement,
    )


def _finding(comparison: Comparison, finding: Finding) -> dict[str, object]:
    validation, bounds = finding.validation, finding.bounds
    return {
        "said": statement.state(comparison, finding),
        "ratio": _ratio(finding.log10_lr),
        "bounds": f"{_ratio(np.log10(bounds.lowest))} and {_ratio(np.log10(bounds.highest))}",
        "validation": validation,
        "figures": validation and _figures(validation),
        "figure": validation and _draw_validation(finding, validation),
    }


def _ratio(log10_lr: float) -> str:
    return times(log10_lr) if log10_lr >= 0 or times(log10_lr) == "1" else f"1/{times(log10_lr)}"


def _figures(validation: Validation) -> dict[str, str]:
    figures, intervals, target = validation.figures, validation.intervals, validation.target

    def with_interval(name: str, form: str) -> str:
        ends = getattr(intervals, name) if intervals else None
        spread = f" (95% interval {ends[0]:{form}} to {ends[1]:{form}})" if ends else ""
        return f"{getattr(figures, name):{form}}{spread}"

    ratios = validation.log10_lrs
    return {
        "Trials": f"{figures.targets:,} same-speaker, of {count(validation.speakers, 'speaker')}; "
        f"{figures.nontargets:,} different-speaker",
        "Cllr (0 is perfect; 1 says nothing)": with_interval("cllr", ".2f"),
        "Least Cllr that any calibration allows": f"{figures.min_cllr:.2f}",
        "Equal error rate": with_interval("eer", ".1%"),
        "Ratios that point the wrong way": f"{np.mean(ratios[target] < 0):.1%} of same-speaker "
        f"trials; {np.mean(ratios[~target] > 0):.1%} of different-speaker trials",
    }


def _facts(exhibit: Exhibit) -> dict[str, str]:
    recording, speech, effort = exhibit.recording, exhibit.speech, exhibit.voiceprint.effort
    form, quality = speech.audio.format, speech.quality
    numbers = {"track": recording.track, "channel": recording.channel}
    chosen = [f"{name} {number}" for name, number in numbers.items() if number]
    if "labels" in recording.extra:
        chosen.append(f"the label {recording.extra['label']} of {recording.extra['labels']}")
    if recording.spans:
        few = len(recording.spans) <= MAX_SPANS_SHOWN
        spans = format_times(recording.spans).replace(",", ", ")
        chosen.append(f"seconds {spans}" if few else f"{len(recording.spans)} time ranges")
    length = f", {clock(form.seconds)} long" if form.seconds else ""
    facts = {
        "File": recording.name,
        "SHA-256": exhibit.sha256,
        "Format": f"{form.container}, {form.codec}, {form.rate:,} Hz, "
        f"{count(form.channels, 'channel')}{length}",
        "Part used": "; ".join(chosen) or "all",
        "Net speech": f"{speech.seconds:.1f} s",
        "Quality": f"bandwidth {quality.bandwidth_hz / 1000:.1f} kHz (8 kHz are examined); "
        f"speech {quality.snr_db:.0f} dB over the noise; {quality.clipped_fraction:.1%} clipped",
        "Vocal effort": f"{effort.label}, as stated"
        if effort.stated
        else f"{effort.label}, detected at {effort.level:.2f} (0 is normal and 1 shouted)",
    }
    notes = "; ".join(NOTES[note] for note in exhibit.voiceprint.notes)
    return facts | ({"Notes": notes} if notes else {})


def _draw_speech(exhibit: Exhibit) -> Figure:
    samples, kept = exhibit.speech.audio.samples, exhibit.speech.activity.kept
    starts = np.linspace(0, len(samples), WAVEFORM_COLUMNS, endpoint=False).astype(int)
    low, high = np.minimum.reduceat(samples, starts), np.maximum.reduceat(samples, starts)
    seconds = starts / RATE
    used = kept.take((seconds * FRAMES_PER_SECOND).astype(int) - 1, mode="clip")
    figure = Figure((PAGE_INCHES, 1.05))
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


def _draw_validation(finding: Finding, validation: Validation) -> Figure:
    figure = Figure((PAGE_INCHES, 2.9))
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
