"""``case script`` and ``case check``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import stentor
from stentor.base.wording import clock
from stentor.cli import options as o
from stentor.cli.groups import cases
from stentor.cli.output import print_results
from stentor.cli.terminal import printable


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
