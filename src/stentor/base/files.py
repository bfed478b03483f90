"""Where Stentor keeps its files, and how it writes one without risk to what was there."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from stentor.base.errors import StentorError

PathLike = str | os.PathLike[str]

PLOT_SUFFIXES = (".png", ".pdf", ".svg")
SQLITE_MAGIC = b"SQLite format 3\0"
SHIPPED = Path(__file__).parent.parent / "data"  # the models in the wheel


def home() -> Path:
    """The folder of installed models and the default store. It may not exist yet."""
    if chosen := os.environ.get("STENTOR_HOME"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_data_path("stentor", appauthor=False)


def check_output(
    path: PathLike, inputs: Iterable[PathLike] = (), *, suffixes: tuple[str, ...] = ("",)
) -> Path:
    """Refuse an output path before long work starts, if it is unusable or one of the inputs."""
    target = Path(path)
    if not target.name.lower().endswith(suffixes):
        raise StentorError(f"the name of the output {target} must end in {' or '.join(suffixes)}")
    if target.is_dir():
        raise StentorError(f"{target} is a folder; give a file name for the output")
    if target.exists() and not target.is_file():
        raise StentorError(f"{target} is a device or a pipe; give a file name for the output")
    if not target.parent.is_dir():
        raise StentorError(f"cannot write {target}: there is no folder {target.parent}")
    if target.exists() and any(Path(p).exists() and target.samefile(p) for p in inputs):
        raise StentorError(f"{target} is an input, and will not be overwritten")
    if _beginning(target).startswith(SQLITE_MAGIC):
        raise StentorError(f"{target} is a store or database, and will not be overwritten")
    return target


def check_outputs(paths: Iterable[PathLike | None], inputs: Iterable[PathLike] = ()) -> None:
    """As `check_output`, for those of several text outputs that are wanted.

    No two may be one file, and none may replace a file that is not text, such as a recording.
    """
    read = list(inputs)
    targets = [check_output(path, read).resolve() for path in paths if path is not None]
    if len(set(targets)) < len(targets):
        raise StentorError("two of the outputs have the same name")
    for target in targets:
        if b"\0" in _beginning(target):
            raise StentorError(f"{target} is not a text file, and will not be overwritten")


def check_new_folder(path: PathLike) -> Path:
    """Refuse a folder in which new files would replace others, or be taken for them."""
    folder = Path(path)
    if not folder.exists():
        return check_output(folder)
    if not folder.is_dir() or any(folder.iterdir()):
        raise StentorError(f"{folder} is in use; name a new or empty folder")
    return folder


def _beginning(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(4096)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block succeeds, and vanishes if not."""
    target = check_output(path)
    scratch = target.with_name(f".{uuid.uuid4().hex[:12]}.part{target.suffix}")
    try:
        yield scratch
        scratch.replace(target)
    except OSError as error:
        raise StentorError(f"cannot write {target}: {error.strerror or error}") from error
    finally:
        scratch.unlink(missing_ok=True)
