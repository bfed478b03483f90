import inspect
from dataclasses import dataclass, is_dataclass
from typing import get_args, get_origin

import numpy as np
import pytest

import stentor
from stentor import Refusal
from stentor.base.display import Result, Results, ResultStream
from support import KNOWN, QUESTIONED, ROOT, clip

HOSTILE = "<script>x</script>"


@dataclass(frozen=True)
class Item(Result):
    name: str
    value: float


@dataclass(frozen=True)
class Batch(Result):
    items: list[Item]
    weights: np.ndarray
    by_name: dict[str, Item]


def test_a_small_result_has_a_dataclasss_own_repr():
    assert repr(Results([Item("a", 0.5)])) == "[Item(name='a', value=0.5)]"


def test_a_large_result_is_short_and_its_text_stays_text():
    items = Results(Item(HOSTILE, n) for n in range(10_000))
    batch = Batch(items, np.zeros((900, 1)), {str(n): item for n, item in enumerate(items)})
    assert len(repr(batch)) < 1_100 and "shape (900, 1)" in repr(batch)
    assert len(repr(items)) < 2_200 and repr(items).endswith("more]")
    for shown in (batch._repr_html_(), items._repr_html_()):
        assert "<script>" not in shown and "first 20 of 10,000 rows" in shown
    assert batch.to_frame().value.tolist() == items.to_frame().value.tolist() == list(range(10_000))


def test_showing_a_stream_works_out_only_its_first_rows_and_loses_none():
    source = (Item("a", n) for n in range(100))
    stream = ResultStream(source)
    assert stream._repr_html_() == stream._repr_html_()
    assert stream._repr_html_().count("<tr>") == 21 and next(source).value == 21
    assert next(stream).value == 0
    assert stream.to_frame().value.tolist() == [*range(1, 21), *range(22, 100)]


def test_an_iterator_with_a_refusal_makes_a_frame():
    frame = stentor.detect([clip("john", "bees"), "gone.wav"]).to_frame()
    assert frame.error.isna().tolist() == frame.level.notna().tolist() == [True, False]


@pytest.mark.parametrize("name", stentor.__all__)
def test_whatever_a_public_function_returns_can_show_itself(name):
    public = getattr(stentor, name)
    returned = inspect.signature(public).return_annotation if inspect.isfunction(public) else None

    def records(kind):
        inner = [record for argument in get_args(kind) for record in records(argument)]
        return [kind] if is_dataclass(kind) else inner

    assert [kind for kind in records(returned) if not issubclass(kind, Result)] == []
    assert not (get_origin(returned) is list and records(returned)), "return Results, not a list"


def test_real_results_are_short_and_show_as_tables_or_plots(store, builtin):
    scores = stentor.score(ROOT / "examples" / "trials.csv", model=builtin)
    analysis = stentor.analyze(KNOWN / "john")
    identified = stentor.identify(QUESTIONED, store=store)
    tables = [identified, scores, scores.trials, builtin, analysis, analysis.recordings]
    tables += [stentor.embed(KNOWN, model=builtin), stentor.load_mapping(), identified[0]]
    comparison = stentor.compare(KNOWN / "john", clip("john", "smoke"), model=builtin)
    tables += [comparison, *comparison.findings, *comparison.questioned]
    plots = [stentor.evaluate(scores), analysis.tracks[0]]
    plots.append(stentor.scan(clip("john", "smoke"), store=store))
    for result in (*tables, *plots):
        assert len(repr(result)) < 2_200
        assert ("<img" if any(result is plot for plot in plots) else "<td") in result._repr_html_()
        assert len(result.to_frame())
    assert not isinstance(identified[0], Refusal)
    assert identified.to_frame().log10_lr[0] == identified[0].candidates[0].log10_lr
