"""``analyze``: a corpus, condition by condition."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from stentor.base.errors import Refusal, StentorError
from stentor.base.progress import note
from stentor.cli.groups import app
from stentor.cli.options import (
    ChannelOption,
    Format,
    FormatOption,
    RawEncodingOption,
    RawRateOption,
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
    PhoneTableOption,
    ReportOption,
    TablesOption,
    TierOption,
    print_panels,
)

if TYPE_CHECKING:
    from stentor.papers.lombard2009.analysis.measurements import Measurement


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
    channel: ChannelOption = None,
    track: TrackOption = None,
    raw_rate: RawRateOption = None,
    raw_encoding: RawEncodingOption = None,
    report: ReportOption = None,
    tables: TablesOption = None,
    form: FormatOption = Format.table,
    workers: WorkersOption = None,
) -> None:
    """Measure duration, energy, tilt and pitch by condition.

    Each condition is compared with the same speakers' neutral speech. The table shows conditions;
    jsonl and csv give each recording, or each phone class where no audio is measured.
    """
    from stentor.papers.lombard2009.analysis.analyze import analyze as run
    from stentor.papers.lombard2009.analysis.tables import (
        analysis_panels,
    )

    if noise and not report:
        raise StentorError("waterfalls are drawn in the report; add --report OUT.html")
    with executor_from(workers) as executor:
        analysis = run(
            corpus,
            columns=condition or (),
            neutral=neutral,
            phones=phones,
            phone_table=phone_table,
            tier=tier,
            ids=ids,
            audio=audio,
            noise=noise,
            energy_edges_db=energy_edges,
            channel=channel,
            track=track,
            raw_rate=raw_rate,
            raw_encoding=raw_encoding,
            report=report,
            tables=tables,
            executor=executor,
        )
    refused = [result for result in analysis.recordings if isinstance(result, Refusal)]
    measured, done = bool(analysis.measurements), not analysis.is_empty
    if (measured and not (form is Format.table and analysis.contrasts)) or not done:
        print_results(analysis.recordings, form, table_row=_recording_row)
    else:
        for refusal in refused:
            refusal.report()
    if form is Format.table:
        print_panels(analysis_panels(analysis).values())
    elif not measured:
        print_results(analysis.phone_contrasts, form)
    elif phones and not (tables or report):
        note("for the phone classes, add --tables FOLDER or --no-audio")
    if not done:
        raise Exit(2)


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
