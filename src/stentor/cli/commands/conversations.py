"""Recordings with many turns: ``scan``, ``search`` and ``listen``."""

import io
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import stentor
from stentor.base.errors import OptionError, Refusal
from stentor.base.files import file_path
from stentor.base.wording import clock, count, evidence
from stentor.cli import options as o
from stentor.cli.groups import app
from stentor.cli.output import Record, print_results
from stentor.cli.scoped import ScopedCommand, Sides
from stentor.cli.terminal import printable

if TYPE_CHECKING:
    from stentor.diarization.results import Scan, Segment
    from stentor.diarization.search import Hit

SELECTING = {"time", "labels", "label", "effort"}
WIDTHS = {"Start": 10, "End": 10, "Voice": 20, "Effort": 8, "Evidence": 0}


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


@app.command(cls=ScopedCommand)
def search(
    *,
    query: Annotated[list[str], Argument(metavar="QUERY...", help="Recordings of one person.")],
    archive: Annotated[
        list[str], Option("--in", metavar="AUDIO...", help="The files or folders to search.")
    ],
    top: Annotated[
        int | None, Option(min=0, metavar="N", help="Hits to list; 0 lists every turn.")
    ] = None,
    named: Sides,
    store: Annotated[
        Path | None,
        Option(metavar="DB", parser=file_path, help="Use this store's model and sound checks."),
    ] = None,
    via: o.ViaOption = None,
    one_talker: o.OneTalkerOption = False,
    form: o.FormatOption = o.Format.table,
    resume: o.ResumeOption = None,
    pool: o.Cluster,
    engine: o.Engine,
) -> None:
    """Rank the turns of many recordings by how well they fit one person's voice.

    An option marked * applies to the recording just before it, or to all if it comes first.
    Times, labels and effort are for the query.
    """
    asked = [each for each in named if not each.questioned]
    if not asked:
        raise OptionError("name the query's recordings first, and the archive after --in")
    searched = []
    for each in named[len(asked) :]:
        for name in SELECTING & each.options.keys():
            if each.options.pop(name) != asked[0].options.get(name):
                raise OptionError(f"--{name} is for the query, so put it before --in")
        searched += each.recordings()
    with pool as executor:
        found = stentor.search(
            [recording for each in asked for recording in each.recordings()],
            searched,
            top=top if top is not None else 20 if form is o.Format.table else 100,
            store=store,
            via=via,
            model=engine.of(store, storeless=not (store or via)),
            one_talker=one_talker,
            resume=resume,
            executor=executor,
        )
    caption = (
        f"Searched {count(found.turns, 'turn')} in {count(found.recordings, 'recording')} "
        f"({clock(found.seconds)[:-2]}).\n"
        '"False hits" is how many turns would rank as high by chance, '
        "if the person were in none of them."
    )
    results: list[Hit | Refusal] = [*found.hits, *found.refused]
    print_results(results, form, table_row=_row, caption=caption)
    if not found.hits:
        raise Exit(2)


def _row(hit: Hit) -> Record:
    false = hit.expected_false_hits
    return {
        "Rank": hit.rank,
        "File": hit.file,
        "Start": clock(hit.start),
        "End": clock(hit.end),
        "Effort": hit.effort,
        "Evidence": evidence("the query", hit.log10_lr),
        "False hits": f"{false:g}" if false >= 0.01 else "under 0.01",
    } | ({"Via": hit.via} if hit.via else {})


@app.command()
def listen(
    *,
    source: Annotated[
        str, Argument(metavar="SOURCE", help="- for standard input, or a named pipe.")
    ],
    candidates: o.Candidates,
    anonymous: o.AnonymousOption = False,
    form: Annotated[
        o.Format | None, Option("--format", help="Default: table on a terminal, or else jsonl.")
    ] = None,
) -> None:
    """Name each turn of an endless stream as it ends."""
    from stentor.diarization.annotations import segment_row

    if source == "-" and sys.stdin.isatty():
        raise OptionError("pipe audio in, as with: ffmpeg -i ADDRESS -f au - | stentor listen -")
    form = form or (o.Format.table if sys.stdout.isatty() else o.Format.jsonl)
    with stentor.local_pool(1):
        turns = stentor.listen(
            # A buffered reader's lock, held by the reading thread, would abort the exit.
            stentor.Encoded(io.FileIO(0, closefd=False), "-") if source == "-" else source,
            anonymous=anonymous,
            **candidates.options(anonymous=anonymous),
        )
        if form is not o.Format.table:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(line_buffering=True)
            print_results(turns, form)
            return
        _print_row({name: name for name in WIDTHS})
        for turn in turns:
            if isinstance(turn, Refusal):
                turn.report()
            else:
                _print_row(segment_row(turn))


def _print_row(row: dict[str, str]) -> None:
    cells = (printable(row.get(name, "")).ljust(width) for name, width in WIDTHS.items())
    print("  ".join(cells).rstrip(), flush=True)
