"""Section IV as a whole: the analysis of a corpus, condition by condition."""

import json
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Unpack

import numpy as np

from stentor.base.display import Results, notebook_page
from stentor.base.errors import CorpusError, OptionError, Refusal
from stentor.base.files import PathLike
from stentor.base.options import Reading, keywords, keywords_and
from stentor.base.tables import column_name
from stentor.corpus.each import map_recordings
from stentor.corpus.reader import (
    AudioInput,
    CorpusInput,
    corpus_files,
    gather,
    listing,
    read_recordings,
)
from stentor.corpus.recording import Recording
from stentor.corpus.textgrid import Interval
from stentor.papers.lombard2009.analysis.acoustics import (
    Acoustics,
    Phone,
    Tracks,
    alignment_shift,
    measure_acoustics,
    write_tracks,
)
from stentor.papers.lombard2009.analysis.alignments import (
    Alignments,
    infer_layout,
    label_ids,
    match_alignments,
    read_alignments,
)
from stentor.papers.lombard2009.analysis.contrasts import contrast
from stentor.papers.lombard2009.analysis.measurements import (
    ENERGY_EDGES_DB,
    RATIOS,
    Measured,
    Measurement,
    relate,
    sentence_durations,
    speaker_means,
)
from stentor.papers.lombard2009.analysis.phone_durations import (
    classify_phones,
    phone_means,
    read_phone_table,
)
from stentor.papers.lombard2009.analysis.results import Analysis
from stentor.papers.lombard2009.analysis.sound_pressure import CALIBRATOR_DB, spl_offsets_db
from stentor.papers.lombard2009.analysis.tables import write_analysis_tables
from stentor.papers.lombard2009.analysis.vowel_space import vowel_means, vowel_space_areas
from stentor.papers.lombard2009.conditions import (
    Notes,
    SpeakingConditions,
    find_conditions,
    note_unpaired,
    some,
)
from stentor.papers.lombard2009.noises import read_noises, waterfall
from stentor.papers.lombard2009.outputs import ANALYSIS_FILES, check_report_and_tables, input_files

MIN_RECORDINGS = 5
# Without normalisation, the interquartile range of peaks and of levels is wider than this.
NORMALISED_SPREAD_DB = 0.5
# Effort that flattens the broad tilt by one dB per octave raises the level by several decibels.
EFFORT_TILT_DB_PER_OCTAVE, LEAST_DB_PER_TILT = 0.5, 1.0

_CONSEQUENCES = {
    "narrowband": "the means leave out their CPP, H1–H2 and alpha ratio, and their tilt where the "
    "band ends under 4 kHz",
    "clipped": "clipping lowers levels and flattens tilt",
    "noisy": "noise hides weak speech, flattens tilt, and lowers HNR and CPP",
    "damaged": "their durations are too short",
}


@keywords_and(columns="condition", energy_edges_db="energy_edges")
def analyze(
    corpus: CorpusInput | None = None,
    *,
    condition: str | Sequence[str] | None = None,
    neutral: str | None = None,
    phones: PathLike | None = None,
    phone_table: PathLike | None = None,
    tier: str | None = None,
    ids: str | None = None,
    phones_shift: float | None = None,
    audio: bool = True,
    noise: AudioInput | None = None,
    energy_edges: tuple[float, float] = ENERGY_EDGES_DB,
    calibration_tone: AudioInput | None = None,
    calibration_db: float = CALIBRATOR_DB,
    formant_ceiling: float | None = None,
    report: PathLike | None = None,
    tables: PathLike | None = None,
    tracks: PathLike | None = None,
    executor: Executor | None = None,
    **reading: Unpack[Reading],
) -> Analysis:
    """Measure each recording, and compare each condition with the same speakers' neutral speech.

    The conditions are the labels in the `condition` columns, by default ``effort``. `neutral` is
    one of them, by default a word such as ``normal`` or ``neutral``. With no corpus, or without
    `audio`, only the alignments are analysed. Each `noise` recording gets a waterfall.

    `phones` is a CTM file, a TextGrid or a folder of them, and `tier` the TextGrids' tier.
    `phone_table` is a CSV of ``phone,class``. `ids` is a layout such as ``{speaker}_{effort}_{}``,
    which labels the utterances that the corpus does not list; by default it is inferred from those
    it does. `phones_shift` is the seconds to add to their times; by default a clear lag behind the
    audio is found and removed, with a note.

    `calibration_tone` is a recording of a tone of `calibration_db` dB SPL, or several that are
    named as the sessions or speakers. `formant_ceiling` is the frequency in Hz under which five
    formants are sought; the default is 5000 for men and 5500 for others. `report` is an HTML page
    to write, `tables` a folder for CSV files, and `tracks` a CSV of every frame.
    """
    if not energy_edges[0] < energy_edges[1]:
        raise OptionError("the first energy edge must be lower than the second")
    if (corpus is None or not audio) and phones is None and noise is None:
        raise OptionError(
            t"give a corpus with audio, {'phones':option} or {'noise':option} to analyse"
        )
    if phones is None and (phone_table or tier or ids):
        raise OptionError(
            t"{'phone_table':option}, {'tier':option} and {'ids':option} describe alignments; "
            t"give {'phones':option}"
        )
    if not abs(phones_shift or 0) < 3_600:
        raise OptionError(t"{'phones_shift':option} is in seconds, and cannot be {phones_shift}")
    _check_ceiling(formant_ceiling)
    if tracks is not None and (corpus is None or not audio):
        raise OptionError(t"{'tracks':option} needs a corpus with audio")
    columns = [condition] if isinstance(condition, str) else condition or ()
    notes = Notes()
    read = partial(gather, **reading)
    listed = [] if corpus is None else read(read_recordings(corpus))
    inputs = chain(
        corpus_files(() if corpus is None else corpus, listed),
        input_files([phones, phone_table], noise, calibration_tone),
    )
    check_report_and_tables(report, tables, ANALYSIS_FILES, inputs, tracks)
    offsets: Sequence[float | None] = [None] * len(listed)
    if calibration_tone is not None:
        offsets = spl_offsets_db(listed, read(calibration_tone), calibration_db, notes)
    noises = {} if noise is None else read_noises(noise)
    aligned: list[tuple[Recording, list[Interval]]] = []
    classes: dict[str, str] = {}
    if phones is not None:
        alignments = read_alignments(phones, tier=tier)
        own = {} if phone_table is None else read_phone_table(phone_table)
        classes = classify_phones(alignments, own, notes)
        aligned = _label_alignments(alignments, listed, ids, columns, notes)
    labelled = list(dict.fromkeys([*listed, *(recording for recording, _ in aligned)]))
    conditions = (
        find_conditions(labelled, columns, neutral, notes) if labelled else SpeakingConditions()
    )

    by_phone = phone_means(aligned, classes, conditions)
    note_unpaired([recording for recording, _ in aligned], conditions, "alignments", notes)
    if audio:
        aligned = _shifted(aligned, listed, classes, phones_shift, notes)
    spans = {recording: _classed(found, classes) for recording, found in aligned}
    results = list(_measure_all(listed, spans, offsets, formant_ceiling, executor)) if audio else []
    measured = [result for result in results if not isinstance(result, Refusal)]
    usable = [recording for recording, _, _ in measured]
    note_unpaired(usable, conditions, "audio", notes)
    if conditions.present(usable) and not all(recording.speaker for recording in usable):
        notes.add("recordings with no speaker count as one speaker's")
    measurements, energies = relate(measured, conditions, energy_edges)
    for caution in _cautions(measurements, conditions.neutral):
        notes.add(caution)

    phones_of = dict(aligned)
    vowels = vowel_means(
        ((r, phones_of.get(r, []), t) for r, _, t in measured), classes, conditions
    )
    by_speaker = speaker_means(measurements, conditions)
    if by_speaker:
        by_speaker += vowel_space_areas(vowels, conditions.neutral)
    in_order = iter(measurements)
    by_recording = (each if isinstance(each, Refusal) else next(in_order) for each in results)
    analysis = Analysis(
        conditions,
        energy_edges,
        Results(by_recording, listing(corpus, listed, "speaker", "sex", "text")),
        Results(by_speaker),
        Results(contrast(by_speaker, RATIOS)),
        Results(sentence_durations(measurements, conditions.present(usable))),
        Results(energies),
        Results(by_phone),
        Results(contrast(by_phone, set(classes.values()))),
        Results(vowels),
        Results(frames for _, _, frames in measured),
        {name: waterfall(samples) for name, samples in noises.items()},
        tuple(notes),
    )
    if tables is not None and not analysis.is_empty:
        write_analysis_tables(analysis, tables)
    if tracks is not None and analysis.tracks:
        write_tracks(analysis.tracks, tracks)
    if report is not None and not analysis.is_empty:
        from stentor.papers.lombard2009.analysis.report import write_analysis_report

        write_analysis_report(analysis, report)
    return analysis


@keywords
def measure_tracks(
    audio: AudioInput,
    *,
    formant_ceiling: float | None = None,
    executor: Executor | None = None,
    **reading: Unpack[Reading],
) -> Results[Tracks | Refusal]:
    """Measure level, pitch, formants and voice quality every 10 ms, in each recording.

    `Analysis.tracks` holds the same for a corpus, with its alignments and calibration.
    """
    _check_ceiling(formant_ceiling)
    recordings = gather(audio, **reading)
    results = _measure_all(recordings, {}, [None] * len(recordings), formant_ceiling, executor)
    return Results(result if isinstance(result, Refusal) else result[2] for result in results)


def _check_ceiling(hz: float | None) -> None:
    if hz is not None and not 3_000 <= hz <= 8_000:
        raise OptionError(t"{'formant_ceiling':option} must be from 3000 to 8000 Hz, not {hz:g}")


def _label_alignments(
    alignments: Alignments,
    listed: Sequence[Recording],
    layout: str | None,
    columns: Sequence[str],
    notes: Notes,
) -> list[tuple[Recording, list[Interval]]]:
    by_id = {u: listed[index] for index, u in match_alignments(listed, alignments).items()}
    if unlisted := [utterance for utterance in alignments if utterance not in by_id]:
        if layout is None:
            layout = infer_layout(by_id, [*map(column_name, columns)] or ["effort"])
            if layout:
                notes.add(
                    f"{len(unlisted)} aligned utterances are not in the corpus; "
                    f"their ids are read as {layout}, like those that are"
                )
        example = "'{speaker}_{effort}_{}'"
        advice = t"({some(unlisted, 1)}); label them with {'ids':option}, such as {example}"
        if layout:
            by_id |= zip(unlisted, label_ids(unlisted, layout, by_id), strict=True)
        elif by_id:
            notes.add(t"aligned utterances that are not in the corpus are left out {advice}")
        else:
            raise CorpusError(t"no aligned utterance is in a corpus {advice}")
    return [(recording, alignments[utterance]) for utterance, recording in by_id.items()]


def _classed(phones: Sequence[Interval], classes: Mapping[str, str]) -> list[Phone]:
    return [(start, end, classes.get(symbol, "")) for start, end, symbol in phones]


def _shifted(
    aligned: list[tuple[Recording, list[Interval]]],
    listed: Sequence[Recording],
    classes: Mapping[str, str],
    seconds: float | None,
    notes: Notes,
) -> list[tuple[Recording, list[Interval]]]:
    """The alignments that have audio, at their times in it."""
    with_audio = set(listed)
    aligned = [(recording, phones) for recording, phones in aligned if recording in with_audio]
    if seconds is None:
        seconds = alignment_shift([(r, _classed(phones, classes)) for r, phones in aligned])
        if seconds:
            notes.add(
                t"the aligned vowels fit the audio best when moved by {seconds:+.2f} s, and are "
                t"measured there; to choose the shift, give {'phones_shift':option}"
            )
    return [
        (recording, [Interval(start + seconds, end + seconds, x) for start, end, x in phones])
        for recording, phones in aligned
    ]


def _measure_all(
    recordings: Sequence[Recording],
    phones: Mapping[Recording, list[Phone]],
    spl_offsets: Sequence[float | None],
    formant_ceiling: float | None,
    executor: Executor | None,
) -> Iterator[Measured | Refusal]:
    # Each recording takes its own phones along, so that no worker is sent all the alignments.
    tasks = [
        replace(r, extra={"task": json.dumps([phones.get(r, []), offset])})
        for r, offset in zip(recordings, spl_offsets, strict=True)
    ]
    results = map_recordings(partial(_measure, formant_ceiling), tasks, "Measuring", executor)
    for recording, result in zip(recordings, results, strict=True):
        yield result if isinstance(result, Refusal) else (recording, *result)


def _measure(ceiling: float | None, recording: Recording) -> tuple[Acoustics, Tracks]:
    phones, offset = json.loads(recording.extra["task"])
    return measure_acoustics(recording, phones, spl_offset_db=offset, formant_ceiling_hz=ceiling)


def _cautions(measurements: Sequence[Measurement], neutral: str | None) -> Iterator[str]:
    """What about the recordings makes some of their measures misleading."""
    if sign := _sign_of_normalising(measurements, neutral):
        yield f"the recordings look normalised ({sign}), so their levels say little of effort"
    for fault, consequence in _CONSEQUENCES.items():
        if files := [m.file for m in measurements if fault in m.notes]:
            yield (
                f"{len(files)} of {len(measurements)} recordings look {fault} "
                f"({some(files, 1)}): {consequence}"
            )


def _sign_of_normalising(measurements: Sequence[Measurement], neutral: str | None) -> str | None:
    if len(measurements) < MIN_RECORDINGS:
        return None
    peaks, levels = np.array([(m.peak_db, m.level_db) for m in measurements]).T
    for name, values in (("peak", peaks), ("level", levels)):
        if np.ptp(np.percentile(values, [25, 75])) < NORMALISED_SPREAD_DB:
            return f"most have the same {name}"
    tilts = np.array([m.broad_tilt_db_per_octave for m in measurements])
    labels = np.array([m.condition or "" for m in measurements])
    plain = labels == neutral
    if not plain.any():
        return None
    flattest = max((labels == label for label in np.unique(labels)), key=lambda g: tilts[g].mean())
    flattening, rise = (x[flattest].mean() - x[plain].mean() for x in (tilts, levels))
    if flattening > EFFORT_TILT_DB_PER_OCTAVE and rise < LEAST_DB_PER_TILT * flattening:
        return f"speech with a flatter spectrum is hardly louder than {neutral} speech"
    return None


@notebook_page.register
def _(analysis: Analysis) -> str:
    from stentor.papers.lombard2009.analysis.report import analysis_html

    return analysis_html(analysis)


@notebook_page.register
def _(tracks: Tracks) -> str:
    from stentor.papers.lombard2009.analysis.report import tracks_html

    return tracks_html(tracks)
