"""NLTK's WordNet reader, without the seconds that it spends on parsing at every start."""

import hashlib
import json
import tempfile
import warnings
from collections import UserDict
from contextlib import suppress
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader import WordNetCorpusReader

from textattack_ext.config import cache_folder
from textattack_ext.plugin import corpora


class _Index(UserDict[str, Any]):
    """Each lemma's entry stays JSON until it is read, which halves the memory."""

    def __getitem__(self, lemma: str) -> Any:
        return json.loads(self.data.get(lemma, "{}"))


class _Reader(WordNetCorpusReader):
    _lemma_pos_offset_map: Any

    def map_wn(self, version: str = "wordnet") -> None:
        """Only other languages need it."""

    def _load_lemma_pos_offset_map(self) -> None:
        source = ascii((str(self.root), self.abspath("index.noun").file_size(), nltk.__version__))
        digest = hashlib.sha256(source.encode()).hexdigest()[:16]
        stored, index = cache_folder() / f"wordnet-index-{digest}.json", _Index()
        try:
            index.data = json.loads(stored.read_bytes())
        except (OSError, ValueError):
            super()._load_lemma_pos_offset_map()
            index.data = {key: json.dumps(own) for key, own in self._lemma_pos_offset_map.items()}
            # A container's cache is often read-only.
            with suppress(OSError), tempfile.TemporaryDirectory(dir=stored.parent) as scratch:
                (staged := Path(scratch, stored.name)).write_text(json.dumps(index.data))
                staged.replace(stored)
        self._lemma_pos_offset_map = index


def open_wordnet() -> WordNetCorpusReader:
    # Training runs without TextAttack, whose import would otherwise have done this.
    corpora.install()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        return _Reader(nltk.data.find("corpora/wordnet"), None)
