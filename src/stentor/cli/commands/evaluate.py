"""``stentor evaluate``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from stentor.cli import options as o
from stentor.cli.groups import app
from stentor.cli.output import print_results


@app.command()
def evaluate(
    scores: Annotated[
        Path, Argument(metavar="SCORES", help="A CSV with log10_lr and target, or Kaldi's scores.")
    ],
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Also measure each value of this column. May be repeated."),
    ] = None,
    column: Annotated[
        str | None, Option(metavar="NAME", help="Measure this raw score, and withhold Cllr.")
    ] = None,
    key: Annotated[
        Path | None, Option(metavar="TRIALS", help="Take the targets from this trial list.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="OUT.html", help="Write a page with the figures and plots.")
    ] = None,
    plots: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write DET, Tippett and ECE plots here.")
    ] = None,
    dcf_prior: Annotated[
        float, Option(metavar="P", help="The prior of a same-speaker trial, for minDCF.")
    ] = 0.01,
    resamples: Annotated[
        int, Option(min=0, max=100_000, metavar="N", help="For the intervals; 0 gives none.")
    ] = 1_000,
    seed: o.SeedOption = 0,
    form: o.FormatOption = o.Format.table,
) -> None:
    """Measure scored trials: EER, minDCF and Cllr, with intervals."""
    from stentor.evaluation import evaluate as evaluation

    result = evaluation.evaluate(
        scores,
        by=by or (),
        column=column,
        key=key,
        dcf_prior=dcf_prior,
        resamples=resamples,
        seed=seed,
        report=report,
        plots=plots,
    )
    has_intervals = any(condition.eer_low is not None for condition in result.conditions)
    caption = (
        "In brackets: 95% intervals from a bootstrap over speakers." if has_intervals else None
    )
    print_results(result.conditions, form, table_row=lambda c: c.summary(), caption=caption)
