"""Fitting a store to its conditions: ``soundcheck`` and ``calibrate``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import stentor
from stentor.base.errors import OptionError
from stentor.base.options import Reading
from stentor.base.wording import count
from stentor.cli import options as o
from stentor.cli.groups import app, soundcheck
from stentor.cli.output import Record, as_record, print_results
from stentor.cli.terminal import printable

if TYPE_CHECKING:
    from stentor.recognition.site_calibration import Change

LinkArgument = Annotated[str, Argument(metavar="NAME", help="The link's name, such as radio.")]


@soundcheck.command()
def script(
    output: o.OutputOption,
    store: o.StoreOption = None,
    minutes: Annotated[float, Option(metavar="N", help="The longest that it may be.")] = 6,
    force: o.ForceOption = False,
) -> None:
    """Write the WAV or FLAC file to play over the link."""
    done = stentor.write_soundcheck_script(output, store=store, minutes=minutes, force=force)
    people = count(done.speakers, "enrolled speaker")
    print(printable(f"Wrote {done.file}: {done.seconds / 60:.1f} minutes, with {people}."))
    print("Play it over the link, record the far end, and give that to `stentor soundcheck add`.")
    if done.speakers:
        print("It holds people's voices, so keep it as private as the store.")


@soundcheck.command()
def add(
    *,
    name: LinkArgument,
    recording: Annotated[str, Argument(metavar="RECORDING", help="The script at the far end.")],
    store: o.StoreOption = None,
    reading: Reading,
    force: Annotated[bool, Option("--force", help="Replace a link of this name.")] = False,
    form: o.FormatOption = o.Format.table,
    pool: o.Pool,
    engine: o.Engine,
) -> None:
    """Learn a link from the far end's recording of the script."""
    with pool as executor:
        done = stentor.add_soundcheck(
            name,
            recording,
            store=store,
            model=engine.of(store),
            **reading,
            force=force,
            executor=executor,
        )
    if form is not o.Format.table:
        print_results([done], form)
        return
    people = f"{done.speakers} of {count(done.enrolled, 'enrolled speaker')}"
    print(printable(f"Learned {done.name} from {done.clips} clips, which hold {people}."))
    if done.held_out:
        before, after = (round(10 * share) for share in (done.named_before, done.named_after))
        print(
            f"Of 10 short recordings of enrolled people over it, expect about {after} to get "
            f"their name. Before, it was {before}.\nThat is from {done.held_out} held-out clips"
            f"{'' if done.speakers else ' of synthetic voices'}, with allowance for another day. "
            "Shouts need enrolled shouts."
        )


@soundcheck.command("list")
def list_links(
    store: o.StoreOption = None, model: o.ModelOption = None, form: o.FormatOption = o.Format.table
) -> None:
    """List the links that the store knows."""
    found = stentor.list_soundchecks(store=store, model=model)
    if not found and form is o.Format.table:
        print("There is no sound check; `stentor soundcheck script` starts one.")
    print_results(
        found,
        form,
        table_row=lambda link: {
            "Link": link.name,
            "Day": link.day,
            "Clips": link.clips,
            "Speakers heard": f"{link.speakers} of {link.enrolled}",
            "Named before": f"{link.named_before:.0%}",
            "Named now": f"{link.named_after:.0%}",
            "Told by its sound": f"{link.detected:.0%}",
        },
    )


@soundcheck.command()
def remove(name: LinkArgument, store: o.StoreOption = None) -> None:
    """Erase a sound check."""
    stentor.remove_soundcheck(name, store=store)
    print(printable(f"Erased the sound check {name}."))


CAPTION = """Each speaker was tested with a calibration that had not seen them. Lower is better.
EER is the rate at which misses equal false alarms. A Cllr of 1 is as good as saying nothing."""


@app.command()
def calibrate(
    *,
    corpus: Annotated[
        Path | None, Argument(metavar="CORPUS", help="Labelled recordings of other people.")
    ] = None,
    store: o.StoreOption = None,
    undo: Annotated[bool, Option("--undo", help="Erase the calibration and its corpus.")] = False,
    reading: Reading,
    one_talker: o.OneTalkerOption = False,
    keep_audio: o.KeepAudioOption = True,
    form: o.FormatOption = o.Format.table,
    pool: o.Cluster,
    engine: o.Engine,
) -> None:
    """Fit the store to your conditions, from other people's speech."""
    if undo == (corpus is not None):
        raise OptionError("give a corpus, or --undo, but not both")
    if corpus is None:
        erased = stentor.uncalibrate(store=store)
        print(
            f"Erased the calibration on {erased} speakers." if erased else "It was not calibrated."
        )
        return
    with pool as executor:
        done = stentor.calibrate(
            corpus,
            store=store,
            model=engine.of(store),
            **reading,
            keep_audio=keep_audio,
            one_talker=one_talker,
            executor=executor,
        )
    if form is o.Format.table:
        print(f"Calibrated on {count(done.recordings, 'recording')} of {done.speakers} speakers.")
        if done.applied:
            print(
                f"It applies to these trials, known against questioned: {'; '.join(done.applied)}."
            )
        else:
            print("It did no better on held-out speakers, so the answers stay as they were.")
    print_results(done.changes, form, table_row=_table_row, csv_rows=_csv_rows, caption=CAPTION)


def _table_row(change: Change) -> Record:
    return {
        "Trials": change.condition,
        "Same speaker": change.after.targets,
        "Different": change.after.nontargets,
        "EER before": f"{change.before.eer:.1%}",
        "EER after": f"{change.after.eer:.1%}",
        "Cllr before": f"{change.before.cllr:.3f}",
        "Cllr after": f"{change.after.cllr:.3f}",
    }


def _csv_rows(change: Change) -> list[Record]:
    stages = {"before": change.before, "after": change.after}
    return [{"condition": change.condition, "stage": s} | as_record(f) for s, f in stages.items()]
