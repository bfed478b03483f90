"""The 2009 paper: ``analyze``, ``train classifier`` and ``reproduce lombard``."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import stentor
from stentor.base.errors import OptionError, Refusal
from stentor.base.options import Reading
from stentor.base.progress import note
from stentor.cli import options as o
from stentor.cli.groups import app, reproduce, train
from stentor.cli.output import print_results, print_table
from stentor.cli.terminal import printable

if TYPE_CHECKING:
    from stentor.papers.lombard2009.analysis.measurements import Measurement
    from stentor.papers.lombard2009.outputs import Panel


@dataclass(frozen=True)
class Study:
    condition: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A column of conditions; repeat for more. Default: effort."),
    ] = None
    neutral: Annotated[
        str | None,
        Option(metavar="LABEL", help="The neutral condition. Default: normal or neutral."),
    ] = None
    phones: Annotated[
        Path | None, Option(metavar="CTM", help="Alignments: a CTM file, or a folder of TextGrids.")
    ] = None
    phone_table: Annotated[
        Path | None, Option(metavar="CSV", help="Your own symbols, in columns phone and class.")
    ] = None
    tier: Annotated[str | None, Option(metavar="NAME", help="The TextGrids' phone tier.")] = None
    ids: Annotated[
        str | None,
        Option(metavar="LAYOUT", help="Labels in the aligned ids, as in '{speaker}_{effort}_{}'."),
    ] = None
    phones_shift: Annotated[
        float | None,
        Option(metavar="SECONDS", help="Add this to the alignments' times. Default: found."),
    ] = None
    noise: Annotated[
        list[Path] | None,
        Option(metavar="AUDIO", help="A noise recording or folder; repeat for more."),
    ] = None
    report: Annotated[Path | None, Option(metavar="OUT.html", help="Write a page of plots.")] = None
    tables: Annotated[Path | None, Option(metavar="FOLDER", help="Write tidy CSV files.")] = None


def print_panels(panels: Iterable[Panel]) -> None:
    for panel in panels:
        print_table(panel.rows, title=panel.title)
        print(f"{printable(panel.caption)}\n" if panel.caption else "")


@app.command()
def analyze(
    *,
    corpus: Annotated[
        Path | None, Argument(metavar="CORPUS", help="A CSV list, a folder of recordings, or one.")
    ] = None,
    study: Study,
    audio: Annotated[bool, Option(help="With --no-audio, analyse the alignments alone.")] = True,
    energy_edges: Annotated[
        tuple[float, float],
        Option(metavar="LOW HIGH", help="Mid energy, in dB from the median neutral frame."),
    ] = (-6, 6),
    calibration_tone: Annotated[
        Path | None,
        Option(metavar="AUDIO", help="For SPL: a tone, or a folder of them by session or speaker."),
    ] = None,
    calibration_db: Annotated[float, Option(metavar="DB", help="That tone's SPL.")] = 94.0,
    formant_ceiling: Annotated[
        float | None,
        Option(metavar="HZ", help="Five formants lie under it. Default: 5500, or 5000 for men."),
    ] = None,
    reading: Reading,
    tracks: Annotated[
        Path | None, Option(metavar="OUT.csv", help="Write the measures of every 10 ms frame.")
    ] = None,
    form: o.FormatOption = o.Format.table,
    pool: o.Pool,
) -> None:
    """Measure duration, level, tilt, pitch, formants and voice quality by condition.

    Each condition is compared with the same speakers' neutral speech. The table shows conditions;
    jsonl and csv give each recording, or each phone class where no audio is measured.
    """
    from stentor.papers.lombard2009.analysis.tables import analysis_panels

    if study.noise and not study.report:
        raise OptionError("waterfalls are drawn in the report; add --report OUT.html")
    with pool as executor:
        analysis = stentor.analyze(
            corpus,
            **vars(study),
            audio=audio,
            energy_edges=energy_edges,
            calibration_tone=calibration_tone,
            calibration_db=calibration_db,
            formant_ceiling=formant_ceiling,
            **reading,
            tracks=tracks,
            executor=executor,
        )
    refused = [result for result in analysis.recordings if isinstance(result, Refusal)]
    measured, done = bool(analysis.measurements), not analysis.is_empty
    if (measured and not (form is o.Format.table and analysis.contrasts)) or not done:
        print_results(analysis.recordings, form, table_row=_recording_row)
    else:
        for refusal in refused:
            refusal.report()
    if form is o.Format.table:
        print_panels(analysis_panels(analysis).values())
    elif not measured:
        print_results(analysis.phone_contrasts, form)
    elif study.phones and not (study.tables or study.report):
        note("for the phone classes, add --tables FOLDER or --no-audio")
    if not done:
        raise Exit(2)


def _recording_row(m: Measurement) -> dict[str, object]:
    frequencies = {"pitch Hz": m.pitch_hz, "F1": m.f1_hz, "F2": m.f2_hz, "F3": m.f3_hz}
    return {
        "file": m.file,
        "speech s": m.speech_seconds,
        "silence %": 100 * m.silence_fraction,
        **({"level dBFS": m.level_db} if m.spl_db is None else {"level dB SPL": m.spl_db}),
        "tilt dB/octave": m.tilt_db_per_octave,
        **{name: hz and round(hz) for name, hz in frequencies.items()},
        "HNR dB": m.hnr_db,
        "CPP dB": m.cpp_db,
        "notes": m.notes,
    }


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
