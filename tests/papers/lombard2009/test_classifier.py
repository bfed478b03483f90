from dataclasses import replace

import numpy as np
import pytest

from lombard_support import tilted
from stentor import Refusal, StentorError, read_corpus
from stentor.papers.lombard2009.classifier import (
    Classifier,
    classify,
    cross_validate,
    train_classifier,
)
from support import KNOWN, SEXES, TEXTS, spoken

WAYS = {"normal": lambda x: x, "raised": lambda x: tilted(x, 8), "soft": lambda x: tilted(x, -8)}
CORPUS = [spoken(v, t, *way) for v in SEXES for t in TEXTS[:2] for way in WAYS.items()]


def test_a_saved_classifier_labels_new_sentences(tmp_path):
    path = tmp_path / "effort.safetensors"
    trained = train_classifier(CORPUS, path, components=4)
    assert trained.confusion.labels == ("soft", "normal", "raised")
    assert trained.confusion.accuracy > 0.8
    *results, missing = classify(
        [*(spoken("john", "smoke", *w) for w in WAYS.items()), "no.wav"], path
    )
    assert [result.label for result in results] == list(WAYS)
    assert all(max(r.scores.values()) == r.scores[r.label] == 0 for r in results)
    assert isinstance(missing, Refusal)


def test_labels_can_be_chosen_and_pooled(tmp_path):
    def labels(**options):
        train_classifier(CORPUS[:3], tmp_path / "c", components=2, folds=0, **options)
        return list(Classifier.load(tmp_path / "c").mixtures)

    assert labels(versus="normal", features="teo") == ["normal", "not normal"]
    assert labels(only=["raised", "soft"]) == ["soft", "raised"]
    for options, cause in [
        ({"only": ["shouted"]}, "no recording's effort is shouted"),
        ({"only": ["soft"]}, "needs two labels"),
        ({"column": "noise"}, "no column noise"),
        ({"features": "plp"}, "choose mfcc or teo"),
    ]:
        with pytest.raises(StentorError, match=cause):
            labels(**options)


def test_no_speaker_is_on_both_sides():
    """Each speaker marks the labels in a way of their own, which only a leak could exploit."""
    random = np.random.default_rng(0)
    own = {(x, f"s{n}"): random.normal(0, 3, 8) for x in "ab" for n in range(12)}
    pool = {key: random.normal(mean, 1, (650, 8)) for key, mean in own.items()}
    confusion = cross_validate(pool, components=12, folds=4)
    assert confusion.counts.sum(axis=1).tolist() == [24, 24]  # two whole tests from 6.5 s
    assert confusion.accuracy < 0.75
    shared_mark = {key: frames + 20 * (key[0] == "a") for key, frames in pool.items()}
    assert cross_validate(shared_mark, components=2, folds=4).accuracy == 1


def test_a_model_of_other_features_is_refused(tmp_path):
    trained = train_classifier(CORPUS[:2], tmp_path / "c", components=1, folds=0)
    replace(trained.classifier, features="teo").to_file().save(tmp_path / "c")
    with pytest.raises(StentorError, match="damaged"):
        classify("a.wav", tmp_path / "c")


def test_the_command_says_when_it_cannot_test(cli, tmp_path):
    done = cli("train", "classifier", KNOWN, "--label", "speaker", "-o", tmp_path / "c")
    assert (done.status, done.out) == (0, "")
    assert "saved, but not tested: john has only one speaker" in done.err


def test_unseen_ravdess_speakers(shared, tmp_path):
    corpus = read_corpus(shared / "speech" / "ravdess")
    trained = train_classifier(corpus, tmp_path / "c", only=["normal", "shouted"], folds=2)
    assert trained.confusion.speakers == 24
    assert trained.confusion.accuracy >= 0.9
