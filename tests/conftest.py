import json
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
NEIGHBOURS = {
    "good": ["fine", "decent", "bad"],
    "great": ["excellent", "terrific"],
    "bad": ["poor", "awful"],
    "poor": ["bad", "weak"],
    "terrible": ["awful"],
    "film": ["movie", "picture"],
    "films": ["movies"],
    "movie": ["film"],
    "story": ["tale", "narrative"],
    "acting": ["performance"],
    "running": ["jogging"],
    "cafe": ["bar"],
    "café": ["bar"],
    "don": ["wear"],
    "br": ["break"],
    "split": ["divide"],
    "man": ["guy"],
    "it": ["that"],
}


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def synonyms(tmp_path_factory):
    path = tmp_path_factory.mktemp("synonyms") / "neighbours.json"
    path.write_text(json.dumps(NEIGHBOURS))
    return path
