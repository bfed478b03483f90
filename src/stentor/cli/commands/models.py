"""Encoders: ``models``, ``migrate``, ``train gmm-ubm``, ``train ivector`` and ``embed``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import stentor
from stentor.base.errors import OptionError
from stentor.base.files import check_output
from stentor.base.options import Reading
from stentor.base.wording import count
from stentor.cli import options as o
from stentor.cli.groups import app, models, train
from stentor.cli.output import print_results

Components = Annotated[int | None, Option(min=1, max=4096, help="Components of the mixture.")]


@models.command("list")
def list_models(form: o.FormatOption = o.Format.table) -> None:
    """List the models, and the one that a new store would take."""
    print_results(
        stentor.list_models(),
        form,
        table_row=lambda model: {
            "Model": model.name,
            "State": "default"
            if model.default
            else "installed"
            if model.installed
            else "not installed",
            "About": model.summary,
        },
    )


@models.command()
def install(
    names: Annotated[
        list[str], Argument(metavar="NAME...", help="Names from `stentor models list`.")
    ],
    source: Annotated[
        Path | None, Option("--from", metavar="FILE", help="Take this file, and do not download.")
    ] = None,
) -> None:
    """Download models, check them, and make them ready."""
    from stentor.encoders.registry import ENCODERS

    if source and len(names) > 1:
        raise OptionError("--from is one model's file; install each by itself")
    for name in names:
        print(f"Installed {name} in {stentor.install_model(name, source=source)}.")
        if name in ENCODERS:
            print(f"New stores use it, and `stentor migrate --model {name}` converts an old one.")


@app.command()
def migrate(
    *,
    model: Annotated[str, Option(metavar="M", help="The model to move to.")],
    store: o.StoreOption = None,
    pool: o.Pool,
    device: o.DeviceOption = o.Device.cpu,
    precision: o.PrecisionOption = o.Precision.auto,
) -> None:
    """Move a store to another model, from the audio that it kept."""
    with pool as executor:
        done = stentor.migrate(
            o.Engine(model, device, precision).load(), store=store, executor=executor
        )
    print(f"The store uses {done.model}; {count(done.recordings, 'recording')} converted.")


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
        bool | None, Option("--telephone-copies", help="Also train on a telephone copy.")
    ] = None,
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


@app.command()
def embed(
    *,
    output: o.OutputOption,
    recordings: o.Recordings,
    one_talker: o.OneTalkerOption = False,
    resume: o.ResumeOption = None,
    pool: o.Cluster,
    engine: o.Engine,
) -> None:
    """Write each recording's voiceprint to a NumPy .npz file."""
    check_output(output, suffixes=(".npz",))
    with pool as executor:
        done = stentor.embed(
            recordings, model=engine.load(), one_talker=one_talker, resume=resume, executor=executor
        )
    for refusal in done.refused:
        refusal.report()
    if not done.paths:
        raise Exit(2)
    done.save(output)
    print(f"Wrote {count(len(done.paths), 'voiceprint')} to {output}.")
