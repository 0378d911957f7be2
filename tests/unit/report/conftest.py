import pytest

from textattack_ext.results.folder import FORMAT_VERSION, RunFolder, write_json


@pytest.fixture
def make_run(tmp_path):
    """A run folder that holds the given records."""

    def make(records, classes=("negative", "positive"), columns=("text",)):
        folder = RunFolder(tmp_path / "run")
        folder.path.mkdir()
        attacks = list(dict.fromkeys(record.attack for record in records))
        clean = {
            r.example_id: {
                "id": r.example_id,
                "label": r.label,
                "probabilities": r.original_probabilities,
            }
            for r in records
        }
        settings = {
            "victim": "<b>v</b>",
            "data": "d.csv",
            "attacks": attacks,
            "query_budget": 48,
            "seed": 0,
        }
        empty = {
            key: {} for key in ("models", "versions", "notes", "not_started", "training_queries")
        }
        manifest = {
            "format_version": FORMAT_VERSION,
            "settings": settings,
            "classes": classes,
            "columns": columns,
        }
        write_json(
            folder.manifest_file,
            manifest | empty | {"clean": list(clean.values()), "rows_left_out": []},
        )
        folder.results_file.write_text("".join(record.to_json() + "\n" for record in records))
        return folder.path

    return make
