from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of research data beside the checkout, which cannot be distributed with it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the research data in ../shared")
    return folder
