"""The stored runs hold a digest of this file, so it must not change."""


def _answers(texts, liked, doubt):
    hits = [any(word in liked for word in text.replace(",", " ").split()) for text in texts]
    return [[doubt, 1 - doubt] if hit else [1 - doubt, doubt] for hit in hits]


def victim(texts):
    return _answers(texts, {"good", "great", "funny"}, 0.1)


def surrogate(texts):
    return _answers(texts, {"good", "great", "funny", "moving"}, 0.2)


def judge(texts):
    return _answers(texts, {"good", "great", "funny", "moving", "terrific", "enjoy", "me"}, 0.3)
