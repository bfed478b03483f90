"""The arguments and the output that the scripts have in common."""

import argparse
from pathlib import Path


def parser_for(doc: str, *, data: bool = True, model: bool = False) -> argparse.ArgumentParser:
    """A parser whose help is the script's docstring, with DATA and ``--model`` as asked."""
    parser = argparse.ArgumentParser(
        description=doc, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    if data:
        about = "the folder of corpora, laid out as docs/protocols.md says"
        parser.add_argument("data", type=_data_folder, metavar="DATA", help=about)
    if model:
        parser.add_argument("--model", default="campplus", help="default: campplus")
    return parser


def _data_folder(text: str) -> Path:
    if not Path(text, "speech").is_dir():
        raise argparse.ArgumentTypeError(f"{text} holds no folder speech/; see docs/protocols.md")
    return Path(text).resolve()


def print_row(*cells: object) -> None:
    """Print a row of a Markdown table. A float gets one decimal."""
    texts = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)
