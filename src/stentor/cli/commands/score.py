"""``score``."""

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
    from stentor.corpus.inputs import corpus_files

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
