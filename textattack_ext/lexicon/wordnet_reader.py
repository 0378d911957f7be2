"""NLTK's WordNet reader, without the seconds that it spends on parsing at every start."""

import hashlib
import json
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import nltk
from nltk.corpus.reader import WordNetCorpusReader

from textattack_ext.config import cache_folder
from textattack_ext.plugin import corpora


class _Reader(WordNetCorpusReader):
    def map_wn(self, version: str = "wordnet") -> None:
        """Only other languages need it."""

    def _load_lemma_pos_offset_map(self) -> None:
        source = ascii((str(self.root), self.abspath("index.noun").file_size(), nltk.__version__))
        stored = cache_folder() / f"wordnet-{hashlib.sha256(source.encode()).hexdigest()[:16]}.json"
        with suppress(OSError, ValueError):
            self._lemma_pos_offset_map.update(json.loads(stored.read_bytes()))
            return
        super()._load_lemma_pos_offset_map()
        # A container's cache is often read-only.
        with suppress(OSError), tempfile.TemporaryDirectory(dir=stored.parent) as scratch:
            (staged := Path(scratch, stored.name)).write_text(
                json.dumps(self._lemma_pos_offset_map)
            )
            staged.replace(stored)


def open_wordnet() -> WordNetCorpusReader:
    # Training runs without TextAttack, whose import would otherwise have done this.
    corpora.install()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The multilingual functions")
        return _Reader(nltk.data.find("corpora/wordnet"), None)
