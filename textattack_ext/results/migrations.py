"""What earlier releases stored, in today's form. The files themselves stay as they are."""

from typing import Any

Json = dict[str, Any]


def migrate_manifest(stored: Json) -> Json:
    version = stored["format_version"]
    if version < 3:
        settings = stored["settings"]
        used = [settings["victim"], *settings["surrogates"], *stored["models"]]
        stored = stored | {"models_used": used}
    if version < 4:
        scores = "logits" if stored["logits"] else "probabilities"
        gates = stored["settings"]["gates"] | {"constraints": "paper"}
        stored = stored | {
            "format_version": 4,
            "written_in_format": version,
            "release": stored["versions"]["textattack-ext"],
            "settings": stored["settings"] | {"gates": gates},
            "answers": "labels" if stored["labels_only"] else scores,
        }
    return stored


def migrate_row(stored: Json) -> Json:
    if "untried" in stored or stored["outcome"] not in ("failure", "budget_spent"):
        return stored
    # The first query is the original. Later ones may only have ranked its words.
    return stored | {"untried": True if stored["victim_queries"] <= 1 else None}
