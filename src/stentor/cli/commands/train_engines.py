"""``train gmm-ubm`` and ``train ivector``."""

from pathlib import Path
from typing import Annotated

from typer import Option

import stentor
from stentor.base.options import Reading
from stentor.cli import options as o
from stentor.cli.groups import train

Components = Annotated[int | None, Option(min=1, max=4096, help="Components of the mixture.")]


@train.command("gmm-ubm")
def gmm_ubm(
    *,
    corpora: o.CorporaArgument,
    output: o.OutputOption,
    preset: Annotated[str | None, Option(help="A paper's settings: lombard-2009.")] = None,
    components: Components = None,
    reading: Reading,
    seed: o.SeedOption = 0,
    pool: o.Cluster,
) -> None:
    """Train a universal background model, from which speakers are adapted."""
    with pool as executor:
        stentor.train_gmm_ubm(
            corpora,
            output,
            preset=preset,
            components=components,
            seed=seed,
            executor=executor,
            **reading,
        )
    _done(output)


@train.command()
def ivector(
    *,
    corpora: o.CorporaArgument,
    output: o.OutputOption,
    preset: Annotated[str | None, Option(help="A paper's settings: shout-2017.")] = None,
    components: Components = None,
    rank: Annotated[int | None, Option(min=1, max=1000, help="Length of an i-vector.")] = None,
    lda_size: Annotated[int | None, Option(min=1, help="Its length after LDA.")] = None,
    per_sex: Annotated[
        bool | None, Option("--per-sex/--pooled", help="Train half the mixture on each sex.")
    ] = None,
    sex: Annotated[
        str | None, Option(metavar="f|m", help="Train a gender-dependent model, on this sex alone.")
    ] = None,
    telephone_copies: Annotated[
        bool, Option("--telephone-copies", help="Also train on a telephone copy of the speech.")
    ] = False,
    reading: Reading,
    seed: o.SeedOption = 0,
    pool: o.Cluster,
) -> None:
    """Train an i-vector system with PLDA. The default sizes suit the amount of data."""
    with pool as executor:
        stentor.train_ivector(
            corpora,
            output,
            preset=preset,
            components=components,
            rank=rank,
            lda_size=lda_size,
            per_sex=per_sex,
            sex=sex,
            telephone_copies=telephone_copies,
            seed=seed,
            executor=executor,
            **reading,
        )
    _done(output)


def _done(path: Path) -> None:
    print(f"Wrote {path}. Use it with --model {path}")
