"""Each layer of the library imports only from those below it, as docs/code.md says."""

import ast
import graphlib
from pathlib import Path

import scenetext

PACKAGE = Path(scenetext.__file__).parent
LAYERS = [
    {"core"},
    {"io"},
    {"stages"},
    {"recipes", "recipe_files"},
    {"run"},
    {"scoring", "formats"},
    {"outputs", "tracking", "training", "synth"},
    {"api", "__init__"},
    {"scenetext_tools"},
]
HEIGHT = {part: height for height, layer in enumerate(LAYERS) for part in layer}


def imported_parts(source):
    """Also those imported inside functions, or for annotations alone."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, "relative imports would escape this test"
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
    paths = [[*name.split("."), "__init__"] for name in names]
    ours = {
        path[1] if path[1] in HEIGHT else "__init__" for path in paths if path[0] == "scenetext"
    }
    return ours | {path[0] for path in paths if path[0] == "scenetext_tools"}


def imports():
    for file in PACKAGE.rglob("*.py"):
        part = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for other in imported_parts(file.read_text("utf-8")) - {part}:
            yield str(file.relative_to(PACKAGE)), part, other


def test_imports_are_seen_wherever_they_stand():
    source = "import scenetext.io.jsonl\ndef f():\n from scenetext import recipes, detect"
    assert imported_parts(source) == {"io", "recipes", "__init__"}


def test_no_layer_imports_from_above():
    assert [(file, other) for file, part, other in imports() if HEIGHT[other] > HEIGHT[part]] == []


def test_no_parts_import_each_other():
    graph = graphlib.TopologicalSorter()
    for _, part, other in imports():
        graph.add(part, other)
    assert set(graph.static_order()) == set(HEIGHT) - {"scenetext_tools"}
