"""``analyze``, ``train classifier`` and ``reproduce lombard``: the 2009 paper."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from stentor.base.errors import Refusal, StentorError
from stentor.base.progress import log, note
from stentor.cli.groups import app, reproduce, train
from stentor.cli.options import (
    CorporaArgument,
    CorpusArgument,
    Format,
    FormatOption,
    OutputOption,
    SeedOption,
    WorkersOption,
    executor_from,
)
from stentor.cli.output import print_results, print_table
from stentor.cli.terminal import printable

if TYPE_CHECKING:
    from stentor.effort.analysis import Phones
    from stentor.effort.measurements import Measurement
    from stentor.reports.analysis_tables import Panel


class Features(StrEnum):
    mfcc = "mfcc"
    teo = "teo"


def _option(name: str, metavar: str, text: str) -> Any:
    return Option(name, metavar=metavar, help=text)


ConditionOption = Annotated[
    list[str] | None,
    _option("--condition", "COLUMN", "A column of conditions; repeat for more. Default: effort."),
]
NeutralOption = Annotated[
    str | None, _option("--neutral", "LABEL", "The neutral condition. Default: normal or neutral.")
]
PhonesOption = Annotated[
    Path | None, _option("--phones", "CTM", "Alignments: a CTM file, or a folder of TextGrids.")
]
PhoneTableOption = Annotated[
    Path | None, _option("--phone-table", "CSV", "Your own symbols, in columns phone and class.")
]
TierOption = Annotated[str | None, _option("--tier", "NAME", "The TextGrids' tier of phones.")]
IdsOption = Annotated[
    str | None,
    _option("--ids", "LAYOUT", "Labels in the alignments' ids, as in '{speaker}_{effort}_{}'."),
]
NoiseOption = Annotated[
    list[Path] | None, _option("--noise", "AUDIO", "A noise recording or folder; repeat for more.")
]
ReportOption = Annotated[Path | None, _option("--report", "OUT.html", "Write a page with plots.")]
TablesOption = Annotated[Path | None, _option("--tables", "FOLDER", "Write tidy CSV files there.")]


@app.command()
def analyze(
    corpus: Annotated[
        Path | None, Argument(metavar="CORPUS", help="A CSV list, or a folder of recordings.")
    ] = None,
    condition: ConditionOption = None,
    neutral: NeutralOption = None,
    phones: PhonesOption = None,
    phone_table: PhoneTableOption = None,
    tier: TierOption = None,
    ids: IdsOption = None,
    audio: Annotated[bool, Option(help="With --no-audio, analyse the alignments alone.")] = True,
    noise: NoiseOption = None,
    energy_edges: Annotated[
        tuple[float, float],
        Option(metavar="LOW HIGH", help="Mid energy, in dB from the median neutral frame."),
    ] = (-6, 6),
    report: ReportOption = None,
    tables: TablesOption = None,
    form: FormatOption = Format.table,
    workers: WorkersOption = None,
) -> None:
    """Measure duration, energy, tilt and pitch by condition.

    Each condition is compared with the same speakers' neutral speech. The table shows conditions;
    jsonl and csv give each recording, or each phone class where no audio is measured.
    """
    from stentor.effort.analysis import analyze as run
    from stentor.reports.analysis_tables import (
        ANALYSIS_FILES,
        analysis_panels,
        write_analysis_tables,
    )

    if noise and not report:
        raise StentorError("waterfalls are drawn in the report; add --report OUT.html")
    _check_outputs(corpus, [phones, phone_table, *(noise or [])], report, tables, ANALYSIS_FILES)
    with executor_from(workers) as executor:
        analysis = run(
            corpus,
            columns=condition or (),
            neutral=neutral,
            phones=_phones(phones, phone_table, tier, ids),
            audio=audio,
            noise=noise,
            energy_edges_db=energy_edges,
            executor=executor,
        )
    refused = [result for result in analysis.recordings if isinstance(result, Refusal)]
    done = len(refused) < len(analysis.recordings) or analysis.phone_speakers or noise
    if tables and done:
        write_analysis_tables(analysis, tables)
    if report and done:
        from stentor.reports.analysis import write_analysis_report

        write_analysis_report(analysis, report)
    heard = len(refused) < len(analysis.recordings)
    if (heard and not (form is Format.table and analysis.contrasts)) or not done:
        print_results(analysis.recordings, form, table_row=_recording_row)
    else:
        for refusal in refused:
            log.error("%s: %s", refusal.file, refusal.error)
    if form is Format.table:
        _print_panels(analysis_panels(analysis).values())
    elif not heard:
        print_results(analysis.phone_contrasts, form)
    elif phones and not (tables or report):
        note("for the phone classes, add --tables FOLDER or --no-audio")
    if not done:
        raise Exit(2)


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
    seed: SeedOption = 0,
    form: FormatOption = Format.table,
    workers: WorkersOption = None,
) -> None:
    """Fit a classifier of speech types, for detect --classifier.

    It prints the confusion matrix of tests on speakers who were left out of training.
    """
    from stentor.reports.analysis_tables import confusion_panel, confusion_records
    from stentor.training.classifier import train_classifier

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
            executor=executor,
        )
    if trained.confusion and form is Format.table:
        _print_panels([confusion_panel(trained.confusion, f"Confusion of {label}")])
    elif trained.confusion:
        print_results(confusion_records(trained.confusion), form)
    note(f"wrote {output}, which tells apart: {', '.join(trained.classifier.mixtures)}")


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
    report: ReportOption = None,
    tables: TablesOption = None,
    seed: SeedOption = 0,
    form: FormatOption = Format.table,
    workers: WorkersOption = None,
) -> None:
    """Hansen and Varadarajan 2009: analysis, classifiers and two-step MAP.

    It prints the paper's tables with the paper's figures beside ours. The report adds the plots.
    """
    from stentor.experiments.lombard.run import reproduce_lombard
    from stentor.reports import lombard_tables
    from stentor.reports.analysis_tables import analysis_panels

    inputs = [model, phones, phone_table, *(noise or [])]
    _check_outputs(corpus, inputs, report, tables, lombard_tables.LOMBARD_FILES)
    with executor_from(workers) as executor:
        results = reproduce_lombard(
            corpus,
            columns=condition or (),
            neutral=neutral,
            model=model,
            phones=_phones(phones, phone_table, tier, ids),
            noise=noise,
            snr_db=snr,
            rounds=rounds,
            seed=seed,
            executor=executor,
        )
    if tables:
        lombard_tables.write_lombard_tables(results, tables)
    if report:
        from stentor.reports.lombard import write_lombard_report

        write_lombard_report(results, report)
    else:
        note("for the DET curves and the other plots, add --report OUT.html")
    if form is Format.table:
        _print_panels(analysis_panels(results.analysis).values())
        _print_panels(lombard_tables.lombard_panels(results))
        print(lombard_tables.KEY)
    else:
        print_results(lombard_tables.table_records(results), form)


def _phones(
    path: Path | None, table: Path | None, tier: str | None, ids: str | None
) -> "Phones | None":
    from stentor.effort.analysis import Phones

    if path is None and (table or tier or ids):
        raise StentorError("--phone-table, --tier and --ids describe alignments; give --phones too")
    return None if path is None else Phones(path, table, tier, ids)


def _check_outputs(
    corpus: Path | None,
    others: list[Path | None],
    report: Path | None,
    tables: Path | None,
    names: Iterable[str],
) -> None:
    from stentor.base.files import check_output
    from stentor.corpus.inputs import corpus_files
    from stentor.corpus.reader import read_corpus
    from stentor.reports.analysis_tables import check_folder

    inputs = list(filter(None, others))
    if report and report.exists():
        inputs += [file for folder in inputs if folder.is_dir() for file in folder.rglob("*")]
    if corpus and any(path and path.exists() for path in (report, tables)):
        inputs += corpus_files(corpus, read_corpus(corpus))
    if tables:
        check_folder(tables, names, inputs)
    if report and not (tables and report.parent == tables and not tables.exists()):
        check_output(report, inputs)


def _recording_row(m: "Measurement") -> dict[str, object]:
    return {
        "file": m.file,
        "speech s": m.speech_seconds,
        "silence %": 100 * m.silence_fraction,
        "level dBFS": m.level_db,
        "tilt dB/octave": m.tilt_db_per_octave,
        "pitch Hz": m.pitch_hz,
        "notes": m.notes,
    }


def _print_panels(panels: "Iterable[Panel]") -> None:
    for panel in panels:
        print_table(panel.rows, title=panel.title)
        print(f"{printable(panel.caption)}\n" if panel.caption else "")
