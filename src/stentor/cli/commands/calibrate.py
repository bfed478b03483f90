"""``calibrate``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import stentor
from stentor.base.errors import OptionError
from stentor.base.options import Reading
from stentor.base.wording import count
from stentor.cli import options as o
from stentor.cli.groups import app
from stentor.cli.output import Record, as_record, print_results

if TYPE_CHECKING:
    from stentor.recognition.site_calibration import Change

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
