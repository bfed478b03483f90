"""``speakers list | show | rename | remove``."""

from dataclasses import replace
from typing import Annotated

from typer import Argument

import stentor
from stentor.cli import options as o
from stentor.cli.groups import speakers
from stentor.cli.output import as_record, print_results, print_table
from stentor.cli.terminal import as_flags, printable


@speakers.command("list")
def list_speakers(store: o.StoreOption = None, form: o.FormatOption = o.Format.table) -> None:
    """List the enrolled speakers."""
    found = stentor.list_speakers(store=store)
    if not found and form is o.Format.table:
        print("Nobody is enrolled.")
    print_results(
        found,
        form,
        table_row=lambda speaker: {
            "Speaker": speaker.speaker,
            "Recordings": speaker.recordings,
            "Speech": f"{speaker.speech_seconds:.1f} s",
            "Effort": speaker.efforts,
        },
    )


@speakers.command()
def show(
    name: o.NameArgument, store: o.StoreOption = None, form: o.FormatOption = o.Format.table
) -> None:
    """Show a speaker's recordings, and what would help most."""
    details = stentor.show_speaker(name, store=store)
    details = replace(details, advice=tuple(map(as_flags, details.advice)))
    if form is not o.Format.table:
        named = {"speaker": details.speaker}
        print_results(
            [details], form, csv_rows=lambda d: [named | as_record(r) for r in d.recordings]
        )
        return
    rows = [
        {
            "File": r.file,
            "Effort": r.effort,
            "Speech": f"{r.speech_seconds:.1f} s",
            "Notes": r.notes,
        }
        for r in details.recordings
    ]
    print_table(rows, title=details.speaker)
    print("\nWhat would help most:" if details.advice else "\nNothing more is needed.")
    for advice in details.advice:
        print(f"- {printable(advice)}")


@speakers.command()
def rename(
    name: o.NameArgument,
    new_name: Annotated[str, Argument(metavar="NEW", help="The new name.")],
    store: o.StoreOption = None,
) -> None:
    """Change a speaker's name."""
    stentor.rename_speaker(name, new_name, store=store)
    print(printable(f"Renamed {name} to {new_name}."))


@speakers.command()
def remove(name: o.NameArgument, store: o.StoreOption = None) -> None:
    """Erase a speaker's name, audio and voiceprints. This cannot be undone."""
    stentor.remove_speaker(name, store=store)
    print(printable(f"Erased {name}."))
