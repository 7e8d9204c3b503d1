import ast
import re
from pathlib import Path

import pytest

import scenetext

PACKAGE = Path(scenetext.__file__).parent
MODULE = """
from scenetext.core.kernels import kernel
from constants import OFFSET
@kernel
def answer():
    return {} + OFFSET
if __name__ == "__main__":
    import logging
    logging.basicConfig(level="INFO")
    print(answer())
"""


def foreign_names(source):
    """The names other than constants, imported from the package, that the module's kernels use."""
    tree = ast.parse(source)
    imported = {
        alias.asname or alias.name
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and re.match("scenetext", node.module or "scenetext")
        for alias in node.names
    }
    return {
        name.id
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef) and "kernel" in map(ast.unparse, node.decorator_list)
        for statement in node.body
        for name in ast.walk(statement)
        if isinstance(name, ast.Name) and name.id in imported and not name.id.isupper()
    }


def test_no_kernel_uses_another_modules_kernel():
    assert foreign_names("from scenetext.a import f\n@kernel\ndef g(): return f()") == {"f"}
    found = {str(path): foreign_names(path.read_text()) for path in PACKAGE.rglob("*.py")}
    assert {path: names for path, names in found.items() if names} == {}


@pytest.fixture
def module(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    (tmp_path / "m.py").write_text(MODULE.format(1))
    (tmp_path / "constants.py").write_text("OFFSET = 0")
    return tmp_path / "m.py"


def test_kernels_compile_once_and_again_after_an_edit_or_a_power_cut(module, tmp_path, sh):
    def run():
        done = sh("XDG_CACHE_HOME=cache python m.py")
        return int(done.stdout), "compiling kernels" in done.stderr

    assert [run(), run()] == [(1, True), (1, False)]
    module.write_text(MODULE.format(2))
    assert run() == (2, True)
    for index in (tmp_path / "cache").rglob("*.nbi"):
        index.write_bytes(b"")
    assert [run(), run()] == [(2, True), (2, False)]
    (tmp_path / "constants.py").write_text("OFFSET = 10")
    assert run() == (12, True)


def test_nothing_is_written_beside_the_source_or_changed_for_the_caller(module, tmp_path, sh):
    check = "import numba, m; m.answer(); print(repr(numba.config.CACHE_DIR))"
    assert sh(f"XDG_CACHE_HOME=cache python -B -c '{check}'").stdout == "''\n"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cache", "constants.py", "m.py"]


def test_without_a_home_the_cache_is_a_private_temporary_folder(module, tmp_path, sh):
    assert sh("XDG_CACHE_HOME= HOME=/dev/null TMPDIR=$PWD python m.py").stdout == "1\n"
    (folder,) = tmp_path.glob("scenetext-*")
    assert folder.stat().st_mode & 0o777 == 0o700 and any(folder.rglob("*.nbc"))
