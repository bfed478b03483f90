"""Casework: ``compare`` and ``case``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import stentor
from stentor.base.errors import OptionError, Refusal
from stentor.base.wording import clock
from stentor.cli import options as o
from stentor.cli.answers import legend
from stentor.cli.groups import app, cases
from stentor.cli.output import print_results, print_table
from stentor.cli.scoped import Many, ScopedCommand, Sides
from stentor.cli.terminal import printable

if TYPE_CHECKING:
    from stentor.forensics.statement import Statement


@app.command(cls=ScopedCommand)
def compare(
    *,
    questioned: Annotated[
        list[str], Option(metavar="AUDIO...", help="The recordings in question.")
    ],
    recordings: Annotated[
        Many, Argument(metavar="KNOWN...", help="Recordings of one person, unless they are named.")
    ] = None,
    known: Annotated[
        Many, Option(metavar="CORPUS", help="Several known people: a list, or a sub-folder each.")
    ] = None,
    case: Annotated[
        Path | None, Option(metavar="FILE.toml", help="The case's details, for the report.")
    ] = None,
    population: Annotated[
        Path | None, Option(metavar="CORPUS", help="Calibrate and validate on these people.")
    ] = None,
    known_via: Annotated[
        Path | None,
        Option(metavar="FILE", help="The population's script, through the known side's channel."),
    ] = None,
    questioned_via: Annotated[
        Path | None, Option(metavar="FILE", help="The same, through the questioned side's.")
    ] = None,
    sex: Annotated[str | None, Option(metavar="f|m", help="The known speaker's sex.")] = None,
    report: Annotated[
        Path | None, Option(metavar="OUT.html", help="Write a report, and OUT.record.json.")
    ] = None,
    export: Annotated[Path | None, Option(metavar="FOLDER", help="Write the speech used.")] = None,
    speaker: Annotated[
        Many, Option(metavar="NAME", help="Whose the recording before it is.")
    ] = None,
    named: Sides,
    one_talker: o.OneTalkerOption = False,
    model: o.ModelOption = None,
    form: o.FormatOption = o.Format.table,
    pool: o.Pool,
    device: o.DeviceOption = o.Device.cpu,
) -> None:
    """Weigh questioned recordings against known voices.

    An option marked * applies to the recording just before it, or to all if it comes first.
    """
    from stentor.base.files import check_new_folder, check_outputs
    from stentor.corpus.reader import corpus_files
    from stentor.forensics.record import record_path

    sides = [[r for n in named if n.questioned == side for r in n.recordings()] for side in (0, 1)]
    if not sides[0]:
        raise OptionError("name the known recordings first, and the others after --questioned")
    if len({recording.speaker is None for recording in sides[0]}) > 1:
        raise OptionError("give --speaker after every known recording, or after none")
    lists = [n.path if n.corpus else n.options.get("labels") for n in named] + [population, case]
    others = stentor.read_corpus(population) if population and report else []
    inputs = corpus_files(filter(None, lists), [*sides[0], *sides[1], *others])
    check_outputs([report, report and record_path(report)], inputs)
    if export:
        check_new_folder(export)
    with pool as executor:
        comparison = stentor.compare(
            sides[0],
            sides[1],
            case=case,
            population=population,
            known_via=known_via,
            questioned_via=questioned_via,
            sex=sex,
            model=model,
            one_talker=one_talker,
            device=device,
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
    if not (statements := [each for each in said if not isinstance(each, Refusal)]):
        raise Exit(2)
    _print_statements(statements, len(comparison.speakers))


def _print_statements(statements: list[Statement], speakers: int) -> None:
    from stentor.forensics.statement import ratio, warnings_once

    titled = [(" against ".join(filter(None, [_name(s), s.speaker])), s) for s in statements]
    lines = []
    for title, said in titled:
        facts = f"{said.speech_seconds:.1f} s of {said.effort} speech; model {said.model}"
        lines += [f"{title} ({facts})", f"  {said.conclusion}"]
        if said.strength:
            lines.append(f"  That is {said.strength}. In validation, Cllr was {said.cllr:.2f}.")
    lines.append("")
    for warning, titles in warnings_once(titled).items():
        lines.append(f"{warning} (For {titles}.)" if titles else warning)
    lines += legend(note for said in statements for note in said.notes)
    print("\n".join(map(printable, lines)).rstrip())
    if speakers > 1:
        rows = [
            {"Questioned file": _name(statements[start])}
            | {
                str(said.speaker): ratio(said.log10_lr) + " (not validated)" * (not said.validated)
                for said in statements[start : start + speakers]
            }
            for start in range(0, len(statements), speakers)
        ]
        print()
        print_table(rows, title="Likelihood ratios")


def _name(said: Statement) -> str:
    return f"{said.file} {said.selection}".strip()


@cases.command("script")
def script(
    *,
    population: o.CorpusArgument,
    output: o.OutputOption,
    force: o.ForceOption = False,
    pool: o.Pool,
) -> None:
    """Write a population's speech as one file, to play through a case's real channel."""
    with pool as executor:
        seconds = stentor.write_population_script(
            population, output, force=force, executor=executor
        )
    print(
        f"Wrote {printable(str(output))}, {clock(seconds)} long. Play it through the case's "
        "channel and record the far end.\nGive `stentor compare` that recording as "
        "--questioned-via, --known-via or both, with this --population."
    )


@cases.command("check")
def check(
    *,
    record: Annotated[Path, Argument(metavar="RECORD", help="A file NAME.record.json.")],
    files: Annotated[
        Path | None, Option(metavar="FOLDER", help="Look for the files here first, by name.")
    ] = None,
    model: o.ModelOption = None,
    form: o.FormatOption = o.Format.table,
    pool: o.Pool,
    device: o.DeviceOption = o.Device.cpu,
) -> None:
    """Check a comparison's record against its files, repeat it, and say what differs.

    The status is 1 if anything does.
    """
    with pool as executor:
        found = stentor.check_record(
            record, files=files, model=model, device=device, executor=executor
        )
    if form is not o.Format.table:
        print_results(found.differences, form)
    else:
        print(f"The record's SHA-256 is {found.sha256}. The report should show the same.")
        for each in found.differences:
            lines = f"The {each.what} differs.", f"  recorded: {each.recorded}"
            print(*map(printable, (*lines, f"  now:      {each.found}")), sep="\n")
        if not found.repeated:
            print("The comparison was not repeated, for want of a recording; see --files.")
        elif found.differences:
            print("The comparison was repeated, and all else agrees.")
        else:
            print(f"Nothing differs: {found.files} files, the models and the results all agree.")
    if found.differences:
        raise Exit(1)
