"""Keeps the models' outputs on disk, since runs at several budgets score many texts alike.

Queries are counted above this cache, so only `seconds` changes. Models are known by name: delete
the file when one is fitted again.
"""

import json
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from textattack_ext.models.classifier import Classifier
from textattack_ext.models.encoder import Encoder
from textattack_ext.models.language_model import LanguageModel
from textattack_ext.models.paraphraser import Paraphraser
from textattack_ext.models.prompted import PromptedClassifier


def install(path: Path) -> None:
    store = sqlite3.connect(path, timeout=60)
    store.execute("PRAGMA journal_mode = WAL")
    store.execute("PRAGMA synchronous = OFF")
    store.execute("CREATE TABLE IF NOT EXISTS outputs (key TEXT PRIMARY KEY, value TEXT)")

    def recall(model: Any, inputs: Sequence[Any], compute: Callable[[list[Any]], Any]) -> list[Any]:
        keys = {ascii((model, given)): given for given in inputs}
        query = "SELECT value FROM outputs WHERE key = ?"
        found = {key: row[0] for key in keys if (row := store.execute(query, [key]).fetchone())}
        if new := [key for key in keys if key not in found]:
            outputs = compute([keys[key] for key in new])
            rows = {
                k: json.dumps(np.asarray(v).tolist()) for k, v in zip(new, outputs, strict=True)
            }
            with store:
                store.executemany("INSERT OR REPLACE INTO outputs VALUES (?, ?)", rows.items())
            found |= rows
        return [json.loads(found[ascii((model, given))]) for given in inputs]

    def by_text(kind: Any, identity: Callable[[Any], Any]) -> None:
        plain = kind.forward
        kind.forward = lambda self, texts, **options: (
            np.array(recall(identity(self), texts, lambda new: plain(self, new, **options)))
            if len(texts)
            else plain(self, texts)
        )

    by_text(Classifier, lambda model: Path(model.name).name)
    by_text(PromptedClassifier, lambda model: (model.name, model.prompt, model.classes))
    by_text(Encoder, lambda model: model.model.tokenizer.name_or_path)
    by_text(LanguageModel, lambda model: model.model.name_or_path)

    rewrite = Paraphraser.forward

    def rewrites(self: Paraphraser, sentence: str, **options: Any) -> list[str]:
        unseeded = options if options["decoder"] == "sampling" else options | {"seed": None}
        return recall(
            (self.name, unseeded), [sentence], lambda _: [rewrite(self, sentence, **options)]
        )[0]

    Paraphraser.forward = rewrites
