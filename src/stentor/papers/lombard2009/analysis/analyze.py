"""Section IV as a whole: the analysis of a corpus, condition by condition."""

import json
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from stentor.base.arrays import Floats
from stentor.base.errors import Refusal, StentorError
from stentor.base.files import PathLike
from stentor.base.tables import column_name
from stentor.corpus.each import map_recordings
from stentor.corpus.inputs import corpus_files
from stentor.corpus.reader import AudioInput, CorpusInput, gather, read_corpus
from stentor.corpus.recording import Recording
from stentor.corpus.textgrid import Interval
from stentor.papers.lombard2009.analysis.acoustics import Acoustics, measure_acoustics
from stentor.papers.lombard2009.analysis.alignments import (
    Alignments,
    infer_layout,
    label_ids,
    match_alignments,
    read_alignments,
)
from stentor.papers.lombard2009.analysis.contrasts import Contrast, SpeakerMean, contrast
from stentor.papers.lombard2009.analysis.measurements import (
    ENERGY_EDGES_DB,
    RATIOS,
    EnergyBin,
    Measured,
    Measurement,
    SentenceDurations,
    relate,
    sentence_durations,
    speaker_means,
)
from stentor.papers.lombard2009.analysis.phone_durations import (
    classify_phones,
    phone_means,
    read_phone_table,
)
from stentor.papers.lombard2009.conditions import (
    Notes,
    SpeakingConditions,
    find_conditions,
    note_unpaired,
    some,
)
from stentor.papers.lombard2009.noises import Waterfall, read_noises, waterfall
from stentor.papers.lombard2009.outputs import ANALYSIS_FILES, check_report_and_tables, input_files

MIN_RECORDINGS = 5
# Without normalisation, the interquartile range of peaks and of levels is wider than this.
NORMALISED_SPREAD_DB = 0.5
# Effort that flattens the broad tilt by one dB per octave raises the level by several decibels.
EFFORT_TILT_DB_PER_OCTAVE, LEAST_DB_PER_TILT = 0.5, 1.0

_CONSEQUENCES = {
    "narrowband": "tilt means nothing on telephone audio, and the means leave it out where the "
    "band ends under 4 kHz",
    "clipped": "clipping lowers levels and flattens tilt",
    "noisy": "noise hides weak speech and flattens tilt",
    "damaged": "their durations are too short",
}


@dataclass(frozen=True, eq=False)
class Analysis:
    """Tidy tables. `recordings` is in the corpus's order, and the phones' means are in seconds."""

    conditions: SpeakingConditions
    energy_edges_db: tuple[float, float]
    recordings: list[Measurement | Refusal]
    speakers: list[SpeakerMean]
    contrasts: list[Contrast]
    durations: list[SentenceDurations]
    energies: list[EnergyBin]
    phone_speakers: list[SpeakerMean]
    phone_contrasts: list[Contrast]
    waterfalls: Mapping[str, Waterfall]
    notes: tuple[str, ...]

    @property
    def measurements(self) -> list[Measurement]:
        """The `recordings` that were not refused."""
        return [result for result in self.recordings if not isinstance(result, Refusal)]

    @property
    def is_empty(self) -> bool:
        return not (self.measurements or self.phone_speakers or self.waterfalls)


def analyze(
    corpus: CorpusInput | None = None,
    *,
    columns: Sequence[str] = (),
    neutral: str | None = None,
    phones: PathLike | None = None,
    phone_table: PathLike | None = None,
    tier: str | None = None,
    ids: str | None = None,
    audio: bool = True,
    noise: AudioInput | None = None,
    energy_edges_db: tuple[float, float] = ENERGY_EDGES_DB,
    channel: int | None = None,
    track: int | None = None,
    raw_rate: int | None = None,
    raw_encoding: str | None = None,
    report: PathLike | None = None,
    tables: PathLike | None = None,
    executor: Executor | None = None,
) -> Analysis:
    """Measure each recording, and compare each condition with the same speakers' neutral speech.

    The conditions are the labels in `columns`, by default ``effort``. `neutral` is one of them,
    by default a word such as ``normal`` or ``neutral``. With no corpus, or with `audio` false,
    only the alignments are analysed. Each `noise` recording gets a waterfall.

    `phones` is a CTM file, a TextGrid or a folder of them, and `tier` the TextGrids' tier.
    `phone_table` is a CSV of ``phone,class``. `ids` is a layout such as ``{speaker}_{effort}_{}``,
    which labels the utterances that the corpus does not list; by default it is inferred from those
    it does. `report` is an HTML page to write, and `tables` a folder for CSV files.
    """
    if not energy_edges_db[0] < energy_edges_db[1]:
        raise StentorError("the first energy edge must be lower than the second")
    if (corpus is None or not audio) and phones is None and noise is None:
        raise StentorError("give a corpus with audio, `phones=` or `noise=` to analyse")
    if phones is None and (phone_table or tier or ids):
        raise StentorError("`phone_table=`, `tier=` and `ids=` describe alignments; give `phones=`")
    columns = [columns] if isinstance(columns, str) else columns
    notes = Notes()
    listed = (
        []
        if corpus is None
        else gather(
            read_corpus(corpus),
            channel=channel,
            track=track,
            raw_rate=raw_rate,
            raw_encoding=raw_encoding,
        )
    )
    inputs = chain(
        corpus_files(() if corpus is None else corpus, listed),
        input_files([phones, phone_table], noise),
    )
    check_report_and_tables(report, tables, ANALYSIS_FILES, inputs)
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
    nasals = {r: [p[:2] for p in found if classes.get(p.label) == "nasal"] for r, found in aligned}
    results = list(_measure_all(listed if audio else [], nasals, executor))
    measured = [result for result in results if not isinstance(result, Refusal)]
    usable = [recording for recording, _, _ in measured]
    note_unpaired(usable, conditions, "audio", notes)
    if conditions.present(usable) and not all(recording.speaker for recording in usable):
        notes.add("recordings with no speaker count as one speaker's")
    measurements, energies = relate(measured, conditions, energy_edges_db)
    for caution in _cautions(measurements, conditions.neutral):
        notes.add(caution)

    by_speaker, in_order = speaker_means(measurements, conditions), iter(measurements)
    analysis = Analysis(
        conditions,
        energy_edges_db,
        [result if isinstance(result, Refusal) else next(in_order) for result in results],
        by_speaker,
        contrast(by_speaker, RATIOS),
        sentence_durations(measurements, conditions.present(usable)),
        energies,
        by_phone,
        contrast(by_phone, set(classes.values())),
        {name: waterfall(samples) for name, samples in noises.items()},
        tuple(notes),
    )
    if tables is not None and not analysis.is_empty:
        from stentor.papers.lombard2009.analysis.tables import write_analysis_tables

        write_analysis_tables(analysis, tables)
    if report is not None and not analysis.is_empty:
        from stentor.papers.lombard2009.analysis.report import write_analysis_report

        write_analysis_report(analysis, report)
    return analysis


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
        advice = (
            f"({some(unlisted, 1)}); label them with `ids=`, such as '{{speaker}}_{{effort}}_{{}}'"
        )
        if layout:
            by_id |= zip(unlisted, label_ids(unlisted, layout, by_id), strict=True)
        elif by_id:
            notes.add(f"aligned utterances that are not in the corpus are left out {advice}")
        else:
            raise StentorError(f"no aligned utterance is in a corpus {advice}")
    return [(recording, alignments[utterance]) for utterance, recording in by_id.items()]


def _measure_all(
    recordings: Sequence[Recording],
    nasals: Mapping[Recording, list[tuple[float, float]]],
    executor: Executor | None,
) -> Iterator[Measured | Refusal]:
    # Each recording takes its own nasals along, so that no worker is sent all the alignments.
    tasks = [replace(r, extra={"nasals": json.dumps(nasals.get(r, []))}) for r in recordings]
    results = map_recordings(_measure, tasks, "Measuring", executor)
    for recording, result in zip(recordings, results, strict=True):
        yield result if isinstance(result, Refusal) else (recording, *result)


def _measure(recording: Recording) -> tuple[Acoustics, Floats]:
    return measure_acoustics(recording, json.loads(recording.extra["nasals"]))


def _cautions(measurements: Sequence[Measurement], neutral: str | None) -> Iterator[str]:
    """What about the recordings makes some of their measures misleading."""
    if sign := _sign_of_normalising(measurements, neutral):
        yield f"the recordings look normalised ({sign}), so their energies say little of effort"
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
