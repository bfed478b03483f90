import numpy as np
import pytest

from stentor import StentorError
from stentor.evaluation.scores import read_scores


@pytest.fixture
def read(tmp_path):
    def call(text, key=None, **options):
        (tmp_path / "scores").write_text(text, encoding="utf-8")
        (tmp_path / "key").write_text(key or "")
        return read_scores(tmp_path / "scores", key=key and tmp_path / "key", **options)

    return call


@pytest.mark.parametrize(
    ("text", "column", "expected"),
    [
        ("log10_lr,target\n1.5,1\n-0.25,0\n", None, "log10_lr"),
        ("\ufeffRun 3\nTarget;Log10 LR\nTRUE;1,5\n;\nFALSE;-0,25\n", None, "log10_lr"),
        ("log10_lr,PLDA,target\n9,1.5,target\n9,-0.25,nontarget\n", "PLDA", "plda"),
        ("1.5 target\n-0.25 nontarget\n", None, "score"),
        ("a b 1.5 target\na c -0.25 nontarget\n", "log10_lr", "log10_lr"),
    ],
)
def test_every_format_gives_the_same_scores(read, text, column, expected):
    scores = read(text, column=column)
    assert scores.column == expected
    assert (scores.values.tolist(), scores.target.tolist()) == ([1.5, -0.25], [True, False])


@pytest.mark.parametrize("text", ["a c -1\na b 2\nx y 9\n", "-1 a c\n2 a b\n9 x y\n2 a b\n"])
def test_a_key_decides_the_trials_whatever_their_order(read, text):
    scores = read(text, key="known,questioned,target,room\na,b,1,hall\na,d,0,hall\na,c,0,yard\n")
    np.testing.assert_array_equal(scores.values, [2, np.nan, -1])
    assert scores.target.tolist() == [True, False, False]
    assert (scores.unkeyed, scores.cells["room"]) == (1, ["hall", "hall", "yard"])


@pytest.mark.parametrize(
    ("text", "key", "cause"),
    [
        ("", None, "holds no scores"),
        ("score,target\n1,1\n", None, "no column log10_lr; .* `column=`"),
        ("log10_lr,target\n,1\n,0\n", None, "no trial has a value"),
        ("log10_lr,target\n1,\n", None, "add a target column"),
        ("log10_lr,target\n1,1\n2,2\n", None, "line 3: the target is '2'"),
        ("log10_lr;target\n1.250;1\n", None, "line 2: .* decimals or thousands"),
        ("a b 1\n", None, "`key=`"),
        ("a b target\n", None, "line 1: expected a CSV header"),
        ("a b 1\na b 2\n", "a b target\n", "line 2: .* another score on line 1"),
        ("a b 1\n", "c d target\n", "scores none of the trials"),
        ("log10_lr\n1\n", "c d target\n", "needs known and questioned"),
    ],
)
def test_bad_scores_are_refused_with_their_cause(read, text, key, cause):
    with pytest.raises(StentorError, match=cause):
        read(text, key)
