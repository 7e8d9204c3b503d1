import pytest

MODULE = """
from scenetext.core.kernels import kernel
from constants import OFFSET
from other import more
@kernel
def answer():
    return {} + OFFSET + more()
if __name__ == "__main__":
    import logging
    logging.basicConfig(level="INFO")
    print(answer())
"""
OTHER = "from scenetext.core.kernels import kernel\n@kernel\ndef more(): return {}"


@pytest.fixture
def module(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    (tmp_path / "m.py").write_text(MODULE.format(1))
    (tmp_path / "constants.py").write_text("OFFSET = 0")
    (tmp_path / "other.py").write_text(OTHER.format(0))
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
    (tmp_path / "other.py").write_text(OTHER.format(100))
    assert run() == (112, True)


def test_nothing_is_written_beside_the_source_or_changed_for_the_caller(module, tmp_path, sh):
    check = "import numba, m; m.answer(); print(repr(numba.config.CACHE_DIR))"
    assert sh(f"XDG_CACHE_HOME=cache python -B -c '{check}'").stdout == "''\n"
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "cache",
        "constants.py",
        "m.py",
        "other.py",
    ]


def test_without_a_home_the_cache_is_a_private_temporary_folder(module, tmp_path, sh):
    assert sh("XDG_CACHE_HOME= HOME=/dev/null TMPDIR=$PWD python m.py").stdout == "1\n"
    (folder,) = tmp_path.glob("scenetext-*")
    assert folder.stat().st_mode & 0o777 == 0o700 and any(folder.rglob("*.nbc"))
