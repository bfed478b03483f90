"""``scan``."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import stentor
from stentor.base.errors import OptionError, Refusal
from stentor.cli import options as o
from stentor.cli.groups import app
from stentor.cli.output import print_results

if TYPE_CHECKING:
    from stentor.diarization.scan import Scan, Segment


@app.command()
def scan(
    audio: Annotated[
        list[str], Argument(metavar="AUDIO...", help="Files of up to 48 hours, or folders of them.")
    ],
    speakers: Annotated[
        int | None, Option(min=1, metavar="N", help="How many people speak in each, if you know.")
    ] = None,
    store: o.StoreOption = None,
    known: o.KnownOption = None,
    among: o.AmongOption = None,
    via: o.ViaOption = None,
    anonymous: Annotated[
        bool, Option("--no-store", help="Only tell the voices apart, and name nobody.")
    ] = False,
    rttm: Annotated[Path | None, Option(metavar="OUT", help="Write an RTTM file.")] = None,
    textgrid: Annotated[
        Path | None, Option(metavar="OUT", help="* Write a Praat TextGrid.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="OUT.html", help="* Write a timeline.")] = None,
    force: o.ForceOption = False,
    prior: o.PriorOption = 0.5,
    confidence: o.ConfidenceOption = 0.9,
    channel: o.ChannelOption = None,
    track: o.TrackOption = None,
    raw_rate: o.RawRateOption = None,
    raw_encoding: o.RawEncodingOption = None,
    model: o.ModelOption = None,
    form: o.FormatOption = o.Format.table,
    workers: o.WorkersOption = None,
    scheduler: o.SchedulerOption = None,
    device: o.DeviceOption = o.Device.cpu,
    precision: o.PrecisionOption = o.Precision.auto,
) -> None:
    """Find who speaks when, and how loudly, in long recordings.

    With several recordings, an option marked * names a new folder, for one file each.
    """
    from stentor.base.files import check_new_folder, check_outputs, make_folder
    from stentor.diarization.annotations import recording_ids, segment_row

    recordings = o.recordings_from(audio, None, channel, track, raw_rate, raw_encoding)
    files, many = [recording.name for recording in recordings], len(recordings) > 1
    inputs, folders = (
        [*files, *(among or [])],
        [path for path in (textgrid, report) if many and path],
    )
    check_outputs(
        [None if many else report], inputs, labels=[rttm, None if many else textgrid], force=force
    )
    for folder in folders:
        if check_new_folder(folder) == rttm:
            raise OptionError("two of the outputs have the same name")
    ids = dict(zip(files, recording_ids(files), strict=True)) if rttm or folders else {}

    def write(result: Scan) -> None:
        for folder in folders:
            make_folder(folder)
        if textgrid:
            path = textgrid / f"{ids[result.file]}.TextGrid" if many else textgrid
            stentor.write_textgrid(result, path, force=force)
        if report:
            stentor.write_timeline(result, report / f"{ids[result.file]}.html" if many else report)

    def lines(results: Iterable[Scan | Refusal]) -> Iterator[Segment | Refusal]:
        scans = []
        for result in results:
            if isinstance(result, Refusal):
                yield result
                continue
            write(result)
            scans += [result] if rttm else []
            if rttm and not many:  # before printing, which a closed pipe would cut short
                stentor.write_rttm(result, rttm, force=force)
            yield from result.segments
        if rttm and many and scans:
            stentor.write_rttm(scans, rttm, force=force)

    with o.executor_from(workers, scheduler) as executor:
        results = stentor.scan_many(
            recordings,
            store=store,
            known=known,
            among=o.roster_from(among),
            via=via,
            anonymous=anonymous,
            speakers=speakers,
            model=o.model_from(model, device, precision, store, storeless=bool(known) or anonymous),
            prior=prior,
            confidence=confidence,
            raw_rate=raw_rate,
            raw_encoding=raw_encoding,
            executor=executor,
        )
        print_results(
            lines(results),
            form,
            table_row=lambda s: ({"File": s.file} if many else {}) | segment_row(s),
        )
