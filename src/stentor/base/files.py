"""Where Stentor keeps its files, and how it writes one without risk to what was there."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from stentor.base.errors import OutputError
from stentor.base.filetypes import beginning, is_label_file, is_recording, is_text

PathLike = str | os.PathLike[str]

PLOT_SUFFIXES = (".png", ".pdf", ".svg")
SQLITE_MAGIC = b"SQLite format 3\0"
SHIPPED = Path(__file__).parent.parent / "data"  # the models in the wheel
VOICES = SHIPPED / "voices"  # VOICE-TEXT.opus; stores name these files, so none may ever change


def home() -> Path:
    """The folder of installed models and the default store. It may not exist yet."""
    if chosen := os.environ.get("STENTOR_HOME"):
        return Path(chosen).expanduser()
    import platformdirs

    return platformdirs.user_data_path("stentor", appauthor=False)


def file_path(path: PathLike) -> Path:
    """Refuse a name that ends as a folder's does, which `Path` would turn into a file's."""
    if os.fspath(path).endswith(("/", os.sep, "/.")):
        raise OutputError(f"{path} names a folder; add a file's name to it")
    return Path(path)


def check_output(
    path: PathLike,
    inputs: Iterable[PathLike] = (),
    *,
    suffixes: tuple[str, ...] = ("",),
    force: bool | None = None,
) -> Path:
    """Refuse an output path before long work starts, if it is unusable or one of the inputs.

    Writers of recordings and label files pass `force`, and replace nothing unless it is true. All
    others may replace an earlier output, but never a recording or a label file.
    """
    target = file_path(path)
    if not target.name.lower().endswith(suffixes):
        raise OutputError(f"the name of the output {target} must end in {' or '.join(suffixes)}")
    if target.is_dir():
        raise OutputError(f"{target} is a folder; give a file name for the output")
    if target.exists() and not target.is_file():
        raise OutputError(f"{target} is a device or a pipe; give a file name for the output")
    if not target.parent.is_dir():
        raise OutputError(f"cannot write {target}: there is no folder {target.parent}")
    if target.exists() and any(Path(p).exists() and target.samefile(p) for p in inputs):
        raise OutputError(f"{target} is an input, and will not be overwritten")
    if not (start := beginning(target)):
        return target
    if start.startswith(SQLITE_MAGIC):
        raise OutputError(f"{target} is a store or database, and will not be overwritten")
    if force is None and (is_recording(target) or is_label_file(target)):
        kind = "recording" if is_recording(target) else "label file"
        raise OutputError(f"{target} is a {kind}, and will not be overwritten")
    if force is False:
        raise OutputError(
            t"{target} exists; give another name, or replace it with {'force':option}"
        )
    return target


def check_outputs(
    paths: Iterable[PathLike | None],
    inputs: Iterable[PathLike] = (),
    *,
    labels: Iterable[PathLike | None] = (),
    force: bool = False,
) -> None:
    """As `check_output`, for those of several text outputs that are wanted.

    No two may be one file, and none may replace a file that is not text, such as a recording.
    `labels` are further outputs, which replace a file only by `force`.
    """
    read = list(inputs)
    wanted = [(path, None) for path in paths] + [(path, force) for path in labels]
    targets = [check_output(p, read, force=f).resolve() for p, f in wanted if p is not None]
    if len(set(targets)) < len(targets):
        raise OutputError("two of the outputs have the same name")
    for target in targets:
        if not is_text(beginning(target)) and not is_label_file(target):
            raise OutputError(f"{target} is not a text file, and will not be overwritten")


def check_new_folder(path: PathLike) -> Path:
    """Refuse a folder in which new files would replace others, or be taken for them."""
    folder = Path(path)
    if not folder.exists():
        return check_output(folder)
    if not folder.is_dir() or any(folder.iterdir()):
        raise OutputError(f"{folder} is in use; name a new or empty folder")
    return folder


def make_folder(path: PathLike) -> None:
    """Make a folder for outputs, and those above it. New ones are private: names say much."""
    try:
        for folder in (*reversed(Path(path).parents), Path(path)):
            if not folder.is_dir():
                folder.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise OutputError(f"cannot make the folder {path}: {error.strerror}") from error


@contextmanager
def replacing(path: PathLike, *, force: bool | None = None, private: bool = True) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` if the block succeeds, and vanishes if not.

    A `private` file is its owner's alone from the first byte. `force` is as in `check_output`.
    """
    target = check_output(path, force=force)
    scratch = target.with_name(f".{uuid.uuid4().hex[:12]}.part{target.suffix}")
    try:
        scratch.touch(0o600 if private else 0o666, exist_ok=False)
        yield scratch
        scratch.replace(target)
    except OSError as error:
        raise OutputError(f"cannot write {target}: {error.strerror or error}") from error
    finally:
        scratch.unlink(missing_ok=True)
