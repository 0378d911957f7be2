"""A surrogate for any task, fitted in seconds on a labelled file."""

from collections.abc import Sequence

import numpy as np

from textattack_ext.data import Text, text_fields
from textattack_ext.data.reading import ReadOptions
from textattack_ext.errors import InputError


class FittedOnFile:
    """Logistic regression on words, word pairs and the character runs that unseen words share."""

    def __init__(self, file: str, classes: Sequence[str], reading: ReadOptions) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline, make_union

        self.name, self.classes = file, tuple(classes)
        examples = reading.labelled(reading.table(file), classes).examples
        labels = [example.label for example in examples]
        if missing := [name for index, name in enumerate(classes) if index not in labels]:
            raise InputError(f"{file} has no example of the class {missing[0]}.")
        features = make_union(
            TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 5), sublinear_tf=True),
        )
        self._pipeline = make_pipeline(features, LogisticRegression(C=5, max_iter=1000))
        self._pipeline.fit(_joined([example.text for example in examples]), labels)

    def __call__(self, texts: Sequence[Text], *, mixed: bool = False) -> np.ndarray:
        return self._pipeline.predict_proba(_joined(texts))


def _joined(texts: Sequence[Text]) -> list[str]:
    return ["\n".join(text_fields(text)) for text in texts]
