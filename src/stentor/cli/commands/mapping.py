"""``stentor train mapping``, ``stentor convert`` and ``stentor reproduce shout-mapping``."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import stentor
from stentor.base.files import check_output
from stentor.base.options import Reading
from stentor.cli import options as o
from stentor.cli.groups import app, reproduce, train
from stentor.cli.output import as_record, print_results, print_table

if TYPE_CHECKING:
    from stentor.papers.shout2017.table1 import Rates, ShoutMappingTable


class Per(StrEnum):
    everyone = "everyone"
    sex = "sex"
    speaker = "speaker"


class Nnls(StrEnum):
    relative = "relative"
    plain = "plain"


NnlsOption = Annotated[
    Nnls, Option(help="Equation 4's error: relative to each band, or plain as in the paper.")
]


@dataclass(frozen=True)
class Pairing:
    source: Annotated[str, Option(metavar="LABEL", help="The speech to map from.")] = "normal"
    target: Annotated[str, Option(metavar="LABEL", help="The speech to map towards.")] = "shouted"
    column: Annotated[str, Option(metavar="NAME", help="The column of those labels.")] = "effort"
    nnls: NnlsOption = Nnls.relative
    seed: o.SeedOption = 0


@train.command("mapping")
def train_mapping(
    *,
    corpus: o.CorporaArgument,
    output: o.OutputOption,
    pairing: Pairing,
    per: Annotated[Per, Option(help="Who shares one mapping.")] = Per.everyone,
    rate: Annotated[
        list[int] | None,
        Option(metavar="HZ", help="8000 or 16000. Default: both, if the recordings allow."),
    ] = None,
    components: Annotated[int, Option(min=1, metavar="N", help="Of the joint mixture.")] = 6,
    reading: Reading,
    pool: o.Cluster,
    form: o.FormatOption = o.Format.table,
) -> None:
    """Learn a spectral mapping from texts spoken both normally and shouted."""
    with pool as executor:
        trained = stentor.train_mapping(
            corpus,
            output,
            **vars(pairing),
            per=per.value,
            rate=rate or (),
            components=components,
            **reading,
            executor=executor,
        )
    print_results(trained.groups, form, caption=f"Saved the mapping as {output}.")


@app.command()
def convert(
    *,
    output: Annotated[
        Path, Option("--output", "-o", metavar="PATH", help="A .wav or .flac file, or a folder.")
    ],
    recordings: o.Recordings,
    mapping: Annotated[
        Path | None,
        Option(metavar="FILE", help="From `stentor train mapping`. Default: normal to shouted."),
    ] = None,
    speaker: Annotated[
        str | None, Option(metavar="NAME", help="Whose mapping to use, if it is per speaker.")
    ] = None,
    sex: Annotated[
        str | None, Option(metavar="f|m", help="Which mapping to use, if it is per sex.")
    ] = None,
    listed: o.FromOption = None,
    plot: Annotated[
        Path | None,
        Option(metavar="OUT.png", help="Draw one recording's spectra before and after."),
    ] = None,
    force: o.ForceOption = False,
    pool: o.Cluster,
    form: o.FormatOption = o.Format.table,
) -> None:
    """Give speech the spectrum of a shout, or of another mapping."""
    if plot and plot.exists() and listed:
        check_output(plot, [listed])
    with pool as executor:
        results = stentor.convert(
            recordings,
            output,
            mapping=mapping,
            speaker=speaker,
            sex=sex,
            plot=plot,
            force=force,
            executor=executor,
        )
        print_results(results, form)


@reproduce.command("shout-mapping")
def shout_mapping(
    *,
    corpus: o.CorpusArgument,
    model: Annotated[
        list[str] | None,
        Option(metavar="M", help="Repeat for a model of each sex. Default: the one that ships."),
    ] = None,
    mapping: Annotated[
        Path | None,
        Option(metavar="FILE", help="A mapping trained on another corpus. Default: EmoDB's."),
    ] = None,
    pairing: Pairing,
    rate: Annotated[
        int | None,
        Option(metavar="HZ", help="8000, as in the paper, or 16000. Default: the model's."),
    ] = None,
    utterances: Annotated[
        int, Option(min=1, metavar="N", help="The most to enrol, and to test, of a speaker.")
    ] = 12,
    reading: Reading,
    pool: o.Cluster,
    form: o.FormatOption = o.Format.table,
) -> None:
    """Table 1 of Ramírez López and others (2017): does converted enrolment help?"""
    from stentor.base.display import row_of

    with pool as executor:
        table = stentor.reproduce_shout_mapping(
            corpus,
            model=model,
            mapping=mapping,
            **vars(pairing),
            rate=rate,
            utterances=utterances,
            **reading,
            executor=executor,
        )
    if form is o.Format.table:
        _print_tables(table)
    else:
        print_results(table.rows, form, csv_rows=lambda row: [row_of(row)])


def _print_tables(table: ShoutMappingTable) -> None:
    enrolled = " to ".join(map(str, dict.fromkeys(table.enrolled)))
    speakers = " and ".join(f"{count} {sex.upper()}" for sex, count in table.speakers.items())
    print_table(
        [
            {"test–enrol": row.condition, "mapping": row.mapping}
            | {name: _cell(getattr(row, name)) for name in ("pooled", "single", "paper")}
            for row in table.rows
        ],
        title="Identification rates in %, as M, F and all",
        caption=f"N is normal, S shouted and Ŝ converted. {speakers} speakers at {table.rate} Hz, "
        f"each enrolled with {enrolled} of their texts.\n"
        f"{table.rows[0].pooled_tests} tests pool as many again, as in the paper, and "
        f"{table.rows[0].single_tests} take a single one.\n",
    )
    print_table(
        [
            {
                "mapping": r.mapping,
                "frames": r.frame_distance_db,
                "long-term": r.long_term_distance_db,
            }
            for r in {row.mapping: row for row in table.rows}.values()
        ],
        title="Mel-band distance from the tested utterances to their real shouts, in dB",
    )


def _cell(rates: Rates) -> str:
    values = as_record(rates).values()
    return " ".join("    –" if value is None else f"{value:5.1f}" for value in values)
