"""``reproduce lombard``: the experiments of the 2009 paper."""

from pathlib import Path
from typing import Annotated

from typer import Option

from stentor.base.progress import note
from stentor.cli.groups import reproduce
from stentor.cli.options import (
    ChannelOption,
    CorpusArgument,
    Format,
    FormatOption,
    RawEncodingOption,
    RawRateOption,
    SeedOption,
    TrackOption,
    WorkersOption,
    executor_from,
)
from stentor.cli.output import print_results
from stentor.cli.research import (
    ConditionOption,
    IdsOption,
    NeutralOption,
    NoiseOption,
    PhonesOption,
    PhonesShiftOption,
    PhoneTableOption,
    ReportOption,
    TablesOption,
    TierOption,
    print_panels,
)


@reproduce.command()
def lombard(
    corpus: CorpusArgument,
    condition: ConditionOption = None,
    neutral: NeutralOption = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A UBM from train gmm-ubm, of other speech.")
    ] = None,
    noise: NoiseOption = None,
    snr: Annotated[float, Option(metavar="DB", help="Of the noisy tests.")] = 10.0,
    rounds: Annotated[int, Option(min=1, help="Times to deal speakers into in-set and out.")] = 3,
    phones: PhonesOption = None,
    phone_table: PhoneTableOption = None,
    tier: TierOption = None,
    ids: IdsOption = None,
    phones_shift: PhonesShiftOption = None,
    report: ReportOption = None,
    tables: TablesOption = None,
    channel: ChannelOption = None,
    track: TrackOption = None,
    raw_rate: RawRateOption = None,
    raw_encoding: RawEncodingOption = None,
    seed: SeedOption = 0,
    form: FormatOption = Format.table,
    workers: WorkersOption = None,
) -> None:
    """Hansen and Varadarajan 2009: analysis, classifiers and two-step MAP.

    It prints the paper's tables with the paper's figures beside ours. The report adds the plots.
    """
    from stentor.papers.lombard2009.analysis.tables import analysis_panels
    from stentor.papers.lombard2009.experiments import tables as lombard_tables
    from stentor.papers.lombard2009.experiments.reproduce import reproduce_lombard

    with executor_from(workers) as executor:
        results = reproduce_lombard(
            corpus,
            columns=condition or (),
            neutral=neutral,
            model=model,
            phones=phones,
            phone_table=phone_table,
            tier=tier,
            ids=ids,
            phones_shift=phones_shift,
            noise=noise,
            snr_db=snr,
            rounds=rounds,
            seed=seed,
            report=report,
            tables=tables,
            channel=channel,
            track=track,
            raw_rate=raw_rate,
            raw_encoding=raw_encoding,
            executor=executor,
        )
    if not report:
        note("for the DET curves and the other plots, add --report OUT.html")
    if form is Format.table:
        print_panels(analysis_panels(results.analysis).values())
        print_panels(lombard_tables.lombard_panels(results))
        print(lombard_tables.KEY)
    else:
        print_results(lombard_tables.table_records(results), form)
