"""``scan``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import stentor
from stentor.cli import options as o
from stentor.cli.groups import app
from stentor.cli.output import print_results


@app.command()
def scan(
    audio: Annotated[str, Argument(metavar="AUDIO", help="One recording, of up to 48 hours.")],
    store: o.StoreOption = None,
    known: o.KnownOption = None,
    among: o.AmongOption = None,
    anonymous: Annotated[
        bool, Option("--no-store", help="Only tell the voices apart, and name nobody.")
    ] = False,
    rttm: Annotated[Path | None, Option(metavar="OUT", help="Write an RTTM file.")] = None,
    textgrid: Annotated[Path | None, Option(metavar="OUT", help="Write a Praat TextGrid.")] = None,
    report: Annotated[Path | None, Option(metavar="OUT.html", help="Write a timeline.")] = None,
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
    device: o.DeviceOption = o.Device.cpu,
) -> None:
    """Find who speaks when, and how loudly, in a long recording."""
    from stentor.base.files import check_outputs
    from stentor.diarization.annotations import segment_row

    check_outputs([report], [audio, *(among or [])], labels=[rttm, textgrid], force=force)
    with o.executor_from(workers) as executor:
        result = stentor.scan(
            audio,
            store=store,
            known=known,
            among=o.roster_from(among),
            anonymous=anonymous,
            model=o.model_from(model, device, store, storeless=bool(known) or anonymous),
            prior=prior,
            confidence=confidence,
            channel=channel,
            track=track,
            raw_rate=raw_rate,
            raw_encoding=raw_encoding,
            executor=executor,
        )
    if rttm:
        stentor.write_rttm(result, rttm, force=force)
    if textgrid:
        stentor.write_textgrid(result, textgrid, force=force)
    if report:
        stentor.write_timeline(result, report)
    print_results(result.segments, form, table_row=segment_row)
