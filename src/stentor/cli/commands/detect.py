"""``detect``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import stentor
from stentor.base.errors import OptionError
from stentor.cli import options as o
from stentor.cli.groups import app
from stentor.cli.output import Record, as_record, print_results

if TYPE_CHECKING:
    from stentor.papers.lombard2009.classifier import Classification


@app.command()
def detect(
    audio: o.AudioArgument = None,
    listed: o.FromOption = None,
    classifier: Annotated[
        Path | None, Option(metavar="FILE", help="Apply a model from `stentor train classifier`.")
    ] = None,
    baseline: Annotated[
        Path | None,
        Option(metavar="CORPUS", help="Read effort against each speaker's normal speech in this."),
    ] = None,
    channel: o.ChannelOption = None,
    track: o.TrackOption = None,
    raw_rate: o.RawRateOption = None,
    raw_encoding: o.RawEncodingOption = None,
    form: o.FormatOption = o.Format.table,
    workers: o.WorkersOption = None,
) -> None:
    """Say how loudly each recording is spoken, whatever its volume."""
    if classifier and baseline:
        raise OptionError("a classifier gives no level, so --baseline cannot go with it")
    recordings = o.recordings_from(audio, listed, channel, track, raw_rate, raw_encoding)
    with o.executor_from(workers) as executor:
        if classifier:
            labels = stentor.classify(recordings, classifier, executor=executor)
            print_results(labels, form, table_row=_label_row, csv_rows=_label_columns)
            return
        detections = stentor.detect(
            recordings,
            baseline=baseline,
            channel=channel,
            track=track,
            raw_rate=raw_rate,
            raw_encoding=raw_encoding,
            executor=executor,
        )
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
