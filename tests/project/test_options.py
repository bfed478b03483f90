"""The command line and the Python API take the same options."""

import inspect
import re

import pytest
from typer.main import get_command

import stentor
from stentor.cli.app import app
from support import ROOT

# Where a command's function is not named as the command is.
FUNCTIONS = {
    "enroll": "enroll_corpus",
    "speakers list": "list_speakers",
    "speakers show": "show_speaker",
    "speakers rename": "rename_speaker",
    "speakers merge": "merge_speakers",
    "speakers remove": "remove_speaker",
    "recordings list": "list_recordings",
    "recordings move": "move_recording",
    "recordings remove": "remove_recording",
    "soundcheck script": "write_soundcheck_script",
    "soundcheck add": "add_soundcheck",
    "soundcheck list": "list_soundchecks",
    "soundcheck remove": "remove_soundcheck",
    "case script": "write_population_script",
    "case check": "check_record",
    "models list": "list_models",
    "models install": "install_model",
}
# The options that docs/api.md says are no keywords, and of which commands. None is all.
EXCEPTIONS = {
    "--format --from --in --workers --scheduler --device --precision": None,
    "--no-store --undo --classifier": None,
    "--output": ["score", "embed"],
    "--time --labels --label": ["enroll", "identify", "search", "compare"],
    "--effort --speaker": ["search", "compare"],
    "--rttm --textgrid --report --force --export": ["scan", "compare"],
}


def commands():
    for name, command in get_command(app).commands.items():
        for part, leaf in getattr(command, "commands", {"": command}).items():
            yield pytest.param(full := f"{name} {part}".strip(), leaf, id=full)


@pytest.mark.parametrize(("name", "command"), list(commands()))
def test_each_option_has_its_keyword_and_the_same_default(name, command):
    function = getattr(stentor, FUNCTIONS.get(name, re.sub("[ -]", "_", name)))
    keywords = inspect.signature(function).parameters
    excused = " ".join(flags for flags, of in EXCEPTIONS.items() if name in (of or [name])).split()
    for option in command.params:
        if (flag := option.opts[0]).startswith("--") and flag not in excused:
            default = keywords[flag[2:].replace("-", "_")].default
            if option.default is not None and default is not inspect.Parameter.empty:
                assert option.default == default, flag


def test_the_docs_name_every_exception():
    table = (ROOT / "docs" / "api.md").read_text(encoding="utf-8").partition("## Options")[2]
    assert [flag for flag in " ".join(EXCEPTIONS).split() if f"`{flag}`" not in table] == []


def test_a_misspelt_keyword_is_refused():
    with pytest.raises(TypeError, match=r"identify\(\) got an unexpected keyword .*'chanel'"):
        stentor.identify("a.wav", chanel=1)


def test_a_keyword_and_its_second_name_cannot_both_be_given(tmp_path):
    with pytest.raises(TypeError, match="'column'"):
        stentor.train_classifier([], tmp_path / "model", label="sex", column="sex")


def test_a_preset_is_a_keyword(others, tmp_path):
    path = stentor.train_gmm_ubm(others, tmp_path / "ubm", preset="lombard-2009", components=4)
    settings = stentor.load_model(path).encoder.settings
    assert (settings.components, settings.cepstra, settings.centroids) == (4, 19, 4)
    with pytest.raises(stentor.StentorError, match="lombard-2009"):
        stentor.train_gmm_ubm(others, tmp_path / "ubm", preset="lombard")


@pytest.mark.parametrize("keyword", ["label", "column"])
def test_a_trained_classifier_classifies_and_shows_its_confusion(others, tmp_path, keyword):
    trained = stentor.train_classifier(
        others, tmp_path / "model", **{keyword: "sex"}, components=2, folds=2
    )
    audio = others / "john82-bees.wav"
    (found,) = stentor.classify(audio, classifier=trained)
    assert [found] == list(stentor.classify(audio, tmp_path / "model"))
    cells = trained.to_frame().pivot(index="spoken", columns="chosen", values="tests")
    assert cells.to_numpy().tolist() == trained.confusion.counts.tolist()
