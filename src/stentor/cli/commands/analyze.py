"""``analyze``: a corpus, condition by condition."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import stentor
from stentor.base.errors import OptionError, Refusal
from stentor.base.options import Reading
from stentor.base.progress import note
from stentor.cli import options as o
from stentor.cli.groups import app
from stentor.cli.output import print_results
from stentor.cli.research import Study, print_panels

if TYPE_CHECKING:
    from stentor.papers.lombard2009.analysis.measurements import Measurement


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
