"""``train gmm-ubm`` and ``train ivector``."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import stentor
from stentor.base.errors import OptionError
from stentor.cli import options as o
from stentor.cli.groups import train

Components = Annotated[int | None, Option(min=1, max=4096, help="Components of the mixture.")]


@train.command("gmm-ubm")
def gmm_ubm(
    corpora: o.CorporaArgument,
    output: o.OutputOption,
    preset: Annotated[str | None, Option(help="A paper's settings: lombard-2009.")] = None,
    components: Components = None,
    channel: o.ChannelOption = None,
    track: o.TrackOption = None,
    raw_rate: o.RawRateOption = None,
    raw_encoding: o.RawEncodingOption = None,
    seed: o.SeedOption = 0,
    workers: o.WorkersOption = None,
    scheduler: o.SchedulerOption = None,
) -> None:
    """Train a universal background model, from which speakers are adapted."""
    from stentor.encoders.gmm_presets import PRESETS

    settings = _settings(stentor.GmmUbmSettings(), PRESETS, preset, components=components)
    with o.executor_from(workers, scheduler) as executor:
        _done(
            stentor.train_gmm_ubm(
                corpora,
                output,
                settings=settings,
                seed=seed,
                channel=channel,
                track=track,
                raw_rate=raw_rate,
                raw_encoding=raw_encoding,
                executor=executor,
            )
        )


@train.command()
def ivector(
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
    channel: o.ChannelOption = None,
    track: o.TrackOption = None,
    raw_rate: o.RawRateOption = None,
    raw_encoding: o.RawEncodingOption = None,
    seed: o.SeedOption = 0,
    workers: o.WorkersOption = None,
    scheduler: o.SchedulerOption = None,
) -> None:
    """Train an i-vector system with PLDA. The default sizes suit the amount of data."""
    from stentor.encoders.ivector import PRESETS

    chosen: dict[str, Any] = {
        "components": components,
        "rank": rank,
        "lda_size": lda_size,
        "per_sex": per_sex,
    }
    chosen |= {"telephone_copies": telephone_copies, "sex": sex}
    settings = _settings(stentor.IVectorSettings(), PRESETS, preset, **chosen)
    with o.executor_from(workers, scheduler) as executor:
        _done(
            stentor.train_ivector(
                corpora,
                output,
                settings=settings,
                seed=seed,
                channel=channel,
                track=track,
                raw_rate=raw_rate,
                raw_encoding=raw_encoding,
                executor=executor,
            )
        )


def _settings(default: Any, presets: Mapping[str, Any], preset: str | None, **chosen: Any) -> Any:
    if preset is not None and preset not in presets:
        raise OptionError(f"there is no preset {preset}; choose {' or '.join(presets)}")
    given = {name: value for name, value in chosen.items() if value is not None}
    return replace(presets[preset] if preset else default, **given)


def _done(path: Path) -> None:
    print(f"Wrote {path}. Use it with --model {path}")
