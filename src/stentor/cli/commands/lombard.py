"""``reproduce lombard``: the experiments of the 2009 paper."""

from pathlib import Path
from typing import Annotated

from typer import Option

import stentor
from stentor.base.options import Reading
from stentor.base.progress import note
from stentor.cli import options as o
from stentor.cli.groups import reproduce
from stentor.cli.output import print_results
from stentor.cli.research import Study, print_panels


@reproduce.command()
def lombard(
    *,
    corpus: o.CorpusArgument,
    study: Study,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A UBM from train gmm-ubm, of other speech.")
    ] = None,
    snr: Annotated[float, Option(metavar="DB", help="Of the noisy tests.")] = 10.0,
    rounds: Annotated[int, Option(min=1, help="Times to deal speakers into in-set and out.")] = 3,
    reading: Reading,
    seed: o.SeedOption = 0,
    form: o.FormatOption = o.Format.table,
    pool: o.Pool,
) -> None:
    """Hansen and Varadarajan 2009: analysis, classifiers and two-step MAP.

    It prints the paper's tables with the paper's figures beside ours. The report adds the plots.
    """
    from stentor.papers.lombard2009.analysis.tables import analysis_panels
    from stentor.papers.lombard2009.experiments import tables as lombard_tables

    with pool as executor:
        results = stentor.reproduce_lombard(
            corpus,
            **vars(study),
            model=model,
            snr=snr,
            rounds=rounds,
            seed=seed,
            **reading,
            executor=executor,
        )
    if not study.report:
        note("for the DET curves and the other plots, add --report OUT.html")
    if form is o.Format.table:
        print_panels(analysis_panels(results.analysis).values())
        print_panels(lombard_tables.lombard_panels(results))
        print(lombard_tables.KEY)
    else:
        print_results(results.records(), form)
