"""The examples in the README and the docs run as written. CI runs the README's first two."""

import inspect
import re
import shlex
import shutil

import pytest
from typer.main import get_command

import stentor
from stentor.cli.app import app
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", text(page), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_the_examples_run(page, cli, request, tmp_path, monkeypatch):
    project = tmp_path / "project"
    shutil.copytree(ROOT / "examples", project / "examples")
    monkeypatch.chdir(project)
    for language, block in examples(page):
        if language == "python":
            exec(block, {})
            continue
        for line in block.replace("\\\n", " ").splitlines():
            if line.startswith("python3 -m venv"):
                continue
            program, *words = shlex.split(line, comments=True)
            assert program.endswith("stentor"), line
            if words[:2] == ["models", "install"]:  # from files, which leaves nothing to fetch
                encoder = request.getfixturevalue("shared") / "encoder"
                stentor.install_model("campplus", source=encoder / "campplus_cn_en_common.pt")
                if "segmentation" in words:
                    request.getfixturevalue("segmentation")
            done = cli(*words)
            assert done.status == 0, f"{line}\n{done.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", text(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_references_name_every_command_and_function():
    commands = []
    for name, command in get_command(app).commands.items():
        commands += [f"{name} {sub}" for sub in getattr(command, "commands", [""])]
    reference = text(ROOT / "docs" / "commands.md")
    assert [c for c in commands if f"`{c.strip()}" not in reference] == []
    functions = [n for n in stentor.__all__ if not inspect.isclass(getattr(stentor, n))]
    assert [n for n in functions if f"`{n}" not in text(ROOT / "docs" / "api.md")] == []
