import json
import os
import subprocess
import sysconfig
from pathlib import Path

import pytest

import scenetext  # noqa: F401  It switches off ONNX Runtime's telemetry before any test loads that.


@pytest.fixture(scope="session")
def shared():
    """The folder of research data beside the checkout, which cannot be distributed with it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the research data in ../shared")
    return folder


class Finished(subprocess.CompletedProcess):
    @property
    def records(self):
        return [json.loads(line) for line in self.stdout.splitlines()]


@pytest.fixture(scope="session", autouse=True)
def _installed_commands():
    """Put this environment's commands first on PATH, whether or not it has been activated."""
    os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]


@pytest.fixture
def sh(tmp_path):
    """Run a shell line in tmp_path. It must exit with `status` (None: any) and no traceback."""

    def run(line, status=0):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line],
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert status in (None, done.returncode), done.stderr
        return Finished(done.args, done.returncode, done.stdout, done.stderr)

    return run
