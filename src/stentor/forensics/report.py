"""The report for a case file."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from stentor.audio.spectrum import FRAMES_PER_SECOND, RATE
from stentor.base.errors import Refusal
from stentor.base.files import PathLike, check_outputs
from stentor.base.page import COLOURS, PAGE_INCHES, plotting, write_page
from stentor.base.wording import clock, count
from stentor.corpus.selection import format_times
from stentor.evaluation.report import draw_tippett
from stentor.forensics import statement
from stentor.forensics.comparison import Comparison, Finding
from stentor.forensics.exhibits import Exhibit
from stentor.forensics.likeness import MODES, Measure
from stentor.forensics.population import SIDES, Population, Side
from stentor.forensics.record import Record, record_path, save_record
from stentor.forensics.statement import ratio
from stentor.forensics.validation import RESAMPLES, Validation
from stentor.recognition.gallery import NOTES
from stentor.stats.metrics import rank

MAX_SPANS_SHOWN = 60
MATRIX_COLUMNS = 5  # a wider matrix goes on in another table

WAVEFORM_COLUMNS = 1_000


@dataclass(frozen=True, eq=False)
class _Cell:
    """A finding as the report has it. `label` is its questioned recording's."""

    label: str
    finding: Finding
    said: statement.Statement

    @property
    def title(self) -> str:
        return f"{self.label} against {self.said.speaker or 'the known speaker'}"


@plotting()
def write_comparison_report(comparison: Comparison, path: PathLike) -> Path:
    """Write one HTML file that opens offline and prints on A4, and its record beside it.

    Returns the record's path: that of ``report.html`` is ``report.record.json``.
    """
    check_outputs([path, record_path(path)], comparison.inputs)
    record, population = Record.of(comparison, Path(path).parent), comparison.population
    labels = {
        exhibit: f"{letter}{number}"
        for letter, own in (("K", comparison.known), ("Q", comparison.questioned))
        for number, exhibit in enumerate(own, 1)
    }
    rows = [
        [_Cell(labels[f.questioned], f, statement.state(comparison, f)) for f in row]
        for row in comparison.matrix
        if not isinstance(row, Refusal)
    ]
    cells = [cell for row in rows for cell in row]
    refusals = [*comparison.unused, *(r for r in comparison.matrix if isinstance(r, Refusal))]
    write_page(
        path,
        "forensics/report.html",
        comparison=comparison,
        case=comparison.case,
        date=f"{comparison.made.day} {comparison.made:%B %Y}",
        running_head=_css_text(f"Case {comparison.case.number}" * bool(comparison.case.number)),
        rows=rows,
        cells=cells,
        columns=MATRIX_COLUMNS,
        warnings=statement.warnings_once([(cell.title, cell.said) for cell in cells]),
        exhibits=[_exhibit(comparison, exhibit, label) for exhibit, label in labels.items()],
        refused=[(refusal.file, _without_advice(refusal.error)) for refusal in refusals],
        population=population and _population(population),
        tests=[_test(population, c) for c in cells if population and c.finding.likeness],
        record=record,
        record_name=record_path(path).name,
        model_name=Path(comparison.model.name).name,
        resamples=RESAMPLES,
        words=statement,
    )
    return save_record(record, Path(path))


def _css_text(text: str) -> str:
    """Escape every character, so that none can end the string or the style sheet."""
    return "".join(f"\\{ord(character):06x}" for character in " ".join(text.split())[:90])


def _without_advice(message: str) -> str:
    """Leave out the clauses that tell a user which option or command to try."""
    first, *others = message.split("; ")
    return "; ".join([first, *(clause for clause in others if "`" not in clause)])


def _exhibit(comparison: Comparison, exhibit: Exhibit, label: str) -> dict[str, object]:
    recording, speech, effort = exhibit.recording, exhibit.speech, exhibit.voiceprint.effort
    form, quality = speech.audio.format, speech.quality
    numbers = {"track": recording.track, "channel": recording.channel}
    chosen = [f"{name} {number}" for name, number in numbers.items() if number]
    if {"labels", "label"} <= recording.extra.keys():
        chosen.append(f"the label {recording.extra['label']} of {recording.extra['labels']}")
    if len(recording.spans) > MAX_SPANS_SHOWN:
        chosen.append(f"{len(recording.spans)} time ranges, which the record lists")
    elif recording.spans:
        spans = (format_times((span,)).replace("-", " to ") for span in recording.spans)
        chosen.append("seconds " + ", ".join(s + "the end" * s.endswith(" ") for s in spans))
    length = f", {clock(form.seconds)} long" if form.seconds else ""
    told = "stated" if effort.stated else "estimated by the software"
    unexamined = " or more" * (2 * quality.bandwidth_hz >= RATE and form.rate > RATE)
    facts = {
        "SHA-256": exhibit.sha256,
        "Format": f"{form.container}, {form.codec}, {form.rate:,} Hz, "
        f"{count(form.channels, 'channel')}{length}",
        "Part used": f"{'; '.join(chosen) or 'all'}, with {speech.seconds:.1f} s of speech",
        "Quality": f"bandwidth {quality.bandwidth_hz // 100 / 10:.1f} kHz{unexamined}; "
        f"speech {quality.snr_db:.0f} dB over the noise; {quality.clipped_fraction:.1%} clipped",
        "Vocal effort": f"{effort.label}, as {told}",
    }
    notes = "; ".join(_without_advice(NOTES[note]) for note in exhibit.voiceprint.notes)
    known = exhibit in comparison.known
    entry = comparison.case.entry_for(recording.name)
    return {
        "label": label,
        "role": f"Known: {recording.speaker or ''}".strip(": ") if known else "Questioned",
        "file": recording.name,
        "description": "" if entry is None else comparison.case.exhibits[entry],
        "facts": facts | ({"Notes": notes} if notes else {}),
        "figure": draw_speech(exhibit),
    }


def _population(population: Population) -> dict[str, str]:
    speakers = [
        [population.sources[place].recording for place in own]
        for own in population.speakers.values()
    ]
    sessions = [len({recording.session for recording in own} - {None}) for own in speakers]
    used = sum(map(len, speakers))
    facts = {
        "Size": f"{count(len(speakers), 'speaker')} in {count(used, 'recording')}",
        "Sessions": f"{sum(sessions):,} in all; {count(sum(n > 1 for n in sessions), 'speaker')} "
        "with two or more"
        if any(sessions)
        else "not stated",
        "SHA-256": population.sha256,
    }
    if unused := len(population.sources) - used:
        people = f", or of speakers in this case ({', '.join(population.left_out)})"
        why = "unusable or repeated" + people * bool(population.left_out)
        facts["Left out"] = f"{count(unused, 'recording')}: {why}"
    for side, far_end in population.far_ends.items():
        facts[f"{side.capitalize()} channel"] = (
            f"The population was played through it and recorded as {far_end.source.recording.name} "
            f"(SHA-256 {far_end.source.sha256}), where {count(len(far_end.heard), 'recording')} "
            "were found again."
        )
    return facts


def _test(population: Population, cell: _Cell) -> dict[str, object]:
    """A comparison's section on the population: how like the case it is, and what it showed."""
    finding, validation = cell.finding, cell.finding.validation
    return {
        "cell": cell,
        "conditions": {
            "Speakers": f"the population's {'women' if finding.conditions.female else 'men'}",
            **{
                f"{side.capitalize()} side": _imitation(population, finding, side) for side in SIDES
            },
        },
        "likeness": list(map(_measure, finding.likeness)),
        "figures": validation and _figures(finding, validation),
        "figure": validation and draw_validation(finding, validation),
    }


def _imitation(population: Population, finding: Finding, side: Side) -> str:
    conditions, steps = finding.conditions, population.imitated(side, finding.conditions)
    amounts = {"calm": conditions.calm_seconds, "loud": conditions.loud_seconds}
    if side == "questioned":
        amounts = {finding.probe.effort.label: steps.seconds or 0}
    speech = " and ".join(f"{s:g} s of {effort} speech" for effort, s in amounts.items() if s)
    done = ["played through the real channel"] * (side in population.far_ends)
    done += [] if steps.snr_db is None else [f"with noise added, {steps.snr_db:g} dB below it"]
    done += ["through an imitated telephone"] * steps.telephone
    return f"up to about {speech}, {', '.join(done) or 'as recorded'}"


def _measure(measure: Measure) -> dict[str, str]:
    form = ".0%" if measure.name in MODES else "z.1f" if measure.name.endswith("_db") else "z.2f"
    ends = measure.low, measure.high
    if measure.name.endswith("_db"):  # a depth is never below 0
        ends = max(measure.low, 0), measure.high
    low, high = (f"{end:{form}}" if np.isfinite(end) else "" for end in ends)
    return {
        "side": "Both" if measure.side == "pair" else measure.side.capitalize(),
        "name": statement.MEASURES[measure.name],
        "value": f"{measure.value:{form}}",
        "range": f"{low} to {high}"
        if low and high
        else f"{low} or more"
        if low
        else f"up to {high}",
        "like": "yes" if measure.like else "no",
    }


def _figures(finding: Finding, validation: Validation) -> dict[str, str]:
    figures, intervals, target = validation.figures, validation.intervals, validation.target

    def with_interval(name: str, form: str) -> str:
        ends = getattr(intervals, name) if intervals else None
        spread = "too few speakers or errors for an interval"
        if ends and ends[0] < ends[1]:
            spread = f"95% interval {ends[0]:{form}} to {ends[1]:{form}}"
        return f"{getattr(figures, name):{form}} ({spread})"

    ratios, bounds = validation.log10_lrs, np.log10([finding.bounds.lowest, finding.bounds.highest])
    return {
        "Tests": f"{figures.targets:,} same-speaker, of {count(validation.speakers, 'speaker')}; "
        f"{figures.nontargets:,} different-speaker",
        "Cost, Cllr (1 says nothing)": f"{with_interval('cllr', '.2f')}; "
        f"{figures.min_cllr:.2f} at the best calibration",
        "Equal error rate": with_interval("eer", ".1%"),
        "Ratios that point the wrong way": f"{np.mean(ratios[target] < 0):.1%} of same-speaker "
        f"tests; {np.mean(ratios[~target] > 0):.1%} of the others",
        "Ratios that these tests can support": " to ".join(map(ratio, bounds)),
    }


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
    edges = np.histogram_bin_edges(np.append(validation.scores, np.float64(finding.score)), 36)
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
