import pytest

from textattack_ext.models.runtime import hub


@pytest.fixture
def latest(tmp_path, monkeypatch):
    """Makes a commit the hub's latest, and returns its folder."""

    def publish(commit):
        (folder := tmp_path / commit).mkdir()
        (folder / "config.json").touch()
        monkeypatch.setattr(hub, "hf_hub_download", lambda _, file: str(folder / file))
        return folder

    monkeypatch.setattr(hub, "cache_folder", lambda: tmp_path / "cache")
    return publish


def load(snapshot, use="classifier", error=None):
    with hub.local_files_suffice("someone/model", use) as is_here:
        (snapshot / "model.safetensors").touch()
        if error:
            raise error
    return is_here


def test_only_a_finished_load_of_the_latest_commit_is_trusted(latest):
    first = latest("first")
    with pytest.raises(KeyboardInterrupt):
        load(first, error=KeyboardInterrupt)
    assert [load(first), load(first), load(first, "encoder")] == [False, True, False]
    (first / "model.safetensors").unlink()
    assert [load(first), load(first)] == [False, True]
    assert not load(latest("second"))
