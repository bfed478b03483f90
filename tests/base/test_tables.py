import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stentor import StentorError
from stentor.base import tables
from stentor.base.tables import parse_table, parse_words, read_table, write_table
from stentor.evaluation.columns import parse_numbers

CLEAN = {"path": ["a.wav", "b.wav"], "speaker": ["007", "José"]}
SAVED_AS = {
    "plain": "path,speaker\na.wav,007\nb.wav,José\n",
    "bom and crlf": "\ufeffpath,speaker\r\na.wav,007\r\nb.wav,José",
    "old mac": "path,speaker\ra.wav,007\rb.wav,José\r",
    "semicolons": "path;speaker\na.wav;007\nb.wav;José\n",
    "tabs": "path\tspeaker\na.wav\t007\nb.wav\tJosé\n",
    "capitals and spaces": " Path , SPEAKER \n a.wav , 007\nb.wav, José \n",
    "quoted": '"path","speaker"\n"a.wav","007"\n"b.wav","José"\n',
    "blank rows": "\npath,speaker\n\na.wav,007\n,\n  \nb.wav,José\n,\n",
    "title": 'Case 12; "final, v2\nsep=;\npath;speaker\na.wav;007\nb.wav;José\n',
    "spare columns": "path,speaker,,\na.wav,007,,,\nb.wav,José\n",
    "joined files": "path,speaker\na.wav,007\npath,speaker\nb.wav,José\n",
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_a_saved_table_reads_like_a_clean_one(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert read_table(tmp_path / "t.csv", ["path"]).columns == CLEAN


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no header row that names: path"),
        (b"path,Path\na,b\n", "two columns named path"),
        (b"title\npath,speaker\n\na.wav,Ruiz, Ana\n", "line 4: 3 cells under 2 headings"),
        (b'path,speaker\na.wav,"Ana\n', "line 2: unexpected end"),
        ("path\né.wav\n".encode("cp1252"), "save it as CSV UTF-8"),
        ("path\na.wav\n".encode("utf-16"), "save it as CSV UTF-8"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(StentorError, match=cause):
        read_table(tmp_path / "t.csv", ["path"])


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path, monkeypatch):
    with (tmp_path / "t.csv").open("wb") as file:
        file.truncate(tables.MAX_TEXT_BYTES + 1)
    monkeypatch.delattr("pathlib.Path.read_text")
    with pytest.raises(StentorError, match="limit of 1 GiB"):
        read_table(tmp_path / "t.csv", ["path"])


def test_a_file_past_the_line_limit_is_refused(tmp_path):
    (tmp_path / "t.csv").write_bytes(b"path\n" + b"a\n" * tables.MAX_LINES)
    with pytest.raises(StentorError, match="limit of 10,000,000 lines"):
        read_table(tmp_path / "t.csv", ["path"])


def test_cells_and_line_numbers_hold_across_blocks():
    texts = [f"{row}\nand more" for row in range(9_000)]
    table = parse_table("n,text\n" + "".join(f'1,"{t}"\n\n' for t in texts), "t.csv", ["text"])
    assert table.columns["text"] == texts
    assert table.lines == [3 * row + 3 for row in range(9_000)]


def test_words_skip_comments_and_name_a_ragged_line():
    assert parse_words("# x\na  b\n\n c\td \n", "t").columns == {"1": ["a", "c"], "2": ["b", "d"]}
    with pytest.raises(StentorError, match="line 3: 3 fields, where line 2 has 2"):
        parse_words("\na b\nmy file c\n", "t")


def test_names_do_not_become_formulas_and_come_back(tmp_path):
    names = ["=1+1", "+44", "-x", "@a", "O'Neil", "'quoted"]
    write_table(tmp_path / "t.csv", [{"name": name, "score": -1.5} for name in names])
    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))
    assert not any(name.startswith(("=", "+", "-", "@")) for name, _ in rows)
    assert rows[1][1] == "-1.5"
    assert read_table(tmp_path / "t.csv", ["name"]).columns["name"] == names


def numbers(cells, delimiter):
    text = "".join(f'x{delimiter}"{cell}"\n' for cell in ["n", *cells])
    return parse_numbers(parse_table(text, "t.csv", ["n"]), "n")


@pytest.mark.parametrize(
    ("cells", "delimiter", "expected"),
    [
        (["1.234", "-2e-1", "-inf"], ",", [1.234, -0.2, -np.inf]),
        (["1,234", "−0,5", "3"], ";", [1.234, -0.5, 3]),
        (["1.234", "0.125"], ";", [1.234, 0.125]),
        (["1,234", "2,5"], "\t", [1.234, 2.5]),
        (["", "NA", "nan", "'-1"], ",", [np.nan, np.nan, np.nan, -1]),
    ],
)
def test_numbers(cells, delimiter, expected):
    np.testing.assert_array_equal(numbers(cells, delimiter), expected)


@pytest.mark.parametrize(
    ("cells", "delimiter", "cause"),
    [
        (["2", "1.234"], ";", "line 3: n is '1.234', where '.' may mark decimals or thousands"),
        (["1,234"], ",", "line 2: n is '1,234', where ',' may"),
        (["0,5", "1,5", "1.250,5"], ";", "line 4: .* both points and commas"),
        (["1", "1_0"], ",", "line 3: n is '1_0', which is not a number"),
        (["#DIV/0!"], ",", "line 2: .* not a number"),
    ],
)
def test_doubtful_numbers_are_refused(cells, delimiter, cause):
    with pytest.raises(StentorError, match=cause):
        numbers(cells, delimiter)


@given(st.lists(st.floats(allow_nan=False), min_size=1), st.sampled_from([",.", ";,"]))
def test_any_number_survives_either_convention(values, marks):
    cells = [repr(value).replace(".", marks[1]) for value in values]
    assert numbers(cells, marks[0]).tolist() == values


@given(st.lists(st.text('ab é,;"\n=-|\t', min_size=1).map(str.strip).filter(bool), min_size=1))
def test_any_text_survives_writing_and_reading(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    write_table(path, [{"text": cell, "n": 1} for cell in cells])
    assert read_table(path, ["text"]).columns["text"] == cells
