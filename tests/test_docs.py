"""Runs the examples of the manual and of every --help, and checks the manual's links.

A page's `sh` blocks run in order in one scratch folder, then its `python` blocks as one script.
A block whose first line is a comment that starts with "Needs" is not run: that is how a page says
that an example needs the research data or a network, or installs something.
"""

import re
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
from media import sign, write_clip

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CARDS = sorted(ROOT.glob("models/scenetext_models/*.md"))
REFERENCE = runpy.run_path(str(ROOT / "docs/make_commands.py"))
HELP = {name: command.help for name, command in REFERENCE["commands"]()}

FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)
NOT_FOR_A_TEST = re.compile(
    r"\b(sudo|apt-get|pip install|git clone|curl|wget|imagenet|make (demo|test|lint))\b|--scheduler"
)


def name_of(page):
    return str(page.relative_to(ROOT))


def runnable(page, *languages):
    blocks = FENCED.findall(page.read_text("utf-8"))
    return [code for kind, code in blocks if kind in languages and not code.startswith("# Needs")]


def help_example(text):
    return re.split(r"^Examples?:", text.replace("\b", ""), flags=re.M)[1].strip()


@pytest.fixture(scope="session")
def stand_ins(tmp_path_factory):
    """What examples may take for granted, besides the checkout's examples folder."""
    folder = tmp_path_factory.mktemp("stand-ins")
    (folder / "photos").mkdir()
    (folder / "gt").mkdir()
    for word, right in (("EXIT", 126), ("OPEN", 152)):
        sign(word).save(folder / f"photos/{word.lower()}.jpg")
        (folder / f"gt/gt_{word.lower()}.txt").write_text(f'26, 40, {right}, 78, "{word}"\n')
    (folder / "cropped-words").mkdir()
    sign().crop((20, 34, 132, 84)).save(folder / "cropped-words/1.png")
    (folder / "cropped-words/labels.txt").write_text("1.png\tEXIT\n")
    sign().save(folder / "photo.jpg")
    write_clip(folder / "clip.mp4", [np.asarray(sign())] * 8)
    return folder


@pytest.fixture
def run_examples(sh, tmp_path, stand_ins):
    def run(shell, python=()):
        code = "\n".join([*shell, *python])
        assert not NOT_FOR_A_TEST.search(code), 'start that block with a "# Needs ..." comment'
        if "jq " in code and not shutil.which("jq"):
            pytest.skip("needs jq")
        shutil.copytree(stand_ins, tmp_path, dirs_exist_ok=True)
        shutil.copytree(
            ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("build")
        )
        if re.search(r"train \w+ rendered", code) and "synth rendered" not in code:
            sh("scenetext synth rendered --count 6 --width 320 --height 320")
        for block in shell:
            sh(f"set -ex\n{block}")
        if python:
            (tmp_path / "page.py").write_text("\n".join(python), "utf-8")
            sh("python page.py")

    return run


@pytest.mark.parametrize(
    "page", [page for page in PAGES if runnable(page, "sh", "bash", "python")], ids=name_of
)
def test_a_pages_examples_run(page, run_examples):
    run_examples(runnable(page, "sh", "bash"), runnable(page, "python"))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_block_names_its_language(page):
    """Or it would be passed over unnoticed."""
    assert [code for kind, code in FENCED.findall(page.read_text("utf-8")) if not kind] == []


# Some stages share an example, which then runs once.
HELP_EXAMPLES = {help_example(text): name or "scenetext" for name, text in HELP.items()}


@pytest.mark.parametrize("example", HELP_EXAMPLES, ids=HELP_EXAMPLES.values())
def test_a_help_pages_example_runs(example, run_examples):
    run_examples([example])


@pytest.mark.parametrize("name", [name for name in HELP if name])
def test_a_help_pages_example_uses_its_command(name):
    assert re.search(rf"(^|\| |scenetext ){name}( |$)", help_example(HELP[name]), re.M)


def test_the_command_reference_is_current():
    written = (ROOT / "docs/commands.md").read_text("utf-8")
    assert written == REFERENCE["page"](), "run: python docs/make_commands.py > docs/commands.md"


def prose_of(page):
    return FENCED.sub("", page.read_text("utf-8"))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES + CARDS, ids=name_of)
def test_relative_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?![a-z]+:)([^) ]+)\)", prose_of(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []
