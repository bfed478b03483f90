"""``train classifier``: the speech-type classifier."""

from enum import StrEnum
from typing import Annotated

from typer import Option

from stentor.base.progress import note
from stentor.cli.groups import train
from stentor.cli.options import (
    ChannelOption,
    CorporaArgument,
    Format,
    FormatOption,
    OutputOption,
    RawEncodingOption,
    RawRateOption,
    SeedOption,
    TrackOption,
    WorkersOption,
    executor_from,
)
from stentor.cli.output import print_results
from stentor.cli.research import print_panels


class Features(StrEnum):
    mfcc = "mfcc"
    teo = "teo"


@train.command()
def classifier(
    corpus: CorporaArgument,
    output: OutputOption,
    label: Annotated[str, Option(metavar="COLUMN", help="The column to predict.")] = "effort",
    only: Annotated[
        list[str] | None, Option(metavar="LABEL", help="Keep this label; repeat for each.")
    ] = None,
    versus: Annotated[
        str | None, Option(metavar="LABEL", help="Set this label against all the others together.")
    ] = None,
    features: Annotated[
        Features, Option(help="19 MFCCs and 4 centres of gravity, or TEO-CB-Auto-Env.")
    ] = Features.mfcc,
    components: Annotated[int, Option(min=1, help="Of each label's mixture.")] = 64,
    folds: Annotated[int, Option(min=0, help="Groups of speakers to test on; 0 for no test.")] = 5,
    test_seconds: Annotated[float, Option(help="The speech in each test.")] = 3.0,
    channel: ChannelOption = None,
    track: TrackOption = None,
    raw_rate: RawRateOption = None,
    raw_encoding: RawEncodingOption = None,
    seed: SeedOption = 0,
    form: FormatOption = Format.table,
    workers: WorkersOption = None,
) -> None:
    """Fit a classifier of speech types, for detect --classifier.

    It prints the confusion matrix of tests on speakers who were left out of training.
    """
    from stentor.papers.lombard2009.classifier import (
        confusion_panel,
        confusion_records,
        train_classifier,
    )

    with executor_from(workers) as executor:
        trained = train_classifier(
            corpus,
            output,
            column=label,
            only=only or (),
            versus=versus,
            features=features.value,
            components=components,
            folds=folds,
            test_seconds=test_seconds,
            seed=seed,
            channel=channel,
            track=track,
            raw_rate=raw_rate,
            raw_encoding=raw_encoding,
            executor=executor,
        )
    if trained.confusion and form is Format.table:
        print_panels([confusion_panel(trained.confusion, f"Confusion of {label}")])
    elif trained.confusion:
        print_results(confusion_records(trained.confusion), form)
    note(f"wrote {output}, which tells apart: {', '.join(trained.classifier.mixtures)}")
