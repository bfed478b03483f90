"""``detect``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import stentor
from stentor.base.errors import OptionError
from stentor.base.options import Reading
from stentor.cli import options as o
from stentor.cli.groups import app
from stentor.cli.output import Record, as_record, print_results

if TYPE_CHECKING:
    from stentor.papers.lombard2009.classifier import Classification


@app.command()
def detect(
    *,
    recordings: o.Recordings,
    classifier: Annotated[
        Path | None, Option(metavar="FILE", help="Apply a model from `stentor train classifier`.")
    ] = None,
    baseline: Annotated[
        Path | None,
        Option(metavar="CORPUS", help="Read effort against each speaker's normal speech in this."),
    ] = None,
    reading: Reading,
    form: o.FormatOption = o.Format.table,
    pool: o.Pool,
) -> None:
    """Say how loudly each recording is spoken, whatever its volume."""
    if classifier and baseline:
        raise OptionError("a classifier gives no level, so --baseline cannot go with it")
    with pool as executor:
        if classifier:
            labels = stentor.classify(recordings, classifier, executor=executor)
            print_results(labels, form, table_row=_label_row, csv_rows=_label_columns)
            return
        detections = stentor.detect(recordings, baseline=baseline, **reading, executor=executor)
        print_results(
            detections,
            form,
            table_row=lambda r: {
                "File": r.file,
                "Effort": r.effort,
                "Level": r.level,
                "Notes": r.notes,
            },
            caption="The level is 0 for the speaker's own normal speech; shouting adds about 1."
            if baseline
            else "The level is 0 for normal speech and 1 for shouting.",
        )


def _label_row(result: Classification) -> Record:
    runner_up = sorted(result.scores, key=result.scores.__getitem__)[-2]
    lead = -result.scores[runner_up]
    return {"File": result.file, "Label": result.label, "Next": runner_up, "Lead": lead}


def _label_columns(result: Classification) -> list[Record]:
    record = as_record(result)
    scores = record.pop("scores")
    return [record | {f"score_{label}": score for label, score in scores.items()}]
