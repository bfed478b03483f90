"""Self-contained HTML pages. Text is always escaped, and plots are embedded."""

import base64
import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import jinja2
import matplotlib as mpl
from matplotlib.figure import Figure

import stentor
from stentor.base.files import PLOT_SUFFIXES, PathLike, check_output, check_outputs, replacing

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999")
PAGE_INCHES = 7.0  # the text width of an A4 page

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "grid.alpha": 0.3,
    "legend.frameon": False,
    "savefig.dpi": 160,
    "text.parse_math": False,  # a label such as $5 or $x$ stays text
}


@contextmanager
def plotting() -> Iterator[None]:
    """The house style. Draw and save inside it; ``@plotting()`` wraps a whole function."""
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


@plotting()
def save_plot(figure: Figure, path: PathLike) -> None:
    """Write a figure as PNG, PDF or SVG, by the name's ending."""
    check_output(path, suffixes=PLOT_SUFFIXES)
    with replacing(path) as scratch:
        figure.savefig(scratch)


def write_page(path: PathLike, template: str, **values: Any) -> None:
    """Render a template that extends ``base/page.html``. See there for its macros and filters."""
    check_outputs([path])
    html = _render(template, values)
    with replacing(path) as scratch:
        scratch.write_text(html, encoding="utf-8", errors="backslashreplace")


def page_body(template: str, **values: Any) -> str:
    """The content of a page, for a notebook, which has a style of its own."""
    return _render(template, values).partition("</h1>")[2].rpartition("<footer>")[0]


def figure_html(figure: Figure, description: str) -> str:
    return f'<img src="{_embedded(figure)}" alt="{escape(description)}" style="max-width: 100%">'


@plotting()
def _render(template: str, values: dict[str, Any]) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("stentor", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"embedded": _embedded, "cell": _cell}
    return pages.get_template(template).render(version=stentor.__version__, **values)


def _embedded(figure: Figure) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()


def _cell(value: object, decimals: int = 2) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "–"
    return f"{value:.{decimals}f}" if isinstance(value, float) else str(value)
