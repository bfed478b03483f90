"""``identify`` and ``verify``."""

from typing import Annotated

from typer import Option

import stentor
from stentor.base.options import Deciding
from stentor.cli import options as o
from stentor.cli.answers import print_identifications
from stentor.cli.composition import Made
from stentor.cli.groups import app
from stentor.cli.scoped import Parts, ScopedCommand, parts_from


@app.command(cls=ScopedCommand)
def identify(
    *,
    audio: o.AudioArgument = None,
    listed: o.FromOption = None,
    candidates: o.Candidates,
    top: Annotated[
        int | None, Option(min=0, metavar="N", help="Candidates to list; 0 lists all.")
    ] = None,
    effort: o.EffortOption = None,
    named: Parts,
    one_talker: o.OneTalkerOption = False,
    form: o.FormatOption = o.Format.table,
    resume: o.ResumeOption = None,
    pool: o.Cluster,
) -> None:
    """Say which of the known people is speaking, if any.

    An option marked * applies to the recording just before it, or to all if it comes first.
    """
    from stentor.recognition.gallery import choice_of

    recordings = parts_from(named, listed, candidates.reading)
    with pool as executor:
        choice = choice_of(candidates.options())
        recognizer = stentor.Recognizer(**choice, **candidates.deciding, executor=executor)
        listed_candidates = top if top is not None else 1 if form is o.Format.csv else 3
        results = recognizer.identify(
            recordings, top=listed_candidates, effort=effort, one_talker=one_talker, resume=resume
        )
        stranger = "nobody on the roster" if candidates.among else "nobody known"
        print_identifications(results, form, shown=1 if top is None else top, stranger=stranger)


@app.command()
def verify(
    *,
    name: Annotated[str, Made(o.name_first)],
    recordings: o.Recordings,
    store: o.StoreOption = None,
    via: o.ViaOption = None,
    deciding: Deciding,
    effort: o.EffortOption = None,
    one_talker: o.OneTalkerOption = False,
    form: o.FormatOption = o.Format.table,
    resume: o.ResumeOption = None,
    pool: o.Pool,
    engine: o.Engine,
) -> None:
    """Say whether one enrolled person is speaking."""
    with pool as executor:
        results = stentor.verify(
            name,
            recordings,
            store=store,
            via=via,
            model=engine.of(store),
            **deciding,
            effort=effort,
            one_talker=one_talker,
            resume=resume,
            executor=executor,
        )
    print_identifications(results, form, shown=1, claim=name)
