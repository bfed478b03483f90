import pytest

from stentor import StentorError
from stentor.papers.lombard2009.analysis.phone_durations import phone_classes, read_phone_table


def test_phone_symbols_of_several_alphabets():
    expected = {"AY1_I": "diphthong", "ch": "affricate", "iː": "vowel", "tʰ": "stop"}
    expected |= {"t͡ʃ": "affricate", "SIL_S": "silence", "ŋ": "nasal", "W": "semivowel"}
    assert phone_classes([*expected, "zz"], {}) == expected


def test_the_users_table_goes_first_and_minds_case(tmp_path):
    path = tmp_path / "sampa.csv"
    path.write_text("Phone;Class\ny;Vowels\nN;nasal\nR;trill\nj;semi-vowel\n")
    found = phone_classes(["y_B", "R", "r", "j"], read_phone_table(path))
    assert found == {"y_B": "vowel", "R": "trill", "r": "semivowel", "j": "semivowel"}
    path.write_text("phone,class\ny,vowel\ny,stop\n")
    with pytest.raises(StentorError, match="line 3: y has two classes"):
        read_phone_table(path)
