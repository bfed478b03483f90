"""``enroll``."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument

import stentor
from stentor.base.errors import OptionError, Refusal
from stentor.base.options import Reading
from stentor.cli import options as o
from stentor.cli.answers import legend
from stentor.cli.groups import app
from stentor.cli.output import Record, print_results
from stentor.cli.scoped import Named, Parts, ScopedCommand, parts_from

if TYPE_CHECKING:
    from stentor.recognition.enrolment import Enrolment


@app.command(cls=ScopedCommand)
def enroll(
    *,
    name: Annotated[str | None, Argument(metavar="NAME", help="The speaker's name.")] = None,
    audio: o.AudioArgument = None,
    listed: o.FromOption = None,
    effort: o.EffortOption = None,
    store: o.StoreOption = None,
    reading: Reading,
    named: Parts,
    one_talker: o.OneTalkerOption = False,
    keep_audio: o.KeepAudioOption = True,
    form: o.FormatOption = o.Format.table,
    pool: o.Cluster,
    engine: o.Engine,
) -> None:
    """Add a person's recordings to the store, or a whole list.

    An option marked * applies to the recording just before it, or to all if it comes first.
    """
    from dataclasses import replace

    if (name is None) == (listed is None) or (name is not None and not audio):
        raise OptionError("give a name and then recordings, or else a list with --from")
    if name is not None:
        o.name_first(name)
    corpus = listed or [replace(r, speaker=name) for r in parts_from(_after_name(named), None, {})]
    with pool as executor:
        results = stentor.enroll_corpus(
            corpus,
            store=store,
            model=engine.of(store),
            effort=effort,
            **reading,
            keep_audio=keep_audio,
            one_talker=one_talker,
            executor=executor,
        )
    if form is not o.Format.table:
        print_results(results, form)
        return
    enrolled = [result for result in results if not isinstance(result, Refusal)]
    rows = [*(result for result in results if isinstance(result, Refusal)), *_by_speaker(enrolled)]
    caption = "\n".join(legend(note for result in enrolled for note in result.notes))
    print_results(rows, form, caption=caption)


def _after_name(words: Sequence[Named]) -> list[Named]:
    """An option between the name and the first recording is for all of them."""
    return [Named(word.path, False, words[0].options | word.options) for word in words[1:]]


def _by_speaker(results: Sequence[Enrolment]) -> Iterator[Record]:
    speakers: dict[str, list[Enrolment]] = {}
    for result in results:
        speakers.setdefault(result.speaker, []).append(result)
    for speaker, own in speakers.items():
        added = [result for result in own if result.added]
        notes = sorted({note for result in own for note in result.notes})
        yield {
            "Enrolled": speaker,
            "Recordings added": len(added),
            "Speech": f"{sum(result.speech_seconds or 0 for result in added):.1f} s",
            "Effort": list(dict.fromkeys(result.effort for result in own if result.effort)),
        } | ({"Notes": notes} if notes else {})
