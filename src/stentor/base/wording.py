"""Numbers in words, for tables and reports."""

EVEN = 0.3  # a log10 ratio within this of 0 says next to nothing


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)


def times(log10_ratio: float) -> str:
    """The size of a ratio, whichever way it points, to two significant figures."""
    size = float(f"{10 ** abs(log10_ratio):.2g}")
    return f"{size:,.0f}" if size >= 10 else f"{size:g}"


def evidence(name: str, log10_lr: float) -> str:
    if abs(log10_lr) < EVEN:
        return "none either way"
    return f"{times(log10_lr)} to 1 {'for' if log10_lr > 0 else 'against'} {name}"


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02}" if hours else f"{minutes}") + f":{tenths / 10:04.1f}"
