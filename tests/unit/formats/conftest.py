import shutil

import pytest


@pytest.fixture(autouse=True)
def stored(root, tmp_path, monkeypatch):
    """A copy of tests/formats as the working folder, which its relative paths expect."""
    folder = shutil.copytree(root / "tests/formats", tmp_path / "formats")
    monkeypatch.chdir(folder)
    return folder
