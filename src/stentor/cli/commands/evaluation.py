"""Trials: ``score`` and ``evaluate``."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import stentor
from stentor.base.options import Reading
from stentor.base.wording import count
from stentor.cli import options as o
from stentor.cli.groups import app
from stentor.cli.output import print_results


@app.command()
def score(
    *,
    trials: Annotated[Path, Argument(metavar="TRIALS", help="A CSV, Kaldi or VoxCeleb list.")],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write the CSV here.")
    ] = None,
    corpus: Annotated[
        Path | None, Option("--corpus", metavar="CORPUS", help="Where the list's ids are defined.")
    ] = None,
    root: Annotated[
        Path | None, Option(metavar="FOLDER", help="Where the list's relative paths start.")
    ] = None,
    store: Annotated[
        Path | None, Option(metavar="DB", help="Use this store's model and calibration.")
    ] = None,
    reading: Reading,
    one_talker: o.OneTalkerOption = False,
    form: Annotated[
        o.Format | None, Option("--format", help="Default: a table on a terminal, else CSV.")
    ] = None,
    resume: o.ResumeOption = None,
    pool: o.Cluster,
    engine: o.Engine,
) -> None:
    """Give each trial of a list a likelihood ratio."""
    from stentor.base.files import check_outputs
    from stentor.corpus.reader import corpus_files

    listed = stentor.read_trials(trials, corpus=corpus, root=root)
    check_outputs([output], corpus_files(filter(None, [trials, corpus]), listed.recordings))
    with pool as executor:
        scores = stentor.score(
            listed,
            store=store,
            model=engine.of(store, storeless=store is None),
            **reading,
            one_talker=one_talker,
            resume=resume,
            executor=executor,
        )
    form = form or (o.Format.table if sys.stdout.isatty() else o.Format.csv)
    if output:
        scores.save(output)
        print(f"Wrote {count(len(listed), 'trial')} to {output}.")
    elif form is o.Format.csv:
        scores.write(sys.stdout)
    else:
        columns = scores.columns()
        rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        shown = ("known", "questioned", "log10_lr", "target", "effort")
        print_results(rows, form, table_row=lambda row: {n: row[n] for n in shown if n in row})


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
