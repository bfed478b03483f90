from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stentor import Case, StentorError, read_case


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "case.toml").write_bytes(text.encode(encoding))
    return read_case(tmp_path / "case.toml")


def test_a_case_file_is_read_as_people_type_it(tmp_path):
    text = 'number = 2027.10\r\nexaminer = "Zoë"\r\n[exhibits]\r\ncall.wav = """A\r\ncall"""\r\n'
    case = read(tmp_path, text, "utf-8-sig")
    assert case == Case(number="2027.10", examiner="Zoë", exhibits={"call.wav": "A\ncall"})
    assert read(tmp_path, "number = 142").number == "142"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('examinr = "A"', "no entry examinr; choose from number, examiner"),
        ("examiner = “A”", "line 1.*straight quotation marks"),
        ('examiner = ["A", "B"]', "examiner must be text"),
        ("", "no entries"),
        ('exhibits = "a.wav"', "exhibits must be a table"),
        ('[exhibits]\n"a.wav" = "A"\nlaboratory = "B"', "laboratory must stand above"),
        (f'number = "{"9" * 10_001}"', "longer than"),
    ],
    ids=range(7),
)
def test_a_bad_case_file_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(StentorError, match=f"case.toml.*{cause}"):
        read(tmp_path, text)


def test_an_exhibit_takes_the_most_particular_description():
    case = Case(exhibits={"ana": "", "1.wav": "", "ben\\1.wav": "", "e\u0301.wav": ""})
    names = ("x/ana/2.wav", "x/ana/1.wav", "./ben/1.wav", "\xe9.wav", "ben/21.wav")
    assert list(map(case.entry_for, names)) == ["ana", "1.wav", "ben\\1.wav", "e\u0301.wav", None]


@given(st.lists(st.sampled_from(["number", "exhibits", *'=[]{}"\n.1', "true", "2027-01-02"])))
def test_any_text_is_read_or_refused(tmp_path_factory, words):
    with suppress(StentorError):
        assert isinstance(read(tmp_path_factory.mktemp("fuzz"), "".join(words)).number, str)
