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
    from stentor.diarization.results import Scan, Segment


@app.command()
def scan(
    *,
    audio: Annotated[
        list[str], Argument(metavar="AUDIO...", help="Files of up to 48 hours, or folders of them.")
    ],
    speakers: Annotated[
        int | None, Option(min=1, metavar="N", help="How many people speak in each, if you know.")
    ] = None,
    candidates: o.Candidates,
    anonymous: o.AnonymousOption = False,
    rttm: Annotated[Path | None, Option(metavar="OUT", help="Write an RTTM file.")] = None,
    textgrid: Annotated[
        Path | None, Option(metavar="OUT", help="* Write a Praat TextGrid.")
    ] = None,
    report: Annotated[Path | None, Option(metavar="OUT.html", help="* Write a timeline.")] = None,
    force: o.ForceOption = False,
    form: o.FormatOption = o.Format.table,
    pool: o.Cluster,
) -> None:
    """Find who speaks when, and how loudly, in long recordings.

    With several recordings, an option marked * names a new folder, for one file each.
    """
    from stentor.base.files import check_new_folder, check_outputs, make_folder
    from stentor.diarization.annotations import recording_ids, segment_row

    recordings = o.recordings_from(audio=audio, reading=candidates.reading)
    files, many = [recording.name for recording in recordings], len(recordings) > 1
    inputs = [*files, *(candidates.among or [])]
    folders = [path for path in (textgrid, report) if many and path]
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

    with pool as executor:
        options = candidates.options(anonymous=anonymous)
        results = stentor.scan_many(
            recordings, anonymous=anonymous, speakers=speakers, executor=executor, **options
        )
        print_results(
            lines(results),
            form,
            table_row=lambda s: ({"File": s.file} if many else {}) | segment_row(s),
        )
