from nltk.corpus.reader import WordNetCorpusReader

from textattack_ext.lexicon import wordnet_reader


def senses():
    reader = wordnet_reader.open_wordnet()
    return [(s.name(), s.similar_tos()) for word in ("dull", "films") for s in reader.synsets(word)]


def test_the_index_is_parsed_once_and_again_if_its_copy_is_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr(wordnet_reader, "cache_folder", lambda: tmp_path)
    parsed = senses()
    assert "boring.s.01" in dict(parsed)
    (stored,) = tmp_path.iterdir()
    stored.write_text("{")
    assert senses() == parsed
    monkeypatch.delattr(WordNetCorpusReader, "_load_lemma_pos_offset_map")
    assert senses() == parsed
