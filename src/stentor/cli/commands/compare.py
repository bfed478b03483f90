"""``compare``."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Option

import stentor
from stentor.base.errors import Refusal, StentorError
from stentor.cli import options as o
from stentor.cli.answers import legend
from stentor.cli.groups import app
from stentor.cli.output import print_results
from stentor.cli.scoped import LabelOption, LabelsOption, Named, ScopedCommand, TimeOption
from stentor.cli.terminal import printable

if TYPE_CHECKING:
    from stentor.forensics.statement import Statement

Many = list[str] | None


@app.command(cls=ScopedCommand)
def compare(
    context: Context,
    known: Annotated[list[str], Argument(metavar="KNOWN...", help="Recordings of one person.")],
    questioned: Annotated[
        list[str], Option(metavar="AUDIO...", help="The recordings in question.")
    ],
    population: Annotated[
        Path | None, Option(metavar="CORPUS", help="Calibrate and validate on these people.")
    ] = None,
    sex: Annotated[str | None, Option(metavar="f|m", help="The known speaker's sex.")] = None,
    report: Annotated[Path | None, Option(metavar="OUT.html", help="Write a report.")] = None,
    export: Annotated[Path | None, Option(metavar="FOLDER", help="Write the speech used.")] = None,
    channel: Annotated[Many, Option(metavar="N", help="* The channel, counting from 1.")] = None,
    track: Annotated[Many, Option(metavar="N", help="* The sound track, counting from 1.")] = None,
    raw_rate: Annotated[Many, Option(metavar="HZ", help="* The rate of headerless audio.")] = None,
    raw_encoding: Annotated[
        Many, Option(metavar="E", help="* Its encoding, such as mulaw.")
    ] = None,
    time: TimeOption = None,
    labels: LabelsOption = None,
    label: LabelOption = None,
    effort: Annotated[
        Many, Option(metavar="E", help="* The effort, if not to be detected.")
    ] = None,
    one_talker: o.OneTalkerOption = False,
    model: o.ModelOption = None,
    form: o.FormatOption = o.Format.table,
    workers: o.WorkersOption = None,
    device: o.DeviceOption = o.Device.cpu,
) -> None:
    """Weigh questioned recordings against a known voice.

    An option marked * applies to the recording just before it, or to all if it comes first.
    """
    from stentor.base.files import check_new_folder, check_outputs
    from stentor.corpus.inputs import corpus_files

    named: list[Named] = context.meta["named"]
    sides = [[r for n in named if n.questioned == side for r in n.recordings()] for side in (0, 1)]
    if not sides[0]:
        raise StentorError("name the known recordings first, and the others after --questioned")
    lists = [n.options["labels"] for n in named if "labels" in n.options] + [population or ""]
    others = stentor.read_corpus(population) if population and report else []
    check_outputs([report], corpus_files(filter(None, lists), [*sides[0], *sides[1], *others]))
    if export:
        check_new_folder(export)
    with o.executor_from(workers) as executor:
        comparison = stentor.compare(
            sides[0],
            sides[1],
            population=population,
            sex=sex,
            model=stentor.load_model(model, device=device),
            one_talker=one_talker,
            executor=executor,
        )
    for refusal in comparison.unused:
        refusal.report()
    said = [
        f if isinstance(f, Refusal) else stentor.state(comparison, f) for f in comparison.findings
    ]
    if report and comparison.questioned:
        stentor.write_comparison_report(comparison, report)
    if export:
        comparison.export(export)
    if form is not o.Format.table:
        print_results(said, form)
        return
    for each in said:
        if isinstance(each, Refusal):
            each.report()
        else:
            print(*map(printable, _lines(each)), sep="\n")
    if not comparison.questioned:
        raise Exit(2)


def _lines(said: "Statement") -> Iterator[str]:
    name = f"{said.file} {said.selection}".strip()
    yield f"{name} ({said.speech_seconds:.1f} s of {said.effort} speech; model {said.model})"
    yield f"  {said.conclusion}"
    if said.strength:
        yield f"  That is {said.strength}. In validation, Cllr was {said.cllr:.2f}."
    yield from (f"  {line}" for line in (*said.warnings, *legend(said.notes)))
