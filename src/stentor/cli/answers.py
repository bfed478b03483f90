"""Identifications, in words that need no statistics."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from stentor.base.errors import Refusal
from stentor.base.wording import EVEN, evidence
from stentor.cli.options import Format
from stentor.cli.output import Record, as_record, print_results
from stentor.cli.terminal import as_flags, printable

if TYPE_CHECKING:
    from stentor.recognition.gallery import Identification

MEANING = '"100 to 1 for ana" means that the voice fits ana 100 times better than someone else.'
BASES = {
    "prior": "The evidence rests on general experience alone; more speakers or `stentor "
    "calibrate` fit it to your recordings.",
    "enrolments": "The evidence rests on general experience and on the known speakers.",
    "site": "The evidence is calibrated on your own recordings.",
    "soundcheck": 'The evidence is calibrated on the sound check of the link under "Via".',
}


def legend(notes: Iterable[str]) -> list[str]:
    from stentor.recognition.gallery import NOTES

    return [f"{note}: {as_flags(NOTES[note])}." for note in sorted(set(notes)) if note in NOTES]


def print_identifications(
    results: Iterable[Identification | Refusal],
    form: Format,
    *,
    shown: int,
    claim: str | None = None,
    stranger: str = "nobody known",
) -> None:
    """The table gives the evidence on `shown` candidates. `claim` is the name under `verify`."""
    from stentor.recognition.reasons import IN_WORDS

    notes: set[str] = set()
    bases: set[str] = set()
    remedies: dict[str, str] = {}

    def row(result: Identification) -> Record:
        notes.update(result.notes)
        bases.add(result.calibration)
        why = IN_WORDS[result.reason] if result.reason else ""
        if result.remedy:
            remedies.setdefault(why, as_flags(result.remedy))
        answers = {
            "match": f"yes, {claim}" if claim else result.speaker,
            "no-match": f"no, not {claim}" if claim else stranger,
            "inconclusive": f"cannot tell: {why}",
        }
        weighed = [evidence(c.speaker, c.log10_lr) for c in result.candidates[: shown or None]]
        if result.reason and result.candidates[0].log10_lr >= EVEN:
            weighed[0] = f"only {weighed[0]}"
        return {
            "File": result.file,
            "Answer": answers[result.decision],
            "Evidence": "; ".join(dict.fromkeys(weighed)),
            "Effort": result.effort,
            "Speech": f"{result.speech_seconds:.1f} s",
        } | {name: cell for name, cell in (("Via", result.via), ("Notes", result.notes)) if cell}

    print_results(results, form, table_row=row, csv_rows=_candidate_rows)
    if bases:
        advice = (f"{why}: {printable(remedy)}." for why, remedy in remedies.items())
        print(
            "",
            MEANING,
            *(BASES[basis] for basis in sorted(bases)),
            *advice,
            *legend(notes),
            sep="\n",
        )


def _candidate_rows(result: Identification) -> Iterator[Record]:
    record = as_record(result)
    for candidate in record.pop("candidates"):
        yield record | {"candidate": candidate.pop("speaker")} | candidate
