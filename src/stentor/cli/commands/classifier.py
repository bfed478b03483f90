"""``train classifier``: the speech-type classifier."""

from enum import StrEnum
from typing import Annotated

from typer import Option

from stentor.base.options import Reading
from stentor.base.progress import note
from stentor.cli import options as o
from stentor.cli.groups import train
from stentor.cli.output import print_results
from stentor.cli.research import print_panels


class Features(StrEnum):
    mfcc = "mfcc"
    teo = "teo"


@train.command()
def classifier(
    *,
    corpus: o.CorporaArgument,
    output: o.OutputOption,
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
    reading: Reading,
    seed: o.SeedOption = 0,
    form: o.FormatOption = o.Format.table,
    pool: o.Pool,
) -> None:
    """Fit a classifier of speech types, for detect --classifier.

    It prints the confusion matrix of tests on speakers who were left out of training.
    """
    from stentor.papers.lombard2009.classifier import (
        confusion_panel,
        confusion_records,
        train_classifier,
    )

    with pool as executor:
        trained = train_classifier(
            corpus,
            output,
            label=label,
            only=only or (),
            versus=versus,
            features=features.value,
            components=components,
            folds=folds,
            test_seconds=test_seconds,
            seed=seed,
            **reading,
            executor=executor,
        )
    if trained.confusion and form is o.Format.table:
        print_panels([confusion_panel(trained.confusion, f"Confusion of {label}")])
    elif trained.confusion:
        print_results(confusion_records(trained.confusion), form)
    note(f"wrote {output}, which tells apart: {', '.join(trained.classifier.mixtures)}")
