"""The 2009 paper's experiments as tables to read, and as tidy CSV files."""

from collections.abc import Iterator
from dataclasses import replace

from stentor.base.files import PathLike
from stentor.papers.lombard2009.analysis.tables import write_analysis_tables
from stentor.papers.lombard2009.classifier import confusion_panel, confusion_records
from stentor.papers.lombard2009.experiments.cells import LONGEST, TOO_SMALL, Cell, length_name
from stentor.papers.lombard2009.experiments.results import LombardResults
from stentor.papers.lombard2009.outputs import LOMBARD_FILES, Panel, pivot, write_tables

KEY = (
    "The paper's figure is in brackets; for a condition that it does not have, that is its mean "
    f"over nine. “{TOO_SMALL}” marks what needs more speech or more conditions than there are."
)
# A table's subject, and what its rows are.
_TABLES = {
    "I": ("sentence duration over that in neutral speech", "condition"),
    "II": ("phone duration over that in neutral speech", "condition"),
    "III": ("spectral tilt in dB per octave, by sex", "condition"),
    "VII": ("EER % of the neutral models on clean tests", "test"),
    "VIII": ("EER % of the neutral models on noisy tests", "test"),
    "IX": ("EER % after two-step MAP, by test condition", "adaptation"),
    "X": ("EER % by the amount of adaptation speech and test condition", "adaptation"),
    "XI": ("EER % after two-step MAP, with the detector choosing the models", "adaptation"),
    "XII": ("relative improvement % in EER, adapted on the condition tested", "system"),
    "figure 16": ("mean EER %, by how the test condition relates to the adaptation", "system"),
}


def lombard_panels(results: LombardResults) -> Iterator[Panel]:
    """The paper's tables in order."""
    for table, (subject, rows) in _TABLES.items():
        if table == "VII":
            yield from _classifier_panels(results)
        cells = [cell for cell in results.cells if cell.table == table]
        name = table.capitalize() if table.startswith("figure") else f"Table {table}"
        decimals = 2 if table in ("I", "II") else 1
        if cells:
            texts = pivot(({rows: c.row}, c.column, _text(c, decimals)) for c in cells)
            yield Panel(f"{name}: {subject}", texts, _caption(results, table))


def write_lombard_tables(results: LombardResults, folder: PathLike) -> None:
    """Write the analysis's CSV files, the paper's tables, the confusions and every error rate."""
    write_analysis_tables(results.analysis, folder)
    confusions = (
        {"table": r.table, "task": r.task, "features": r.features} | record
        for r in results.classifiers
        if r.confusion
        for record in confusion_records(r.confusion)
    )
    rates = (
        system._asdict() | {"test": test, "test_seconds": seconds or None, "eer": ranking.eer()}
        for (system, test, seconds), ranking in results.recognition.rankings.items()
        if system.adaptation is None
        or system.adaptation_seconds == LONGEST
        or results.recognition.has(system.adaptation, system.adaptation_seconds)
    )
    tables = results.records(), confusions, rates
    write_tables(dict(zip(LOMBARD_FILES[-3:], tables, strict=True)), folder)


def _classifier_panels(results: LombardResults) -> Iterator[Panel]:
    for result in results.classifiers:
        title = f"Table {result.table}: {result.task}, {result.features} features"
        paper = f"The paper has {result.paper_accuracy:.1f}%."
        if result.confusion:
            panel = confusion_panel(result.confusion, title)
            yield replace(panel, caption=f"{panel.caption} {paper}")
        else:
            yield Panel(title, [{"accuracy": TOO_SMALL}], paper)


def _caption(results: LombardResults, table: str) -> str:
    recognition = results.recognition
    if table == "VIII":
        return f"Noise is added at {results.snr_db:g} dB SNR, or at a recording's own snr label."
    if table == "III":
        return "Periodograms are averaged as in the paper, and in decibels under “dB mean”."
    if table in ("I", "II", "VII") or not recognition.seconds:
        return ""
    tests = f"Tests: {length_name(recognition.longest_test)} (the paper: 12 s)."
    amounts = [x.clip(max=LONGEST).mean() for x in recognition.seconds.values()][1:]
    if table == "X" or not amounts:
        return tests
    span = " to ".join(dict.fromkeys(f"{x:.1f}" for x in (min(amounts), max(amounts))))
    return f"{tests} Adaptation: {span} s a speaker (the paper: {LONGEST} s)."


def _text(cell: Cell, decimals: int) -> str:
    ours = cell.lack if cell.value is None else f"{cell.value:z.{decimals}f}"
    return ours if cell.paper is None else f"{ours} ({cell.paper:.{decimals}f})"
