"""``search``."""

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

if TYPE_CHECKING:
    from stentor.diarization.search import Hit

SELECTING = {"time", "labels", "label", "effort"}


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
