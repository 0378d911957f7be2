"""A surrogate for any task, fitted in seconds on a labelled file."""

from collections.abc import Sequence

import numpy as np

from textattack_ext.config import SurrogateSpec
from textattack_ext.data import Text, read_table, text_fields
from textattack_ext.errors import InputError


def names_data_file(name: object) -> bool:
    return isinstance(name, str) and name.lower().endswith((".csv", ".tsv", ".jsonl", ".parquet"))


class FittedOnFile:
    """Logistic regression on words, word pairs and the character runs that unseen words share."""

    def __init__(self, spec: SurrogateSpec, classes: Sequence[str]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline, make_union

        self.name, self.classes = spec.model, tuple(classes)
        table = read_table(spec.model, spec.text_columns, spec.label_column)
        examples = table.labelled(classes, spec.label_map).examples
        labels = [example.label for example in examples]
        if missing := [name for index, name in enumerate(classes) if index not in labels]:
            raise InputError(f"{spec.model} has no example of the class {missing[0]}.")
        features = make_union(
            TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 5), sublinear_tf=True),
        )
        self._pipeline = make_pipeline(features, LogisticRegression(C=5, max_iter=1000))
        self._pipeline.fit(_joined([example.text for example in examples]), labels)

    def __call__(self, texts: Sequence[Text]) -> np.ndarray:
        return self._pipeline.predict_proba(_joined(texts))


def _joined(texts: Sequence[Text]) -> list[str]:
    return ["\n".join(text_fields(text)) for text in texts]
